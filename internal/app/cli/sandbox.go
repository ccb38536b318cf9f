package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"kdag.dev/kdag/internal/app/plain"
	"kdag.dev/kdag/internal/sandbox"
)

// commandGrace is how long a command gets to wind up after an interrupt, before it is killed.
const commandGrace = 15 * time.Second

func sandboxFlags(command *cobra.Command, o *sandbox.Options) {
	flags := command.Flags()
	defer startGroup(flags, simulationFlags)()
	kubernetesFlag(command, &o.Kubernetes, "run this `VERSION` of Kubernetes, such as 1.29 (default: the newest)")
	flags.Var(span{&o.Latency}, "latency", "add `DURATION` to the round trip of each request")
	flags.Var(span{&o.PodStart}, "pod-start", "let each pod take `DURATION` to start (default: 1s)")
	flags.BoolVar(&o.Strict, "strict", false, "do not start a pod whose Secret or ConfigMap is missing")
}

func kubernetesFlag(command *cobra.Command, value *string, usage string) {
	command.Flags().Var(checkedText{value, "VERSION", sandbox.CheckVersion}, "kubernetes", usage)
	complete(command, "kubernetes", cobra.FixedCompletions(sandbox.Versions(), cobra.ShellCompDirectiveNoFileComp))
}

func (a *app) sandboxCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "sandbox [-- COMMAND...]",
		Short: "Run a throwaway cluster until you press Ctrl-C, or until COMMAND ends",
	}
	o := sandbox.Options{Notify: func(message string) { fmt.Fprintln(a.stderr, "warning:", plain.Line(message)) }}
	sandboxFlags(command, &o)
	command.Flags().SetInterspersed(false)
	command.RunE = action(func(ctx context.Context, args []string) error {
		o.Progress = a.stderr
		box, err := sandbox.Start(ctx, o)
		if err != nil {
			return err
		}
		if len(args) > 0 {
			return errors.Join(a.runInSandbox(ctx, box, args), box.Stop())
		}
		fmt.Fprintln(a.stdout, "export KUBECONFIG="+plain.ShellLine(box.Kubeconfig()))
		fmt.Fprintln(a.stderr, "The sandbox is up at", box.Config().Host+". Ctrl-C stops it.")
		<-ctx.Done()
		return box.Stop()
	})
	return command
}

func (a *app) runInSandbox(ctx context.Context, box *sandbox.Sandbox, args []string) error {
	// The sandbox's own kubectl serves where the user has none.
	if kubectl := box.Kubectl(); kubectl != "" {
		if err := os.Setenv("PATH", os.Getenv("PATH")+string(os.PathListSeparator)+filepath.Dir(kubectl)); err != nil {
			return err
		}
	}
	command := exec.CommandContext(ctx, args[0], args[1:]...)
	command.Stdin, command.Stdout, command.Stderr = a.stdin, a.stdout.file, a.stderr.file
	command.Env = slices.DeleteFunc(append(os.Environ(), "KUBECONFIG="+box.Kubeconfig()), func(variable string) bool {
		return slices.Contains(contextVariables, strings.Split(variable, "=")[0])
	})
	command.WaitDelay = commandGrace
	command.Cancel = func() error {
		if isTerminal(a.stderr) { // which has sent Ctrl-C to the command already
			return nil
		}
		return command.Process.Signal(os.Interrupt)
	}
	err := command.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() > 0 {
		return exitCode(exit.ExitCode())
	}
	return err
}
