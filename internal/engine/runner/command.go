package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"kdag.dev/kdag/internal/engine/schedule"
	"kdag.dev/kdag/internal/engine/task"
	"kdag.dev/kdag/internal/program"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// commandLinesShown is how much of a command's output is reported.
const commandLinesShown = 20

// runCommand runs a helmfile's hook.
func (e *execution) runCommand(ctx context.Context, t *task.Task) error {
	output, err := e.call(ctx, t, t.Command.Args)
	if err != nil {
		t.Details = output
		return fmt.Errorf("%s: %w", e.reporter.Redact(t.Command.String()), err)
	}
	if t.Command.ShowLogs {
		t.Message = strings.Join(output, " | ")
	}
	t.Written(t.Action)
	return nil
}

// call returns the last lines of a command's output, with secret values hidden.
func (e *execution) call(ctx context.Context, t *task.Task, args []string) ([]string, error) {
	stdout, stderr, err := program.Call{Args: args, Dir: t.Command.Dir, Kubeconfig: t.Command.Kubeconfig}.Run(ctx)
	output := []byte(e.reporter.Redact(string(stdout) + "\n" + string(stderr)))
	return program.LastLines(output, commandLinesShown), err
}

// runCommandsOfFailedReleases runs the postsync hooks that a failure in their own release has held back, as helmfile does. They often collect logs.
func (e *execution) runCommandsOfFailedReleases(stage *task.Stage) {
	failed := map[string]bool{}
	for _, t := range stage.Tasks {
		if t.Err() != nil && !errors.Is(t.Err(), schedule.ErrHeldBack) && !t.CutShort() {
			if t.Object != nil && t.Object.Release != nil {
				failed[t.Object.Release.String()] = true
			} else if t.Command != nil && t.Command.Event == object.PreSync {
				failed[t.Step.Release] = true
			}
		}
	}
	if e.clock.root.Err() != nil || len(failed) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(e.clock.root, time.Minute)
	defer cancel()
	for _, t := range stage.Tasks {
		if t.Command != nil && t.Command.FailedArgs != nil && failed[t.Step.Release] && !t.HasStarted() {
			if _, err := e.call(ctx, t, t.Command.FailedArgs); err != nil {
				e.reporter.WarnQuoting(t.ID, t.ID.Short()+" failed too", err.Error())
			}
		}
	}
}

// runsCommands reports whether a plan has a helmfile's hook.
func runsCommands(plan *planner.Plan) bool {
	return slices.ContainsFunc(plan.Steps, func(s planner.Step) bool { return s.Command != nil })
}
