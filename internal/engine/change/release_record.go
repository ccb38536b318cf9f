package change

import (
	"cmp"
	"slices"

	"kdag.dev/kdag/internal/model/helmrelease"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/object"
)

// recordReleases marks each release that changes as running, so that its hooks run again after a kill, and starts its new revision.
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
		last := r.Before
		*entry = record.Release{ReleaseSummary: record.SummaryOf(r.Release, record.Succeeded), Time: last.Time, Installed: r.Installed,
			Digest: d.Revision.ReleaseDigest(r.Release), Revision: max(r.Revision, last.Revision), RenderDigest: r.Digest, Needs: r.Needs, NoWait: r.NoWait,
			HistoryMax: r.HistoryMax, Revisions: last.Revisions, Helm: last.Helm, Orphan: r.Orphan, HasUninstallCommands: hasUninstallCommands(r.Release),
			SubHelmfile: r.SubHelmfile, NotesDigest: last.NotesDigest}
		if d.Rollback != nil {
			entry.HistoryMax, entry.Orphan, entry.HasUninstallCommands = last.HistoryMax, last.Orphan, last.HasUninstallCommands
			entry.SubHelmfile = cmp.Or(last.SubHelmfile, r.SubHelmfile)
		}
		entry.Helm.InConfigMaps = entry.Helm.InConfigMaps || d.Helm[r.String()].InConfigMaps()
		// A killed run may have written Helm's record without noting it. Note it now: the only evidence is that run's revision, which startRevision drops.
		if records := d.Helm[r.String()]; last.Helm.Latest < last.Present().Number && wroteBeforeKill(last, records) {
			entry.Helm.Latest, entry.Helm.UID = helmrelease.Number(records.Latest()), records.Latest().UID
		}
		if r.Changed {
			entry.Outcome = record.Running
		}
		if r.Changed && r.Extent == Partial {
			entry.Digest = ""
		}
		if r.Revised {
			d.startRevision(entry, r)
		}
	}
	if pending := next.Pending(); pending != nil {
		pending.Releases = nil
		for _, entry := range next.Releases {
			if len(d.Only) > 0 || d.changeOf(entry.Header()) != nil || !d.Selection.Covers(entry.Header()) {
				pending.Releases = append(pending.Releases, entry.ReleaseSummary)
			}
		}
	}
}

// startRevision adds a running revision to a release's entry. Its number follows Helm's, and the revision that Helm has deployed is listed before it.
func (d *decider) startRevision(entry *record.Release, r ReleaseChange) {
	records := d.Helm[r.String()]
	// A run that was killed has not used its number, and Helm may have since.
	if last := entry.Present(); last.Outcome == record.Running && (last.Digest == entry.Digest || records.Numbered(last.Number) != nil) {
		entry.Revisions = entry.Revisions[:len(entry.Revisions)-1]
	}
	if deployed := records.LastDeployed(); d.HelmIsAhead(r.Release) && helmrelease.Number(deployed) > entry.Present().Number && (d.Adopt || r.TakenBack) {
		entry.Append(record.ReleaseRevision{Number: helmrelease.Number(deployed), Time: deployed.CreationTimestamp.UTC(), Outcome: record.Succeeded, ByHelm: true})
	}
	next := record.ReleaseRevision{Number: max(entry.Present().Number, entry.Helm.Latest, helmrelease.Number(records.Latest())) + 1, SetRevision: d.Next.Present(),
		Outcome: record.Running, Chart: r.Chart, Version: r.Version, AppVersion: r.AppVersion, Digest: entry.Digest}
	if d.Rollback != nil {
		next.RollbackTo = d.Rollback.Releases[r.String()]
	} else if r.Installed {
		next.Number = max(next.Number, r.Revision)
	}
	entry.Append(next)
}

// describeReleases lists the releases that an apply changes, in the plan and in the pending revision, and marks the hooks that run because of a change.
func (d *decider) describeReleases() {
	var changes []object.ReleaseChange
	for _, r := range d.Releases {
		if !r.Revised || r.Extent == Untouched || !d.Set.Given() {
			continue
		}
		c := object.ReleaseChange{Release: r.String(), Action: object.Install, Revision: d.Next.Release(r.Release).Present().Number, Chart: r.Chart, To: r.Version}
		if r.Installed {
			c.Action, c.From = object.Upgrade, r.Before.Version
		}
		if r.Installed && d.Rollback != nil {
			c.Action, c.Restores = object.Rollback, d.Rollback.Releases[r.String()]
		}
		changes = append(changes, c)
	}
	d.Main.Releases = slices.Concat(changes, uninstalls(d.removedReleases()))
	pending := d.Next.Pending()
	if pending == nil {
		return
	}
	pending.Changes = d.Main.Releases
	last := cmp.Or(d.Record.Revision(d.Record.Present()), &record.Revision{})
	for _, step := range d.Main.Steps {
		switch hook := step.Handling.Hook; {
		case hook == nil || step.Command != nil:
		case step.Object.Release != nil:
			hook.Changed = d.changeOf(step.Object.Release).Changed
		default:
			hook.Changed = last.Outcome != record.Succeeded || last.PlainDigest != pending.PlainDigest
		}
	}
}

func uninstalls(entries []record.Release) (changes []object.ReleaseChange) {
	for _, entry := range entries {
		changes = append(changes, object.ReleaseChange{Release: entry.String(), Action: object.Uninstall, Chart: entry.Chart, From: entry.Version})
	}
	return changes
}
