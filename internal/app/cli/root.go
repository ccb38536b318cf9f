package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"kdag.dev/kdag/executor"
)

// Commands returns kdag's commands and flags, to be inspected. To run one, use [Main].
func Commands() *cobra.Command { return (&app{name: "kdag"}).root() }

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:           "kdag",
		Short:         "Apply Kubernetes manifests, Helm charts and helmfiles as a dependency graph",
		Long:          rootDescription,
		Example:       rootExamples,
		Version:       version(),
		Annotations:   map[string]string{cobra.CommandDisplayNameAnnotation: a.name},
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetHelpFunc(func(command *cobra.Command, _ []string) { fmt.Fprint(a.stdout, helpOf(command)) })
	a.register(root)
	cobra.EnableCommandSorting = false
	addGroup(root, "Deploy", a.planCommand(), a.applyCommand(), a.deleteCommand(), a.showCommand())
	addGroup(root, "Manage sets and releases", a.listCommand(), a.statusCommand(), a.historyCommand(), a.rollbackCommand(), a.forgetCommand())
	addGroup(root, "Test before you deploy", a.checkCommand(), a.rehearseCommand(), a.sandboxCommand())
	addGroup(root, "Inspect the input", a.renderCommand(), a.graphCommand(), a.whyCommand())
	addGroup(root, "Other commands", a.schemaCommand(), a.versionCommand())
	addCobrasCommands(root, "Other commands")
	for _, command := range root.Commands() {
		text := helpTexts[command.Name()]
		command.Long, command.Example = command.Short+". "+text.details, strings.TrimSpace(text.examples)
	}
	root.AddCommand(noTestCommand())
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, command := range commands {
		command.GroupID = title
	}
	root.AddCommand(commands...)
}

// addCobrasCommands adds completion and help now, so that they get examples too. Cobra would add them only when the command line runs.
func addCobrasCommands(root *cobra.Command, group string) {
	root.SetCompletionCommandGroupID(group)
	root.SetHelpCommandGroupID(group)
	root.InitDefaultCompletionCmd()
	root.InitDefaultHelpCmd()
	for _, command := range root.Commands() {
		switch command.Name() {
		case "help":
			command.Use, command.Short = "help [COMMAND]", "Show the flags and examples of a command"
		case "completion":
			command.Short = "Print a completion script for bash, zsh, fish or powershell"
			for _, shell := range command.Commands() {
				shell.Example = fmt.Sprintf("kdag completion %s > kdag-completion", shell.Name())
			}
		}
	}
}

// noTestCommand answers a habit from Helm. Without it, cobra would take "test" for a misspelled "list".
func noTestCommand() *cobra.Command {
	return &cobra.Command{
		Use: "test", Short: "kdag has no test command", Hidden: true, DisableFlagParsing: true,
		RunE: action(func(context.Context, []string) error {
			return &executor.RefusedError{Reason: "kdag has no test command: run a chart's tests with helm test RELEASE, " +
				"or test an input with kdag check, kdag apply --sandbox or kdag rehearse"}
		}),
	}
}
