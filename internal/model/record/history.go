package record

import (
	"slices"
	"time"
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
	// Blobs is empty if the run was killed, or kept no history.
	Blobs []Blob `json:"blobs,omitempty"`
	// Releases are in the order of the record's.
	Releases []ReleaseSummary `json:"releases,omitempty"`
}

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

// LastGood returns the newest revision before that number which succeeded and has content, or nil.
func (h History) LastGood(before int) *Revision {
	for i, r := range slices.Backward(h.Revisions) {
		if r.Number < before && r.Outcome == Succeeded && r.Stored() {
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
			last.Outcome = Interrupted
		}
		next.Number = last.Number + 1
	}
	h.Revisions = append(h.Revisions, next)
	return h
}

// Trimmed returns the history with at most limit revisions, but always the last
// and the last good one. With a limit of 0 only the last stays, with no content.
func (h History) Trimmed(limit int) History {
	if len(h.Revisions) == 0 {
		return h
	}
	last := len(h.Revisions) - 1
	if limit == 0 {
		bare := h.Revisions[last]
		bare.Blobs = nil
		h.Revisions = []Revision{bare}
		return h
	}
	good := -1
	for i, r := range h.Revisions {
		if r.Outcome == Succeeded && r.Stored() {
			good = i
		}
	}
	var kept []Revision
	excess := len(h.Revisions) - limit
	for i, r := range h.Revisions {
		if excess > 0 && i != good && i != last {
			excess--
		} else {
			kept = append(kept, r)
		}
	}
	h.Revisions = kept
	return h
}

// WithRoomIn returns the history without its oldest revisions, up to the first whose loss frees a blob in a namespace.
// It never drops the last revision, the last that is stored or the last good one, and reports false if no other frees one.
func (h History) WithRoomIn(namespace string) (History, bool) {
	count := func(of History) int {
		return len(slices.DeleteFunc(of.Blobs(), func(b Blob) bool { return b.Namespace != namespace }))
	}
	for limit := len(h.Revisions) - 1; limit > 0; limit-- {
		shorter := h.Trimmed(limit)
		if latest := h.Latest(); latest != nil && shorter.Revision(latest.Number) == nil {
			break
		}
		if count(shorter) < count(h) {
			return shorter, true
		}
	}
	return h, false
}

// Blobs lists the stored blobs of all revisions, each once.
func (h History) Blobs() []Blob {
	var blobs []Blob
	seen := map[Blob]bool{}
	for _, r := range h.Revisions {
		for _, b := range r.Blobs {
			if !b.Refused && !seen[b] {
				seen[b], blobs = true, append(blobs, b)
			}
		}
	}
	return blobs
}
