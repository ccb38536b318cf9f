package cli

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

const referencePath = "../../../docs/commands.md"

const referenceIntro = `# Commands

<!-- Generated from the CLI. Do not edit. To rewrite it: go test ./internal/app/cli -run TestReference -update -->

This page lists every command and flag, as ` + "`kdag COMMAND --help`" + ` does. For exit codes, selectors, environment variables and the kubectl plugin,
see [the command line](cli.md).
`

func TestReferenceIsUpToDate(t *testing.T) {
	want := reference(t, newRoot("kdag"))
	if flag.Lookup("update").Value.String() == "true" {
		if err := os.WriteFile(referencePath, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	got, err := os.ReadFile(referencePath)
	if err != nil {
		t.Fatal(err)
	}
	if string(got) != want {
		t.Error("docs/commands.md is stale: run go test ./internal/app/cli -run TestReference -update")
	}
}

// reference returns the whole page: an index, each command, and then each group of flags that commands share.
func reference(t *testing.T, root *cobra.Command) string {
	var index, sections strings.Builder
	tables, users := map[string]string{}, map[string][]string{}
	commands := 0
	for _, group := range root.Groups() {
		fmt.Fprintf(&index, "\n| %s | |\n|---|---|\n", group.Title)
		for _, command := range commandsIn(root, group) {
			commands++
			fmt.Fprintf(&index, "| %s | %s |\n", linkTo(command.CommandPath()), command.Short)
			fmt.Fprintf(&sections, "\n## %s\n\n```text\n%s\n```\n\n%s\n\nExamples:\n\n```text\n%s\n```\n", command.CommandPath(), usageOf(command),
				markdown(strings.TrimSuffix(descriptionOf(command), "\n\n"+aboutInput)), command.Example)
			var shared []string
			for _, flags := range flagGroupsOf(command) {
				table := flagTable(flags)
				if flags.title == ownFlags {
					sections.WriteString(table)
					continue
				}
				if other, seen := tables[flags.title]; seen && other != table {
					t.Errorf("%s has other %s than %s", command.Name(), flags.title, users[flags.title][0])
				}
				tables[flags.title], users[flags.title] = table, append(users[flags.title], "`"+command.Name()+"`")
				shared = append(shared, linkTo(strings.ToLower(flags.title)))
			}
			fmt.Fprintf(&sections, "\nShared flags: %s.\n", strings.Join(shared, ", "))
		}
	}
	for _, title := range flagGroupTitles[1:] {
		takers := strings.Join(users[title], ", ")
		if len(users[title]) == commands {
			takers = "every command"
		}
		fmt.Fprintf(&sections, "\n## %s\n\nFor %s.\n%s", title, takers, tables[title])
	}
	return referenceIntro + "\n" + markdown(aboutInput) + "\n" + index.String() + sections.String()
}

func flagTable(group flagGroup) string {
	table := "\n| Flag | Meaning |\n|---|---|\n"
	for _, f := range group.flags {
		syntax, meaning := describeFlag(f)
		table += fmt.Sprintf("| `%s` | %s |\n", strings.ReplaceAll(syntax, "|", `\|`), markdown(strings.ToUpper(meaning[:1])+meaning[1:]))
	}
	return table
}

func linkTo(heading string) string {
	return fmt.Sprintf("[%s](#%s)", heading, strings.ReplaceAll(heading, " ", "-"))
}

var flagInProse = regexp.MustCompile(`(^| )(--[a-z][a-z=-]*|-f -|-[a-z]\b)`)

// markdown sets the flags in a text as code.
func markdown(text string) string { return flagInProse.ReplaceAllString(text, "$1`$2`") }
