package fetch

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
)

// maxEntries bounds the entries of one archive. docs/input.md states it.
const maxEntries = 100_000

// An Allowance bounds the bytes that some archives and folders may expand to together.
type Allowance struct {
	Limit int64
	used  int64
}

// Spend returns an error once more than the limit has been used.
func (a *Allowance) Spend(size int64) error {
	a.used += min(size, a.Limit+1)
	if a.used > a.Limit {
		return fmt.Errorf("it expands to more than %d MiB", a.Limit>>20)
	}
	return nil
}

// EachEntry visits the entries of a .tar.gz archive. It refuses an entry or a link that leads outside the archive's folder.
// visit may be nil, to check an archive before anything is written.
func (a *Allowance) EachEntry(ctx context.Context, archive io.Reader, visit func(*tar.Header, io.Reader) error) error {
	unzipped, err := gzip.NewReader(archive)
	if err != nil {
		return fmt.Errorf("not a .tar.gz archive: %w", err)
	}
	const headerBytes = 512 // empty files are not free
	entries := tar.NewReader(io.LimitReader(unzipped, 2*a.Limit))
	for count := 1; ctx.Err() == nil; count++ {
		header, err := entries.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("not a .tar.gz archive: %w", err)
		case count > maxEntries:
			return fmt.Errorf("the archive has more than %d entries", maxEntries)
		case escapes(header):
			return fmt.Errorf("the archive's entry %q leads outside its folder", header.Name)
		}
		err = a.Spend(headerBytes + min(header.Size, a.Limit))
		if err == nil && visit != nil {
			err = visit(header, entries)
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

func escapes(header *tar.Header) bool {
	if header.Typeflag == tar.TypeSymlink &&
		(filepath.IsAbs(header.Linkname) || !filepath.IsLocal(filepath.Join(filepath.Dir(header.Name), header.Linkname))) {
		return true
	}
	return header.Typeflag != tar.TypeXGlobalHeader && !filepath.IsLocal(strings.ReplaceAll(header.Name, `\`, "/"))
}
