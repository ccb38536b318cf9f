package runner

import (
	"cmp"
	"fmt"
	"time"

	"kdag.dev/kdag/internal/engine/change"
	"kdag.dev/kdag/internal/engine/progress"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/manifest"
	"kdag.dev/kdag/planner"
)

// Rollback applies a stored revision, or with 0 the last good one before the present.
func (r *Runner) Rollback(number int) (*progress.Result, error) {
	if err := r.restore(number); err != nil {
		return nil, err
	}
	return r.run(false)
}

// PlanRollback returns what Rollback would do, and writes nothing.
func (r *Runner) PlanRollback(number int) (*planner.Plan, error) {
	if err := r.restore(number); err != nil {
		return nil, err
	}
	return r.PlanApply()
}

// restore makes a stored revision the run's input.
func (r *Runner) restore(number int) error {
	ctx, cancel := r.clock.runContext()
	defer cancel()
	found, err := r.loadSet(ctx)
	if err != nil {
		return err
	}
	revision, err := change.RollbackTarget(r.store.Name, found, number)
	if err != nil {
		return err
	}
	target, err := r.store.ReadRevision(ctx, found, revision)
	var latest []record.Manifest
	if err == nil && len(r.options.Only) > 0 {
		latest, err = r.readLatest(ctx, found)
	}
	if err != nil {
		return err
	}
	// A set that was applied with a longer history must not lose it to a rollback without that flag.
	if r.options.History == record.DefaultHistory {
		r.options.History = max(r.options.History, len(found.Revisions))
	}
	r.rollback = &change.Rollback{To: revision.Number, From: found.Present()}
	r.objects = r.rollback.Restore(target, latest, r.options.Only)
	if r.rollback.Partial = revision.Partial; revision.Partial {
		r.rollback.Prunable = map[manifest.ID]bool{}
	}
	r.reporter.Hider.Add(r.objects)
	r.options.Commit, r.options.Order = "", cmp.Or(r.options.Order, planner.Order(found.Order))
	if len(r.options.Only) == 0 {
		r.options.Commit = revision.Commit
	}
	return nil
}

// rollBackFailure undoes a failed apply under the same lock, with a clock of its own, and adds that to its result.
func (r *Runner) rollBackFailure(failed *change.ChangeSet, result *progress.Result) {
	revision, unless := failed.Undo()
	if unless != "" {
		r.reporter.Warn(manifest.ID{}, "%s", unless)
		result.Warnings = append(result.Warnings, unless)
		return
	}
	if r.options.OnRollback != nil {
		r.options.OnRollback(result, revision)
	}
	undone, err := r.undo(failed, revision)
	result.Rollback = &progress.Rollback{Revision: revision, Result: undone, Err: r.Hide(err)}
}

func (r *Runner) undo(failed *change.ChangeSet, revision int) (*progress.Result, error) {
	r.clock = &clock{root: r.clock.root, abort: r.clock.abort, start: time.Now(), timeout: r.clock.timeout}
	r.reporter, r.approved = r.reporter.Aside(r.reporter.OnEvent), nil
	r.options.Options = failed.OptionsToUndo()
	r.options.FailFast, r.options.ForceConflicts, r.options.Message = false, false, fmt.Sprintf("after revision %d failed", failed.Next.Present())
	ctx, cancel := r.clock.runContext()
	defer cancel()
	if err := r.api.Discover(ctx, time.Now()); err != nil {
		return nil, err
	}
	if err := r.restore(revision); err != nil {
		return nil, err
	}
	// Nobody is asked, so nothing goes that was there before the failed run.
	r.rollback.Prunable, r.rollback.Automatic = failed.Cluster.Missing, true
	changes, err := r.decideChecked(false, nil)
	if err != nil {
		return nil, err
	}
	return r.newExecution(changes).execute()
}
