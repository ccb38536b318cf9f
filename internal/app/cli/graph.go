package cli

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"kdag.dev/kdag/internal/app/report"
	"kdag.dev/kdag/internal/app/report/picture"
	"kdag.dev/kdag/internal/model/selector"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// graphFlags are those of the commands that look at an offline plan.
type graphFlags struct {
	*input
	planner.Options
	deleting bool
}

func (a *app) newGraphFlags(command *cobra.Command) *graphFlags {
	f := &graphFlags{input: a.inputFlags(command)}
	orderFlags(command, &f.Hooks, &f.Order)
	command.Flags().BoolVar(&f.deleting, "delete", false, "use the order of a delete")
	command.Flags().BoolVar(&f.DeleteData, "delete-data", false,
		"with --delete, include PersistentVolumeClaims and the objects that contain them, such as their Namespaces")
	return f
}

// graphOf gives a plan even with a cycle, which is then the error.
func (a *app) graphOf(ctx context.Context, f *graphFlags, args []string) (*planner.Plan, error) {
	bundle, loadErr := a.load(ctx, f.input, args, a.defaultNamespace())
	plan, err := planOffline(bundle, loadErr, f.deleting, f.Options)
	if err != nil && (loadErr != nil || is[object.Faults](err) || !is[*planner.CycleError](err)) {
		return nil, err
	}
	return plan, err
}

func (a *app) graphCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "graph INPUT",
		Short: "Draw the dependency graph",
	}
	f := a.newGraphFlags(command)
	var o picture.Options
	var focus string
	outputFlag(command, &o.Format, "dot", "mermaid", "svg", "html", "json")
	command.Flags().StringVar(&focus, "focus", "", "draw only `OBJECT`, what it waits for and what waits for it")
	complete(command, "focus", a.completeFromInput(f.input, objectNames))
	choose(command, &o.Group, "group", "", "draw a box around each group of objects", "namespace", "source", "flux")
	command.Flags().BoolVar(&o.AllEdges, "all-edges", false, "draw every object and every edge, even in a large graph")
	command.RunE = action(func(ctx context.Context, args []string) error {
		plan, cycle := a.graphOf(ctx, f, args)
		if plan == nil {
			return cycle
		}
		if cycles, ok := errors.AsType[*planner.CycleError](cycle); ok {
			o.Cycles = cycles.Loops
		}
		if focus != "" {
			var err error
			if o.Focus, err = find(plan, focus); err != nil {
				return err
			}
		}
		if o.Format == "json" {
			return errors.Join(report.Plan(a.stdout, picture.Focused(plan, o.Focus), report.PlanOptions{Format: "json"}), cycle)
		}
		a.warn(plan.Findings)
		o.Deleting = f.deleting
		if o.Group == "" && f.hasFlux() {
			o.Group = "flux"
		}
		return errors.Join(picture.Write(ctx, a.stdout, plan, o), cycle)
	})
	return command
}

func (a *app) whyCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "why INPUT OBJECT [OBJECT]",
		Short: "Explain what an object waits for, or how one object depends on another",
		Args:  cobra.MinimumNArgs(1),
	}
	f := a.newGraphFlags(command)
	command.ValidArgsFunction = a.completeFromInput(f.input, objectNames)
	command.RunE = action(func(ctx context.Context, args []string) error {
		// The last argument is an object, and so is the one before unless it is input.
		split := len(args) - 1
		if split > 0 && (split > 1 || len(f.paths) > 0) && !isInput(args[split-1]) {
			split--
		}
		plan, cycle := a.graphOf(ctx, f, args[:split])
		if plan == nil {
			return cycle
		}
		var ids []object.ID
		for _, name := range args[split:] {
			id, err := find(plan, name)
			if err != nil {
				return err
			}
			ids = append(ids, id)
		}
		return errors.Join(report.Why(a.stdout, plan, ids...), cycle)
	})
	return command
}

func isInput(arg string) bool {
	_, err := os.Stat(arg)
	return err == nil || arg == "-" || strings.Contains(arg, "://")
}

func find(plan *planner.Plan, name string) (object.ID, error) {
	ids := make([]object.ID, len(plan.Steps))
	for i, step := range plan.Steps {
		ids[i] = step.ID
	}
	id, err := selector.Find(name, ids)
	if err != nil {
		return id, object.Faults{{Message: err.Error()}}
	}
	return id, nil
}
