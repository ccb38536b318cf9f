package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"kdag.dev/kdag/executor"
	"kdag.dev/kdag/internal/app/plain"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// The exit codes.
const (
	exitFailed      = 1
	exitBadInput    = 2
	exitChanges     = 3
	exitInterrupted = 130
)

// An exitCode ends a command that has already said all there is to say.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

// A usageError is a mistake on the command line.
type usageError struct{ error }

func usage(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// A runError came from a command's work. Any other is cobra's, about flags or arguments.
type runError struct{ error }

func (e runError) Unwrap() error { return e.error }

func action(do func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		if err := do(command.Context(), args); err != nil {
			return runError{err}
		}
		return nil
	}
}

func is[T error](err error) bool {
	_, found := errors.AsType[T](err)
	return found
}

// onlyBrokenPipe reports whether all of err is that the file's reader has gone, as head does.
// A connection to the cluster breaks with EPIPE too, and that is a failure.
func onlyBrokenPipe(err error, f file) bool {
	switch err := err.(type) { //nolint:errorlint // errors.As finds one branch, and every branch counts
	case *fs.PathError:
		return err.Path == f.Name() && errors.Is(err.Err, syscall.EPIPE)
	case interface{ Unwrap() error }:
		return onlyBrokenPipe(err.Unwrap(), f)
	case interface{ Unwrap() []error }:
		return !slices.ContainsFunc(err.Unwrap(), func(part error) bool { return !onlyBrokenPipe(part, f) })
	}
	return false
}

func (a *app) exit(ctx context.Context, command *cobra.Command, err error) int {
	code, said := errors.AsType[exitCode](err)
	// Output that was lost is a failure, whatever else went well.
	if lost := a.stdout.failure(); lost != nil && !onlyBrokenPipe(lost, a.stdout) && (err == nil || code == exitChanges || code == exitFailed) {
		err, said = runError{lost}, false
	}
	switch {
	case err == nil, onlyBrokenPipe(err, a.stdout):
		return 0
	case said:
		return int(code)
	case ctx.Err() != nil:
		fmt.Fprintln(a.stderr, "interrupted")
		return exitInterrupted
	}
	// Cobra indents its suggestions with a tab.
	fmt.Fprintln(a.stderr, "error:", plain.Lines(strings.ReplaceAll(err.Error(), "\n\t", "\n  ")))
	switch {
	case !is[runError](err) || is[usageError](err):
		fmt.Fprintf(a.stderr, "See %s --help.\n", command.CommandPath())
		return exitBadInput
	case is[object.Faults](err) || is[*planner.CycleError](err) || is[*executor.RefusedError](err):
		return exitBadInput
	}
	return exitFailed
}
