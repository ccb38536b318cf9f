package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"kdag.dev/kdag/executor"
	"kdag.dev/kdag/internal/sandbox"
)

func (a *app) applyCommand() *cobra.Command {
	command := &cobra.Command{
		Use:        "apply INPUT",
		SuggestFor: []string{"sync", "install", "upgrade", "deploy"},
		Short:      "Apply manifests, charts or helmfiles, and wait until they are ready",
	}
	r := a.newRun(command, "apply")
	a.applyFlags(command, &r.Options, r.input)
	failFastFlag(command, &r.Options)
	command.Flags().BoolVar(&r.RollbackOnFailure, "rollback-on-failure", false,
		"restore the set's last good revision if the apply fails")
	reviewFlag(command, &r.Options)
	planFile := command.Flags().String("plan", "", "apply the saved plan in `FILE` instead of an input; kdag plan --out writes this file")
	var sandboxed bool
	var box sandbox.Options
	command.Flags().BoolVar(&sandboxed, "sandbox", false, "apply to a throwaway cluster, and not to your own")
	sandboxFlags(command, &box)
	command.RunE = action(func(ctx context.Context, args []string) error {
		if command.Flags().Changed("plan") {
			return r.fromPlan(ctx, command, *planFile, args)
		}
		if sandboxed {
			return r.inSandbox(ctx, args, box)
		}
		// Whoever gives these believes that they are in a sandbox.
		if box.Latency != 0 || box.PodStart != 0 || box.Strict || box.Kubernetes != "" {
			return usage("--kubernetes, --latency, --pod-start and --strict need --sandbox")
		}
		return r.onCluster(ctx, args)
	})
	return command
}

func (a *app) deleteCommand() *cobra.Command {
	command := &cobra.Command{
		Use:        "delete INPUT | --name SET",
		SuggestFor: []string{"destroy", "uninstall"},
		Short:      "Delete objects in reverse install order, and keep their data",
		Args:       inputArguments,
	}
	command.RunE = action(a.newRun(command, "delete").onCluster)
	return command
}

func (r *runCommand) onCluster(ctx context.Context, args []string) error {
	if err := r.refuseFlux(); err != nil {
		return err
	}
	return r.app.inHelmfilesContext(r.input, args, func() error { return r.connectAndRun(ctx, args) })
}

func (r *runCommand) connectAndRun(ctx context.Context, args []string) error {
	deleting := r.info.Verb == "delete"
	cluster, t, connectErr := r.app.connect(ctx)
	r.Namespace = t.namespace
	if connectErr != nil {
		_, err := r.app.loadChecked(ctx, r.input, args, deleting, &r.Options, nil)
		return cmp.Or(err, connectErr)
	}
	defer cluster.Close()
	if err := r.app.useCluster(t, r.input); err != nil {
		return err
	}
	inputs, err := r.app.inputsOf(r.input, args, deleting, &r.Options)
	if err != nil {
		return err
	}
	do := cluster.DeleteInputs
	if !deleting {
		do, r.Commit = cluster.ApplyInputs, r.commit(ctx, r.Name)
	}
	r.info.Kubectl = r.app.kubectl()
	return r.watch(ctx, t, func() (*executor.Result, error) { return do(ctx, inputs, r.Options) })
}
