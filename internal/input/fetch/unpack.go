package fetch

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
)

// MaxUnpackedBytes bounds an archive once it is unpacked. docs/input.md states it.
const MaxUnpackedBytes = 256 << 20

// Unpack writes a .tar.gz into a folder.
func Unpack(ctx context.Context, archive []byte, folder string) error {
	eachEntry := func(visit func(*tar.Header, io.Reader) error) error {
		return (&Allowance{Limit: MaxUnpackedBytes}).EachEntry(ctx, bytes.NewReader(archive), visit)
	}
	// A first pass writes nothing, so that a bad archive is refused quickly.
	if err := eachEntry(nil); err != nil {
		return err
	}
	// A Root refuses every write that would leave the folder, through links too.
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	err = eachEntry(func(header *tar.Header, content io.Reader) error { return extract(root, header, content) })
	return errors.Join(err, root.Close())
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
