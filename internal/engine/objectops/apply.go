package objectops

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/engine/change"
	"kdag.dev/kdag/internal/engine/journal"
	"kdag.dev/kdag/internal/engine/observe"
	"kdag.dev/kdag/internal/engine/task"
	"kdag.dev/kdag/internal/kube/apierr"
	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/fieldowner"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/internal/model/rules"
	"kdag.dev/kdag/planner"
)

// schemaLag is how long after a CRD changes that the server may still go by its old schema.
const schemaLag = 10 * time.Second

// portPatience is how long a Service waits for a port or an address to be free.
const portPatience = 5 * time.Second

// An Applier gets objects into the cluster.
type Applier struct {
	*Sender
	Caches   *observe.Caches
	Journal  journal.Journal
	Replacer *Replacer
	Webhooks Unblocker

	// hookHasRun is set once a hook has run a pod, which may have changed anything.
	hookHasRun atomic.Bool
}

// HookHasRun stops the Applier from trusting what was observed.
func (a *Applier) HookHasRun() { a.hookHasRun.Store(true) }

// A write is one object on its way into the cluster.
type write struct {
	*Applier
	task *task.Task
	// stale is set once the cache can no longer be trusted for this object.
	stale bool
	// replaced allows only one replacement.
	replaced bool
	refused  refusals
	// madeRoom is when an old revision was last dropped for this object.
	madeRoom time.Time
}

// Apply writes a task's object, if need be, and leaves the result in its Current.
// again is set when the object was applied before, and has vanished.
func (a *Applier) Apply(ctx context.Context, t *task.Task, again bool) error {
	w := &write{Applier: a, task: t, stale: again, refused: refusals{task: t, webhooks: a.Webhooks}}
	r, err := w.locate(ctx)
	for began := time.Now(); err == nil; w.stale = true {
		err = w.attempt(ctx, r)
		switch {
		case err == nil && !t.Current.Terminating():
			return nil
		case err == nil: // accepted, and about to vanish
		case apierr.NamespaceMissing(err):
			err = w.parkForNamespace(ctx, r.ID.Namespace)
		case apierr.UndeclaredField(err) && t.DependencyDid(rules.CRD, planner.ActionUpdate) && time.Since(began) < schemaLag:
			err = w.refused.backOff(ctx, err)
		// The holder may be this very write, sent again while a slow server was still at work on it.
		case apierr.Allocated(err) && (w.refused.first.IsZero() || time.Since(w.refused.first) < portPatience):
			err = w.refused.backOff(ctx, err)
		case apierr.OverQuota(err) && r.ID.GroupKind() == kinds.Secret:
			err = w.makeRoom(ctx, r.ID.Namespace, err)
		default:
			err = w.refused.await(ctx, err)
		}
	}
	return err
}

// quotaLag is how long a quota may still count a Secret that has been deleted.
const quotaLag = 3 * time.Second

// makeRoom drops an old revision so that a Secret fits in its quota. It returns nil if the write is worth sending again.
func (w *write) makeRoom(ctx context.Context, namespace string, refusal error) error {
	if time.Since(w.madeRoom) > quotaLag {
		freed, err := w.Journal.MakeRoom(ctx, namespace)
		if err != nil || !freed {
			return cmp.Or(err, w.refused.await(ctx, refusal))
		}
		w.madeRoom = time.Now()
		w.Reporter.Warn(w.task.ID, "the oldest revision of the set is dropped, to make room for %s in a quota", w.task.ID.Short())
	}
	return w.refused.backOff(ctx, refusal)
}

func (w *write) attempt(ctx context.Context, r *ApplyRequest) error {
	t := w.task
	current, err := w.current(ctx, r)
	if err != nil {
		return err
	}
	if err := r.CheckOwner(t.Step, current); err != nil {
		return fmt.Errorf("it %w", err)
	}
	var reply *live.Object
	decided := r.Choose(t.Step, w.Journal.Member(r.ID), r.digest, current)
	switch decided {
	case change.Skip:
		t.Current = current
		t.Written(planner.ActionUnchanged)
		return nil
	case change.Relabel:
		reply, err = w.relabel(ctx, r, current)
	case change.Recreate:
		if current, err = w.clearLastRun(ctx, current); err != nil {
			return err
		}
		fallthrough
	default:
		if t.YieldToUrgentCRDs(ctx) { // another client may have written it meanwhile
			w.stale = true
			return w.attempt(ctx, r)
		}
		reply, err = w.sendOrReplace(ctx, r, current)
	}
	t.Current = reply
	if err != nil || reply.Terminating() {
		return err
	}
	w.Journal.Update(r.ID, func(m *record.Member) {
		m.Digest, m.Fingerprint, m.Completed, m.Hook = r.digest(), fieldowner.FingerprintOf(reply), false, t.Handling.Hook != nil
		m.AdoptedFrom = r.AdoptedFrom(*m, reply)
		if decided == change.Relabel {
			m.Digest = "" // the manifest was not sent
		}
	})
	switch {
	case w.replaced:
		t.Written(planner.ActionReplace)
	case current == nil || current.UID != reply.UID:
		t.Written(planner.ActionCreate)
	case decided != change.Relabel && !fieldowner.Changed(current, reply):
		t.Written(planner.ActionUnchanged)
	default:
		t.Written(planner.ActionUpdate)
	}
	return nil
}

func (w *write) sendOrReplace(ctx context.Context, r *ApplyRequest, current *live.Object) (*live.Object, error) {
	if kind := r.ID.GroupKind(); kinds.IsWorkload(kind) || kinds.IsWebhooks(kind) {
		w.Caches.Of(r.Step).Watch(ctx, r.ID)
	}
	reply, err := w.send(ctx, r, current, false)
	// A denial may yet pass, once the rest of the run is in place.
	if current == nil || w.replaced || apierr.Denied(err) && !w.refused.denied {
		return reply, err
	}
	// Only an apply makes the server account for the fields of an object that has no managedFields.
	if err == nil && len(current.ManagedFields) == 0 && w.intent(r, r.Body).TakeOver(reply).Needed {
		reply, err = w.send(ctx, r, reply, false)
	}
	found, err := w.obstacleOf(ctx, r, reply, err)
	switch {
	case found == nil || err != nil:
		return reply, err
	case found.update != nil:
		if len(r.takeover.Lost(found.update.result)) > 0 {
			w.warn(r, "%s", found.explain(r))
		}
		return w.sendWhole(ctx, r, found.update)
	case w.settlesFor(r, reply, found):
		return reply, nil
	}
	if err := w.replace(ctx, r, found.cause); err != nil {
		return nil, err
	}
	return w.send(ctx, r, nil, false)
}

// current returns the live object, once neither it nor its namespace is on the way out.
func (w *write) current(ctx context.Context, r *ApplyRequest) (*live.Object, error) {
	current, err := w.Caches.Get(ctx, r.ID)
	// Without the right to read the namespace, the write itself will tell.
	if namespace := w.Caches.Peek(live.NamespaceID(r.ID.Namespace)); namespace.Terminating() {
		if err := w.waitForDeletion(ctx, namespace); err != nil {
			return nil, err
		}
		w.stale = true
	}
	if w.stale || current != nil && (w.hookHasRun.Load() || w.namespaceOrCRDCreated() || observe.NeedsWhole(r.Step) && current.Content == nil) {
		current, err = w.API.Get(ctx, r.Ref, observe.Depth(r.Step))
	}
	if current.Terminating() {
		return nil, w.waitForDeletion(ctx, current)
	}
	return current, err
}

// waitForDeletion waits until an object, which may be nil, has finished being deleted.
func (w *write) waitForDeletion(ctx context.Context, current *live.Object) error {
	return AwaitGone(ctx, w.Caches.Cache, current, func(*live.Object) {
		w.task.Waiting(run.ReasonTerminating, current.ID().Short()+" is being deleted, and must go first")
	})
}

// namespaceOrCRDCreated reports whether this run created the object's Namespace or CRD.
// If so, a cached copy of the object is stale: it was deleted with the old one.
func (w *write) namespaceOrCRDCreated() bool {
	return w.task.DependencyDid(rules.Namespace, planner.ActionCreate) || w.task.DependencyDid(rules.CRD, planner.ActionCreate)
}

// Reclaim sends a step's object again if an autoscaler took its replicas back before it was pruned.
func (a *Applier) Reclaim(ctx context.Context, step *planner.Step) error {
	r, err := a.Request(ctx, step)
	for try := 1; err == nil; try++ {
		var current *live.Object
		current, err = a.API.Get(ctx, r.Ref, client.Whole)
		if err != nil || current == nil || !fieldowner.Autoscaled(current) {
			break
		}
		current, err = a.send(ctx, r, current, false)
		if err == nil {
			a.Journal.Update(r.ID, func(m *record.Member) { m.Fingerprint = fieldowner.FingerprintOf(current) })
			break
		}
		if apierrors.IsConflict(err) && try < versionedTries {
			err = nil
		}
	}
	return err
}
