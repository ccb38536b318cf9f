package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd/api"

	"kdag.dev/kdag/executor"
	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/app/plain"
	"kdag.dev/kdag/internal/app/rehearsal"
	"kdag.dev/kdag/internal/app/report"
	"kdag.dev/kdag/internal/sandbox"
	"kdag.dev/kdag/manifest"
)

type rehearseFlags struct {
	*input
	executor.Options
	from, fromValues []string
	kubernetes       string
	view             report.PlanOptions
}

func (a *app) rehearseCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "rehearse --name SET INPUT | --from OLD-INPUT INPUT",
		Short: "Try an upgrade in a sandbox, and report what fails, restarts or is deleted",
	}
	f, flags := &rehearseFlags{input: a.inputFlags(command)}, command.Flags()
	a.runFlags(command, &f.Options)
	a.applyFlags(command, &f.Options, f.input)
	outputFlag(command, &f.view.Format, "text", "json", "markdown")
	flags.StringArrayVar(&f.from, "from", nil, "install `PATH` as the old version, in place of the live set's revision; no cluster is needed")
	flags.StringSliceVar(&f.fromValues, "from-values", nil,
		"use the values in `FILE` for the old chart, which you give with --from (default: the same values as the new chart)")
	kubernetesFlag(command, &f.kubernetes, "the sandbox's `VERSION` of Kubernetes, such as 1.29 (default: the cluster's, or else the newest)")
	flags.BoolVarP(&f.view.Expand, "verbose", "v", false, "show long lists in full")
	flags.BoolP("yes", "y", false, "has no effect, because a rehearsal never asks")
	command.RunE = action(func(ctx context.Context, args []string) error {
		rehearse, start := a.rehearseLive, time.Now()
		switch {
		case len(f.from) > 0:
			rehearse = a.rehearseFrom
		case f.hasFlux():
			return f.refuseFlux()
		case f.Name == "":
			return usage("give the live set's --name, or the old input with --from")
		}
		f.charts.helm.NoHelmfileHooks = true
		result, err := rehearse(ctx, f, args)
		if err != nil {
			return err
		}
		result.Elapsed, f.view.Color = time.Since(start), colorful(a.stdout)
		if err := report.Rehearsal(a.stdout, result, f.view); err != nil || result.OK() {
			return err
		}
		return exitCode(exitFailed)
	})
	return command
}

// rehearseLive starts from the set's last good revision, and renders the input as an apply to that cluster would.
func (a *app) rehearseLive(ctx context.Context, f *rehearseFlags, args []string) (result *rehearsal.Report, err error) {
	err = a.onSet(ctx, &f.Options, func(cluster *executor.Cluster, t target) error {
		f.charts.helm.KubeContext, f.charts.helm.KubeVersion = t.context, cmp.Or(f.charts.helm.KubeVersion, f.kubernetes)
		bundle, err := a.loadChecked(ctx, f.input, args, false, &f.Options, cluster)
		if err != nil {
			return err
		}
		a.warn(warningsOf(bundle))
		for _, release := range bundle.Releases {
			release.Renderer = nil // the sandbox must get the objects that the live cluster would
		}
		revision, err := lastGood(ctx, cluster, f.Options)
		if err != nil {
			return err
		}
		r := &rehearsal.Rehearsal{Live: cluster.ForCharts(executor.Options{}), New: bundle.Objects}
		if r.Old, err = cluster.Objects(ctx, revision, f.Options); err != nil {
			return err
		}
		version, _, err := r.Live.Capabilities(ctx)
		if err != nil {
			return err
		}
		box := a.sandboxFor(ctx, cmp.Or(f.kubernetes, version))
		result, err = a.rehearse(ctx, f, r, box, fmt.Sprintf("revision %d of set %s", revision, f.Name))
		return errors.Join(err, box.stop())
	})
	return result, err
}

func lastGood(ctx context.Context, cluster *executor.Cluster, o executor.Options) (number int, err error) {
	revisions, err := cluster.History(ctx, o)
	good := false
	for _, r := range revisions {
		if succeeded := r.Outcome == run.EndingSucceeded; r.Stored && (succeeded || !good) {
			number, good = r.Number, succeeded
		}
	}
	if number == 0 && err == nil {
		err = usage("set %s has no stored revision to start from: give the files that it was last applied from with --from", o.Name)
	}
	return number, err
}

func (a *app) rehearseFrom(ctx context.Context, f *rehearseFlags, args []string) (result *rehearsal.Report, err error) {
	box := a.sandboxFor(ctx, f.kubernetes)
	defer func() { err = errors.Join(err, box.stop()) }()
	f.Namespace, f.charts.helm.Cluster = a.defaultNamespace(), box
	if err := f.charts.readPassword(a.stdin, f.with(slices.Concat(args, f.from, f.fromValues))); err != nil {
		return nil, err
	}
	old := *f.input
	old.charts.chart = f.charts.forOldChart(f.fromValues)
	old.paths, old.charts.name, old.charts.helm.Rerender, old.charts.helm.Selectors = nil, "", nil, nil
	from := f.from
	if f.hasFlux() {
		// The old folder is in a checkout of its own.
		from, old.fluxSources = nil, maps.Clone(f.fluxSources)
		delete(old.fluxSources, "flux-system")
		for _, path := range f.from {
			old.paths = append(old.paths, manifest.Input{Path: path, Mode: manifest.Flux})
		}
	}
	before, err := a.loadChecked(ctx, &old, from, false, &executor.Options{Name: f.Name, Namespace: f.Namespace}, nil)
	if err != nil {
		return nil, err
	}
	after, err := a.loadChecked(ctx, f.input, args, false, &f.Options, nil)
	if err != nil {
		return nil, err
	}
	a.warn(warningsOf(after))
	f.Hidden = append(f.Hidden, before.Hidden...)
	r := &rehearsal.Rehearsal{Old: before.Objects, New: after.Objects}
	return a.rehearse(ctx, f, r, box, strings.Join(f.from, ", "))
}

// rehearsalPodStart is short, since nothing is learnt from waiting.
const rehearsalPodStart = 200 * time.Millisecond

func (a *app) sandboxFor(ctx context.Context, version string) *lazySandbox {
	options := sandbox.Options{Kubernetes: version, PodStart: rehearsalPodStart, Progress: a.stderr,
		Notify: func(message string) { fmt.Fprintln(a.stderr, "note: "+plain.Line(message)) }}
	box := &lazySandbox{}
	box.start = sync.OnceValue(func() error { return box.connect(ctx, options, api.AuthInfo{}) })
	return box
}

func (a *app) rehearse(ctx context.Context, f *rehearseFlags, r *rehearsal.Rehearsal, box *lazySandbox, from string) (*rehearsal.Report, error) {
	if err := box.start(); err != nil {
		return nil, err
	}
	r.Sandbox, r.Config, r.Options = box.cluster, box.target.config, f.Options
	r.Options.Name = cmp.Or(f.Name, "rehearsal")
	r.OnPhase = func(phase string) {
		fmt.Fprintf(a.stderr, "%s in a sandbox of Kubernetes %s\n", phase, box.box.Kubernetes())
	}
	result, err := r.Run(ctx)
	if err != nil {
		return nil, err
	}
	result.From, result.Kubernetes = from, box.box.Kubernetes()
	return result, nil
}
