package objectops

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/engine/schedule"
	"kdag.dev/kdag/internal/engine/task"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/rules"
	"kdag.dev/kdag/internal/model/timing"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
	"kdag.dev/kdag/readiness"
)

// A grace is a custom resource's time to write a status.
type grace struct {
	// began is zero while an operator is not up.
	began time.Time
	// earlier is set if it began in an earlier run.
	earlier bool
}

// awaitGrace returns nil once that much of the grace has passed.
func (w *wait) awaitGrace(length time.Duration, code run.Reason, reason string) *pause {
	t := w.task
	if w.grace.began.IsZero() {
		undisturbed := t.Did() == planner.ActionUnchanged || t.Did() == planner.ActionAwait
		for _, id := range t.Handling.Operators {
			operator := t.Stage().Find(id)
			if operator == nil {
				continue
			}
			// An operator in a later wave waits for this very object.
			if !task.Closed(operator.Done()) && !w.runIsStill(schedule.Deferring) {
				return &pause{code: code, reason: reason, idle: schedule.Deferring, news: operator.Done()}
			}
			undisturbed = undisturbed && !operator.ChangedOrWaited()
		}
		w.grace.began = time.Now()
		if age := w.API.Now().Sub(t.Current.CreationTimestamp.Time); undisturbed && age > timing.Current.StatusGrace {
			w.grace = grace{began: time.Now().Add(-age), earlier: true}
		}
	}
	if end := w.grace.began.Add(length); time.Now().Before(end) {
		return &pause{code: code, reason: reason, until: end}
	}
	return nil
}

// awaitStatus is for a custom resource whose status, if it has one, shows no readiness.
func (w *wait) awaitStatus(ctx context.Context, verdict readiness.Verdict) (*pause, error) {
	t := w.task
	kind := t.Current.GroupVersionKind()
	crd := w.Definitions.Of(ctx, kind.GroupKind())
	expected := readiness.Expected(kind, crd)
	// With no CRD to read, a status may or may not come.
	if expected == readiness.NoStatus && crd.Object != nil {
		return nil, nil
	}
	reason := verdict.Reason
	if len(w.status()) > 0 {
		reason = t.Redact(reason) // an unverified object's message is otherwise taken for kdag's own words
	}
	if p := w.awaitGrace(timing.Current.StatusGrace, run.ReasonNoStatus, reason); p != nil {
		return p, nil
	}
	if operator, due := w.statusIsDue(ctx); due {
		if p := w.awaitGrace(timing.Current.SilenceLimit, run.ReasonNoStatus, "has no status yet"); p != nil {
			return p, nil
		}
		return nil, fmt.Errorf("it has no status after %s, though its operator %s is ready: see that operator's log",
			timing.Current.SilenceLimit, operator.Short())
	}
	if i := slices.IndexFunc(t.Dependants, declared); i >= 0 && expected != readiness.NoStatus {
		p := &pause{code: run.ReasonNoStatus, reason: reason + ", and " + t.Dependants[i].From.Short() + " is declared to come after it"}
		if expected == readiness.MayReport {
			p = w.awaitGrace(timing.Current.DeclaredGrace, p.code, p.reason)
		}
		if p != nil {
			w.warnUnreadable()
			t.Release(declared)
			return p, nil
		}
	}
	// The run that made or changed it has said this, and one with nothing to do stays short.
	if !w.grace.earlier && (len(t.Dependants) > 0 || len(w.status()) > 0) {
		w.warnUnreadable()
	}
	return w.unblockDependants(run.Unverified, reason), nil
}

// statusIsDue reports a resource with no status, of a kind that is known to get one, whose operator runs. That may be outside the input.
func (w *wait) statusIsDue(ctx context.Context) (operator object.ID, due bool) {
	kind := w.task.Current.GroupVersionKind()
	switch inInput := w.readyOperator(); {
	case len(w.status()) > 0 || readiness.Expected(kind, w.Definitions.Of(ctx, kind.GroupKind())) != readiness.WillReport:
		return operator, false
	case inInput != nil:
		return inInput.ID, true
	case len(w.task.Handling.Operators) > 0:
		return operator, false
	}
	return w.operators.Of(ctx, w.API, w.task.Current.Manifest())
}

// readyOperator returns the task of an operator of the resource that has ended with a pod available, or nil.
func (w *wait) readyOperator() *task.Task {
	for _, id := range w.task.Handling.Operators {
		operator := w.task.Stage().Find(id)
		if operator != nil && task.Closed(operator.Done()) && operator.Err() == nil && operator.Current != nil && operator.Current.Content != nil &&
			readiness.Of(operator.Current.Content).Serving {
			return operator
		}
	}
	return nil
}

// declared reports an edge that a user put on this very object, and not on a wave or a release that it is in.
func declared(e task.Edge) bool {
	return e.Rule == rules.DependsOn && e.Hard && e.Until == planner.Ready
}

// warnUnreadable names no object, so that it is said once for each kind.
func (w *wait) warnUnreadable() {
	kind := w.task.Current.GroupVersionKind()
	entry := fmt.Sprintf("readiness: [{apiVersion: %s, kind: %s, ", kind.GroupVersion(), kind.Kind)
	w.task.Warn("kdag cannot tell when a %s is ready. To settle that, add one of these to a Config:\n"+
		"%scurrent: \"status.phase == 'Ready'\"}]   # with your own test\n%[2]sapplied: \"true\"}]   # if it gets no status", kind.Kind, entry)
}

// unblockDependants starts them when the status timeout ends, and keeps watching. It returns
// nil once the run has nothing else to do: until then, a late status still counts.
func (w *wait) unblockDependants(state run.State, note string) *pause {
	t := w.task
	w.fallback = &fallback{state, note}
	if w.grace.earlier || w.runIsStill(schedule.Watching) || !task.Closed(t.GatesMet()) {
		w.settleForFallback()
		return nil
	}
	t.Release(func(task.Edge) bool { return false })
	return &pause{code: run.ReasonNoStatus, reason: "holds nothing back, and is watched while the run lasts", idle: schedule.Watching}
}

// A fallback is how an object ends if no status comes.
type fallback struct {
	state run.State
	note  string
}

func (w *wait) settleForFallback() {
	w.task.State, w.task.Message = w.fallback.state, w.fallback.note
}

func (w *wait) status() map[string]any { return field.Map(w.task.Current.Content.Object, "status") }

// statusBeforeWrite returns the status in the reply to a write that changed a custom resource's spec, or nil.
func (w *wait) statusBeforeWrite() map[string]any {
	t := w.task
	if t.Did() != planner.ActionUpdate || kinds.BuiltIn(t.ID.GroupKind()) {
		return nil
	}
	if before := w.Changes.Cluster.Objects[t.ID]; before != nil && before.Generation == t.Current.Generation {
		return nil
	}
	return w.status()
}

// predatesWrite reports whether a verdict rests on a status that nobody has written since the spec changed.
func (w *wait) predatesWrite(verdict readiness.Verdict) bool {
	if !reflect.DeepEqual(w.oldStatus, w.status()) {
		w.oldStatus = nil // for good, since Ready may follow Updating
	}
	return verdict.Undated && len(w.oldStatus) > 0
}

// awaitNewStatus is for such a verdict. An operator with nothing new to say writes nothing, so the wait has an end.
func (w *wait) awaitNewStatus(ctx context.Context, verdict readiness.Verdict) (*pause, error) {
	const reason = "its status is from before this write"
	length := timing.Current.RecoveryGrace
	// An operator that has just restarted may take 20 s to become the leader.
	if operator := w.readyOperator(); verdict.State == readiness.Ready && (operator == nil || operator.Did() == planner.ActionUnchanged) {
		length = timing.Current.StatusGrace
	}
	switch p := w.awaitGrace(length, run.ReasonNoStatus, reason); {
	case p != nil:
		return p, nil
	case verdict.State != readiness.Ready:
		return w.awaitProgress(ctx, readiness.Verdict{State: readiness.InProgress, Stuck: verdict.Stuck || verdict.State == readiness.Failed,
			Reason: verdict.Reason + " (as before this write)"})
	case w.task.Handling.Ready != nil: // the user's own test has the last word
		return w.unblockDependants(run.Ready, verdict.Reason), nil
	}
	return w.unblockDependants(run.Unverified, reason+", and names no generation"), nil
}
