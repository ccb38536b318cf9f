package cli

import (
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"kdag.dev/kdag/internal/app/plain"
	"kdag.dev/kdag/internal/model/record"
)

// suggestName is the error for a set's name that was given as an argument, as Helm takes a release's name.
func suggestName(command *cobra.Command, args []string) error {
	if command.Flags().Changed("name") {
		if command.Flags().Lookup("release") == nil {
			return usage("unexpected argument %q", args[0])
		}
		return usage("unexpected argument %q: for one release of the set, use --release %s", args[0], plain.ShellLine(args[0]))
	}
	return usage("give the set's name with --name: %s --name %s", command.CommandPath(), plain.ShellLine(args...))
}

// noArguments is for a command that takes a set's --name and nothing else.
func noArguments(command *cobra.Command, args []string) error {
	if len(args) > 0 {
		return suggestName(command, args)
	}
	return nil
}

// revisionArgument is for a command that takes a set's --name and at most one revision.
func revisionArgument(command *cobra.Command, args []string) error {
	if len(args) > 0 && !command.Flags().Changed("name") {
		if _, err := strconv.Atoi(args[0]); err != nil {
			return suggestName(command, args)
		}
	}
	return cobra.MaximumNArgs(1)(command, args)
}

// inputArguments is for a command that takes either an input or a set's --name. It tells a set's name from a mistyped path by its form.
func inputArguments(command *cobra.Command, args []string) error {
	if len(args) != 1 || command.Flags().Changed("name") || isInput(args[0]) || strings.ContainsAny(args[0], "./") {
		return nil
	}
	if _, err := record.ParseName(args[0], "default"); err == nil {
		return usage("there is no file or folder %s; for the set of that name, use %s --name %[1]s", args[0], command.CommandPath())
	}
	return nil
}
