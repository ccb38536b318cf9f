package kfdef

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"kdag.dev/kdag/internal/input/fetch"
)

// maxArchiveBytes bounds an archive once it is unpacked. docs/input.md states it.
const maxArchiveBytes = 256 << 20

// unpack writes a .tar.gz into a temporary folder.
func unpack(ctx context.Context, name string, archive []byte) (*Checkout, error) {
	eachEntry := func(visit func(*tar.Header, io.Reader) error) error {
		return (&fetch.Allowance{Limit: maxArchiveBytes}).EachEntry(ctx, bytes.NewReader(archive), visit)
	}
	// A first pass writes nothing, so that a bad archive is refused quickly.
	if err := eachEntry(nil); err != nil {
		return nil, err
	}
	folder, err := os.MkdirTemp("", "kdag-repo-")
	if err != nil {
		return nil, err
	}
	checkout := &Checkout{Folder: folder, Archive: name}
	// A Root refuses every write that would leave the folder, through links too.
	root, err := os.OpenRoot(folder)
	if err == nil {
		err = eachEntry(func(header *tar.Header, content io.Reader) error { return extract(root, header, content) })
		err = errors.Join(err, root.Close())
	}
	if err != nil {
		return nil, errors.Join(err, checkout.Close())
	}
	return checkout, nil
}

func extract(root *os.Root, header *tar.Header, content io.Reader) error {
	if header.Typeflag != tar.TypeReg && header.Typeflag != tar.TypeSymlink && header.Typeflag != tar.TypeLink {
		return nil
	}
	if err := root.MkdirAll(filepath.Dir(header.Name), 0o700); err != nil {
		return err
	}
	switch header.Typeflag {
	case tar.TypeSymlink:
		return root.Symlink(header.Linkname, header.Name)
	case tar.TypeLink:
		return root.Link(header.Linkname, header.Name)
	}
	file, err := root.Create(header.Name)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
