// Package task runs the steps of a plan on the scheduler, and reports each one's events and outcome.
package task

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/engine/schedule"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/rules"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// A Task is one step of a plan while it is run. Only its own goroutine may set its fields.
type Task struct {
	*planner.Step
	// Dependencies are the edges that hold the task, and Dependants those that wait for it.
	Dependencies, Dependants []Edge

	// Current is the object as last seen.
	Current *live.Object
	// State is set where a good end is not plain Ready or Gone.
	State   run.State
	Message string
	Details []string

	stage      *Stage
	scheduled  *schedule.Task
	hasYielded bool

	// mu guards what other tasks read.
	mu sync.Mutex
	// did is what the action came to, once that is known.
	did       planner.Action
	writtenAt time.Time
	// reason is why the task is waiting, and reasons every one that it has given.
	reason  string
	reasons map[string]bool
}

// An Edge is an edge of the plan, with the tasks at its ends.
type Edge struct {
	*planner.Edge
	Waiter, Target *Task
	index          int
}

// Met reports whether the edge is met, or was given up.
func (e Edge) Met() bool { return e.Waiter.stage.scheduler.Met(e.index) }

// IsGate reports whether the edge holds the task's readiness, and not its write.
func (e Edge) IsGate() bool { return e.Holds == planner.Ready }

// Stage returns the stage that the task is part of.
func (t *Task) Stage() *Stage { return t.stage }

// Waiting says why the task waits. A reason that it has never given counts as progress.
func (t *Task) Waiting(code run.Reason, reason string, details ...string) {
	t.mu.Lock()
	repeated, known := reason == t.reason, t.reasons[reason]
	if t.reasons == nil {
		t.reasons = map[string]bool{}
	}
	t.reason, t.reasons[reason] = reason, true
	t.mu.Unlock()
	if !known {
		t.scheduled.Progress()
	}
	if !repeated {
		t.Tell(code, reason, details...)
	}
}

// Tell is Waiting for a wait that is another task's doing, and so says nothing of this one.
func (t *Task) Tell(code run.Reason, reason string, details ...string) {
	t.stage.reporter.Emit(run.Event{Type: run.Waiting, ID: t.ID, Action: cmp.Or(t.Did(), t.Action), Reason: code, Message: reason, Details: details})
}

// Warn is [progress.Reporter.Warn], about no one object.
func (t *Task) Warn(format string, args ...any) {
	t.stage.reporter.Warn(object.ID{}, format, args...)
}

// Redact is [progress.Reporter.Redact].
func (t *Task) Redact(text string) string { return t.stage.reporter.Redact(text) }

// Written says that the server accepted the write, or that none was needed.
func (t *Task) Written(did planner.Action) {
	t.mu.Lock()
	first := t.did == ""
	if first {
		t.writtenAt = time.Now()
	}
	if first || did != planner.ActionUnchanged {
		t.did = did
	}
	t.mu.Unlock()
	if first {
		t.stage.reporter.Emit(run.Event{Type: run.Written, ID: t.ID, Action: did})
		t.scheduled.Reach(schedule.Written)
	}
}

// Did returns what the action came to, or "" before the write.
func (t *Task) Did() planner.Action {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.did
}

// SinceWritten returns the time since the first write.
func (t *Task) SinceWritten() time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	return time.Since(t.writtenAt)
}

// ChangedOrWaited reports whether the task changed its object, or had to wait for it.
func (t *Task) ChangedOrWaited() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.did != planner.ActionUnchanged || len(t.reasons) > 0
}

// DependencyDid reports whether this run did that to the target of one of the task's edges of that rule.
func (t *Task) DependencyDid(rule string, action planner.Action) bool {
	return slices.ContainsFunc(t.Dependencies, func(e Edge) bool { return e.Rule == rule && e.Target.Did() == action })
}

// Serving says that a workload has its first available pod.
func (t *Task) Serving() { t.scheduled.Reach(schedule.Serving) }

// Park is [schedule.Task.Park].
func (t *Task) Park(waitsForGrace bool) (giveUp <-chan struct{}, unpark func()) {
	return t.scheduled.Park(waitsForGrace)
}

// Idle is [schedule.Task.Idle].
func (t *Task) Idle(why schedule.Idleness) (still <-chan struct{}, resume func()) {
	return t.scheduled.Idle(why)
}

// Release lets the task's dependants go ahead before it ends, but for those whose edge is kept.
func (t *Task) Release(kept func(Edge) bool) {
	var edges []int
	for _, e := range t.Dependants {
		if !kept(e) {
			edges = append(edges, e.index)
		}
	}
	t.scheduled.Release(edges)
}

// StartPostHooks gives up the soft edges by which hooks wait for the task, directly or through its wave, and returns those hooks.
func (t *Task) StartPostHooks() (hooks []*Task) {
	edges := slices.Clone(t.Dependants)
	for _, e := range t.Dependants {
		if e.Waiter.Action == planner.ActionGroup {
			edges = append(edges, e.Waiter.Dependants...)
		}
	}
	var soft []int
	isPostHook := func(e Edge) bool {
		return e.Waiter.Handling.Hook != nil && strings.HasPrefix(e.Waiter.Handling.Hook.Phase, "post")
	}
	for _, e := range edges {
		if !e.Hard && e.GiveUp == planner.OnStall && isPostHook(e) {
			soft, hooks = append(soft, e.index), append(hooks, e.Waiter)
		}
	}
	t.scheduled.Release(soft)
	// The hooks of higher weights follow those.
	for queue, seen := slices.Clone(hooks), map[*Task]bool{}; len(queue) > 0; queue = queue[1:] {
		for _, e := range queue[0].Dependants {
			if !seen[e.Waiter] && (isPostHook(e) || e.Waiter.Action == planner.ActionGroup && e.Rule != rules.Needs) {
				seen[e.Waiter], queue, hooks = true, append(queue, e.Waiter), append(hooks, e.Waiter)
			}
		}
	}
	return hooks
}

// AwaitGates blocks until the edges that hold the task's readiness are met.
func (t *Task) AwaitGates(ctx context.Context) error {
	err := t.scheduled.AwaitGates(ctx)
	i := slices.IndexFunc(t.Dependencies, func(e Edge) bool { return e.IsGate() && !e.Met() })
	if i >= 0 && errors.Is(err, context.DeadlineExceeded) {
		t.Message = "its backend " + t.Dependencies[i].To.Short() + " is not ready"
	}
	return err
}

// GatesMet closes when AwaitGates would not block.
func (t *Task) GatesMet() <-chan struct{} { return t.scheduled.GatesMet() }

// Done closes when the task has ended.
func (t *Task) Done() <-chan struct{} { return t.scheduled.Done() }

// Err returns the error of a task that has ended.
func (t *Task) Err() error { return t.scheduled.Err }

// Bypass gives up the task's soft edges of some rules, if it waits for another task, however indirectly.
func (t *Task) Bypass(other *Task, rules ...string) {
	var edges []int
	for _, e := range t.Dependencies {
		if slices.Contains(rules, e.Rule) {
			edges = append(edges, e.index)
		}
	}
	t.scheduled.Bypass(edges, other.scheduled)
}

// Closed reports, without blocking, whether a channel is closed.
func Closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
