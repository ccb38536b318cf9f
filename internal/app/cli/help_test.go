package cli

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func newRoot(name string) *cobra.Command { return (&app{name: name}).root() }

// allCommands returns a command and all that are under it, except hidden ones.
func allCommands(parent *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{parent}
	for _, command := range parent.Commands() {
		if !command.Hidden {
			all = append(all, allCommands(command)...)
		}
	}
	return all
}

func TestHelpFitsItsWidth(t *testing.T) {
	for _, command := range slices.Concat(allCommands(newRoot("kdag")), allCommands(newRoot("kubectl kdag"))) {
		for line := range strings.SplitSeq(helpOf(command), "\n") {
			if len(line) > 100 {
				t.Errorf("%s has a line of %d columns: %s", command.CommandPath(), len(line), line)
			}
		}
	}
}

func TestRootHelpListsEveryCommand(t *testing.T) {
	root := newRoot("kdag")
	help := helpOf(root)
	for _, command := range root.Commands() {
		if listed := strings.Contains(help, "\n  "+command.Name()+"  "); listed == command.Hidden {
			t.Errorf("%s: listed is %t, and hidden is %t", command.Name(), listed, command.Hidden)
		}
	}
}

func TestEveryFlagIsInOneGroup(t *testing.T) {
	const largestGroup = 12
	for _, command := range allCommands(newRoot("kdag")) {
		help := helpOf(command)
		check := func(flag *pflag.Flag) {
			if entries := regexp.MustCompile(`(?m)^  (-\w, |    )--`+flag.Name+`\s`).FindAllString(help, -1); len(entries) != 1 {
				t.Errorf("%s lists --%s %d times", command.CommandPath(), flag.Name, len(entries))
			}
			if syntax, _ := describeFlag(flag); regexp.MustCompile(` (string\w*|duration|path)$`).MatchString(syntax) {
				t.Errorf("%s: name the value of %s in its usage, in backquotes", command.CommandPath(), syntax)
			}
		}
		command.LocalFlags().VisitAll(check)
		command.InheritedFlags().VisitAll(check)
		for _, group := range flagGroupsOf(command) {
			if len(group.flags) > largestGroup {
				t.Errorf("%s has %d flags under %q: split them", command.CommandPath(), len(group.flags), group.title)
			}
		}
	}
}

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	example := regexp.MustCompile(`(?m)(?:^|\()kdag ([^|>)\n]*)`)
	for _, command := range allCommands(newRoot("kdag")) {
		if !strings.Contains(command.Example, command.CommandPath()) {
			t.Errorf("%s has no example", command.CommandPath())
		}
		for _, match := range example.FindAllStringSubmatch(command.Example, -1) {
			found, args, err := newRoot("kdag").Find(strings.Fields(match[1]))
			if err == nil {
				found.InitDefaultHelpFlag()
				err = found.ParseFlags(args)
			}
			if err == nil {
				err = found.ValidateArgs(found.Flags().Args())
			}
			if err != nil {
				t.Errorf("kdag %s: %v", match[1], err)
			}
		}
	}
}
