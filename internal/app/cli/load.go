package cli

import (
	"context"
	"errors"
	"slices"

	"kdag.dev/kdag/executor"
	"kdag.dev/kdag/internal/app/report"
	"kdag.dev/kdag/internal/input/fetch"
	"kdag.dev/kdag/manifest"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// inputsOf returns what the flags and arguments name, and sets the options for reading it. A named set's delete needs no input.
func (a *app) inputsOf(in *input, args []string, deleting bool, o *executor.Options) ([]manifest.Input, error) {
	inputs := in.with(args)
	switch {
	case len(in.fluxSources) > 0 && !in.hasFlux():
		return nil, usage("--flux-source needs --flux")
	case len(inputs) > 0:
	case !deleting || o.Name == "":
		return nil, usage("no input: give a path, -f or -k; a path may be a helmfile or a chart")
	case len(in.charts.helm.Selectors) > 0 || in.charts.chart.Release != "":
		return nil, usage("to delete one release, give the helmfile and -l name=RELEASE; with no input, the whole set is deleted")
	case len(in.configs) > 0:
		return nil, usage("--config needs the set's files too; without them the recorded Config counts")
	default:
		return nil, nil
	}
	if err := in.charts.readPassword(a.stdin, inputs); err != nil {
		return nil, err
	}
	inputs, err := in.charts.attach(inputs, o.Name)
	if err != nil {
		return nil, err
	}
	for _, input := range inputs {
		// A pipe must not be read twice.
		if fetch.IsFile(input.Path) && executor.IsPlan(startOf(input.Path)) {
			return nil, usage("%s is a saved plan: see it with kdag show, and carry it out with kdag apply --plan", input.Path)
		}
	}
	in.loaded = inputs
	for _, path := range in.configs {
		inputs = append(slices.Clip(inputs), manifest.Input{Path: path, Mode: object.Configs})
	}
	o.Load = manifest.Options{Namespace: o.Namespace, Stdin: a.stdin, Helm: in.charts.helm, FluxSources: in.fluxSources,
		LoadAnywhere: in.restrictor == "LoadRestrictionsNone", AllowUnknownFields: !in.validate, NoPrograms: in.noPrograms}
	o.Load.Helm.Namespace = a.overrides.Context.Namespace
	if o.Load.Helm.BeforeHelmfile == nil {
		o.Load.Helm.BeforeHelmfile = a.announceHelmfile
	}
	return inputs, nil
}

// load reads the input with no cluster. With bad input, the bundle has what could be read.
func (a *app) load(ctx context.Context, in *input, args []string, namespace string) (*object.Bundle, error) {
	o := executor.Options{Namespace: namespace}
	inputs, err := a.inputsOf(in, args, false, &o)
	if err != nil {
		return &object.Bundle{}, err
	}
	return manifest.Load(ctx, inputs, o.Load)
}

func warningsOf(bundle *object.Bundle) []planner.Finding {
	var findings []planner.Finding
	for _, w := range bundle.Warnings {
		findings = append(findings, planner.Finding{Severity: planner.Warning, Code: "input", Source: w.Source, Message: w.Message})
	}
	for _, n := range bundle.Notes {
		findings = append(findings, planner.Finding{Severity: planner.Note, Code: "input", Source: n.Source, Message: n.Message})
	}
	return findings
}

func (a *app) warn(findings []planner.Finding) {
	_ = report.Findings(a.stderr, findings, "text") // there is nowhere else to say that stderr is broken
}

// planOffline plans what could be loaded even when some could not, so that all faults are told at once.
func planOffline(bundle *object.Bundle, loadErr error, deleting bool, options planner.Options) (*planner.Plan, error) {
	if loadErr != nil {
		options.Only = nil // what it names may be among what did not load
	}
	makePlan := planner.Apply
	if deleting {
		makePlan = planner.Delete
	}
	plan, err := makePlan(bundle.Objects, options)
	plan.Findings = append(warningsOf(bundle), plan.Findings...)
	if loadErr == nil && len(bundle.Objects) == 0 && !bundle.Selection.OnlyReleases() {
		loadErr = &executor.RefusedError{Reason: "the input has no objects"}
	}
	return plan, errors.Join(loadErr, err)
}

func plannerOptions(o executor.Options) planner.Options {
	return planner.Options{Hooks: o.Hooks, Order: o.Order, Only: o.Only, DeleteData: o.DeleteData, DeleteForeign: o.DeleteForeign}
}

// loadChecked loads the input, for a cluster that may be nil. It reports bad input before any trouble with the cluster.
func (a *app) loadChecked(
	ctx context.Context, in *input, args []string, deleting bool, o *executor.Options, cluster *executor.Cluster,
) (*object.Bundle, error) {
	bundle := &object.Bundle{}
	inputs, err := a.inputsOf(in, args, deleting, o)
	switch {
	case len(inputs) == 0:
		return bundle, err
	case cluster != nil:
		bundle, err = cluster.Load(ctx, inputs, *o)
	default:
		bundle, err = manifest.Load(ctx, inputs, o.Load)
	}
	// With a cluster, the run's own plan finds the other faults.
	if err != nil || cluster == nil || len(bundle.Objects) == 0 {
		_, err = planOffline(bundle, err, deleting, plannerOptions(*o))
	}
	o.Hidden, o.Selection = bundle.Hidden, bundle.Selection
	return bundle, err
}
