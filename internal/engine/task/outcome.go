package task

import (
	"cmp"
	"context"
	"errors"
	"time"

	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/engine/schedule"
	"kdag.dev/kdag/internal/kube/apierr"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// stoppedBy is why FailFast ended a stage.
type stoppedBy struct{ failed object.ID }

func (s stoppedBy) Error() string { return "stopped, since " + s.failed.Short() + " failed" }

// Is keeps the cause a cancellation: net/http returns a context's cause in place of its error.
func (stoppedBy) Is(target error) bool { return target == context.Canceled }

// outcome sums up a task that has ended. ctx is the stage's.
func (s *Stage) outcome(ctx context.Context, t *Task, start time.Time) run.Outcome {
	interrupted := errors.Is(ctx.Err(), context.Canceled)
	stop, stopped := errors.AsType[stoppedBy](context.Cause(ctx))
	since := func(at time.Time) time.Duration {
		if at.IsZero() {
			return 0
		}
		return at.Sub(start)
	}
	ran := t.scheduled
	o := run.Outcome{ID: t.ID, Level: t.Level, Action: cmp.Or(t.Did(), t.Action), Message: t.Message, Details: t.Details,
		Started: since(ran.Started), Written: since(ran.Written), Ended: since(ran.Finished)}
	if t.Object != nil {
		o.Source = t.Object.Source
	} else if t.Command != nil {
		o.Source = t.Command.Source
	}
	if t.Handling.Hook != nil {
		o.Hook = t.Handling.Hook.Phase
	}
	unlessWritten := func(state run.State) run.State {
		if ran.Written.IsZero() {
			return state
		}
		return run.Unfinished
	}
	switch heldBack := errors.Is(ran.Err, schedule.ErrHeldBack); {
	case ran.Err == nil && t.State == run.Kept:
		o.State, o.Action = t.State, planner.ActionKeep
	case ran.Err == nil && t.Action.Removes():
		o.State = run.Gone
	case ran.Err == nil:
		o.State = cmp.Or(t.State, run.Ready)
	case stopped && (heldBack || errors.Is(ran.Err, context.Canceled)):
		o.State, o.Cause, o.Message = unlessWritten(run.Skipped), stop.failed, ""
	case interrupted && (heldBack || errors.Is(ran.Err, context.Canceled)):
		o.State, o.Message = unlessWritten(run.Pending), t.reason
	case heldBack:
		o.State, o.Cause, o.Message = unlessWritten(run.Skipped), s.Tasks[ran.Cause.Index].ID, ""
	// A lack of rights is reported once, and not for each of 600 objects.
	case apierr.MissingRights(ran.Err) && s.firstForbidden != object.ID{}:
		o.State, o.Cause, o.Message = run.Skipped, s.firstForbidden, t.failure()
	default:
		o.State, o.Message = run.Failed, t.failure()
		if apierr.MissingRights(ran.Err) {
			s.firstForbidden = t.ID
		}
	}
	return o
}

// addOtherCauses completes the outcomes of a stage that has ended. They are in the order of its tasks.
func (s *Stage) addOtherCauses(outcomes []run.Outcome) {
	for i, causes := range s.scheduler.Causes(run.MaxOtherCauses + 1) {
		var roots []run.Outcome
		for _, cause := range causes {
			roots = append(roots, outcomes[cause.Index])
		}
		if o := &outcomes[i]; o.Cause != (object.ID{}) {
			o.OtherCauses = OtherFailures(roots, o.Cause)
		}
	}
}

// OtherFailures lists the failed steps other than cause, as [run.Outcome.OtherCauses] holds them.
func OtherFailures(outcomes []run.Outcome, cause object.ID) []object.ID {
	var others []object.ID
	for _, o := range outcomes {
		if o.State == run.Failed && o.ID != cause && len(others) < run.MaxOtherCauses {
			others = append(others, o.ID)
		}
	}
	return others
}

func (t *Task) failure() string {
	switch err := t.scheduled.Err; {
	case !errors.Is(err, context.DeadlineExceeded):
		return apierr.Brief(err)
	case t.scheduled.Started.IsZero():
		return "the time ran out before its turn"
	}
	return "timed out: " + cmp.Or(t.Message, t.reason, "the server had not answered")
}

// CutShort reports whether FailFast, or an interrupt, ended the task before it had succeeded or failed.
func (t *Task) CutShort() bool { return errors.Is(t.scheduled.Err, context.Canceled) }

// HasStarted reports whether a task that has ended had its turn.
func (t *Task) HasStarted() bool { return !t.scheduled.Started.IsZero() }
