package kustomize

import (
	"bufio"
	"io"
	"log"
	"os"
	"regexp"
)

var notice = regexp.MustCompile(`^# Warning: '\w+' is deprecated|well-defined vars that were never replaced|` +
	`MakePrimitiveReplacer: |Forcing the git protocol using the 'git::'`)

// A silencer keeps kustomize's notices off stderr. Kustomize has no option for
// this: it writes straight to os.Stderr and the standard logger. So both are
// replaced, but only for a tree that draws a notice, and all else is passed on.
type silencer struct {
	undo func()
}

func (s *silencer) start() {
	if s.undo != nil {
		return
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return // a notice is no reason to fail a build
	}
	stderr, logOutput := os.Stderr, log.Writer()
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		passOn(bufio.NewReader(reader), withoutNotices{stderr})
	}()
	os.Stderr = writer
	log.SetOutput(withoutNotices{logOutput})
	s.undo = func() {
		os.Stderr = stderr
		log.SetOutput(logOutput)
		_ = writer.Close() // closing a pipe loses nothing
		<-drained
		_ = reader.Close()
	}
}

func (s *silencer) restore() {
	if s.undo != nil {
		s.undo()
		s.undo = nil
	}
}

func passOn(from *bufio.Reader, to io.Writer) {
	for {
		line, err := from.ReadBytes('\n')
		_, _ = to.Write(line) // keep draining, or writers would block
		if err != nil {
			return
		}
	}
}

// withoutNotices takes whole lines.
type withoutNotices struct{ io.Writer }

func (w withoutNotices) Write(line []byte) (int, error) {
	if len(line) == 0 || notice.Match(line) {
		return len(line), nil
	}
	return w.Writer.Write(line)
}
