package compat_test

import (
	"cmp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kdag.dev/kdag/internal/app/cli"
)

// The help does not show a flag's type, so these facts come from the source and not from the binary. Record them in a checkout of the release.
func TestCommandsAndFlags(t *testing.T) {
	seen := facts{}
	seen.addCommand(cli.Commands())
	seen.include(t, "testdata/flags.txt")
}

func (f facts) addCommand(command *cobra.Command) {
	path := command.CommandPath()
	f.add(path)
	command.InitDefaultHelpFlag()
	command.InitDefaultVersionFlag()
	addFlag := func(flag *pflag.Flag) {
		name := "--" + flag.Name
		kind, _ := pflag.UnquoteUsage(&pflag.Flag{Value: flag.Value})
		// Each choice is a fact of its own, so that more can be added.
		for choice := range strings.SplitSeq(cmp.Or(kind, "bool"), "|") {
			f.add(path, name, "takes", choice)
		}
		if flag.Shorthand != "" {
			f.add(path, name, "is", "-"+flag.Shorthand)
		}
		if kind != "" && flag.NoOptDefVal != "" {
			f.add(path, name, "needs no value")
		}
	}
	command.LocalFlags().VisitAll(addFlag)
	command.InheritedFlags().VisitAll(addFlag)
	for _, sub := range command.Commands() {
		if !sub.Hidden {
			f.addCommand(sub)
		}
	}
}
