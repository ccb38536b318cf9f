package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"kdag.dev/kdag/executor"
	"kdag.dev/kdag/internal/app/report"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

type planFlags struct {
	*input
	executor.Options
	view                                 report.PlanOptions
	offline, deleting, exitCode, verbose bool
	out                                  string
}

func (a *app) planCommand() *cobra.Command {
	command := &cobra.Command{
		Use:        "plan INPUT",
		SuggestFor: []string{"diff"},
		Short:      "Show what apply or delete would change",
	}
	f := &planFlags{input: a.inputFlags(command)}
	a.runFlags(command, &f.Options)
	a.applyFlags(command, &f.Options, f.input)
	outputFlag(command, &f.view.Format, "text", "json", "markdown")
	flags := command.Flags()
	flags.BoolVar(&f.offline, "offline", false, "do not connect to a cluster")
	flags.BoolVar(&f.Diff, "diff", false, "show the changed lines of each object, from a dry run on the server")
	flags.StringVar(&f.out, "out", "", "save the plan to `FILE`, which you can then pass to 'kdag show' or to 'kdag apply --plan'")
	flags.BoolVar(&f.deleting, "delete", false, "plan a delete, and not an apply")
	flags.BoolVar(&f.exitCode, "exit-code", false, "exit with 3 if there are changes")
	flags.BoolVar(&f.view.Expand, "expand", false, "show long lists in full")
	flags.BoolVarP(&f.verbose, "verbose", "v", false, "show every object in order, with what it waits for")
	flags.BoolP("yes", "y", false, "has no effect, because a plan never asks")
	command.RunE = action(func(ctx context.Context, args []string) error {
		var plan *planner.Plan
		err := a.inHelmfilesContext(f.input, args, func() (err error) {
			plan, err = a.makePlan(ctx, f, args)
			return err
		})
		if err != nil {
			return err
		}
		f.view.Levels = f.offline
		return a.showPlan(plan, f.view, f.verbose, f.exitCode)
	})
	return command
}

// showPlan prints a plan, and returns the exit code that goes with it.
func (a *app) showPlan(plan *planner.Plan, view report.PlanOptions, verbose, exitOnChanges bool) error {
	view.Color, view.Levels, view.Expand = colorful(a.stdout), verbose || view.Levels, verbose || view.Expand
	err := report.Plan(a.stdout, plan, view)
	switch {
	case hasErrors(plan.Findings):
		return exitCode(exitFailed)
	case exitOnChanges && report.Changes(plan):
		return exitCode(exitChanges)
	}
	return err
}

func (a *app) makePlan(ctx context.Context, f *planFlags, args []string) (*planner.Plan, error) {
	needsCluster := f.Diff || f.exitCode || f.Name != "" || f.out != ""
	switch {
	case f.offline && needsCluster:
		return nil, usage("--diff, --exit-code, --out and --name need a cluster, so they cannot go with --offline")
	case f.deleting && len(f.Only) > 0:
		return nil, usage("--only is for apply, and cannot go with --delete")
	case !f.offline && f.hasFlux():
		return nil, f.refuseFlux()
	case !f.offline:
		cluster, t, err := a.connect(ctx)
		if err == nil {
			defer cluster.Close()
			return a.planOnline(ctx, cluster, t, f, args)
		}
		if !errors.Is(err, errNoKubeconfig) || needsCluster {
			return nil, err
		}
		fmt.Fprintln(a.stderr, "note: no kubeconfig, so this plan is offline and cannot tell what already exists")
		f.offline = true
	}
	f.charts.helm.OnKubeContext = nil
	bundle, err := a.load(ctx, f.input, args, a.defaultNamespace())
	return planOffline(bundle, err, f.deleting, plannerOptions(f.Options))
}

func (a *app) planOnline(ctx context.Context, cluster *executor.Cluster, t target, f *planFlags, args []string) (*planner.Plan, error) {
	f.Namespace = t.namespace
	if err := a.useCluster(t, f.input); err != nil {
		return nil, err
	}
	bundle, err := a.loadChecked(ctx, f.input, args, f.deleting, &f.Options, cluster)
	if err != nil {
		return nil, err
	}
	fmt.Fprintln(a.stderr, report.RunInfo{Verb: "plan", Context: t.context, Server: t.config.Host}.Heading())
	preview := cluster.PlanApply
	if f.deleting {
		preview = cluster.PlanDelete
	}
	var plan *planner.Plan
	if f.out != "" {
		plan, err = a.savePlan(ctx, cluster, f, bundle)
	} else {
		plan, err = preview(ctx, bundle.Objects, f.Options)
	}
	if err != nil {
		return nil, err
	}
	plan.Findings = append(warningsOf(bundle), plan.Findings...)
	return plan, nil
}

func hasErrors(findings []planner.Finding) bool {
	return slices.ContainsFunc(findings, func(f planner.Finding) bool { return f.Severity == planner.Error })
}

// savePlan writes no file for a plan with an error.
func (a *app) savePlan(ctx context.Context, cluster *executor.Cluster, f *planFlags, bundle *object.Bundle) (*planner.Plan, error) {
	if err := a.checkOutputFile("--out", f.out, f.input, bundle, executor.IsPlan); err != nil {
		return nil, err
	}
	save := cluster.SaveApply
	f.Commit = f.commit(ctx, f.Name)
	if f.deleting {
		save = cluster.SaveDelete
	}
	saved, err := save(ctx, bundle.Objects, f.Options)
	if err != nil {
		return nil, err
	}
	if hasErrors(saved.Plan().Findings) {
		fmt.Fprintln(a.stderr, "note: the plan has errors, so it was not saved")
		return saved.Plan(), nil
	}
	return saved.Plan(), writePlan(f.out, saved)
}
