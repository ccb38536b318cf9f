package record

import (
	"slices"
	"time"

	"kdag.dev/kdag/object"
)

// DefaultHistory is how many revisions a record keeps.
const DefaultHistory = 10

// A History is a set's last revisions.
type History struct {
	// Revisions are oldest first.
	Revisions []Revision `json:"revisions,omitempty"`
	// BlobNamespaces lists each other namespace that may hold a blob. One is listed
	// before a blob is written there, so that a killed run leaves none that cannot be found.
	BlobNamespaces []string `json:"blobNamespaces,omitempty"`
	// Limit is the most revisions to keep, as a run was last told. It is nil if none was.
	Limit *int `json:"historyLimit,omitempty"`
}

// A Revision is one input that was applied.
type Revision struct {
	Number  int       `json:"number"`
	Time    time.Time `json:"time"`
	Outcome string    `json:"outcome"`
	Provenance
	// Digest is of the input, whichever folder it was read from.
	Digest string `json:"digest"`
	// Partial is set if it has only what --only selected, for want of an earlier one with the rest.
	Partial bool `json:"partial,omitempty"`
	// PlainDigest is of the objects that belong to no release.
	PlainDigest string `json:"plainDigest,omitempty"`
	// ReleasesOnly is set if the run wrote no such object. Unproven is set if they are then those that a failed run left.
	ReleasesOnly bool `json:"releasesOnly,omitempty"`
	Unproven     bool `json:"unproven,omitempty"`
	// Blobs is empty if the run was killed, or kept no history.
	Blobs []Blob `json:"blobs,omitempty"`
	// Releases are in the order of the record's.
	Releases []ReleaseSummary `json:"releases,omitempty"`
	// Changes has the releases that the run changed.
	Changes []object.ReleaseChange `json:"changes,omitempty"`
}

// Good reports whether the revision is one to go back to. Its releases may still have failed, in earlier runs.
func (r Revision) Good() bool { return r.Outcome == Succeeded && !r.Unproven }

// Stored reports whether the revision has its first blob, without which nothing says what objects it had.
func (r Revision) Stored() bool { return len(r.Blobs) > 0 && !r.Blobs[0].Refused }

// A Provenance says who made a revision, and why.
type Provenance struct {
	// User is the cluster's name for them.
	User    string `json:"user,omitempty"`
	Message string `json:"message,omitempty"`
	// Commit is the git commit of the input.
	Commit string `json:"commit,omitempty"`
	// RollbackTo is the revision that a rollback restored.
	RollbackTo int `json:"rollbackTo,omitempty"`
}

// Present returns the number of the last revision, or 0.
func (h History) Present() int {
	if len(h.Revisions) == 0 {
		return 0
	}
	return h.Revisions[len(h.Revisions)-1].Number
}

// Revision returns the one of that number, or nil.
func (h History) Revision(number int) *Revision {
	if i := slices.IndexFunc(h.Revisions, func(r Revision) bool { return r.Number == number }); i >= 0 {
		return &h.Revisions[i]
	}
	return nil
}

// LastGood returns the newest good revision before that number, or nil. It may not be stored: to pass over it would undo a change that worked.
func (h History) LastGood(before int) *Revision {
	for i, r := range slices.Backward(h.Revisions) {
		if r.Number < before && r.Good() {
			return &h.Revisions[i]
		}
	}
	return nil
}

// Latest returns the newest revision that has content, or nil.
func (h History) Latest() *Revision {
	for i, r := range slices.Backward(h.Revisions) {
		if r.Stored() {
			return &h.Revisions[i]
		}
	}
	return nil
}

// Pending returns the revision that a run has started and not ended, or nil.
func (h History) Pending() *Revision {
	if last := len(h.Revisions) - 1; last >= 0 && h.Revisions[last].Outcome == Running {
		return &h.Revisions[last]
	}
	return nil
}

// Started returns the history with a pending revision of an input. An input
// that the last run applied with success gets none.
func (h History) Started(digest string, limit int) History {
	next := Revision{Number: 1, Outcome: Running, Digest: digest}
	h.Revisions = slices.Clone(h.Revisions)
	if n := len(h.Revisions); n > 0 {
		last := &h.Revisions[n-1]
		switch same := last.Digest == digest; {
		case same && last.Outcome == Succeeded && (last.Stored() || limit == 0):
			return h
		case same && last.Outcome == Running:
			return h
		case last.Outcome == Running:
			last.Outcome, last.Releases = Interrupted, slices.Clone(last.Releases)
			for i, release := range last.Releases {
				if release.Outcome == Running {
					last.Releases[i].Outcome = Interrupted
				}
			}
		}
		next.Number = last.Number + 1
	}
	h.Revisions = append(h.Revisions, next)
	return h
}
