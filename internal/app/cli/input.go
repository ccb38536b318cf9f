package cli

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"kdag.dev/kdag/executor"
	"kdag.dev/kdag/internal/app/report"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/manifest"
	"kdag.dev/kdag/planner"
)

// An input is the flags that say what to read.
type input struct {
	// paths keeps -f and -k in the order given, for --order=document.
	paths      []manifest.Input
	configs    []string
	restrictor string
	validate   bool
	charts     chartFlags
	// loaded is what was read, with the bare paths too.
	loaded []manifest.Input
}

type pathFlag struct {
	in   *input
	mode manifest.Mode
}

func (f pathFlag) String() string { return "" }
func (f pathFlag) Type() string   { return "path" }

func (f pathFlag) Set(path string) error {
	f.in.paths = append(f.in.paths, manifest.Input{Path: path, Mode: f.mode})
	return nil
}

func inputFlags(command *cobra.Command) *input {
	in, flags := &input{}, command.Flags()
	flags.VarP(pathFlag{in, manifest.Files}, "filename", "f", "a file, a folder, a URL, or - for standard input")
	flags.VarP(pathFlag{in, manifest.Kustomize}, "kustomize", "k", "a folder to build with kustomize")
	flags.BoolP("recursive", "R", true, "accepted as in kubectl; folders are always read recursively")
	flags.StringArrayVar(&in.configs, "config", nil, "a Config file, to order manifests without editing them")
	choose(command, &in.restrictor, "load-restrictor", "", "whether a kustomization may read files outside its folder", "LoadRestrictionsRootOnly", "LoadRestrictionsNone")
	flags.BoolVar(&in.validate, "validate", true, "refuse unknown fields before any write")
	in.charts.register(command)
	return in
}

func (in *input) with(args []string) []manifest.Input {
	inputs := slices.Clone(in.paths)
	for _, path := range args {
		inputs = append(inputs, manifest.Input{Path: path})
	}
	if in.charts.name != "" {
		inputs = append(inputs, manifest.Input{Path: in.charts.name, Chart: &manifest.Chart{}})
	}
	return inputs
}

// load reads the input. The cluster may be nil. With bad input, the bundle has what could be read.
func (a *app) load(ctx context.Context, in *input, args []string, namespace string, cluster *executor.Cluster) (*manifest.Bundle, error) {
	inputs := in.with(args)
	if len(inputs) == 0 {
		return &manifest.Bundle{}, usage("no input: give a path, -f or -k; a path may be a helmfile or a chart")
	}
	inputs, err := in.charts.attach(inputs)
	if err != nil {
		return &manifest.Bundle{}, err
	}
	for _, input := range inputs {
		// A pipe must not be read twice.
		if info, err := os.Stat(input.Path); err == nil && info.Mode().IsRegular() && isPlanFile(startOf(input.Path)) {
			return &manifest.Bundle{}, usage("%s is a saved plan: see it with kdag show, and carry it out with kdag apply --plan", input.Path)
		}
	}
	in.loaded = inputs
	options := manifest.Options{Namespace: namespace, Stdin: a.stdin, LoadAnywhere: in.restrictor == "LoadRestrictionsNone", AllowUnknownFields: !in.validate}
	if cluster != nil {
		options.Scope = cluster.Scope
	}
	if options.Helm = in.charts.helm; options.Helm.BeforeHelmfile == nil {
		options.Helm.BeforeHelmfile = a.announceHelmfile
	}
	bundle, err := manifest.Load(ctx, inputs, options)
	options.Helm = manifest.HelmOptions{}
	for _, path := range in.configs {
		configs, configErr := loadConfig(ctx, path, options)
		bundle.Objects, err = append(bundle.Objects, configs...), errors.Join(err, configErr)
	}
	return bundle, err
}

func loadConfig(ctx context.Context, path string, options manifest.Options) ([]*manifest.Object, error) {
	bundle, err := manifest.Load(ctx, []manifest.Input{{Path: path, Mode: manifest.Files}}, options)
	if err != nil {
		return nil, err
	}
	for _, object := range bundle.Objects {
		if object.ID.GroupKind() != kinds.Config {
			return nil, manifest.Faults{{Source: object.Source, Message: "--config takes objects of kind Config, kdag.dev/v1, and this is a " + object.ID.Kind}}
		}
	}
	return bundle.Objects, nil
}

func warningsOf(bundle *manifest.Bundle) []planner.Finding {
	var findings []planner.Finding
	for _, w := range bundle.Warnings {
		findings = append(findings, planner.Finding{Severity: planner.Warning, Code: "input", Source: w.Source, Message: w.Message})
	}
	return findings
}

func (a *app) warn(findings []planner.Finding) {
	_ = report.Findings(a.stderr, findings, "text") // there is nowhere else to say that stderr is broken
}

// planOffline plans what could be loaded even when some could not, so that all faults are told at once.
func planOffline(bundle *manifest.Bundle, loadErr error, deleting bool, options planner.Options) (*planner.Plan, error) {
	if loadErr != nil {
		options.Only = nil // what it names may be among what did not load
	}
	makePlan := planner.Apply
	if deleting {
		makePlan = planner.Delete
	}
	plan, err := makePlan(bundle.Objects, options)
	plan.Findings = append(warningsOf(bundle), plan.Findings...)
	if loadErr == nil && len(bundle.Objects) == 0 {
		loadErr = &executor.RefusedError{Reason: "the input has no objects"}
	}
	return plan, errors.Join(loadErr, err)
}

func plannerOptions(o executor.Options) planner.Options {
	return planner.Options{Hooks: o.Hooks, Order: o.Order, Only: o.Only, DeleteData: o.DeleteData, DeleteForeign: o.DeleteForeign}
}

// loadChecked loads the input of a command that uses a cluster. Bad input is
// told before any trouble with the cluster. A named set's delete needs none.
func (a *app) loadChecked(ctx context.Context, in *input, args []string, deleting bool, o *executor.Options, cluster *executor.Cluster) (*manifest.Bundle, error) {
	if deleting && o.Name != "" && len(in.with(args)) == 0 {
		if len(in.configs) > 0 {
			return nil, usage("--config needs the set's files too; without them the recorded Config counts")
		}
		return &manifest.Bundle{}, nil
	}
	if in.charts.setName = o.Name; cluster != nil {
		in.charts.helm.Cluster = cluster.ForCharts(*o)
	}
	bundle, err := a.load(ctx, in, args, o.Namespace, cluster)
	if _, err := planOffline(bundle, err, deleting, plannerOptions(*o)); err != nil {
		return nil, err
	}
	o.Hidden = bundle.Hidden
	return bundle, nil
}
