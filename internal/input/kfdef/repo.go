package kfdef

import (
	"context"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"kdag.dev/kdag/internal/input/fetch"
)

// A Checkout is a Repo on disk.
type Checkout struct {
	Folder string
	// Archive names what was unpacked into Folder. It is empty for the user's own folder.
	Archive string
}

// Open finds or unpacks a repo. A relative path starts from base, the KfDef's
// folder. The caller must Close the Checkout.
func (r Repo) Open(ctx context.Context, base string, fetcher *fetch.Fetcher) (*Checkout, error) {
	if fetch.IsURL(r.URI) {
		data, err := fetcher.Get(ctx, r.URI)
		if err != nil {
			return nil, err
		}
		return unpack(ctx, fetch.ShownURL(r.URI), data)
	}
	path, err := localPath(r.URI)
	if err != nil {
		return nil, err
	}
	if fetch.IsURL(base) {
		return nil, errors.New("a KfDef read from a URL can only use repos that are URLs")
	}
	path = fetch.PathFrom(base, path)
	if fetch.IsFolder(path) {
		return &Checkout{Folder: path}, nil
	}
	data, err := fetcher.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return unpack(ctx, path, data)
}

// unpack writes a .tar.gz into a temporary folder.
func unpack(ctx context.Context, name string, archive []byte) (*Checkout, error) {
	folder, err := os.MkdirTemp("", "kdag-repo-")
	if err != nil {
		return nil, err
	}
	checkout := &Checkout{Folder: folder, Archive: name}
	if err := fetch.Unpack(ctx, archive, folder); err != nil {
		return nil, errors.Join(err, checkout.Close())
	}
	return checkout, nil
}

func localPath(uri string) (string, error) {
	if path, ok := strings.CutPrefix(uri, "file:"); ok {
		return url.PathUnescape(strings.TrimPrefix(path, "//"))
	}
	if uri == "" || strings.Contains(uri, "://") {
		return "", errors.New("must be a folder, or a .tar.gz archive as a path, a file: URL or an https: URL")
	}
	return uri, nil
}

// Find gives the folder at path. An archive usually wraps everything in one
// folder named after its release, which path may leave out.
func (c *Checkout) Find(path string) (folder string, ok bool) {
	candidates := []string{filepath.Join(c.Folder, path)}
	if entries, err := os.ReadDir(c.Folder); err == nil && c.Archive != "" && len(entries) == 1 {
		candidates = append([]string{filepath.Join(c.Folder, entries[0].Name(), path)}, candidates...)
	}
	for _, folder := range candidates {
		if fetch.IsFolder(folder) {
			return folder, true
		}
	}
	return "", false
}

// Close removes what was unpacked.
func (c *Checkout) Close() error {
	if c.Archive == "" {
		return nil
	}
	return os.RemoveAll(c.Folder)
}
