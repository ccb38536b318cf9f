package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"kdag.dev/kdag/executor"
	"kdag.dev/kdag/internal/app/report"
	"kdag.dev/kdag/internal/app/report/live"
	"kdag.dev/kdag/internal/app/report/picture"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// A runCommand is an apply, a delete or a rollback, with its flags.
type runCommand struct {
	app *app
	*input
	executor.Options
	info             report.RunInfo
	format, timeline string
	yes              bool
	// saved is set for a saved plan, which is stale once it has run and so cannot be run again.
	saved bool
	// warnings are those of the input.
	warnings []object.Fault

	// mu puts the sandbox's notices in line with the executor's events.
	mu       sync.Mutex
	progress report.Progress
}

func (a *app) newRun(command *cobra.Command, verb string) *runCommand {
	r := &runCommand{app: a, input: a.inputFlags(command), info: report.RunInfo{Verb: verb}}
	a.runFlags(command, &r.Options)
	r.outputFlags(command)
	r.charts.helm.BeforeHelmfile = func(file string) error {
		if r.info.Quiet {
			return nil
		}
		return a.announceHelmfile(file)
	}
	return r
}

func (r *runCommand) outputFlags(command *cobra.Command) {
	flags := command.Flags()
	defer startGroup(flags, progressFlags)()
	outputFlag(command, &r.format, "text", "json")
	flags.BoolVarP(&r.yes, "yes", "y", false, "do not ask before deleting objects")
	flags.BoolVarP(&r.info.Quiet, "quiet", "q", false, "print only warnings and failures")
	flags.BoolVarP(&r.info.Verbose, "verbose", "v", false, "print every event, including what each object waits for, and show long lists in full")
	flags.StringVar(&r.timeline, "report", "", "write the run's timeline to `FILE`, as HTML")
	command.MarkFlagsMutuallyExclusive("quiet", "verbose")
}

// review shows a plan with its diffs, and asks if there is a terminal to ask on.
func (r *runCommand) review(ctx context.Context, plan *planner.Plan) (approved bool, err error) {
	out := r.app.stdout
	if r.format == "json" {
		out = r.app.stderr
	}
	if err := report.Plan(out, plan, report.PlanOptions{Format: "text", Color: colorful(out), Expand: true}); err != nil {
		return false, err
	}
	if hasErrors(plan.Findings) {
		return false, exitCode(exitFailed)
	}
	if r.yes || !report.Changes(plan) {
		return false, nil
	}
	err = r.app.ask(ctx)
	if errors.Is(err, errNoTerminal) {
		return false, nil
	}
	return err == nil, err
}

// watch shows the progress of a run, and then its summary. Nothing is shown for input that is refused.
func (r *runCommand) watch(ctx context.Context, t target, do func() (*executor.Result, error)) error {
	if err := r.app.checkOutputFile("--report", r.timeline, r.input, &object.Bundle{}, picture.IsPage); err != nil {
		return err
	}
	r.info.Context, r.info.Server = t.context, t.config.Host
	start := sync.OnceFunc(func() {
		r.show(func() { r.progress = r.newProgress(r.info) })
		for _, warning := range r.warnings {
			r.notify(warning.String())
		}
	})
	r.OnInput = func(bundle *object.Bundle) error {
		r.warnings = append(r.warnings, bundle.Warnings...)
		// A saved plan is stale once it has run. A rollback has no input, and a second one would pick another revision.
		if !r.saved {
			r.info.Command = r.app.commandLine(bundle)
		}
		return r.app.checkOutputFile("--report", r.timeline, r.input, bundle, picture.IsPage)
	}
	if r.Diff {
		r.Review = func(plan *planner.Plan) (bool, error) { return r.review(ctx, plan) }
	}
	r.OnPlan = func(plan *planner.Plan) { start(); r.show(func() { r.progress.Plan(plan) }) }
	r.OnEvent = func(e executor.Event) { start(); r.show(func() { r.progress.Event(e) }) }
	if !r.yes {
		r.Confirm = func(plan *planner.Plan) error { start(); return r.app.confirm(ctx, plan) }
	}
	r.User, r.OnRollback = t.user, r.beginRollback
	result, err := do()
	r.show(func() {
		if r.progress != nil {
			r.progress.Close()
		}
		r.progress = nil
	})
	if result == nil {
		return err
	}
	r.info.Interrupted = ctx.Err() != nil && err != nil
	reported := r.summarise(result)
	switch {
	case r.info.Interrupted:
		return exitCode(exitInterrupted)
	case errors.Is(err, executor.ErrFailed) && reported == nil:
		return exitCode(exitFailed)
	}
	return errors.Join(err, reported)
}

func (r *runCommand) show(do func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	do()
}

func (r *runCommand) notify(message string) {
	r.show(func() {
		if r.progress != nil {
			r.progress.Event(executor.Event{Time: time.Now(), Type: executor.Warned, Message: message})
		}
	})
}

// beginRollback closes the failed apply with its causes, which the rollback is about to clear away.
func (r *runCommand) beginRollback(failed *executor.Result, _ int) {
	r.show(func() {
		r.progress.Close()
		info := r.info
		info.Color, info.Command, info.Kubectl = colorful(r.app.stdout), "", ""
		if r.format != "json" {
			report.Summary(r.app.stdout, failed, info)
		}
		fmt.Fprintf(r.app.stderr, "\nRolling back %s.\n", report.RollbackTarget(failed.Rollback))
		info.Verb = "rollback"
		r.progress = r.newProgress(info)
	})
}

func (r *runCommand) newProgress(info report.RunInfo) report.Progress {
	stderr := r.app.stderr
	info.Color = colorful(stderr)
	switch {
	case r.format == "json":
		if !info.Quiet {
			fmt.Fprintln(stderr, info.Heading())
		}
		return report.JSONEvents(r.app.stdout)
	case interactive(stderr) && !info.Quiet && !info.Verbose:
		return live.New(stderr, info)
	}
	return report.Lines(stderr, info)
}

func (r *runCommand) summarise(result *executor.Result) error {
	r.info.Color = colorful(r.app.stdout)
	switch {
	case r.format == "json":
		_ = report.JSONSummary(r.app.stdout, result, r.info) // the stream remembers a failed write
	case result.Rollback != nil:
		report.RollbackSummary(r.app.stdout, result, r.info)
	default:
		report.Summary(r.app.stdout, result, r.info)
	}
	if r.timeline == "" {
		return nil
	}
	file, err := os.Create(r.timeline)
	if err != nil {
		return err
	}
	return errors.Join(picture.Timeline(file, result, "kdag "+r.info.Verb+" on "+r.info.Context), file.Close())
}
