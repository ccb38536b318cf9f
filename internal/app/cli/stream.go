package cli

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"sync"
	"time"
)

const (
	// readerGrace is how long a write may wait for its reader after an interrupt.
	readerGrace = 2 * time.Second
	// largestWrite bounds the copy that a write needs, in case it is abandoned.
	largestWrite = 1 << 20
)

var errUnread = errors.New("nobody reads the output")

// A file is what kdag needs of a standard stream.
type file interface {
	io.ReadWriteCloser
	Fd() uintptr
	Name() string
}

// A stream is standard output or standard error. It remembers a failed write, since
// printers carry on after one, and it does not let a stalled reader outlast an interrupt.
type stream struct {
	file
	interrupted <-chan struct{}

	mu  sync.Mutex
	err error
}

// Write drops all that follows a failed write, which would leave a gap.
func (s *stream) Write(text []byte) (written int, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for part := range slices.Chunk(text, largestWrite) {
		if s.err != nil {
			break
		}
		s.err = s.send(bytes.Clone(part))
		if s.err == nil {
			written += len(part)
		}
	}
	return written, s.err
}

// send leaves the write to a goroutine, because a blocked write to an inherited pipe cannot be cancelled.
func (s *stream) send(text []byte) error {
	done := make(chan error, 1)
	go func() {
		_, err := s.file.Write(text)
		done <- err
	}()
	select {
	case err := <-done:
		return err
	case <-s.interrupted:
	}
	select {
	case err := <-done:
		return err
	case <-time.After(readerGrace):
		return errUnread
	}
}

// failure returns the error of the first write that failed, if any did.
func (s *stream) failure() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err
}
