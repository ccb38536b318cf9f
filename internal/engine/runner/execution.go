package runner

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"kdag.dev/kdag/internal/engine/change"
	"kdag.dev/kdag/internal/engine/journal"
	"kdag.dev/kdag/internal/engine/objectops"
	"kdag.dev/kdag/internal/engine/observe"
	"kdag.dev/kdag/internal/engine/progress"
	"kdag.dev/kdag/internal/engine/task"
	"kdag.dev/kdag/internal/engine/webhooks"
	"kdag.dev/kdag/internal/kube/apierr"
	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/kube/parallel"
	"kdag.dev/kdag/internal/kube/setstore"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/manifest"
	"kdag.dev/kdag/planner"
)

// vanishings is how often an object is applied again after someone has deleted it.
const vanishings = 5

// An execution runs the stages of one ChangeSet.
type execution struct {
	*Runner
	changes *change.ChangeSet
	caches  *observe.Caches
	journal journal.Journal
	// set is the journal of a run that holds a set's lock and has a record to write, or nil.
	set *journal.Set

	unblocker *webhooks.Unblocker
	prober    *webhooks.Prober
	applier   *objectops.Applier
	waiter    *objectops.Waiter
	deleter   *objectops.Deleter

	result progress.Result
	// deprecations holds the server's warnings that have been passed on.
	deprecations sync.Map
	// applyFailed is set if a step failed before the prune.
	applyFailed bool
}

func (r *Runner) newExecution(changes *change.ChangeSet) *execution {
	e := &execution{Runner: r, changes: changes, journal: journal.None{}, unblocker: r.newUnblocker(changes),
		caches: observe.NewCaches(r.clock.root, r.api, r.observed, changes.Main, changes.Main.OnFailure, changes.Prune)}
	if command := map[bool]string{false: "apply", true: "delete"}[changes.Deleting]; r.lock != nil && (!changes.Deleting || changes.Record.Exists()) {
		e.set = journal.New(r.store, command, changes.Next)
		e.journal = e.set
	}
	sender := e.unblocker.Sender
	e.prober = &webhooks.Prober{Sender: sender, Caches: e.caches}
	e.applier = &objectops.Applier{Sender: sender, Caches: e.caches, Journal: e.journal, Replacer: r.newReplacer(changes), Webhooks: e.unblocker}
	e.waiter = &objectops.Waiter{API: r.api, Caches: e.caches, Definitions: sender.Definitions, Journal: e.journal, Webhooks: e.unblocker, Namespace: r.options.Namespace,
		Replacer: e.applier.Replacer, Reporter: r.reporter, Observed: changes.Cluster, FailFast: r.options.FailFast}
	e.deleter = &objectops.Deleter{API: r.api, Caches: e.caches, Journal: e.journal, Webhooks: e.unblocker, Permits: e.unblocker.Permits,
		Scope: scopeOf(changes.Request, changes.Removal.Targets())}
	return e
}

// begin writes the record and the Namespaces that come before every stage, and shows the plan.
func (e *execution) begin(ctx context.Context) error {
	var err error
	switch {
	case e.set == nil:
	case !e.changes.Deleting:
		err = e.unblocker.PastDeadWebhook(ctx, func() error { return e.set.Save(ctx, record.Running) })
	default:
		// A delete adds little to the record, and may be what removes the webhook.
		if err = e.set.Save(ctx, record.Running); apierr.FailedWebhook(err) != "" {
			err = nil
		}
	}
	if err == nil {
		err = parallel.Try(e.changes.Namespaces, func(name string) error { return createNamespace(ctx, e.api, name) })
	}
	if err != nil {
		return err
	}
	plan := e.reporter.Plan(e.changes.Plan())
	if plan.Deadline = e.clock.deadline(); e.options.OnPlan != nil {
		e.options.OnPlan(plan)
	}
	for _, f := range plan.Findings {
		if f.Severity == planner.Warning {
			e.reporter.Warn(f.Object, "%s", manifest.Fault{Source: f.Source, Message: f.Message})
		}
	}
	return nil
}

// runStage runs a plan, which may be nil, and adds its outcomes to the result.
func (e *execution) runStage(ctx context.Context, plan *planner.Plan) {
	if plan == nil {
		return
	}
	stage := task.NewStage(plan, e.options.ByLevel, e.reporter)
	stage.FailFast = e.options.FailFast && plan == e.changes.Main && !e.changes.Deleting
	outcomes, path := stage.Run(ctx, e.clock.start, e.step)
	e.result.Outcomes, e.result.CriticalPath = append(e.result.Outcomes, outcomes...), append(e.result.CriticalPath, path...)
	e.cleanUpHooks(stage)
}

// runAside is runStage for a plan that has no part in the critical path.
func (e *execution) runAside(ctx context.Context, plan *planner.Plan) {
	path := e.result.CriticalPath
	e.runStage(ctx, plan)
	e.result.CriticalPath = path
}

// step does one step of any kind.
func (e *execution) step(ctx context.Context, t *task.Task) error {
	switch t.Action {
	case planner.ActionGroup:
		return e.afterGroup(ctx, t)
	case planner.ActionKeep:
		if t.State, t.Message = progress.Kept, t.Reason; e.changes.Removal.Unreadable[t.ID] {
			return errors.New(t.Reason)
		}
		return nil
	case planner.ActionUnchanged:
		t.State, t.Message = progress.Gone, t.Reason
		return nil
	}
	e.reporter.Emit(progress.Event{Type: progress.Started, ID: t.ID, Action: t.Action})
	if t.Handling.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, t.Handling.Timeout)
		defer cancel()
	}
	ctx = client.WithListener(ctx, client.Listener{
		Retrying: func(err error) { t.Waiting(progress.Retrying, "retrying: "+err.Error()) },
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
	case t.Action == planner.ActionAwait:
		return e.waiter.AwaitOthers(ctx, t)
	}
	return e.applyAndWait(ctx, t)
}

func (e *execution) applyAndWait(ctx context.Context, t *task.Task) error {
	probe := e.prober.Start(ctx, t)
	err := objectops.ErrVanished
	for round := 0; round < vanishings && errors.Is(err, objectops.ErrVanished); round++ {
		if err = e.applier.Apply(ctx, t, round > 0); err == nil {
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
	// A hook that --fail-fast stopped waiting for is still at work.
	if e.clock.root.Err() != nil || slices.ContainsFunc(stage.Tasks, func(t *task.Task) bool { return t.Handling.Hook != nil && t.Current != nil && t.CutShort() }) {
		return
	}
	ctx, cancel := e.clock.finalizeContext()
	defer cancel()
	replacer := e.newReplacer(e.changes) // a new look, which shows what the hooks have made
	parallel.Each(stage.Tasks, func(_ int, t *task.Task) {
		hook := t.Handling.Hook
		if hook == nil || t.Current == nil || t.Err() == nil && !hook.DeleteOnSuccess || t.Err() != nil && !hook.DeleteOnFailure {
			return
		}
		switch lingering, kept, err := replacer.Delete(ctx, t.Current); {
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
	case !slices.ContainsFunc(e.result.Outcomes, func(o progress.Outcome) bool { return !o.State.OK() }):
		return nil
	case e.clock.root.Err() != nil:
		return context.Cause(e.clock.root)
	}
	return ErrFailed
}

// commit writes how the run ended, unless the lock was lost, and returns the error to end it with.
func (e *execution) commit(err error, write func(ctx context.Context, outcome string) error) error {
	if cause := context.Cause(e.clock.root); errors.Is(cause, setstore.ErrLockLost) {
		return cause
	}
	if e.set == nil {
		return err
	}
	outcome := record.Succeeded
	if errors.Is(err, context.Canceled) {
		outcome = record.Interrupted
	} else if err != nil {
		outcome = record.Failed
	}
	ctx, cancel := e.clock.finalizeContext()
	defer cancel()
	saved := write(ctx, outcome)
	if saved != nil && err != nil {
		e.reporter.WarnQuoting(manifest.ID{}, "the run was not recorded", saved.Error())
	}
	return cmp.Or(err, saved)
}
