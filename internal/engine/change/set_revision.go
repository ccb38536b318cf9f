package change

import (
	"slices"
	"strings"

	"kdag.dev/kdag/internal/model/fieldowner"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// startSetRevision adds a pending revision to the next record, unless the last one has all that the run applies.
func (d *decider) startSetRevision() {
	next, digests, limit := &d.Next, d.Revision.digests(), HistoryLimit(d.Options, d.Record)
	digest := digests.whole
	if d.StoresAPart() {
		digest = fieldowner.Digest([]byte(digest + strings.Join(d.Only, "\n")))
	}
	changesReleases := len(d.removedReleases()) > 0 || slices.ContainsFunc(d.Releases, func(r ReleaseChange) bool { return r.Revised && r.Extent != Untouched })
	last := d.Record.Revision(d.Record.Present())
	if last != nil && !changesReleases && len(d.Only) == 0 && d.isApplied(*last, limit) {
		next.Revisions = slices.Clone(next.Revisions)
		d.amends = last.Stored() && slices.ContainsFunc(d.Releases, func(r ReleaseChange) bool { return r.FormerDigest != "" })
		if !d.Selection.OnlyReleases() {
			d.amends = d.amends || last.Stored() && last.Digest != digest
			next.Revisions[len(next.Revisions)-1].Digest, next.Revisions[len(next.Revisions)-1].PlainDigest = digest, digests.plain
		}
		return
	}
	next.History = next.Started(digest, limit)
	// The input is the same, but a release has vanished, or Helm has changed it.
	if next.Pending() == nil && changesReleases {
		next.Revisions = append(next.Revisions, record.Revision{Number: last.Number + 1, Outcome: record.Running, Digest: digest})
	}
	if pending := next.Pending(); pending != nil {
		d.describeRevision(pending)
	}
}

// isApplied reports whether the set's last revision stands for the input of a run that changes no release.
func (d *decider) isApplied(last record.Revision, limit int) bool {
	digests := d.Revision.digests()
	switch {
	case last.Outcome == record.Running || !last.Stored() && limit > 0:
		return false
	case d.Selection.OnlyReleases():
		return true
	}
	return last.Good() && !last.Partial && (last.PlainDigest == digests.plain || last.Digest == digests.formerWhole)
}

func (d *decider) describeRevision(pending *record.Revision) {
	latest := d.Record.Latest()
	pending.Provenance = record.Provenance{User: d.User, Commit: d.Commit}
	pending.PlainDigest = d.Revision.digests().plain
	lacksTheRest := latest == nil && (len(d.Only) > 0 || len(d.unselected()) > 0) || latest != nil && latest.Partial
	pending.Partial = d.StoresAPart() && lacksTheRest
	if d.Rollback != nil {
		pending.RollbackTo, pending.Partial = d.Rollback.To, pending.Partial || d.Rollback.Partial
	}
	if !d.isPartial() {
		return
	}
	pending.ReleasesOnly = !slices.ContainsFunc(d.Main.Steps, func(s planner.Step) bool { return s.Object != nil && s.Object.Release == nil })
	switch last := d.Record.Revision(d.Record.Present()); {
	case !pending.ReleasesOnly || last == nil && len(d.Only) > 0:
		pending.PlainDigest = ""
	case last != nil:
		hasPlain := slices.ContainsFunc(d.Record.Members, func(m record.Member) bool { return m.Release.To == nil })
		pending.PlainDigest, pending.Unproven = last.PlainDigest, hasPlain && (last.Unproven || last.Outcome != record.Succeeded && !last.ReleasesOnly)
	}
}

// StoresAPart reports a run whose revision has some objects as the latest one had them. A rollback with --only has all the rest in its input.
func (r Request) StoresAPart() bool {
	return len(r.Only) > 0 && r.Rollback == nil || r.Selection != nil
}

// toStore returns the objects of the run's revision. What the run leaves alone stays as the latest revision had it.
func (d *decider) toStore(latest []record.Manifest) []record.Manifest {
	narrowed, applied := len(d.Only) > 0 && d.Rollback == nil, map[object.ID]bool{}
	for _, step := range d.Main.Steps {
		applied[step.ID] = step.Action == planner.ActionApply
	}
	keepsConfigs := d.Selection.OnlyReleases() && slices.ContainsFunc(latest, func(m record.Manifest) bool { return m.ID.GroupKind() == kinds.Config })
	var objects []record.Manifest
	for _, o := range d.Revision.Objects {
		if m := record.ManifestOf(o); (!narrowed || applied[o.ID] || d.extentOf(o.Release) == Whole) && (o.Release != nil || !keepsConfigs) {
			m.Redacted = d.Rollback != nil && d.Rollback.Redacted[o.ID]
			objects = append(objects, m)
		}
	}
	if !d.StoresAPart() {
		return objects
	}
	latest = slices.DeleteFunc(slices.Clone(latest), func(m record.Manifest) bool {
		isRenewed := d.extentOf(m.Release.To) == Whole || !narrowed && d.Selection.Covers(m.Release.To)
		return isRenewed && !d.Revision.Has(m.ID)
	})
	for i, m := range latest {
		if r := d.changeOf(m.Release.To); r != nil && r.Extent != Untouched {
			latest[i].Release.To = r.Release
		}
	}
	return record.Overlay(latest, objects)
}
