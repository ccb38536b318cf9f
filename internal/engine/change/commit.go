package change

import (
	"cmp"
	"slices"
	"time"

	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/model/helmrelease"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// A Commit is what is added to the record once the stages have run.
type Commit struct {
	// History is the most revisions to keep.
	History int
	// Objects are those of the run's revision. They are nil if none is stored, and then NotStored may say why.
	Objects   []record.Manifest
	NotStored error
	// Carried are the blobs of the latest revision that this one has too.
	Carried []record.Blob
	// HelmRemovals has Helm's records of each release that the run removes. They go once that has succeeded.
	HelmRemovals map[string]helmrelease.Records
	// Releases has those of an apply's input, in its order, and Leaving those that its prune removes.
	Releases []ReleaseChange
	Leaving  []record.Release

	// These take effect if the main stage of an apply succeeds. Marks are the keep marks that the applied members then have.
	Installs, DropsFormerKeep bool
	Marks                     map[object.ID]record.Keep
	// LeftBehind leave the record once the prune has succeeded, and stay in the cluster.
	LeftBehind []object.ID

	// KeepRecord is set on a delete that leaves members which a later one could remove.
	KeepRecord bool
}

func (d *decider) commit() Commit {
	c := Commit{History: HistoryLimit(d.Options, d.Record), Releases: d.Releases, KeepRecord: d.keepRecord}
	steps := stepsByRelease(d.Main)
	for i, r := range c.Releases {
		c.Releases[i].Steps = steps[r.String()]
	}
	if d.Deleting {
		c.HelmRemovals = d.helmRecordsToRemove(d.Record.Releases)
	}
	if d.Deleting || !d.Set.Given() {
		return c
	}
	c.Installs, c.DropsFormerKeep, c.Marks = !d.isPartial(), d.dropsFormerKeep(), d.marksAfterApply()
	c.Leaving, c.LeftBehind = d.removedReleases(), d.leftBehind()
	c.HelmRemovals = d.helmRecordsToRemove(c.Leaving)
	switch {
	case d.Next.Pending() == nil && !d.amends || c.History == 0:
	case d.StoresAPart() && d.StoredErr != nil:
		c.NotStored = d.StoredErr
	default:
		c.Objects, c.Carried = append([]record.Manifest{}, d.toStore(d.Stored)...), d.carriedBlobs()
	}
	return c
}

// NotePreDeleteDone writes into a record that the leaving releases have had their pre-delete hooks.
func (c Commit) NotePreDeleteDone(into *record.Record) {
	into.Releases = slices.Clone(into.Releases)
	for _, release := range c.Leaving {
		if entry := into.Release(release.Header()); entry != nil {
			entry.PreDeleteDone = true
		}
	}
}

// DropLeavingReleases takes them out of a record, once the prune has succeeded.
func (c Commit) DropLeavingReleases(into *record.Record) {
	for _, release := range c.Leaving {
		into.Releases = slices.DeleteFunc(slices.Clone(into.Releases), func(r record.Release) bool { return r.String() == release.String() })
		into.Manifests = slices.DeleteFunc(slices.Clone(into.Manifests), func(m record.Manifest) bool {
			return m.Release.String() == release.String() && m.ID.GroupKind() != kinds.Config
		})
	}
}

// EndReleases writes into a record how each release of the apply ended. One with a step that did not end well gets the run's outcome.
// One that the run never got to is left as it was, and gets no revision.
func (c Commit) EndReleases(into *record.Record, steps []run.Outcome, outcome string, now time.Time) {
	into.Releases = slices.Clone(into.Releases)
	byID, outcomes, unstarted := make(map[object.ID]run.Outcome, len(steps)), map[string]string{}, map[string]bool{}
	for _, o := range steps {
		byID[o.ID] = o
	}
	isStarted := func(id object.ID) bool {
		return byID[id].State == run.Failed || byID[id].State == run.Unfinished || byID[id].Written > 0 && byID[id].Action != planner.ActionUnchanged
	}
	for _, r := range c.Releases {
		entry := into.Release(r.Release)
		if r.Extent == Untouched || entry == nil {
			continue
		}
		own := record.Succeeded
		if slices.ContainsFunc(r.Steps, func(id object.ID) bool { return !byID[id].State.OK() }) {
			own = outcome
		}
		outcomes[r.String()] = own
		// An interrupt may cut a write short, and leave no sign of it.
		if own == record.Failed && r.Changed && r.Before.Present().Outcome != record.Running && !slices.ContainsFunc(r.Steps, isStarted) {
			entry.Outcome, entry.Time, entry.Revisions, unstarted[r.String()] = own, now, nil, true
			if r.Before.Name != "" {
				*entry = r.Before
			}
			continue
		}
		// One that has not changed has had its hooks, whatever becomes of its pods.
		if r.Changed {
			entry.Outcome, entry.Time, entry.Installed = own, now, entry.Installed || own == record.Succeeded && r.Extent == Whole
		}
		if r.Revised {
			entry.EditPresent(func(revision *record.ReleaseRevision) { revision.Outcome = entry.Outcome })
		}
		entry.Time = cmp.Or(entry.Time, now)
	}
	if pending := into.Pending(); pending != nil {
		pending.Releases = slices.Clone(pending.Releases)
		for i, summary := range pending.Releases {
			pending.Releases[i].Outcome = cmp.Or(outcomes[summary.String()], summary.Outcome)
		}
		pending.Changes = slices.DeleteFunc(slices.Clone(pending.Changes), func(change object.ReleaseChange) bool {
			return unstarted[change.Release] || change.Action == object.Uninstall && outcome != record.Succeeded
		})
	}
}

// Stores lists the releases whose last revision has the objects that the run stores. It is given the record after EndReleases.
func (c Commit) Stores(in *record.Record) (releases []string) {
	for _, r := range c.Releases {
		entry := in.Release(r.Release)
		if entry != nil && r.Extent != Untouched && (!r.Revised && r.Extent == Whole || entry.Present().SetRevision == in.Present()) {
			releases = append(releases, r.String())
		}
	}
	return releases
}

// KeepsInHelm reports whether the run keeps Helm's records of the release up to date.
func (r ReleaseChange) KeepsInHelm() bool { return r.Extent != Untouched && hasHelmRecords(r.Release) }
