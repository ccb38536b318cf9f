package runner

import (
	"cmp"
	"context"
	"errors"
	"slices"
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
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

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
	// warned holds the server's warnings that have been passed on.
	warned sync.Map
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
