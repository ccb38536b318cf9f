package runner

import (
	"context"
	"errors"

	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/engine/objectops"
	"kdag.dev/kdag/internal/engine/task"
	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/planner"
)

// maxApplies bounds the applies of an object that someone keeps deleting.
const maxApplies = 5

// step does one step of any kind.
func (e *execution) step(ctx context.Context, t *task.Task) error {
	switch t.Action {
	case planner.ActionGroup:
		return e.afterGroup(ctx, t)
	case planner.ActionCreate: // a Namespace that belongs to no set
		if !e.wroteEarly(t.ID) {
			if err := createNamespace(ctx, e.api, t.ID.Name); err != nil {
				return err
			}
		}
		t.Written(t.Action)
		return nil
	case planner.ActionKeep:
		t.State, t.Message = run.Kept, t.Reason
		if e.changes.Removal.Unreadable[t.ID] {
			return errors.New(t.Reason)
		}
		return nil
	case planner.ActionUnchanged:
		t.State, t.Message = run.Gone, t.Reason
		return nil
	}
	e.reporter.Emit(run.Event{Type: run.Started, ID: t.ID, Action: t.Action})
	if t.Handling.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, t.Handling.Timeout)
		defer cancel()
	}
	ctx = client.WithListener(ctx, client.Listener{
		Retrying: func(err error) { t.Waiting(run.ReasonRetrying, "retrying: "+err.Error()) },
		Warned: func(text string) {
			if _, said := e.warned.LoadOrStore(text, true); !said || !isDeprecation(text) {
				e.reporter.WarnQuoting(t.ID, t.ID.Short(), text)
			}
		},
	})
	switch {
	case t.Action.Removes():
		return e.deleter.Remove(ctx, t)
	case t.Action == planner.ActionRun:
		return e.runCommand(ctx, t)
	case t.Action == planner.ActionAwait:
		return e.waiter.AwaitOthers(ctx, t)
	}
	return e.applyAndWait(ctx, t)
}

func (e *execution) applyAndWait(ctx context.Context, t *task.Task) error {
	probe := e.prober.Start(ctx, t)
	err := objectops.ErrVanished
	for round := 0; round < maxApplies && errors.Is(err, objectops.ErrVanished); round++ {
		err = e.applier.Apply(ctx, t, round > 0 || t.ID.Run > 0)
		if err == nil {
			err = e.waiter.AwaitReady(ctx, t)
		}
	}
	if err != nil {
		return err
	}
	if t.Handling.Hook != nil && kinds.IsWorkload(t.ID.GroupKind()) {
		e.applier.HookHasRun()
	}
	return probe.AwaitBackend(ctx)
}
