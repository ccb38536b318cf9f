package cli

import (
	"context"

	"github.com/spf13/cobra"

	"kdag.dev/kdag/executor"
	"kdag.dev/kdag/internal/app/report"
)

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
