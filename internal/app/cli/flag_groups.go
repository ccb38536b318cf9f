package cli

import (
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// The titles of the groups of flags. A command has all of a group or none of it, so the reference prints each group once.
// ownFlags is the exception: it has the flags that are in no other group.
const (
	ownFlags        = "Flags"
	setFlags        = "Set and run flags"
	readingFlags    = "Input flags"
	loneChartFlags  = "Chart flags"
	repositoryFlags = "Chart repository flags"
	helmfileFlags   = "Helmfile flags"
	renderingFlags  = "Rendering flags"
	selectionFlags  = "Apply flags"
	changeFlags     = "Change flags"
	orderingFlags   = "Order flags"
	progressFlags   = "Output flags"
	simulationFlags = "Sandbox flags"
	clusterFlags    = "Cluster flags"
)

// flagGroupTitles are in the order in which help shows them.
var flagGroupTitles = []string{ownFlags, setFlags, readingFlags, loneChartFlags, repositoryFlags, helmfileFlags, renderingFlags,
	selectionFlags, changeFlags, orderingFlags, progressFlags, simulationFlags, clusterFlags}

const groupAnnotation = "kdag.dev/group"

// startGroup puts into a group each flag that is added before end is called, unless an inner group has taken it.
func startGroup(flags *pflag.FlagSet, title string) (end func()) {
	flags.SortFlags = false
	earlier := map[*pflag.Flag]bool{}
	flags.VisitAll(func(flag *pflag.Flag) { earlier[flag] = true })
	return func() {
		flags.VisitAll(func(flag *pflag.Flag) {
			if !earlier[flag] && groupOf(flag) == ownFlags {
				_ = flags.SetAnnotation(flag.Name, groupAnnotation, []string{title}) // it fails only for a flag that does not exist
			}
		})
	}
}

func groupOf(flag *pflag.Flag) string {
	if titles := flag.Annotations[groupAnnotation]; len(titles) > 0 {
		return titles[0]
	}
	return ownFlags
}

// A flagGroup is the flags under one heading of the help.
type flagGroup struct {
	title string
	flags []*pflag.Flag
}

// flagGroupsOf returns all flags of a command, with those that it inherits. Within a group they are in the order in which they were added.
func flagGroupsOf(command *cobra.Command) []flagGroup {
	groups := make([]flagGroup, len(flagGroupTitles))
	for i, title := range flagGroupTitles {
		groups[i].title = title
	}
	flags := pflag.NewFlagSet(command.Name(), pflag.ContinueOnError)
	flags.SortFlags, command.Flags().SortFlags = false, false
	// The root's flags come first, because cobra sorts them when it copies them to a command.
	flags.AddFlagSet(command.Root().PersistentFlags())
	flags.AddFlagSet(command.Flags())
	flags.VisitAll(func(flag *pflag.Flag) {
		group := &groups[slices.Index(flagGroupTitles, groupOf(flag))]
		group.flags = append(group.flags, flag)
	})
	return slices.DeleteFunc(groups, func(group flagGroup) bool { return len(group.flags) == 0 })
}
