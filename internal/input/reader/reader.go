// Package reader has what the readers of all input formats share.
package reader

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"kdag.dev/kdag/internal/input/check"
	"kdag.dev/kdag/internal/input/fetch"
	"kdag.dev/kdag/internal/model/unit"
	"kdag.dev/kdag/object"
)

// A Reader reads one input format. It needs no cluster.
type Reader interface {
	// Read returns false for an input of another format. Faults go to the Session.
	Read(ctx context.Context, in object.Input) (units []*unit.Unit, ok bool)
}

// An Expander reads a format that is written as an object among other manifests, as a KfDef is.
type Expander interface {
	// Expand returns what takes an object's place, or false for an object of another kind.
	Expand(ctx context.Context, o *object.Object) (units []*unit.Unit, ok bool)
}

// A Finisher is a Reader with faults or warnings that it knows only once everything has been read and built.
type Finisher interface{ Finish(*Report) }

// A Session is one load.
type Session struct {
	Report
	Options  object.LoadOptions
	Fetcher  *fetch.Fetcher
	work     errgroup.Group
	cleanUps []func()
}

// NewSession starts a load.
func NewSession(o object.LoadOptions) *Session {
	s := &Session{Options: o, Fetcher: &fetch.Fetcher{Stdin: o.Stdin}}
	s.work.SetLimit(16) // downloads wait on the network, so this is more than there are processors
	return s
}

// Go completes a unit in the background, beside others.
func (s *Session) Go(complete func()) { s.work.Go(func() error { complete(); return nil }) }

// Wait returns when every unit is complete.
func (s *Session) Wait() { _ = s.work.Wait() }

// Defer adds to what Close does.
func (s *Session) Defer(cleanUp func()) { s.cleanUps = append(s.cleanUps, cleanUp) }

// Close removes the temporary files that the units were read from.
func (s *Session) Close() {
	for _, cleanUp := range s.cleanUps {
		cleanUp()
	}
}

// Namespace returns the given namespace, or else the default one.
func (s *Session) Namespace(given string) string {
	return cmp.Or(given, s.Options.Namespace, "default")
}

// SourceOf names a file, a URL without its credentials, or for "-" the standard input.
func SourceOf(location string) object.Source {
	switch {
	case location == "-":
		return object.Source{File: "<stdin>"}
	case fetch.IsURL(location):
		shown := fetch.ShownURL(location)
		return object.Source{File: shown, Base: shown[:strings.LastIndex(shown, "/")]}
	}
	return object.Source{File: location, Base: filepath.Dir(location)}
}

// A Report collects what is wrong with an input. Its methods are safe for concurrent use.
type Report struct {
	mu                      sync.Mutex
	Faults, Warnings, Notes []object.Fault
	// Hidden holds values to keep out of output.
	Hidden []string
	// Decrypted holds the values of encrypted manifests.
	Decrypted []string
}

// Refuse adds a fault.
func (r *Report) Refuse(source object.Source, message string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.Faults = append(r.Faults, object.Fault{Source: source, Message: message})
}

// Warn adds a warning, unless it has been given.
func (r *Report) Warn(source object.Source, message string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if warning := (object.Fault{Source: source, Message: message}); !slices.Contains(r.Warnings, warning) {
		r.Warnings = append(r.Warnings, warning)
	}
}

// Note adds a note, unless it has been given.
func (r *Report) Note(source object.Source, message string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if note := (object.Fault{Source: source, Message: message}); !slices.Contains(r.Notes, note) {
		r.Notes = append(r.Notes, note)
	}
}

// RefuseAll adds the problems of an object such as a KfDef, and reports whether there were any.
func (r *Report) RefuseAll(o *object.Object, problems []check.Problem) bool {
	for _, problem := range problems {
		r.Refuse(o.SourceOf(problem.Path...), o.GetKind()+": "+problem.String())
	}
	return len(problems) > 0
}
