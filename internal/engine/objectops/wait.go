package objectops

import (
	"context"
	"errors"
	"time"

	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/engine/observe"
	"kdag.dev/kdag/internal/engine/schedule"
	"kdag.dev/kdag/internal/engine/task"
	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/kube/watch"
	"kdag.dev/kdag/internal/model/children"
	"kdag.dev/kdag/internal/model/fieldowner"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/planner"
	"kdag.dev/kdag/readiness"
)

// diagnosisTime is how long a run may take past its deadline to explain a failure.
const diagnosisTime = 5 * time.Second

// ErrVanished says that an object was deleted while it was waited for.
var ErrVanished = errors.New("it is deleted again each time that it is applied")

// DiagnosisContext returns a short context that outlives ctx, for finding out why a step failed.
func DiagnosisContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(client.WithoutListener(context.WithoutCancel(ctx)), diagnosisTime)
}

// A Waiter waits for objects to be ready.
type Waiter struct {
	*Applier
	// FailFast gives up on a crash loop, a pull error or a stuck object, whatever else is moving.
	FailFast bool

	operators observe.Operators
}

// A wait is one object that is waited for.
type wait struct {
	*Waiter
	task  *task.Task
	began time.Time
	// served is set once the scheduler has been told that the workload serves. To tell it again would count as progress.
	served bool
	idle   idlePeriod
	grace  grace
	// oldStatus is the status from before the write, for as long as the object has it.
	oldStatus map[string]any
	// fallback is set once the object's dependants have gone ahead without its status.
	fallback *fallback
	owned    owned
	trouble
}

// AwaitReady waits until a task's Current is ready, or has failed.
func (w *Waiter) AwaitReady(ctx context.Context, t *task.Task) error {
	one := &wait{Waiter: w, task: t, began: time.Now(), trouble: trouble{inquired: time.Now(), explained: map[string][]string{}}}
	return one.untilReady(ctx)
}

func (w *wait) untilReady(ctx context.Context) error {
	t := w.task
	switch {
	case t.Current == nil:
		t.Message = "completed earlier, and was removed by its TTL"
		return nil
	case t.ID.GroupKind() == kinds.CRD && t.Object != nil && t.Action != planner.ActionAwait:
		if err := w.awaitEstablished(ctx); err != nil || t.Handling.Ready == nil {
			return err
		}
	case t.Handling.NoWait || t.Current.Content == nil:
		return nil
	}
	waiting, cancel := context.WithCancel(ctx)
	defer cancel()
	err := w.watch(waiting)
	switch {
	case err == nil:
		return w.recordCompletion(ctx)
	case !errors.Is(err, ErrVanished) && !errors.Is(ctx.Err(), context.Canceled):
		return w.diagnose(ctx, err)
	}
	return err
}

// Judge returns the verdict on an object that was read whole. It reads a CRD only where the object leaves doubt.
func Judge(ctx context.Context, definitions *observe.Definitions, handling planner.Handling, current *live.Object) readiness.Verdict {
	judge, kind := readiness.Of, current.ID().GroupKind()
	if handling.Ready != nil {
		judge = handling.Ready.Of
	}
	verdict := judge(current.Content)
	if verdict.State == readiness.Silent || verdict.State == readiness.InProgress && handling.Ready == nil && !kinds.BuiltIn(kind) {
		verdict = readiness.OfInstance(current.Content, definitions.Of(ctx, kind))
	}
	if !kinds.BuiltIn(kind) {
		verdict = readiness.WithRefusal(verdict, current.Content, children.LastWritten(current, fieldowner.Manager))
	}
	return verdict
}

func (w *wait) watch(ctx context.Context) error {
	t := w.task
	defer w.setIdle(schedule.Busy)
	defer w.noteAwaitedImage()
	w.oldStatus = w.statusBeforeWrite()
	// The reply is judged first, so that a kind whose objects are all ready is never watched.
	for seen := (watch.State{Object: t.Current}); ; {
		t.Current = seen.Object
		p, err := w.assess(ctx, seen)
		if p == nil {
			return err
		}
		if w.owned.followed {
			p.limit(time.Now().Add(observe.ChildrenInterval))
		}
		if seen.Changed != nil {
			err = w.sleep(ctx, p, seen.Changed)
		}
		if err == nil {
			seen, err = w.Caches.Of(t.Step).Follow(ctx, t.Current)
		}
		if err != nil && p.idle == schedule.Watching {
			w.settleForFallback()
			return nil
		} else if err != nil {
			return err
		}
	}
}

// assess returns a pause while the wait should go on, and otherwise how it ends.
func (w *wait) assess(ctx context.Context, seen watch.State) (*pause, error) {
	t := w.task
	verdict := Judge(ctx, w.Definitions, t.Handling, t.Current)
	verdict = w.withChildren(ctx, verdict)
	if short := readiness.WithMinimum(verdict, t.Current.Content, t.Handling.MinReplicas); short != verdict && !seen.Gone {
		if p, applies := w.awaitAutoscaler(short); p != nil {
			return p, nil
		} else if applies {
			verdict = short
		}
	}
	if seen.Changed == nil {
		w.retryUntil = retryTime(t, verdict)
	}
	switch {
	// A dependant may have consumed and deleted it. Do not recreate it.
	case w.fallback != nil && (seen.Gone || t.Current.Terminating()):
		t.State, t.Message = run.Unverified, "was deleted before it was seen ready"
		return nil, nil
	case seen.Gone && !hasTTL(t.Current):
		return nil, ErrVanished
	case !seen.Gone && w.owned.Outdated.Reason != "" && (verdict.State == readiness.Ready || verdict.State == readiness.Silent):
		return w.awaitRollout(), nil
	case w.predatesWrite(verdict):
		return w.awaitNewStatus(ctx, verdict)
	case verdict.State == readiness.Ready:
		t.Message = verdict.Reason
		return w.awaitQuiet(), nil
	case verdict.State == readiness.Failed:
		return nil, errors.New(verdict.Reason)
	case seen.Gone:
		return nil, w.judgeExpired(ctx)
	case verdict.State == readiness.Silent:
		return w.awaitStatus(ctx, verdict)
	// On an upgrade the old pods are available too, and prove nothing.
	case verdict.Serving && t.Did() != planner.ActionUpdate && !w.served:
		w.served = true
		t.Serving()
	}
	return w.awaitProgress(ctx, verdict)
}
