package change

import (
	"slices"

	"kdag.dev/kdag/internal/model/record"
)

// recordReleases marks each release that changes as running, so that its hooks run again after a kill.
func (d *decider) recordReleases() {
	next := &d.Next
	next.Releases = slices.Clone(next.Releases)
	for _, r := range d.Releases {
		if r.Extent == Untouched {
			continue
		}
		entry := next.Release(r.Release)
		if entry == nil {
			next.Releases = append(next.Releases, record.Release{})
			entry = &next.Releases[len(next.Releases)-1]
		}
		last := *entry
		*entry = record.Release{ReleaseSummary: record.SummaryOf(r.Release, record.Succeeded), Time: last.Time, Installed: r.Installed,
			Digest: d.Revision.digests().releases[r.String()], Revision: max(r.Revision, last.Revision), RenderDigest: r.Digest, Needs: r.Needs, NoWait: r.NoWait}
		if r.Changed {
			entry.Outcome = record.Running
		}
		if r.Changed && r.Extent == Partial {
			entry.Digest = ""
		}
	}
	// The input is the same, but a release has vanished, and its blob may have gone with it.
	if next.Pending() == nil && slices.ContainsFunc(d.Releases, func(r ReleaseChange) bool { return r.Changed && r.Extent == Whole }) {
		last := next.Revisions[len(next.Revisions)-1]
		next.Revisions = append(slices.Clip(next.Revisions), record.Revision{Number: last.Number + 1, Outcome: record.Running, Digest: last.Digest})
	}
	if pending := next.Pending(); pending != nil {
		pending.Releases = nil
		for _, entry := range next.Releases {
			if len(d.Only) > 0 || d.changeOf(entry.Header()) != nil {
				pending.Releases = append(pending.Releases, entry.ReleaseSummary)
			}
		}
	}
}
