package runner

import (
	"fmt"
	"slices"
	"time"

	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/engine/change"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/object"
)

// rollBackFailure undoes a failed apply, or its atomic releases, under the same lock and with a clock of its own. It adds that to the result.
func (r *Runner) rollBackFailure(failed *execution, result *run.Result) {
	var after record.Record
	failed.set.Edit(func(current *record.Record) { after = *current })
	hasAtomic := slices.ContainsFunc(failed.changes.Commit.Releases, func(c change.ReleaseChange) bool {
		return c.Atomic && c.Revised && slices.Contains(after.FailedReleases(), c.String())
	})
	if !r.options.RollbackOnFailure && !hasAtomic {
		return
	}
	target, whyNot := change.UndoTarget(failed.changes, &after, r.options.RollbackOnFailure)
	if whyNot != "" {
		r.reporter.Warn(object.ID{}, "%s", whyNot)
		result.Warnings = append(result.Warnings, whyNot)
		return
	}
	result.Rollback = &run.Rollback{Revision: target.Number()}
	if target.Set == nil {
		result.Rollback.Releases = target.Selection.Only
	}
	if r.options.OnRollback != nil {
		r.options.OnRollback(result, target.Number())
	}
	undone, err := r.undo(failed.changes, target)
	result.Rollback.Result, result.Rollback.Err = undone, r.Hide(err)
}

func (r *Runner) undo(failed *change.ChangeSet, target change.Target) (*run.Result, error) {
	r.clock = &clock{root: r.clock.root, abort: r.clock.abort, start: time.Now(), timeout: r.clock.timeout}
	r.reporter, r.approved = r.reporter.WithSink(r.reporter.OnEvent), nil
	r.options = change.OptionsToUndo(r.options)
	r.options.Message = fmt.Sprintf("after revision %d failed", failed.Next.Present())
	r.helm.forget()
	ctx, cancel := r.clock.runContext()
	defer cancel()
	found, err := r.loadSet(ctx)
	if err == nil {
		err = r.restore(ctx, found, target)
	}
	if err != nil {
		return nil, err
	}
	// Nobody is asked, so nothing goes that was there before the failed run.
	r.rollback.Prunable, r.rollback.Automatic = failed.Cluster.Missing, true
	changes, err := r.decideAgain(false, false, nil)
	if err == nil {
		changes, err = r.afterRunningHooks(changes, false, nil)
	}
	if err != nil {
		return nil, err
	}
	return r.newExecution(changes).execute()
}
