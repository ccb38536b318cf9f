package record

import (
	"cmp"
	"slices"
)

// Trimmed returns the body with at most limit revisions of the set, and of each release that has no limit of its own.
// The last and the last good one of each always stay. With a limit of 0 only the last stays, with no content.
func (b Body) Trimmed(limit int) Body {
	return b.trimmed(limit, func(r Release) int { return r.Limit(limit) })
}

// Limit returns the most revisions that the release keeps in a set with that limit.
func (r Release) Limit(ofSet int) int {
	if ofSet == 0 {
		return 0
	}
	return cmp.Or(r.HistoryMax, ofSet)
}

func (b Body) trimmed(limit int, limitOf func(Release) int) Body {
	b.Revisions = newest(b.Revisions, limit, Revision.Good)
	if limit == 0 && len(b.Revisions) > 0 {
		b.Revisions[0].Blobs = nil
	}
	b.Releases = slices.Clone(b.Releases)
	for i, r := range b.Releases {
		kept := newest(r.Revisions, limitOf(r), func(v ReleaseRevision) bool { return v.Outcome == Succeeded })
		if limit == 0 && len(kept) > 0 {
			kept[0].Blobs = nil
		}
		b.Releases[i].Revisions = kept
	}
	return b
}

// newest returns a copy of at most limit revisions, with the last one among them. Unless the limit is 0, it has the last good one too.
func newest[T any](revisions []T, limit int, isGood func(T) bool) (kept []T) {
	good := -1
	for i, r := range revisions {
		if isGood(r) && limit > 0 {
			good = i
		}
	}
	excess := len(revisions) - limit
	for i, r := range revisions {
		if excess > 0 && i != good && i != len(revisions)-1 {
			excess--
		} else {
			kept = append(kept, r)
		}
	}
	return kept
}

// WithRoomIn returns the body without its oldest revisions, up to the first whose loss frees a blob in a namespace.
// It never drops the last revision, the last that is stored or the last good one, and reports false if no other frees one.
func (b Body) WithRoomIn(namespace string) (Body, bool) {
	count := func(of Body) int {
		return len(slices.DeleteFunc(of.Blobs(), func(blob Blob) bool { return blob.Namespace != namespace }))
	}
	longest := len(b.Revisions)
	for _, r := range b.Releases {
		longest = max(longest, len(r.Revisions))
	}
	for limit := longest - 1; limit > 0; limit-- {
		shorter := b.trimmed(limit, func(r Release) int {
			if slices.ContainsFunc(r.blobs(), func(blob Blob) bool { return blob.Namespace == namespace }) {
				return limit
			}
			return len(r.Revisions)
		})
		if latest := b.Latest(); latest != nil && shorter.Revision(latest.Number) == nil {
			break
		}
		if count(shorter) < count(b) {
			return shorter, true
		}
	}
	return b, false
}

// Blobs lists the stored blobs of all revisions of the set and of its releases, each once.
func (b Body) Blobs() []Blob {
	var blobs []Blob
	for _, r := range b.Revisions {
		blobs = append(blobs, r.Blobs...)
	}
	for _, r := range b.Releases {
		blobs = append(blobs, r.blobs()...)
	}
	seen := map[Blob]bool{}
	return slices.DeleteFunc(blobs, func(blob Blob) bool {
		repeated := seen[blob]
		seen[blob] = true
		return repeated || blob.Refused
	})
}

func (r Release) blobs() (blobs []Blob) {
	for _, revision := range r.Revisions {
		blobs = append(blobs, revision.Blobs...)
	}
	return blobs
}
