package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"kdag.dev/kdag/executor"
	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/app/report"
)

func (a *app) statusCommand() *cobra.Command {
	command := &cobra.Command{Use: "status --name SET", Short: "Show the state of each release and object of a set", Args: noArguments}
	var o executor.Options
	var format string
	a.nameFlag(command, &o.Name)
	a.releaseFlag(command, &o)
	withCode := command.Flags().Bool("exit-code", false,
		"exit with 1 if an object has failed, is missing, has another owner or cannot be read; otherwise exit with 3 if one has drifted")
	outputFlag(command, &format, "text", "json")
	command.RunE = action(func(ctx context.Context, _ []string) error {
		return a.onSet(ctx, &o, func(cluster *executor.Cluster, _ target) error {
			set, members, err := cluster.Status(ctx, o)
			if err != nil {
				return err
			}
			if err := report.Status(a.stdout, set, members, format); err != nil || !*withCode {
				return err
			}
			return statusCode(members)
		})
	})
	return command
}

// statusCode is nil for a set in which all is well.
func statusCode(members []executor.Member) error {
	switch {
	case slices.ContainsFunc(members, func(m executor.Member) bool {
		return slices.Contains([]run.MemberState{run.MemberFailed, run.MemberMissing, run.MemberTaken, run.MemberUnknown}, m.State)
	}):
		return exitCode(exitFailed)
	case slices.ContainsFunc(members, func(m executor.Member) bool { return m.Drifted }):
		return exitCode(exitChanges)
	}
	return nil
}

func (a *app) forgetCommand() *cobra.Command {
	command := &cobra.Command{Use: "forget --name SET", Short: "Stop managing a set, and leave its objects in the cluster", Args: noArguments}
	var o executor.Options
	a.nameFlag(command, &o.Name)
	lockTimeoutFlag(command, &o)
	command.Flags().BoolP("yes", "y", false, "has no effect, because forget never asks")
	command.RunE = action(func(ctx context.Context, _ []string) error {
		return a.onSet(ctx, &o, func(cluster *executor.Cluster, _ target) error {
			revisions, _ := cluster.History(ctx, o) // Forget reports what is wrong
			members, err := cluster.Forget(ctx, o)
			if err != nil {
				return err
			}
			if len(revisions) > 0 && len(revisions[len(revisions)-1].Releases) > 0 {
				fmt.Fprintln(a.stderr, "note: kdag kept the passwords that charts generate, and Helm does not. Put them into the values before you run helm upgrade")
			}
			return report.Forgotten(a.stdout, o.Name, members)
		})
	})
	return command
}

func (a *app) listCommand() *cobra.Command {
	command := &cobra.Command{Use: "list", Short: "List the sets in the cluster", Args: cobra.NoArgs}
	var format string
	outputFlag(command, &format, "text", "json")
	releases := command.Flags().Bool("releases", false, "list the Helm releases of every set")
	command.Flags().BoolP("all-namespaces", "A", true, "has no effect, because all namespaces are listed by default")
	command.RunE = action(func(ctx context.Context, _ []string) error {
		sets, err := a.sets(ctx, *releases)
		if err != nil {
			return err
		}
		if *releases {
			return report.Releases(a.stdout, sets, format)
		}
		return report.Sets(a.stdout, sets, format)
	})
	return command
}

func (a *app) sets(ctx context.Context, withReleases bool) ([]executor.Set, error) {
	cluster, t, err := a.connect(ctx)
	if err != nil {
		return nil, err
	}
	defer cluster.Close()
	if withReleases {
		return cluster.Releases(ctx, t.namespace)
	}
	return cluster.Sets(ctx, t.namespace)
}

// onSet connects for a command that is about a named set, and takes no input.
func (a *app) onSet(ctx context.Context, o *executor.Options, do func(*executor.Cluster, target) error) error {
	if o.Name == "" {
		return usage("give the set's --name")
	}
	cluster, t, err := a.connect(ctx)
	if err != nil {
		return err
	}
	defer cluster.Close()
	o.Namespace = t.namespace
	return do(cluster, t)
}
