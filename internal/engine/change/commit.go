package change

import (
	"slices"
	"time"

	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/object"
)

// A Commit is what is added to the record once the stages have run.
type Commit struct {
	// History is the most revisions to keep.
	History int
	// Objects are those of the run's revision. They are nil if none is stored, and then NotStored may say why.
	Objects   []record.Manifest
	NotStored error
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
	c := Commit{History: HistoryLimit(d.Options), Releases: d.Releases, KeepRecord: d.keepRecord}
	steps := stepsByRelease(d.Main)
	for i, r := range c.Releases {
		c.Releases[i].Steps = steps[r.String()]
	}
	if d.Deleting || !d.Set.Given() {
		return c
	}
	c.Installs, c.DropsFormerKeep, c.Marks = len(d.Only) == 0, d.dropsFormerKeep(), d.marksAfterApply()
	c.Leaving, c.LeftBehind = d.leavingReleases(), d.leftBehind()
	switch {
	case d.Next.Pending() == nil || c.History == 0:
	case d.StoresAPart() && d.StoredErr != nil:
		c.NotStored = d.StoredErr
	default:
		c.Objects = d.toStore(d.Stored)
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

// EndReleases writes into a record how each release of the apply ended. One with a
// step that is not among those that ended well gets the run's outcome.
func (c Commit) EndReleases(into *record.Record, endedWell map[object.ID]bool, outcome string, now time.Time) {
	into.Releases = slices.Clone(into.Releases)
	outcomes := map[string]string{}
	for _, r := range c.Releases {
		entry := into.Release(r.Release)
		if r.Extent == Untouched || entry == nil {
			continue
		}
		own := record.Succeeded
		if slices.ContainsFunc(r.Steps, func(id object.ID) bool { return !endedWell[id] }) {
			own = outcome
		}
		outcomes[r.String()] = own
		// One that has not changed has had its hooks, whatever becomes of its pods.
		if r.Changed {
			entry.Outcome, entry.Time, entry.Installed = own, now, entry.Installed || own == record.Succeeded && r.Extent == Whole
		}
		if entry.Time.IsZero() {
			entry.Time = now
		}
	}
	if pending := into.Pending(); pending != nil {
		pending.Releases = slices.Clone(pending.Releases)
		for i, summary := range pending.Releases {
			if own := outcomes[summary.String()]; own != "" {
				pending.Releases[i].Outcome = own
			}
		}
	}
}
