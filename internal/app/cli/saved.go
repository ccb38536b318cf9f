package cli

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kdag.dev/kdag/executor"
	"kdag.dev/kdag/internal/app/plain"
	"kdag.dev/kdag/internal/app/report"
	"kdag.dev/kdag/internal/input/fetch"
	"kdag.dev/kdag/manifest"
	"kdag.dev/kdag/object"
)

func (a *app) readPlan(path string) (*executor.SavedPlan, error) {
	file := a.stdin
	if path != "-" {
		var err error
		if file, err = os.Open(path); err != nil {
			return nil, &executor.RefusedError{Reason: err.Error()}
		}
		defer file.Close() //nolint:errcheck // only read
	}
	plan, err := executor.ReadPlan(file)
	if err != nil {
		return nil, object.Faults{{Source: object.Source{File: path}, Message: err.Error()}}
	}
	return plan, nil
}

// writePlan replaces a file whole or not at all, with one that only its owner may read.
func writePlan(path string, plan *executor.SavedPlan) error {
	if existing, err := os.Stat(path); err == nil && !existing.Mode().IsRegular() {
		return usage("--out: %s is not a regular file", path)
	}
	var content bytes.Buffer
	if _, err := plan.WriteTo(&content); err != nil {
		return fmt.Errorf("save the plan: %w", err)
	}
	return fetch.WriteFile(path, content.Bytes())
}

func (a *app) showCommand() *cobra.Command {
	command := &cobra.Command{Use: "show FILE", Short: "Show a saved plan, with Secret values hidden", Args: cobra.ExactArgs(1)}
	var view report.PlanOptions
	outputFlag(command, &view.Format, "text", "json", "markdown")
	command.Flags().BoolVar(&view.Expand, "expand", false, "show long lists in full")
	verbose := command.Flags().BoolP("verbose", "v", false, "show every object in order, with what it waits for")
	command.RunE = action(func(_ context.Context, args []string) error {
		saved, err := a.readPlan(args[0])
		if err != nil {
			return err
		}
		fmt.Fprintln(a.stderr, "kdag "+plain.Line(saved.String()))
		return a.showPlan(saved.Plan(), view, *verbose, false)
	})
	return command
}

// withPlan are the flags that leave a saved plan's actions alone.
var withPlan = []string{"plan", "parallel", "schedule", "timeout", "lock-timeout", "fail-fast",
	"rollback-on-failure", "message", "output", "quiet", "verbose", "report", "yes"}

func (r *runCommand) fromPlan(ctx context.Context, command *cobra.Command, path string, args []string) (err error) {
	command.LocalFlags().VisitAll(func(f *pflag.Flag) {
		if f.Changed && !slices.Contains(withPlan, f.Name) {
			err = usage("--%s cannot go with --plan: the plan has its own input and options", f.Name)
		}
	})
	if err == nil && len(args) > 0 {
		err = usage("--plan takes no input: the plan has its own")
	}
	if err != nil {
		return err
	}
	saved, err := r.app.readPlan(path)
	if err != nil {
		return err
	}
	cluster, t, err := r.app.connect(ctx)
	if err != nil {
		return err
	}
	defer cluster.Close()
	r.info.Kubectl, r.loaded = r.app.kubectl(), []manifest.Input{{Path: path}}
	if saved.Deletes() {
		r.info.Verb = "delete"
	}
	r.saved = true
	return r.watch(ctx, t, func() (*executor.Result, error) { return cluster.ApplySaved(ctx, saved, r.Options) })
}
