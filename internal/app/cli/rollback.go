package cli

import (
	"context"

	"github.com/spf13/cobra"

	"kdag.dev/kdag/executor"
	"kdag.dev/kdag/internal/app/report"
)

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
	failFastFlag(command, &r.Options)
	reviewFlag(command, &r.Options)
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
