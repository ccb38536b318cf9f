package record

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// A ReleaseRevision is one version of a release.
type ReleaseRevision struct {
	// Number is the one that Helm shows too.
	Number int `json:"number"`
	// SetRevision is the revision of the set that made it.
	SetRevision int       `json:"setRevision,omitempty"`
	Time        time.Time `json:"time"`
	Outcome     string    `json:"outcome"`
	// Provenance has, as its RollbackTo, a revision of the release.
	Provenance
	Chart      string `json:"chart,omitempty"`
	Version    string `json:"version,omitempty"`
	AppVersion string `json:"appVersion,omitempty"`
	// Digest is of its objects. It is empty if that is not known.
	Digest string `json:"digest,omitempty"`
	// Blobs is empty if the run was killed or kept no history, and if Helm made the revision.
	Blobs []Blob `json:"blobs,omitempty"`
	// ByHelm is set on a revision that Helm made. Its objects are in Helm's record.
	ByHelm bool `json:"byHelm,omitempty"`
}

// Stored reports whether the revision's objects were kept.
func (r ReleaseRevision) Stored() bool { return r.ByHelm || len(r.Blobs) > 0 && !r.Blobs[0].Refused }

// HelmRecords says which of Helm's own records kdag has written for a release.
type HelmRecords struct {
	// Latest is the number of the last one, or 0. A later one was written by Helm.
	Latest int `json:"latest,omitempty"`
	// UID is that of its Secret or ConfigMap. It is empty if the server refused that.
	UID types.UID `json:"uid,omitempty"`
	// InConfigMaps is set if Helm had kept the release with its ConfigMap driver.
	InConfigMaps bool `json:"inConfigMaps,omitempty"`
}

// Present returns the release's last revision. It is zero if there is none.
func (r Release) Present() ReleaseRevision {
	if len(r.Revisions) == 0 {
		return ReleaseRevision{}
	}
	return r.Revisions[len(r.Revisions)-1]
}

// LastNumber returns the highest number that a revision of the release has had.
func (r Release) LastNumber() int { return max(r.Revision, r.Present().Number, r.Helm.Latest) }

// Numbered returns the revision of that number, or nil.
func (r Release) Numbered(number int) *ReleaseRevision {
	if i := slices.IndexFunc(r.Revisions, func(v ReleaseRevision) bool { return v.Number == number }); i >= 0 {
		return &r.Revisions[i]
	}
	return nil
}

// LastGood returns the newest revision before that number which succeeded, or nil. It may not be stored.
func (r Release) LastGood(before int) *ReleaseRevision {
	for i, v := range slices.Backward(r.Revisions) {
		if v.Number < before && v.Outcome == Succeeded {
			return &r.Revisions[i]
		}
	}
	return nil
}

// EditPresent changes the last revision, if there is one. The list of revisions may be shared, so it is copied first.
func (r *Release) EditPresent(change func(*ReleaseRevision)) {
	if len(r.Revisions) > 0 {
		r.Revisions = slices.Clone(r.Revisions)
		change(&r.Revisions[len(r.Revisions)-1])
	}
}

// Append adds a revision. One before it that never ended counts as interrupted.
func (r *Release) Append(next ReleaseRevision) {
	r.EditPresent(func(last *ReleaseRevision) {
		if last.Outcome == Running {
			last.Outcome = Interrupted
		}
	})
	r.Revisions = append(slices.Clip(r.Revisions), next)
}

// Sign writes who runs the pending revision, why and when, into it and into the revisions of releases that it makes.
func (b *Body) Sign(user, message string, now time.Time) {
	pending := b.Pending()
	if pending == nil {
		return
	}
	pending.User, pending.Message, pending.Time = cmp.Or(user, pending.User), message, cmp.Or(pending.Time, now)
	b.Releases = slices.Clone(b.Releases)
	for i := range b.Releases {
		if b.Releases[i].Present().SetRevision == pending.Number {
			b.Releases[i].EditPresent(func(r *ReleaseRevision) {
				r.User, r.Message, r.Commit, r.Time = pending.User, message, pending.Commit, now
			})
		}
	}
}

// SetBlobs gives blobs to the set's last revision, and to the last revision of each of some releases.
func (b *Body) SetBlobs(blobs []Blob, releases []string) {
	b.Revisions[len(b.Revisions)-1].Blobs, b.Releases = blobs, slices.Clone(b.Releases)
	for i := range b.Releases {
		entry := &b.Releases[i]
		if own := blobsOf(blobs, entry.String()); slices.Contains(releases, entry.String()) && len(own) > 0 && (!own[0].Refused || !entry.Present().Stored()) {
			entry.EditPresent(func(r *ReleaseRevision) { r.Blobs = own })
		}
	}
}

// FailedReleases names those whose last revision did not succeed.
func (b *Body) FailedReleases() (names []string) {
	for _, r := range b.Releases {
		if r.Outcome == Failed || r.Outcome == Interrupted {
			names = append(names, r.String())
		}
	}
	return names
}
