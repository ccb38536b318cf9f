package objectops

import (
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/engine/journal"
	"kdag.dev/kdag/internal/engine/observe"
	"kdag.dev/kdag/internal/engine/task"
	"kdag.dev/kdag/internal/kube/apierr"
	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/kube/diagnose"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/rules"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// A Deleter carries out the steps of a delete or a prune.
type Deleter struct {
	API      client.API
	Caches   *observe.Caches
	Journal  journal.Journal
	Webhooks Unblocker
	Permits  *Permits
	// Orphans is as in the ChangeSet.
	Orphans map[object.ID]bool
	// Scope is that of the whole removal.
	Scope observe.Scope
}

// Remove deletes a task's object if it still has a permit, and waits until it is gone.
func (d *Deleter) Remove(ctx context.Context, t *task.Task) error {
	t.YieldToUrgentCRDs(ctx)
	lingering, permitted, err := d.request(ctx, t)
	switch removal := d.Permits.Current(); {
	case err != nil:
		return err
	case permitted:
	case removal.Unreadable[t.ID]:
		return errors.New(removal.Kept[t.ID])
	case removal.Kept[t.ID] != "":
		t.State, t.Message = run.Kept, removal.Kept[t.ID]
		return nil
	}
	t.Written(t.Action)
	err = AwaitGone(ctx, d.Caches.Of(t.Step), lingering, func(now *live.Object) {
		lingering = now
		t.Waiting(run.ReasonTerminating, diagnose.Holding(now, operatorOf(t)))
	})
	switch {
	case err == nil:
		d.Journal.Forget(t.ID)
	case !errors.Is(ctx.Err(), context.Canceled):
		ctx, cancel := DiagnosisContext(ctx)
		defer cancel()
		t.Details = diagnose.NotGone(ctx, d.API, lingering).Details
	}
	return err
}

func (d *Deleter) request(ctx context.Context, t *task.Task) (lingering *live.Object, permitted bool, err error) {
	for refused := (refusals{task: t, webhooks: d.Webhooks}); ; {
		if err := d.lookInside(ctx, t.ID); err != nil {
			return nil, true, err
		}
		propagation := metav1.DeletePropagationBackground
		if d.Orphans[t.ID] {
			propagation = metav1.DeletePropagationOrphan
		}
		lingering, permitted, err = d.Permits.Delete(ctx, d.API, t.ID, propagation)
		// A kind whose CRD has just gone has no route.
		if apierr.NoRoute(err) || errors.Is(err, client.ErrUnknownKind) {
			if now, readErr := d.Caches.Fetch(ctx, t.ID); readErr == nil && now == nil {
				return nil, true, nil
			}
		}
		if err == nil {
			return lingering, permitted, nil
		}
		if err := refused.await(ctx, err); err != nil {
			return nil, true, err
		}
	}
}

// lookInside observes a Namespace or a CRD once more just before it goes, since a hook, or anyone, may have added to it.
func (d *Deleter) lookInside(ctx context.Context, id object.ID) error {
	removal := d.Permits.Current()
	target := removal.Permits[id].Object()
	if kind := id.GroupKind(); kind != kinds.Namespace && kind != kinds.CRD || target == nil || target.Terminating() {
		return nil
	}
	later, err := observe.Contents(ctx, d.API, id, d.Scope, removal.Cluster)
	if err != nil || removal.Cluster.Explains(later) {
		return err
	}
	return d.Permits.Narrow(later)
}

// operatorOf names the workload that the plan keeps running for a task's sake, if it is sure of one.
func operatorOf(t *task.Task) string {
	for _, e := range t.Dependants {
		if e.Rule == rules.Operator && e.GiveUp == planner.Never {
			return e.From.Short()
		}
	}
	return ""
}
