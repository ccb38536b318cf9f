package runner

import (
	"fmt"
	"slices"
	"strings"

	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/engine/change"
	"kdag.dev/kdag/internal/engine/objectops"
	"kdag.dev/kdag/internal/kube/apierr"
	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// preflight tries the writes of an upgrade as dry runs, and returns an error for all that the server is sure to refuse.
// A run that is or may be rolled back also has its recreations, kinds and namespaces checked.
func (r *Runner) preflight(changes *change.ChangeSet) error {
	if changes.Command != change.Apply || r.options.SkipDryRun {
		return nil
	}
	find := r.tryUpgrade
	if r.options.RollbackOnFailure || r.rollback != nil {
		find = r.tryAll
	}
	faults, err := find(changes)
	if err != nil || len(faults) == 0 {
		return err
	}
	advice := ""
	if runsHookWork(changes.Stage(change.Main).Steps) {
		advice = "\nIf a hook clears the way for this, pass --skip-dry-run."
	}
	return fmt.Errorf("a dry run was refused, so nothing was written:\n  %s%s", strings.ReplaceAll(faults.Error(), "\n", "\n  "), advice)
}

func (r *Runner) tryAll(changes *change.ChangeSet) (faults object.Faults, err error) {
	plan, err := r.preview(changes, true) // only with a diff is a new object tried too
	if err != nil {
		return nil, err
	}
	for _, f := range plan.Findings {
		if f.Severity == planner.Error {
			faults = append(faults, object.Fault{Source: f.Source, Message: f.Message})
		}
	}
	return faults, nil
}

// tryUpgrade sends all creates and updates side by side. A first install, which updates nothing, has nothing to break and sends none.
func (r *Runner) tryUpgrade(changes *change.ChangeSet) (faults object.Faults, err error) {
	ctx, cancel := r.clock.runContext()
	defer cancel()
	previewer := &objectops.Previewer{Sender: r.newSender(changes), Replacer: r.newReplacer(changes)}
	previewer.Reporter = r.reporter.WithSink(func(run.Event) {}) // the run itself gives the warnings
	writes := &planner.Plan{}
	isUpgrade := changes.Record.Installed
	for _, step := range changes.Stage(change.Main).Steps {
		if step.Action != planner.ActionApply || step.ID.Run > 0 {
			continue
		}
		if choice := previewer.Choice(ctx, &step); choice == change.Create || choice == change.Update {
			writes.Steps, isUpgrade = append(writes.Steps, step), isUpgrade || choice == change.Update
		}
	}
	if !isUpgrade {
		return nil, nil
	}
	refusals := make([]error, len(writes.Steps))
	client.InParallel(writes.Steps, func(i int, step planner.Step) { refusals[i] = previewer.Try(ctx, step) })
	withCommands := &planner.Plan{Steps: slices.DeleteFunc(slices.Clone(changes.Stage(change.Main).Steps), func(s planner.Step) bool { return s.Command == nil })}
	withCommands.Steps = append(withCommands.Steps, writes.Steps...)
	for i, step := range writes.Steps {
		err := refusals[i]
		denialStands := apierr.Denied(err) && !runsCommands(withCommands) && runsHookWork(changes.Stage(change.Main).Steps) &&
			!mayChangeAdmission(changes, writes.Steps, step.ID)
		if err != nil && (denialStands || !mayPassInTheRun(err, step.ID.GroupKind(), previewer.Definitions, withCommands)) {
			faults = append(faults, object.Fault{Source: step.Object.Source, Message: step.ID.Short() + ": " + r.reporter.Redact(err.Error())})
		}
	}
	return faults, ctx.Err()
}

// runsHookWork reports whether a step is a hook that runs pods, or a helmfile's command.
func runsHookWork(steps []planner.Step) bool {
	return slices.ContainsFunc(steps, func(s planner.Step) bool {
		return s.Handling.Hook != nil && kinds.IsWorkload(s.ID.GroupKind()) || s.Command != nil
	})
}

// mayChangeAdmission reports whether the run could change a denial of one object: it prunes something first,
// or writes a policy, a webhook, a Namespace or a custom resource, which many policies are.
func mayChangeAdmission(changes *change.ChangeSet, writes []planner.Step, denied object.ID) bool {
	return changes.Stage(change.PruneFirst).Plan != nil || slices.ContainsFunc(writes, func(s planner.Step) bool {
		kind := s.ID.GroupKind()
		return s.ID != denied && (kind.Group == kinds.ValidatingPolicy.Group || kind == kinds.Namespace || !kinds.BuiltIn(kind))
	})
}
