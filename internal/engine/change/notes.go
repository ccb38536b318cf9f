package change

import (
	"slices"
	"strings"

	"kdag.dev/kdag/internal/model/fieldowner"
	"kdag.dev/kdag/internal/model/record"
)

// NotesToReport returns the release's NOTES.txt, or "" unless the run changes the release and applies all of it.
func (r ReleaseChange) NotesToReport() string {
	if !r.Changed || r.Extent != Whole {
		return ""
	}
	return strings.TrimSpace(r.Notes)
}

// RepeatsNotes reports whether an earlier apply has reported the same notes.
func (r ReleaseChange) RepeatsNotes() bool {
	return r.Installed && r.Before.NotesDigest == r.notesDigest()
}

func (r ReleaseChange) notesDigest() string { return fieldowner.Digest([]byte(r.NotesToReport())) }

// RememberNotes writes into a record which notes the run has reported. It is for a run whose main stage has succeeded, since no other reports any.
func (c Commit) RememberNotes(into *record.Record) {
	into.Releases = slices.Clone(into.Releases)
	for _, r := range c.Releases {
		if entry := into.Release(r.Release); entry != nil && r.NotesToReport() != "" {
			entry.NotesDigest = r.notesDigest()
		}
	}
}
