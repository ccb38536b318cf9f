package chart

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"

	"kdag.dev/kdag/internal/input/check"
	"kdag.dev/kdag/internal/input/fetch"
)

// download gives a chart's archive. The server is always asked, since a version
// can be published again; the cache spares the archive, and serves an exact version if the server is gone.
// It never serves a range: another machine may have installed a later version, which this would downgrade.
func (f *Finder) download(ctx context.Context, ref Reference) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, fetch.Timeout)
	defer cancel()
	repository, name, err := ref.locate()
	if err != nil {
		return nil, err
	}
	address := strings.TrimSuffix(repository.URL, "/") + "/" + name
	version, digest, _ := strings.Cut(ref.Version, "@")
	var data []byte
	switch {
	case IsOCI(ref.Chart):
		address = ref.Chart
		fallthrough
	case IsOCI(address):
		if digest != "" {
			address += "@" + digest
		}
		data, err = repository.withLogin(address, ref.Known).pull(ctx, address, version)
	case fetch.IsURL(ref.Chart):
		address, repository.URL = ref.Chart, cmp.Or(repository.URL, ref.Chart)
		data, err = f.get(ctx, repository, address)
	default:
		data, err = f.fromIndex(ctx, repository, name, version)
	}
	key := address + " " + ref.Version
	if err == nil {
		fetch.Remember(key, data)
		return data, nil
	}
	if fetch.Unreachable(err) && isExact(ref.Version) {
		if data := fetch.Recall(key); data != nil {
			return data, nil
		}
	}
	return nil, err
}

func (f *Finder) fromIndex(ctx context.Context, r Repository, name, version string) ([]byte, error) {
	base, err := url.Parse(r.URL)
	if err != nil || !fetch.IsURL(r.URL) {
		return nil, errors.New("a repository's URL starts with https://, http:// or oci://; Helm's downloader plugins are not run")
	}
	address := base.JoinPath("index.yaml")
	read, _ := f.indexes.LoadOrStore(r, sync.OnceValues(func() (*index, error) {
		data, err := f.get(ctx, r, address.String())
		return newIndex(data), err
	}))
	listed, err := read.(func() (*index, error))()
	if err != nil {
		return nil, err
	}
	notAnIndex := fmt.Errorf("%s is not the index of a chart repository", fetch.ShownURL(address.String()))
	entries, names, err := listed.versionsOf(name)
	if err != nil {
		return nil, notAnIndex
	}
	if len(entries) == 0 {
		return nil, fmt.Errorf("%s has no chart %s%s", fetch.ShownURL(r.URL), name, check.Suggest(name, names))
	}
	versions := make([]string, len(entries))
	for i, entry := range entries {
		versions[i] = entry.Version
	}
	if version, err = PickVersion(versions, version); err != nil {
		return nil, err
	}
	entry, err := listed.whole(name, entries[slices.Index(versions, version)])
	if err != nil {
		return nil, notAnIndex
	}
	if data := fetch.Cached(entry.Digest); data != nil {
		return data, nil
	}
	if len(entry.URLs) == 0 {
		return nil, fmt.Errorf("the index gives no URL for version %s", version)
	}
	if IsOCI(entry.URLs[0]) {
		return Repository{PlainHTTP: r.PlainHTTP}.pull(ctx, entry.URLs[0], "")
	}
	target, err := address.Parse(entry.URLs[0])
	if err != nil {
		return nil, fmt.Errorf("the index gives a bad URL for version %s", version)
	}
	if target.Host == address.Host {
		target.RawQuery = cmp.Or(target.RawQuery, address.RawQuery)
	}
	data, err := f.get(ctx, r, target.String())
	if want := strings.TrimPrefix(entry.Digest, "sha256:"); err == nil && fetch.IsDigest(want) && fetch.Digest(data) != want {
		return nil, fmt.Errorf("the archive of version %s does not have the digest that the index gives", version)
	}
	return data, err
}

// get sends the repository's password only to the repository's own host.
func (f *Finder) get(ctx context.Context, r Repository, address string) ([]byte, error) {
	home, homeErr := url.Parse(r.URL)
	target, targetErr := url.Parse(address)
	if own := homeErr == nil && targetErr == nil && home.Scheme == target.Scheme && home.Host == target.Host; !own && !r.PassCredentials {
		r.Username, r.Password = "", ""
	}
	if targetErr == nil && path.Base(target.Path) != "index.yaml" {
		r.Accept = "application/gzip,application/octet-stream" // as Helm asks
	}
	data, err := f.Fetcher.Download(ctx, address, r.Access)
	if fetch.Denied(err) {
		err = fmt.Errorf("%w; check the credentials of helm repo add, or of --username and --password", err)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", fetch.ShownURL(address), err)
	}
	return data, nil
}
