package runner

import (
	"cmp"
	"context"

	"kdag.dev/kdag/internal/engine/change"
	"kdag.dev/kdag/internal/model/record"
)

// delete runs the stages of a delete, and removes the record unless it is still needed.
func (e *execution) delete(ctx context.Context) error {
	e.runStage(ctx, e.changes.Stage(change.Main))
	err := cmp.Or(e.verdict(), e.removeCallersAgain())
	if err == nil && e.set != nil && e.clock.root.Err() == nil {
		err = e.removeHelmRecords()
	}
	if err == nil && e.set != nil && e.clock.root.Err() == nil {
		err = e.dropHistory()
	}
	needed := err != nil || e.changes.Commit.KeepRecord || e.keptLate()
	if namespace := e.changes.Stage(change.RecordNamespace); namespace.Plan != nil && needed {
		e.postpone(ctx, namespace, "holds the set's record, which lists what is left")
	} else if namespace.Plan != nil {
		if e.lock != nil {
			e.lock.Abandon() // it goes with the namespace, and outlasts the request to delete that
		}
		e.runStage(ctx, namespace)
		if last := e.result.Outcomes[len(e.result.Outcomes)-1]; last.Written > 0 {
			return e.verdict()
		}
		needed, err = true, e.verdict()
	}
	return e.commit(err, func(ctx context.Context, outcome string) error {
		if !needed {
			return e.set.Remove(ctx)
		}
		// What is left is no install, so the next apply runs the install hooks.
		if err == nil {
			e.set.Edit(func(r *record.Record) { r.Installed, r.Releases, r.PostDeleteDue = false, nil, false })
		}
		return e.set.Save(ctx, outcome)
	})
}

func (e *execution) dropHistory() error {
	ctx, cancel := e.clock.finalizeContext()
	defer cancel()
	return e.set.DropHistory(ctx)
}

// keptLate reports whether the guard took back a permit while the run went on.
func (e *execution) keptLate() bool {
	for id := range e.deleter.Permits.Current().Kept {
		if _, permitted := e.changes.Removal.Permits[id]; permitted {
			return true
		}
	}
	return false
}
