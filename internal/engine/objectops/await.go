package objectops

import (
	"context"
	"errors"
	"slices"
	"time"

	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/engine/task"
	"kdag.dev/kdag/internal/kube/apierr"
	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/planner"
)

// AwaitOthers waits for an object that someone else makes.
func (w *Waiter) AwaitOthers(ctx context.Context, t *task.Task) error {
	for {
		id, _ := w.Scopes.ID(t.ID)
		_, unserved := w.API.Resolve(id.GroupKind().WithVersion(""))
		current, changed, err := w.Caches.Of(t.Step).GetAndWatch(ctx, id)
		if err != nil && !errors.Is(err, client.ErrGroupDown) && !apierr.TemporaryRefusal(err) {
			return err
		}
		if current != nil && !current.Terminating() {
			if err := w.awaitFound(ctx, t, current); !errors.Is(err, ErrVanished) {
				return err
			}
			continue
		}
		t.Waiting(run.ReasonMissing, "does not exist, and is not kdag's to create")
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
		if unserved != nil {
			if err := w.API.Discover(ctx, time.Now().Add(-discoveryInterval/2)); err != nil {
				return err
			}
		}
	}
}

func (w *Waiter) awaitFound(ctx context.Context, t *task.Task, current *live.Object) error {
	t.Current = current
	t.Written(planner.ActionAwait)
	if t.Object == nil && !slices.ContainsFunc(t.Dependants, func(e task.Edge) bool { return e.Until != planner.Applied }) {
		return nil
	}
	err := w.AwaitReady(ctx, t)
	if err == nil && t.ID.GroupKind() == kinds.CRD {
		w.API.Define(client.Defined(t.Current.Content.Object))
	}
	return err
}
