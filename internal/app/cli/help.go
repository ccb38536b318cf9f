package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const (
	// helpWidth is the most columns that a line of help has.
	helpWidth = 100
	// flagColumn and commandColumn are where the description of a flag, and of a command, starts.
	flagColumn    = 34
	commandColumn = 14
)

// helpOf returns the text of a command's --help.
func helpOf(command *cobra.Command) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s\n\nUsage:\n  %s\n", wrapParagraphs(descriptionOf(command)), usageOf(command))
	if command.Example != "" {
		fmt.Fprintf(&text, "\nExamples:\n  %s\n", strings.ReplaceAll(strings.ReplaceAll(command.Example, "\n", "\n  "), "\n  \n", "\n\n"))
	}
	writeCommands(&text, command)
	for _, group := range flagGroupsOf(command) {
		fmt.Fprintf(&text, "\n%s:\n", group.title)
		for _, flag := range group.flags {
			indent := "      "
			if flag.Shorthand != "" {
				indent = "  "
			}
			syntax, meaning := describeFlag(flag)
			writeEntry(&text, indent+syntax, meaning, flagColumn)
		}
	}
	if command.HasAvailableSubCommands() {
		fmt.Fprintf(&text, "\nRun \"%s COMMAND --help\" for the flags and examples of a command.\n", command.CommandPath())
	}
	return text.String()
}

func descriptionOf(command *cobra.Command) string {
	if command.Long == "" {
		return command.Short + "."
	}
	return strings.TrimSpace(command.Long)
}

func usageOf(command *cobra.Command) string {
	if command.HasAvailableSubCommands() {
		return command.CommandPath() + " COMMAND [flags]"
	}
	return command.CommandPath() + strings.TrimPrefix(command.Use, command.Name()) + " [flags]"
}

func writeCommands(text *strings.Builder, parent *cobra.Command) {
	groups := parent.Groups()
	if len(groups) == 0 && parent.HasAvailableSubCommands() {
		groups = []*cobra.Group{{Title: "Commands"}}
	}
	for _, group := range groups {
		fmt.Fprintf(text, "\n%s:\n", group.Title)
		for _, command := range commandsIn(parent, group) {
			writeEntry(text, "  "+command.Name(), command.Short, commandColumn)
		}
	}
}

func commandsIn(parent *cobra.Command, group *cobra.Group) (commands []*cobra.Command) {
	for _, command := range parent.Commands() {
		if command.GroupID == group.ID && !command.Hidden {
			commands = append(commands, command)
		}
	}
	return commands
}

// describeFlag returns how a flag is written, such as "-f, --filename PATH", and what it means. A word of its usage in backquotes names its value.
func describeFlag(flag *pflag.Flag) (syntax, meaning string) {
	value, meaning := pflag.UnquoteUsage(flag)
	syntax = strings.TrimSpace("--" + flag.Name + " " + value)
	if flag.Shorthand != "" {
		syntax = "-" + flag.Shorthand + ", " + syntax
	}
	return syntax, meaning
}

// writeEntry writes a term, with its meaning from a column on. A term that is too long gets a line of its own.
func writeEntry(text *strings.Builder, term, meaning string, column int) {
	if len(term)+2 > column {
		fmt.Fprintln(text, term)
		term = ""
	}
	for _, line := range wrap(meaning, helpWidth-column) {
		fmt.Fprintf(text, "%-*s%s\n", column, term, line)
		term = ""
	}
}

// wrapParagraphs wraps each line by itself. An indented line is a command, and is not wrapped.
func wrapParagraphs(text string) string {
	var lines []string
	for line := range strings.SplitSeq(text, "\n") {
		if command, indented := strings.CutPrefix(line, "\t"); indented {
			lines = append(lines, "  "+command)
		} else {
			lines = append(lines, wrap(line, helpWidth)...)
		}
	}
	return strings.Join(lines, "\n")
}

// wrap breaks text between words, and returns at least one line.
func wrap(text string, width int) []string {
	lines := []string{""}
	for word := range strings.FieldsSeq(text) {
		switch last := &lines[len(lines)-1]; {
		case *last == "":
			*last = word
		case len(*last)+1+len(word) <= width:
			*last += " " + word
		default:
			lines = append(lines, word)
		}
	}
	return lines
}
