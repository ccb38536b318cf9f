package runner

import (
	"context"
	"slices"

	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/engine/change"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// Rollback applies a stored revision, or with 0 the last good one before the present.
func (r *Runner) Rollback(number int) (*run.Result, error) {
	if err := r.restoreNumber(number); err != nil {
		return nil, err
	}
	return r.pipeline(false)
}

// PlanRollback returns what Rollback would do, and writes nothing.
func (r *Runner) PlanRollback(number int) (*planner.Plan, error) {
	if err := r.restoreNumber(number); err != nil {
		return nil, err
	}
	return r.PlanApply()
}

// restoreNumber makes the revision that the user has asked for the run's input.
func (r *Runner) restoreNumber(number int) error {
	ctx, cancel := r.clock.runContext()
	defer cancel()
	found, err := r.loadSet(ctx)
	if err != nil {
		return err
	}
	entries, err := change.ReleasesToRollBack(r.store.Name, found, r.options, number)
	if err != nil {
		return err
	}
	pick := r.targetInSet
	if len(entries) > 0 {
		pick = func(ctx context.Context, from *record.Record, number int) (change.Target, error) {
			return r.targetInReleases(ctx, from, entries, number)
		}
		r.options.Only = nil
	}
	target, err := pick(ctx, found, number)
	if err != nil {
		return err
	}
	return r.restore(ctx, found, target)
}

// targetInSet picks a revision of the set. With --only and no number, it passes over those in which the selected objects are as they are now.
func (r *Runner) targetInSet(ctx context.Context, from *record.Record, number int) (change.Target, error) {
	target, err := change.SetTarget(r.store.Name, from, number, from.Present())
	if err != nil || number != 0 || len(r.options.Only) == 0 || from.Latest().Number != from.Present() {
		return target, err
	}
	latest, err := r.readLatest(ctx, from, nil)
	for err == nil {
		var objects []record.Manifest
		if objects, err = r.readTarget(ctx, from, target); err != nil || !change.SameSelected(objects, latest, r.options.Only) {
			break
		}
		if from.LastGood(target.Set.Number) == nil {
			return target, &run.RefusedError{Reason: "what --only selects is the same in every stored revision that succeeded, so there is nothing to roll back to"}
		}
		target, err = change.SetTarget(r.store.Name, from, 0, target.Set.Number)
	}
	return target, err
}

// targetInReleases picks a revision for each of some releases, from its own history.
func (r *Runner) targetInReleases(ctx context.Context, from *record.Record, entries []*record.Release, number int) (change.Target, error) {
	target := change.Target{Releases: map[string]record.ReleaseRevision{}, Selection: &object.Selection{}}
	for _, entry := range entries {
		records, err := r.helmRecordsOf(ctx, from, entry)
		if err != nil {
			return target, err
		}
		revision, err := change.ReleaseTarget(entry, number, records)
		// A history that was derived from format 2 may list one version twice, as when it was applied from another folder.
		for err == nil && number == 0 && revision.Digest == "" && !revision.ByHelm && entry.Outcome == record.Succeeded && r.isPresent(ctx, from, entry, revision) {
			earlier := *entry
			earlier.Revisions = slices.DeleteFunc(slices.Clone(entry.Revisions), func(v record.ReleaseRevision) bool { return v.Number > revision.Number })
			revision, err = change.ReleaseTarget(&earlier, 0, nil)
		}
		if err != nil {
			return target, err
		}
		target.Releases[entry.String()], target.Selection.Only = revision, append(target.Selection.Only, entry.String())
	}
	return target, nil
}

// isPresent reports whether a revision of a release has the objects that it has now.
func (r *Runner) isPresent(ctx context.Context, from *record.Record, entry *record.Release, revision record.ReleaseRevision) bool {
	stored, err := r.readRelease(ctx, from, entry, revision)
	return err == nil && change.NewRevision(objectsOf(stored), r.store.Name, r.scopes()).ReleaseDigest(entry.Header()) == entry.Digest
}
