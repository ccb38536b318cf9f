package faults_test

import (
	"net/http"
	"slices"
	"time"

	"kdag.dev/kdag/e2e/faults/sequence"
	"kdag.dev/kdag/internal/sandbox"
)

// bearsOn reports whether a name is within what the command was asked to change.
func (a attempt) bearsOn(name string) bool {
	release, _ := a.catalog.ReleaseOf(name)
	return a.Release == "" || release == a.Release
}

// strayWrites gives kdag's writes to plain manifests, and to the objects and records of all releases but one.
// A missing Namespace may be created, since the release or the set's record needs it.
func (h history) strayWrites(catalog sequence.Catalog, release string) history {
	return h.where(accepted, func(r sandbox.Request) bool {
		owner, known := catalog.ReleaseOf(r.Name)
		isWrite := r.User == sandbox.ClientUser && slices.Contains([]string{"create", "update", "patch", "delete"}, r.Verb)
		return isWrite && known && owner != release && (r.Resource != "namespaces" || r.Code != http.StatusCreated)
	})
}

// wantWritesWithin requires, of the audit log from a time until now, that kdag wrote to one release only.
func (p *player) wantWritesWithin(release string, since time.Time) {
	during := between(since, time.Now())
	p.audits = append(p.audits, func(log history) {
		for _, r := range log.where(during).strayWrites(p.Catalog, release) {
			p.Errorf("WRONG: a command on release %s: %s %s", release, r.Verb, r.URI)
		}
	})
}
