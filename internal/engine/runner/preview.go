package runner

import (
	"errors"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/engine/change"
	"kdag.dev/kdag/internal/engine/objectops"
	"kdag.dev/kdag/internal/engine/observe"
	"kdag.dev/kdag/internal/kube/apierr"
	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/planner"
)

// PlanDelete returns what Delete would do, and writes nothing.
func (r *Runner) PlanDelete() (*planner.Plan, error) { return r.plan(true) }

// PlanApply returns what Apply would do, and writes nothing.
func (r *Runner) PlanApply() (*planner.Plan, error) { return r.plan(false) }

func (r *Runner) plan(deleting bool) (*planner.Plan, error) {
	changes, err := r.renderAndDecide(deleting)
	if err != nil {
		return nil, err
	}
	return r.preview(changes, r.options.Diff)
}

// preview asks the server, with dry runs, what a ChangeSet would come to.
func (r *Runner) preview(changes *change.ChangeSet, withDiffs bool) (*planner.Plan, error) {
	plan := new(*changes.Plan)
	plan.Steps = slices.Clone(plan.Steps)
	if changes.Command == change.Delete {
		return r.reporter.Plan(plan), nil
	}
	ctx, cancel := r.clock.runContext()
	defer cancel()
	var findings []planner.Finding
	previewer := &objectops.Previewer{Sender: r.newSender(changes), Replacer: r.newReplacer(changes), Diff: withDiffs}
	previewer.Reporter = r.reporter.WithSink(func(e run.Event) {
		findings = append(findings, planner.Finding{Severity: planner.Warning, Code: "reverts", Object: e.ID, Message: e.Message})
	})
	refusals, warnings := make([]error, len(plan.Steps)), make([][]string, len(plan.Steps))
	client.InParallel(plan.Steps, func(i int, step planner.Step) {
		if step.Action == planner.ActionApply && step.ID.Run > 0 {
			plan.Steps[i].Action = planner.ActionReplace
		} else if step.Action == planner.ActionApply {
			listener := client.Listener{Retrying: func(error) {}, Warned: func(text string) { warnings[i] = append(warnings[i], text) }}
			refusals[i] = previewer.Preview(client.WithListener(ctx, listener), &plan.Steps[i])
		}
	})
	findings = append(findings, r.serverWarnings(plan.Steps, warnings)...)
	for i, err := range refusals {
		if err != nil {
			step := plan.Steps[i]
			message := step.ID.Short() + ": " + r.reporter.Redact(err.Error())
			f := planner.Finding{Severity: planner.Error, Code: "refused", Object: step.ID, Source: step.Object.Source, Message: message}
			if mayPassInTheRun(err, step.ID.GroupKind(), previewer.Definitions, plan) {
				f.Severity, f.Code = planner.Warning, "not-previewed"
			}
			findings = append(findings, f)
		}
	}
	plan.Steps = withoutNeedlessSideSteps(plan.Steps, changes.Stage(change.Main).Side)
	findings = append(findings, r.findMissing(changes)...)
	for _, hook := range changes.RunningHooks {
		findings = append(findings, planner.Finding{Severity: planner.Warning, Code: "hook-running", Object: hook.ID(),
			Message: "the hook " + hook.ID().Short() + " of an earlier run has not ended, and the apply will wait for it"})
	}
	slices.SortStableFunc(findings, func(a, b planner.Finding) int { return a.Object.Compare(b.Object) })
	plan.Findings = slices.Concat(plan.Findings, findings)
	return r.reporter.Plan(plan), ctx.Err()
}

// serverWarnings makes a finding of each warning that the server gave for a step. A warning about an old API gets only one finding.
func (r *Runner) serverWarnings(steps []planner.Step, warnings [][]string) (findings []planner.Finding) {
	deprecations := map[string]bool{}
	for i, step := range steps {
		for _, text := range slices.Compact(slices.Sorted(slices.Values(warnings[i]))) {
			if !deprecations[text] {
				findings = append(findings, planner.Finding{Severity: planner.Warning, Code: "server-warning", Object: step.ID, Source: step.Object.Source,
					Message: step.ID.Short() + ": " + r.reporter.Redact(text)})
			}
			deprecations[text] = isDeprecation(text)
		}
	}
	return findings
}

// isDeprecation reports whether a warning of the server is about an old API. Such a warning is shown once,
// because it is the same for each of hundreds of objects.
func isDeprecation(warning string) bool { return strings.Contains(warning, " is deprecated in ") }

// mayPassInTheRun reports whether the rest of the run could change the server's refusal of an object of that kind.
func mayPassInTheRun(err error, kind schema.GroupKind, definitions *observe.Definitions, plan *planner.Plan) bool {
	crd := definitions.InInput(kind)
	schemaMayChange := crd != nil && slices.ContainsFunc(plan.Steps, func(s planner.Step) bool { return s.ID == crd.ID && s.Action != planner.ActionUnchanged })
	schemaMayChange = schemaMayChange || !kinds.BuiltIn(kind) && runsCommands(plan) // presync hooks often apply CRDs
	return apierr.TemporaryRefusal(err) || apierrors.IsForbidden(err) || apierr.Denied(err) || errors.Is(err, client.ErrGroupDown) ||
		errors.Is(err, client.ErrUnknownKind) || schemaMayChange && (apierr.UndeclaredField(err) || apierrors.IsInvalid(err))
}

// withoutNeedlessSideSteps drops the side steps that the previewed action of their own step rules out.
func withoutNeedlessSideSteps(steps []planner.Step, sides []change.SideStep) []planner.Step {
	for _, side := range sides {
		needs := func(s planner.Step) bool { return s.ID == side.Of && slices.Contains(side.When, s.Action) }
		if side.When != nil && !slices.ContainsFunc(steps, needs) {
			steps = slices.DeleteFunc(steps, func(s planner.Step) bool { return s.ID == side.ID })
		}
	}
	return steps
}
