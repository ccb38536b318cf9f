package runner

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/engine/change"
	"kdag.dev/kdag/internal/engine/observe"
	"kdag.dev/kdag/internal/engine/task"
	"kdag.dev/kdag/internal/engine/webhooks"
	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/kube/watch"
	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/object"
)

// afterGroup acts once the pre-delete hooks have run, and before anything is deleted. It
// records that, and observes again, since a backup is often a new object that must stay.
func (e *execution) afterGroup(ctx context.Context, t *task.Task) error {
	if t.ID.Name != annotations.PreDeleteGroup {
		return nil
	}
	if e.set != nil && e.changes.Command == change.Delete {
		e.set.Edit(func(r *record.Record) { r.PreDeleteDone = true })
	} else if e.set != nil {
		e.set.Edit(e.changes.Commit.NotePreDeleteDone)
	}
	err := e.journal.Checkpoint(ctx)
	if err == nil {
		err = e.observeAgain(ctx)
	}
	if err != nil && ctx.Err() == nil {
		e.reporter.WarnQuoting(object.ID{}, "nothing is deleted after the pre-delete hooks", err.Error())
	}
	return err
}

// observeAgain looks at the objects to remove and their cascade, and lets the guard take back permits.
func (e *execution) observeAgain(ctx context.Context) error {
	if err := e.api.Discover(ctx, time.Now()); err != nil {
		return err
	}
	reads := e.reads()
	wants, _ := reads.Wants()
	cache := watch.NewCache(ctx, e.api, wants)
	defer cache.Close()
	later, err := observe.Take(ctx, e.api, cache, reads)
	if err == nil {
		err = observe.Cascade(ctx, e.api, later, e.deleter.Scope)
	}
	if err != nil {
		return err
	}
	// A pod that was seen before and is not in the new list has been deleted, as those of an old revision are by a rollout.
	for id := range e.deleter.Permits.Current().Cluster.Objects {
		if id.GroupKind() == kinds.Pod && later.Presence(id) == live.Unknown && later.Errors[id] == nil {
			later.Set(id, nil, nil)
		}
	}
	return e.deleter.Permits.Narrow(later)
}

// removeCallersAgain deletes each webhook configuration or APIService that the run has removed, and that its controller registered
// again before it stopped. It returns an error for any other that now refuses writes for want of a Service which the run removed.
func (e *execution) removeCallersAgain() error {
	removed := map[object.ID]bool{}
	for _, o := range e.result.Outcomes {
		if o.Action.Removes() && o.State == run.Gone {
			removed[o.ID] = true
		}
	}
	isService := func(id object.ID) bool { return id.GroupKind() == kinds.Service }
	if !slices.ContainsFunc(slices.Collect(maps.Keys(removed)), isService) || e.clock.root.Err() != nil {
		return nil
	}
	ctx, cancel := e.clock.finalizeContext()
	defer cancel()
	return client.TryInParallel(webhooks.Dangling(ctx, e.api, removed), func(caller webhooks.Caller) error {
		if removed[caller.ID()] {
			if _, kept, err := e.newReplacer(e.changes).Delete(ctx, caller.Object); kept == "" {
				return err
			}
		}
		text := caller.ID().Short() + " still calls " + caller.Service.Short() + ", which is gone"
		if caller.FailsClosed {
			return errors.New(text + "; it refuses writes or holds up namespaces until it is deleted")
		}
		e.reporter.Warn(object.ID{}, "%s", text)
		return nil
	})
}
