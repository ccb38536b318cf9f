package objectops

import (
	"cmp"
	"context"
	"strings"
	"time"

	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/engine/schedule"
	"kdag.dev/kdag/internal/engine/task"
	"kdag.dev/kdag/internal/kube/diagnose"
	"kdag.dev/kdag/internal/model/children"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/internal/model/timing"
	"kdag.dev/kdag/planner"
	"kdag.dev/kdag/readiness"
)

// owned is what a wait knows of the workloads that its custom resource owns.
type owned struct {
	children.Family
	// followed is false where they are not looked at, and unlisted names the kinds that could not be.
	followed bool
	unlisted []string
	// quietSince is when the resource and its workloads came to be as they are, if they are all ready.
	quietSince time.Time
}

// followsChildren spares an unchanged apply, and the creation of kinds such as a VirtualService, every request.
func (w *wait) followsChildren(ctx context.Context, verdict readiness.Verdict) bool {
	t, kind := w.task, w.task.Current.GroupVersionKind()
	isGood := verdict.State == readiness.Ready || verdict.State == readiness.Silent
	switch {
	case kinds.BuiltIn(kind.GroupKind()), children.CannotHave(kind.GroupKind()), isGood && t.Handling.Ready != nil:
		return false
	case verdict.State == readiness.Ready && verdict.Reason != "": // it is stopped on purpose
		return false
	case !isGood, w.owned.followed, t.Did() == planner.ActionUpdate:
		return true
	case t.Did() == planner.ActionUnchanged || t.Did() == planner.ActionAwait:
		// The last run may have failed on these very workloads.
		return len(w.status()) > 0 && w.Changes.Record.Last.Outcome != record.Succeeded || w.lastChange().Image != nil
	}
	return len(w.status()) > 0 || verdict.State == readiness.Silent && readiness.Expected(kind, w.Definitions.Of(ctx, kind.GroupKind())) != readiness.NoStatus
}

// withChildren returns the verdict on a resource and the workloads that it owns. Operators say that all is well before a rollout has begun.
func (w *wait) withChildren(ctx context.Context, verdict readiness.Verdict) readiness.Verdict {
	before := w.owned
	w.owned = owned{followed: w.followsChildren(ctx, verdict)}
	if !w.owned.followed {
		return verdict
	}
	w.owned.Family, w.owned.unlisted = w.Caches.Children.Of(ctx, w.task.Current, w.lastChange())
	verdict = WithChildren(verdict, w.owned.Family, func(busy *live.Object) bool {
		pods, _ := w.Caches.Pods(busy.Namespace)
		return diagnose.SeverityOf(busy, pods) == diagnose.Looping
	})
	// What an operator has rolled out since the write is its answer, whatever its status says.
	if verdict.State == readiness.Silent && w.owned.Changed {
		if _, due := w.statusIsDue(ctx); !due {
			verdict = readiness.Verdict{State: readiness.Ready}
		}
	}
	verdict.Undated = verdict.Undated && !w.owned.Changed
	if verdict.State == readiness.Ready {
		w.owned.quietSince = time.Now()
		if before.Signature == w.owned.Signature {
			w.owned.quietSince = since(true, before.quietSince)
		}
	}
	return verdict
}

// lastChange gives this run's change to the resource, or if it made none, what the last run was waiting for.
func (w *wait) lastChange() children.Change {
	if w.task.Did() == planner.ActionUnchanged {
		return children.Change{Image: w.Changes.Policy.Members[w.task.ID].AwaitedImage}
	}
	return children.Change{Before: w.Changes.Cluster.Objects[w.task.ID]}
}

// noteAwaitedImage records, as the wait ends, an image that the operator has yet to replace. A retry no longer sees the old spec, and would succeed.
func (w *wait) noteAwaitedImage() {
	id, awaited := w.task.Current.ID(), w.owned.Outdated.Image
	if m := w.Journal.Member(id); m.ID == id && (awaited != nil || m.AwaitedImage != nil) {
		w.Journal.Update(id, func(m *record.Member) { m.AwaitedImage = awaited })
	}
}

// WithChildren holds back a resource that does not say itself that it is in progress, while one of its workloads is.
func WithChildren(verdict readiness.Verdict, family children.Family, cannotStart func(*live.Object) bool) readiness.Verdict {
	switch {
	case verdict.State != readiness.Ready && verdict.State != readiness.Silent:
		return verdict
	case family.Pending != nil:
		return readiness.Verdict{State: readiness.InProgress, Stuck: family.Verdict.Stuck, Reason: family.Pending.ID().Short() + ": " + family.Verdict.Reason}
	case family.Busy != nil && cannotStart(family.Busy):
		return readiness.Verdict{State: readiness.InProgress, Reason: family.Busy.ID().Short() + " cannot start"}
	case family.Outdated.Image != nil:
		return readiness.Verdict{State: readiness.InProgress, Reason: family.Outdated.Reason}
	}
	return verdict
}

// awaitRollout is for a resource that looks ready, while a workload has a value that the write replaced. That may be chance, so the wait has an end.
func (w *wait) awaitRollout() *pause {
	if p := w.awaitGrace(timing.Current.RecoveryGrace, run.ReasonNotReady, w.owned.Outdated.Reason); p != nil {
		return p
	}
	return w.unblockDependants(run.Unverified, w.owned.Outdated.Reason)
}

// awaitQuiet is for a resource that is ready. It returns nil once its operator has had the time to start a rollout, and has not.
func (w *wait) awaitQuiet() *pause {
	t, o := w.task, w.owned
	if len(o.unlisted) > 0 && len(w.status()) > 0 {
		t.Message = "its workloads were not checked, because you may not list " + strings.Join(o.unlisted, ", ")
	}
	length := timing.Current.Quiet
	switch isUpdate := t.Did() == planner.ActionUpdate; {
	case !o.followed, len(o.unlisted) > 0 && o.Count == 0, o.Count == 0 && len(w.status()) == 0:
		return nil
	case t.Did() == planner.ActionUnchanged, t.Did() == planner.ActionAwait, !isUpdate && o.Count > 0:
		return nil
	case !isUpdate:
		length /= 2
	}
	if time.Since(o.quietSince) >= length {
		return nil
	}
	return &pause{code: run.ReasonNotReady, reason: "is ready, and is watched for a moment in case its operator starts a rollout"}
}

// subject returns the workload whose pods explain why the object is not ready, or else the object.
func (w *wait) subject() *live.Object { return cmp.Or(w.owned.Pending, w.owned.Busy, w.task.Current) }

// awaitAutoscaler is for a workload that lacks only its autoscaler's minimum. It returns false if that autoscaler will not be applied before it.
func (w *wait) awaitAutoscaler(verdict readiness.Verdict) (_ *pause, applies bool) {
	autoscaler := w.task.Stage().Find(w.task.Handling.Autoscaler)
	switch {
	case autoscaler != nil && autoscaler.Did() != "":
		return nil, true
	case autoscaler == nil, task.Closed(autoscaler.Done()), w.runIsStill(schedule.Deferring):
		return nil, false
	}
	return &pause{code: run.ReasonNotReady, reason: verdict.Reason, idle: schedule.Deferring, news: autoscaler.Done()}, true
}
