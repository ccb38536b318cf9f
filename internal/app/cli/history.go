package cli

import (
	"context"

	"github.com/spf13/cobra"

	"kdag.dev/kdag/executor"
	"kdag.dev/kdag/internal/app/report"
)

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

func (a *app) historyCommand() *cobra.Command {
	command := &cobra.Command{Use: "history --name SET", Short: "List the revisions of a set, or of one of its releases", Args: noArguments}
	var o executor.Options
	var format string
	a.nameFlag(command, &o.Name)
	a.releaseFlag(command, &o)
	outputFlag(command, &format, "text", "json")
	command.RunE = action(func(ctx context.Context, _ []string) error {
		return a.onSet(ctx, &o, func(cluster *executor.Cluster, _ target) error {
			revisions, err := cluster.History(ctx, o)
			if err != nil {
				return err
			}
			return report.History(a.stdout, revisions, o.Release != "", format)
		})
	})
	return command
}

func (a *app) rollbackCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "rollback --name SET [REVISION]",
		Short: "Restore an earlier revision of a set, or of one of its releases",
		Args:  revisionArgument,
	}
	r, flags := &runCommand{app: a, input: &input{}, info: report.RunInfo{Verb: "rollback"}}, command.Flags()
	a.runFlags(command, &r.Options)
	r.outputFlags(command)
	writeFlags(command, &r.Options)
	a.releaseFlag(command, &r.Options)
	flags.StringArrayVar(&r.Only, "only", nil, "restore only the objects that match `SELECTOR`; can be repeated")
	flags.BoolVar(&r.FailFast, "fail-fast", false, "stop at the first failure, crash loop, image pull error or missed deadline")
	flags.BoolVar(&r.Diff, "diff", false, "show the changes first, and on a terminal ask before applying them")
	command.ValidArgsFunction = a.completeRevisions
	dryRun := flags.Bool("dry-run", false, "show what would change, and change nothing")
	command.RunE = action(func(ctx context.Context, args []string) error {
		revision := 0
		if len(args) > 0 {
			if err := (count{least: 1, set: func(n int) { revision = n }}).Set(args[0]); err != nil {
				return usage("the revision %q: %v", args[0], err)
			}
		}
		return a.onSet(ctx, &r.Options, func(cluster *executor.Cluster, t target) error {
			if *dryRun {
				plan, err := cluster.PlanRollback(ctx, revision, r.Options)
				if err != nil {
					return err
				}
				return a.showPlan(plan, report.PlanOptions{Format: r.format}, r.info.Verbose, false)
			}
			r.info.Kubectl = a.kubectl()
			return r.watch(ctx, t, func() (*executor.Result, error) { return cluster.Rollback(ctx, revision, r.Options) })
		})
	})
	return command
}
