package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"kdag.dev/kdag/internal/app/plain"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/manifest"
	"kdag.dev/kdag/object"
)

// completionPatience keeps a slow cluster from freezing the shell.
const completionPatience = 3 * time.Second

func complete(command *cobra.Command, flag string, f cobra.CompletionFunc) {
	if err := command.RegisterFlagCompletionFunc(flag, f); err != nil {
		panic(err) // only for a flag that does not exist
	}
}

func (a *app) completeSets(command *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	ctx, cancel := context.WithTimeout(command.Context(), completionPatience)
	defer cancel()
	sets, _ := a.sets(ctx, false) // with no cluster there is nothing to offer
	here := a.defaultNamespace() + "/"
	var names []string
	for _, set := range sets {
		names = append(names, strings.TrimPrefix(set.Name, here))
	}
	return startingWith(names, typed), cobra.ShellCompDirectiveNoFileComp
}

func (a *app) completeObjects(in *input) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		args = slices.DeleteFunc(args, func(arg string) bool { return !isInput(arg) })
		inputs := in.with(args)
		if len(inputs) == 0 || slices.ContainsFunc(inputs, func(i manifest.Input) bool { return i.Path == "-" }) {
			return nil, cobra.ShellCompDirectiveDefault
		}
		in.noPrograms, in.charts.helm.BeforeHelmfile = true, func(string) error { return nil }
		bundle, _ := a.load(command.Context(), in, args, a.defaultNamespace()) // what did load is still worth offering
		var names []string
		for _, obj := range bundle.Objects {
			if id := obj.ID; id.GroupKind() != kinds.Config {
				names = append(names, plain.Line(id.Short()), plain.Line(object.ID{Kind: id.Kind, Name: id.Name}.Short()))
			}
		}
		return startingWith(names, typed), cobra.ShellCompDirectiveNoFileComp
	}
}

func startingWith(names []string, prefix string) []string {
	names = slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, prefix) })
	slices.Sort(names)
	return slices.Compact(names)
}
