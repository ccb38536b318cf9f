package runner

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/engine/change"
	"kdag.dev/kdag/internal/engine/journal"
	"kdag.dev/kdag/internal/engine/objectops"
	"kdag.dev/kdag/internal/engine/observe"
	"kdag.dev/kdag/internal/engine/task"
	"kdag.dev/kdag/internal/engine/webhooks"
	"kdag.dev/kdag/internal/kube/apierr"
	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// maxApplies bounds the applies of an object that someone keeps deleting.
const maxApplies = 5

// orphaningTime bounds the wait for the garbage collector to let go of a hook whose dependents stay.
const orphaningTime = 5 * time.Second

// An execution runs the stages of one ChangeSet.
type execution struct {
	*Runner
	changes *change.ChangeSet
	caches  *observe.Caches
	journal journal.Journal
	// set is the journal of a run that holds a set's lock and has a record to write, or nil.
	set *journal.Set

	helmWriter *helmWriter
	unblocker  *webhooks.Unblocker
	prober     *webhooks.Prober
	applier    *objectops.Applier
	waiter     *objectops.Waiter
	deleter    *objectops.Deleter

	result run.Result
	// deprecations holds the server's warnings that have been passed on.
	deprecations sync.Map
	// applyFailed is set if a step failed before the prune.
	applyFailed bool
}

func (r *Runner) newExecution(changes *change.ChangeSet) *execution {
	plans := []*planner.Plan{changes.Stage(change.Main).Plan, changes.Stage(change.OnFailure).Plan, changes.Stage(change.Prune).Plan}
	e := &execution{Runner: r, changes: changes, journal: journal.None{}, unblocker: r.newUnblocker(changes),
		caches: observe.NewCaches(r.clock.root, r.api, r.observed, plans...)}
	if r.lock != nil && (changes.Command == change.Apply || changes.Record.Exists()) {
		e.set = journal.New(r.store, string(changes.Command), changes.Next)
		e.journal, e.helmWriter = e.set, e.newHelmWriter()
		e.set.FreeHelmRecord = e.helmWriter.free
	}
	e.prober = &webhooks.Prober{Sender: e.unblocker.Sender, Caches: e.caches}
	e.applier = &objectops.Applier{Sender: e.unblocker.Sender, Caches: e.caches, Journal: e.journal, Replacer: r.newReplacer(changes), Webhooks: e.unblocker}
	e.waiter = &objectops.Waiter{Applier: e.applier, FailFast: r.options.FailFast}
	e.deleter = &objectops.Deleter{API: r.api, Caches: e.caches, Journal: e.journal, Webhooks: e.unblocker, Permits: e.unblocker.Permits, Orphans: changes.Orphans,
		Scope: cascadeOf(changes.Command == change.Delete, e.reads(), changes.Removal.Targets())}
	return e
}

// reads lists the objects that a removal looks at.
func (e *execution) reads() observe.Reads {
	return observe.Reads{Manifests: e.changes.Manifests, Members: e.changes.Leaving, Set: e.changes.Set}
}

// execute carries out a ChangeSet whose lock is held.
func (e *execution) execute() (*run.Result, error) {
	ctx, cancel := e.clock.runContext()
	defer cancel()
	defer e.caches.Close()
	if err := e.checkSuccessors(ctx); err != nil {
		return nil, err
	}
	if err := e.begin(ctx); err != nil {
		return nil, err
	}
	stages := e.apply
	if e.changes.Command == change.Delete {
		stages = e.delete
	}
	err := stages(ctx)
	e.result.Started, e.result.Elapsed = e.clock.start, time.Since(e.clock.start)
	e.result.Interrupted = errors.Is(err, context.Canceled)
	return new(e.reporter.Result(e.result)), err
}

// begin writes the record, so that a killed run leaves nothing untracked, and shows the plan.
func (e *execution) begin(ctx context.Context) error {
	var err error
	switch {
	case e.set == nil:
	case e.changes.Command == change.Apply:
		if e.changes.Next.Pending() != nil {
			e.set.Edit(func(r *record.Record) { r.Sign(e.user(), e.message(), time.Now().UTC()) })
		}
		err = e.unblocker.PastDeadWebhook(ctx, func() error { return e.set.Save(ctx, record.Running) })
	default:
		// A delete adds little to the record, and may be what removes the webhook.
		err = e.set.Save(ctx, record.Running)
		if apierr.FailedWebhook(err) != "" {
			err = nil
		}
	}
	if err != nil {
		return err
	}
	plan := e.reporter.Plan(e.changes.Plan)
	plan.Deadline = e.clock.deadline()
	if e.options.OnPlan != nil {
		e.options.OnPlan(plan)
	}
	for _, f := range plan.Findings {
		if f.Severity == planner.Warning {
			e.reporter.Warn(f.Object, "%s", object.Fault{Source: f.Source, Message: f.Message})
		}
	}
	return nil
}

// runStage runs a stage, which may have no plan, and adds its outcomes to the result.
func (e *execution) runStage(ctx context.Context, stage change.Stage) {
	if stage.Plan == nil {
		return
	}
	tasks := task.NewStage(stage.Plan, e.options.Schedule == run.Levels, e.reporter)
	tasks.FailFast = e.options.FailFast && stage.Kind == change.Main && e.changes.Command == change.Apply
	outcomes, path := tasks.Run(ctx, e.clock.start, e.step)
	e.result.Outcomes = append(e.result.Outcomes, outcomes...)
	for _, side := range stage.Side {
		owner := tasks.Find(side.Of)
		o := run.Outcome{ID: side.ID, Level: owner.Level, Action: planner.ActionUnchanged, State: run.Ready}
		if _, done := e.applier.SideDone.Load(side.ID); done {
			o.Action = side.Action
		} else if owner.Err() != nil {
			o.Action, o.State, o.Cause = side.Action, run.Skipped, side.Of
		}
		e.settle(o)
	}
	if stage.Kind != change.OnFailure {
		e.result.CriticalPath = append(e.result.CriticalPath, path...)
	}
	e.runCommandsOfFailedReleases(tasks)
	e.cleanUpHooks(tasks)
}

// postpone reports each object that a stage would remove as kept, for a reason. It makes no request.
func (e *execution) postpone(ctx context.Context, stage change.Stage, reason string) {
	stage.Plan = change.Postponed(stage.Plan, reason)
	for i, step := range stage.Steps {
		if e.unblocker.Removed(step.ID) {
			stage.Steps[i].Action, stage.Steps[i].Reason = planner.ActionUnchanged, "was pruned first"
		}
	}
	path := e.result.CriticalPath
	e.runStage(context.WithoutCancel(ctx), stage)
	e.result.CriticalPath = path
}

// step does one step of any kind.
func (e *execution) step(ctx context.Context, t *task.Task) error {
	switch t.Action {
	case planner.ActionGroup:
		return e.afterGroup(ctx, t)
	case planner.ActionCreate: // a Namespace that belongs to no set
		if !e.wroteEarly(t.ID) {
			if err := createNamespace(ctx, e.api, t.ID.Name); err != nil {
				return err
			}
		}
		t.Written(t.Action)
		return nil
	case planner.ActionKeep:
		t.State, t.Message = run.Kept, t.Reason
		if e.changes.Removal.Unreadable[t.ID] {
			return errors.New(t.Reason)
		}
		return nil
	case planner.ActionUnchanged:
		t.State, t.Message = run.Gone, t.Reason
		return nil
	}
	e.reporter.Emit(run.Event{Type: run.Started, ID: t.ID, Action: t.Action})
	if t.Handling.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, t.Handling.Timeout)
		defer cancel()
	}
	ctx = client.WithListener(ctx, client.Listener{
		Retrying: func(err error) { t.Waiting(run.ReasonRetrying, "retrying: "+err.Error()) },
		Warned: func(text string) {
			// An old API's warning is the same for each of hundreds of objects.
			if _, said := e.deprecations.LoadOrStore(text, true); !said || !strings.Contains(text, " is deprecated in ") {
				e.reporter.WarnQuoting(t.ID, t.ID.Short(), text)
			}
		},
	})
	switch {
	case t.Action.Removes():
		return e.deleter.Remove(ctx, t)
	case t.Action == planner.ActionRun:
		return e.runCommand(ctx, t)
	case t.Action == planner.ActionAwait:
		return e.waiter.AwaitOthers(ctx, t)
	}
	return e.applyAndWait(ctx, t)
}

func (e *execution) applyAndWait(ctx context.Context, t *task.Task) error {
	probe := e.prober.Start(ctx, t)
	err := objectops.ErrVanished
	for round := 0; round < maxApplies && errors.Is(err, objectops.ErrVanished); round++ {
		err = e.applier.Apply(ctx, t, round > 0 || t.ID.Run > 0)
		if err == nil {
			err = e.waiter.AwaitReady(ctx, t)
		}
	}
	if err != nil {
		return err
	}
	if t.Handling.Hook != nil && kinds.IsWorkload(t.ID.GroupKind()) {
		e.applier.HookHasRun()
	}
	return probe.AwaitBackend(ctx)
}

// cleanUpHooks carries out the hooks' delete policies. It comes after the stage,
// since one hook may be the ServiceAccount that a later one runs as.
func (e *execution) cleanUpHooks(stage *task.Stage) {
	isRunningHook := func(t *task.Task) bool { return t.Handling.Hook != nil && t.Current != nil && t.CutShort() }
	// A hook that --fail-fast stopped waiting for is still at work.
	if e.clock.root.Err() != nil || slices.ContainsFunc(stage.Tasks, isRunningHook) {
		return
	}
	ctx, cancel := e.clock.finalizeContext()
	defer cancel()
	replacer := e.newReplacer(e.changes) // a new look, which shows what the hooks have made
	client.InParallel(stage.Tasks, func(_ int, t *task.Task) {
		hook, later := t.Handling.Hook, t.ID
		later.Run = max(later.Run, 1) + 1
		if again := stage.Find(later); again != nil && again.Current != nil {
			return
		}
		if hook == nil || t.Current == nil || t.Err() == nil && !hook.DeleteOnSuccess || t.Err() != nil && !hook.DeleteOnFailure {
			return
		}
		lingering, kept, err := replacer.Delete(ctx, t.Current)
		if lingering != nil && change.OrphansDependents(lingering) {
			ctx, cancel := context.WithTimeout(ctx, orphaningTime)
			defer cancel()
			if objectops.AwaitGone(ctx, e.caches.Of(t.Step), lingering, func(*live.Object) {}) == nil {
				lingering = nil
			}
		}
		switch {
		case kept != "":
			e.reporter.Warn(t.ID, "hook %s is not removed: %s", t.ID.Short(), kept)
		case err != nil:
			e.reporter.WarnQuoting(t.ID, "hook "+t.ID.Short()+" is not removed", err.Error())
		case lingering == nil:
			e.journal.Forget(t.Current.ID())
		}
	})
}

// verdict is the run's error, given its outcomes so far.
func (e *execution) verdict() error {
	switch {
	case !slices.ContainsFunc(e.result.Outcomes, func(o run.Outcome) bool { return !o.State.OK() }):
		return nil
	case e.clock.root.Err() != nil:
		return context.Cause(e.clock.root)
	}
	return run.ErrFailed
}

// settle gives the outcome of a step that has no task.
func (e *execution) settle(o run.Outcome) {
	e.result.Outcomes = append(e.result.Outcomes, o)
	e.reporter.Emit(run.Event{Type: run.Settled, ID: o.ID, Action: o.Action, State: o.State})
}

// skip reports each step of some stages as held back by the first step that has not ended well, and by the others that failed.
func (e *execution) skip(stages ...change.Stage) {
	cause := e.result.Outcomes[slices.IndexFunc(e.result.Outcomes, func(o run.Outcome) bool { return !o.State.OK() })].ID
	others := task.OtherFailures(e.result.Outcomes, cause)
	for _, stage := range stages {
		steps := slices.Clone(cmp.Or(stage.Plan, &planner.Plan{}).Steps)
		for _, side := range stage.Side {
			steps = append(steps, side.Step)
		}
		for _, step := range steps {
			if step.Action != planner.ActionGroup {
				e.settle(run.Outcome{ID: step.ID, Level: step.Level, Action: step.Action, State: run.Skipped, Cause: cause, OtherCauses: others})
			}
		}
	}
}
