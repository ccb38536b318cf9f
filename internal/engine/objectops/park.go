package objectops

import (
	"context"
	"errors"
	"fmt"
	"time"

	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/record"
)

// discoveryInterval spaces the reads of discovery, which cannot be watched.
const discoveryInterval = time.Second

// locate makes the request, and parks the task while the run might yet make its kind.
func (w *write) locate(ctx context.Context) (*ApplyRequest, error) {
	r, err := w.Request(ctx, w.task.Step)
	if err != nil {
		if r, err = w.parkForKind(ctx); err != nil {
			return nil, err
		}
	}
	// The record must have the object under its true ID before it is written.
	if unscoped := w.Journal.Member(w.task.ID); r.ID != w.task.ID && unscoped.ID == w.task.ID {
		w.Journal.Update(r.ID, func(m *record.Member) {
			m.Origin, m.Hook, m.Keep = unscoped.Origin, unscoped.Hook, unscoped.Or(m.Keep)
		})
		w.Journal.Forget(w.task.ID)
		return r, w.Journal.Checkpoint(ctx)
	}
	return r, nil
}

func (w *write) parkForKind(ctx context.Context) (*ApplyRequest, error) {
	t := w.task
	giveUp, unpark := t.Park(true)
	defer unpark()
	var missing error
	for last := false; ; {
		// Parked tasks share one read.
		if err := w.API.Discover(ctx, time.Now().Add(-discoveryInterval/2)); err != nil {
			return nil, err
		}
		r, err := w.Request(ctx, t.Step)
		if err == nil {
			w.stale = true
			return r, nil
		}
		missing = err
		if last {
			break
		}
		t.Waiting(run.ReasonMissing, "parked: "+missing.Error())
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-giveUp:
			last = true
		case <-time.After(discoveryInterval):
		}
	}
	if near, ok := w.API.Suggest(t.ID.GroupKind()); ok && errors.Is(missing, client.ErrUnknownKind) {
		return nil, fmt.Errorf("%w; did you mean kind %s, apiVersion %s?", missing, near.Kind, near.GroupVersion())
	}
	return nil, fmt.Errorf("%w, and nothing in this run has changed that", missing)
}

func (w *write) parkForNamespace(ctx context.Context, name string) error {
	giveUp, unpark := w.task.Park(true)
	defer unpark()
	w.task.Waiting(run.ReasonMissing, "parked: namespace "+name+" does not exist")
	for {
		_, changed, _ := w.Caches.GetAndWatch(ctx, live.NamespaceID(name))
		// The cache may lag either way, so it only says when to ask.
		if namespace, err := w.Caches.Fetch(ctx, live.NamespaceID(name)); namespace != nil {
			return nil
		} else if err != nil {
			return fmt.Errorf("namespace %s does not exist: %w", name, err)
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		case <-giveUp:
			return fmt.Errorf("namespace %s does not exist, and nothing in this run made it: add it to the input, or use --create-namespace", name)
		}
	}
}
