// Package fetch reads files, standard input, URLs and archives, with one set of limits and retries.
// Its errors leave out the path or the URL, which the caller gives in a form that has no credentials.
package fetch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"kdag.dev/kdag/internal/input/document"
)

// The limits on input, each far above real use. docs/input.md states them.
const (
	MaxFileBytes  = 128 << 20
	MaxTotalBytes = 512 << 20
	// Timeout bounds one download, with its retries.
	Timeout = 5 * time.Minute
)

var errFileTooLarge = fmt.Errorf("larger than the limit of %d MiB", MaxFileBytes>>20)

// A Fetcher counts what one load has read. Its zero value works, and it is safe for concurrent use.
type Fetcher struct {
	// Stdin is what the path "-" reads. It may be nil.
	Stdin io.Reader
	// Budget counts what the YAML aliases of the same load expand to.
	document.Budget
	read atomic.Int64
}

// Get reads a file, an http or https URL, or for "-" the standard input.
func (f *Fetcher) Get(ctx context.Context, location string) ([]byte, error) {
	switch {
	case location == "-":
		return f.readStdin(ctx)
	case IsURL(location):
		return f.Download(ctx, location, Access{})
	}
	return f.ReadFile(location)
}

// ReadFile reads a local file.
func (f *Fetcher) ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, WithoutPath(err)
	}
	defer func() { _ = file.Close() }() // nothing was written
	info, err := file.Stat()
	if err != nil {
		return nil, WithoutPath(err)
	}
	data, err := f.readSized(file, info.Size())
	return data, WithoutPath(err)
}

// ReadText reads a local file, and converts it to UTF-8.
func (f *Fetcher) ReadText(path string) ([]byte, error) {
	data, err := f.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return document.Text(data)
}

// Download reads an http or https URL.
func (f *Fetcher) Download(ctx context.Context, address string, access Access) (data []byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	err = access.Stream(ctx, address, func(body io.Reader, size int64) error {
		data, err = f.readSized(body, size)
		return err
	})
	return data, err
}

// readStdin returns when ctx ends, since a terminal may never send an end of file.
func (f *Fetcher) readStdin(ctx context.Context) ([]byte, error) {
	if f.Stdin == nil {
		return nil, errors.New("there is no standard input to read")
	}
	var data []byte
	done := make(chan error, 1)
	go func() {
		var err error
		data, err = f.readSized(f.Stdin, 0)
		done <- err
	}()
	select {
	case err := <-done:
		return data, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (f *Fetcher) readSized(r io.Reader, expected int64) ([]byte, error) {
	if expected > MaxFileBytes {
		return nil, errFileTooLarge
	}
	buffer := bytes.NewBuffer(make([]byte, 0, max(expected, 0)+bytes.MinRead))
	_, err := buffer.ReadFrom(io.LimitReader(r, MaxFileBytes+1))
	data := buffer.Bytes()
	switch {
	case err != nil:
		return nil, err
	case len(data) > MaxFileBytes:
		return nil, errFileTooLarge
	case f.read.Add(int64(len(data))) > MaxTotalBytes:
		return nil, fmt.Errorf("the input as a whole is larger than the limit of %d MiB", MaxTotalBytes>>20)
	}
	return data, nil
}

// IsURL tells a URL from a path.
func IsURL(path string) bool {
	return strings.HasPrefix(path, "http://") || strings.HasPrefix(path, "https://")
}

// ShownURL gives a URL without its user and query, where tokens travel.
func ShownURL(address string) string {
	address, _, _ = strings.Cut(address, "?")
	parsed, err := url.Parse(address)
	if err != nil || parsed.User == nil {
		return address
	}
	parsed.User = nil
	return parsed.String()
}

// WithoutPath gives the cause of an error about a path or a URL.
func WithoutPath(err error) error {
	if about, ok := errors.AsType[*fs.PathError](err); ok {
		return about.Err
	}
	if about, ok := errors.AsType[*url.Error](err); ok {
		return about.Err
	}
	return err
}
