package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"kdag.dev/kdag/internal/app/plain"
	"kdag.dev/kdag/internal/input/helmfile"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/manifest"
	"kdag.dev/kdag/object"
)

func complete(command *cobra.Command, flag string, f cobra.CompletionFunc) {
	if err := command.RegisterFlagCompletionFunc(flag, f); err != nil {
		panic(err) // only for a flag that does not exist
	}
}

// completeFromInput offers the names that some functions find in the input on the command line. It runs no program to read that input.
func (a *app) completeFromInput(in *input, lists ...func(*object.Bundle) []string) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		args = slices.DeleteFunc(args, func(arg string) bool { return !isInput(arg) })
		inputs := in.with(args)
		if len(inputs) == 0 || slices.ContainsFunc(inputs, func(i manifest.Input) bool { return i.Path == "-" }) {
			return nil, cobra.ShellCompDirectiveDefault
		}
		in.noPrograms, in.charts.helm.BeforeHelmfile = true, func(string) error { return nil }
		bundle, _ := a.load(command.Context(), in, args, a.defaultNamespace()) // what did load is still worth offering
		var names []string
		for _, list := range lists {
			names = append(names, list(bundle)...)
		}
		return startingWith(names, typed), cobra.ShellCompDirectiveNoFileComp
	}
}

func objectNames(bundle *object.Bundle) (names []string) {
	for _, obj := range bundle.Objects {
		if id := obj.ID; id.GroupKind() != kinds.Config {
			names = append(names, id.Short(), object.ID{Kind: id.Kind, Name: id.Name}.Short())
		}
	}
	return names
}

// releasesAs lists the names of an input's releases, each after a prefix such as "release=".
func releasesAs(prefix string) func(*object.Bundle) []string {
	return func(bundle *object.Bundle) (names []string) {
		for _, release := range bundle.Releases {
			names = append(names, prefix+release.Name)
		}
		return names
	}
}

// completeEnvironments offers the environments of the helmfiles on the command line, or else of the one in the working directory.
func (in *input) completeEnvironments(_ *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	inputs := in.with(args)
	if len(inputs) == 0 {
		inputs = []manifest.Input{{Path: "."}}
	}
	var names []string
	for _, input := range inputs {
		names = append(names, helmfile.Environments(input.Path)...)
	}
	return startingWith(names, typed), cobra.ShellCompDirectiveNoFileComp
}

// startingWith returns the names that have a prefix, sorted and safe to print.
func startingWith(names []string, prefix string) (found []string) {
	for _, name := range names {
		if line := plain.Line(name); strings.HasPrefix(line, prefix) {
			found = append(found, line)
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}
