package runner

import (
	"cmp"
	"fmt"
	"time"

	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/engine/change"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/internal/render"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// Rollback applies a stored revision, or with 0 the last good one before the present.
func (r *Runner) Rollback(number int) (*run.Result, error) {
	if err := r.restore(number); err != nil {
		return nil, err
	}
	return r.pipeline(false)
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
	if err == nil {
		latest, err = r.readLatest(ctx, found)
		if len(r.options.Only) == 0 {
			err = nil // a rollback is one way to repair a damaged revision
		}
	}
	if err != nil {
		return err
	}
	// A set that was applied with a longer history must not lose it to a rollback without that flag.
	if r.options.History == nil {
		r.options.History = new(max(record.DefaultHistory, len(found.Revisions)))
	}
	r.rollback = &change.Rollback{To: revision.Number, From: found.Present(), Partial: revision.Partial}
	r.input, r.objects = nil, r.rollback.Restore(target, latest, r.options.Only)
	if revision.Partial {
		r.rollback.Prunable = map[object.ID]bool{}
	}
	newest := make([]*object.Object, len(latest))
	for i, m := range latest {
		newest[i] = m.Object()
	}
	r.rollback.Carried, err = render.Restore(ctx, &ChartCluster{api: r.api, reached: r.discovered}, r.objects, newest)
	if err != nil {
		return err
	}
	r.reporter.Hider.Add(r.objects)
	r.options.Commit, r.options.Order = "", cmp.Or(r.options.Order, planner.Order(found.Order))
	if len(r.options.Only) == 0 {
		r.options.Commit = revision.Commit
	}
	return nil
}

// rollBackFailure undoes a failed apply under the same lock, with a clock of its own, and adds that to its result.
func (r *Runner) rollBackFailure(failed *change.ChangeSet, result *run.Result) {
	revision, whyNot := failed.Undo.Revision, failed.Undo.WhyNot
	if whyNot != "" {
		r.reporter.Warn(object.ID{}, "%s", whyNot)
		result.Warnings = append(result.Warnings, whyNot)
		return
	}
	if r.options.OnRollback != nil {
		r.options.OnRollback(result, revision)
	}
	undone, err := r.undo(failed, revision)
	result.Rollback = &run.Rollback{Revision: revision, Result: undone, Err: r.Hide(err)}
}

func (r *Runner) undo(failed *change.ChangeSet, revision int) (*run.Result, error) {
	r.clock = &clock{root: r.clock.root, abort: r.clock.abort, start: time.Now(), timeout: r.clock.timeout}
	r.reporter, r.approved = r.reporter.WithSink(r.reporter.OnEvent), nil
	r.options = change.OptionsToUndo(r.options)
	r.options.Message = fmt.Sprintf("after revision %d failed", failed.Next.Present())
	if err := r.restore(revision); err != nil {
		return nil, err
	}
	// Nobody is asked, so nothing goes that was there before the failed run.
	r.rollback.Prunable, r.rollback.Automatic = failed.Cluster.Missing, true
	changes, err := r.decideAgain(false, false, nil)
	if err != nil {
		return nil, err
	}
	return r.newExecution(changes).execute()
}
