package chart

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/Masterminds/semver/v3"
	yaml "go.yaml.in/yaml/v3"
	"helm.sh/helm/v4/pkg/helmpath"
	"helm.sh/helm/v4/pkg/registry"

	"kdag.dev/kdag/internal/input/check"
	"kdag.dev/kdag/internal/input/fetch"
)

const versionsShown = 5

// A Repository is a chart repository or an OCI registry. Its tags are those of Helm's repositories.yaml.
type Repository struct {
	Name         string `yaml:"name"`
	URL          string `yaml:"url"`
	fetch.Access `yaml:",inline"`
	// PassCredentials sends the password to other hosts that the index names.
	PassCredentials bool `yaml:"pass_credentials_all"`
	PlainHTTP       bool `yaml:"-"`
}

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

// locate gives a remote chart's repository, and its name there.
func (r Reference) locate() (Repository, string, error) {
	if IsOCI(r.Chart) {
		return r.Repository, "", nil
	}
	known, err := ConfiguredRepositories()
	if err != nil {
		return Repository{}, "", err
	}
	known = slices.Concat(r.Known, known)
	if fetch.IsURL(r.Chart) {
		if i := slices.IndexFunc(known, func(k Repository) bool { return strings.HasPrefix(r.Chart, strings.TrimSuffix(k.URL, "/")+"/") }); i >= 0 {
			return r.Repository.over(known[i]), "", nil
		}
		return r.Repository, "", nil
	}
	if strings.Contains(r.Chart, "://") {
		return Repository{}, "", errors.New("a chart's address starts with https://, http:// or oci://; Helm's downloader plugins are not run")
	}
	alias, name, _ := strings.Cut(r.Chart, "/")
	match := func(k Repository) bool { return k.Name == alias }
	if r.Repository.URL != "" {
		match = func(k Repository) bool {
			return strings.TrimSuffix(k.URL, "/") == strings.TrimSuffix(r.Repository.URL, "/")
		}
		if name == "" || IsOCI(r.Repository.URL) {
			name = r.Chart
		}
	}
	i := slices.IndexFunc(known, match)
	switch {
	case i >= 0:
		return r.Repository.over(known[i]), name, nil
	case r.Repository.URL != "":
		return r.Repository, name, nil
	}
	names := make([]string, len(known))
	for i, k := range known {
		names[i] = k.Name
	}
	return Repository{}, "", fmt.Errorf("there is no such folder, and no repository is named %s%s", alias, check.Suggest(alias, names))
}

// over fills in what r lacks from a repository that the user has configured.
func (r Repository) over(known Repository) Repository {
	if r.Username != "" {
		known.Username, known.Password = r.Username, r.Password
	}
	known.CAFile, known.CertFile, known.KeyFile = cmp.Or(r.CAFile, known.CAFile), cmp.Or(r.CertFile, known.CertFile), cmp.Or(r.KeyFile, known.KeyFile)
	known.PassCredentials = known.PassCredentials || r.PassCredentials
	known.Insecure, known.PlainHTTP = known.Insecure || r.Insecure, known.PlainHTTP || r.PlainHTTP
	return known
}

// withLogin adds the credentials that another repository has for the same registry, since a login is for a whole host.
func (r Repository) withLogin(address string, known []Repository) Repository {
	host := func(address string) string { return strings.SplitN(strings.TrimPrefix(address, "oci://"), "/", 2)[0] }
	i := slices.IndexFunc(known, func(k Repository) bool { return IsOCI(k.URL) && k.Username != "" && host(k.URL) == host(address) })
	if i < 0 || r.Username != "" {
		return r
	}
	return r.over(known[i])
}

// ConfiguredRepositories reads what helm repo add has written.
func ConfiguredRepositories() ([]Repository, error) {
	path := cmp.Or(os.Getenv("HELM_REPOSITORY_CONFIG"), helmpath.ConfigPath("repositories.yaml"))
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var file struct {
		Repositories []Repository `yaml:"repositories"`
	}
	if yaml.Unmarshal(data, &file) != nil { // its error may quote a password
		return nil, fmt.Errorf("%s is not a list of Helm repositories", path)
	}
	return file.Repositories, nil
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
	entries, names, err := listed.versionsOf(name)
	if err != nil {
		return nil, fmt.Errorf("%s is not the index of a chart repository", fetch.ShownURL(address.String()))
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
		return nil, fmt.Errorf("%s is not the index of a chart repository", fetch.ShownURL(address.String()))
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

// PickVersion gives the version itself, or else the highest in the range.
func PickVersion(versions []string, wanted string) (string, error) {
	parsed := map[string]*semver.Version{}
	for _, text := range versions {
		if version, err := semver.NewVersion(text); err == nil {
			parsed[text] = version
		}
	}
	sorted := slices.DeleteFunc(slices.Clone(versions), func(text string) bool { return parsed[text] == nil })
	slices.SortStableFunc(sorted, func(a, b string) int { return parsed[b].Compare(parsed[a]) })
	version, err := registry.GetTagMatchingVersionOrConstraint(sorted, wanted)
	if err != nil {
		newest := cmp.Or(strings.Join(sorted[:min(len(sorted), versionsShown)], ", "), "none")
		return "", fmt.Errorf("no version matches %q; the newest are: %s", cmp.Or(wanted, "*"), newest)
	}
	return version, nil
}

func isExact(version string) bool {
	_, err := semver.StrictNewVersion(strings.TrimPrefix(version, "v"))
	return err == nil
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
