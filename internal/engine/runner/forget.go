package runner

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"kdag.dev/kdag/internal/engine/change"
	"kdag.dev/kdag/internal/engine/journal"
	"kdag.dev/kdag/internal/engine/observe"
	"kdag.dev/kdag/internal/kube/apierr"
	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/fieldowner"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// Forget takes the set's label off its members, and then removes its record. It returns how many members it had.
func (r *Runner) Forget() (members int, err error) {
	ctx, cancel := r.clock.runContext()
	defer cancel()
	// The first read keeps a mistyped name from writing a lock.
	if _, err := r.loadSet(ctx); err != nil {
		return 0, err
	}
	if err := r.takeLock(ctx); err != nil {
		return 0, err
	}
	found, err := r.loadSet(ctx)
	if err != nil {
		return 0, err
	}
	cluster, err := r.take(ctx, observe.Reads{Members: found.Members, Set: r.store.Name})
	if err != nil {
		return 0, err
	}
	changes := change.DecideForget(r.store.Name, found, cluster)
	if r.options.OnPlan != nil {
		r.options.OnPlan(changes.Plan)
	}
	if err := client.TryInParallel(changes.Plan.Steps, func(step planner.Step) error { return r.unlabel(ctx, step.Object, cluster) }); err != nil {
		return 0, fmt.Errorf("%w; the record stays, so run forget again", err)
	}
	set := journal.New(r.store, string(changes.Command), changes.Next)
	if err := set.DropHistory(ctx); err != nil {
		return 0, err
	}
	return len(found.Members), set.Remove(ctx)
}

func (r *Runner) unlabel(ctx context.Context, m *object.Object, cluster *live.Observation) error {
	current, err := cluster.Objects[m.ID], cluster.Errors[m.ID]
	if current != nil {
		var resource client.Resource
		resource, err = r.api.ResolveNear(current.GroupVersionKind())
		ref := resource.At(m.ID.Namespace, m.ID.Name)
		// The label goes last, since it is what a second forget goes by.
		if err == nil && m.Release != nil && !m.Release.Prerendered() {
			err = r.handToHelm(ctx, ref, current)
		}
		if err == nil {
			_, err = r.api.SetLabel(ctx, ref, current.UID, record.PartOfLabel, nil, client.Metadata)
		}
	}
	if err != nil && !apierr.Absent(err) {
		return fmt.Errorf("take the set's label off %s: %w", m.ID.Short(), err)
	}
	return nil
}

func (r *Runner) handToHelm(ctx context.Context, ref client.Ref, current *live.Object) error {
	for {
		patch, err := fieldowner.HandToHelm(current)
		if patch == nil {
			return err
		}
		_, err = r.api.Patch(ctx, ref, client.Write{Body: patch})
		if !apierrors.IsConflict(err) {
			return err
		}
		current, err = r.api.Get(ctx, ref, client.Metadata)
		if current == nil {
			return err
		}
	}
}
