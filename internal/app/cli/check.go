package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"kdag.dev/kdag/internal/app/report"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

func (a *app) checkCommand() *cobra.Command {
	command := &cobra.Command{
		Use:        "check INPUT",
		Short:      "Find what would fail on a new cluster",
		SuggestFor: []string{"lint", "validate"},
	}
	in := a.inputFlags(command)
	var options planner.Options
	var format string
	var strict bool
	orderFlags(command, &options.Hooks, &options.Order)
	outputFlag(command, &format, "text", "json", "github")
	command.Flags().BoolVar(&strict, "strict", false, "exit with 1 for warnings too")
	command.RunE = action(func(ctx context.Context, args []string) error {
		namespace := a.defaultNamespace()
		bundle, err := a.load(ctx, in, args, namespace)
		findings, checkErr := planner.Check(bundle.Objects, namespace, options)
		err = errors.Join(err, checkErr)
		if err != nil || len(bundle.Objects) == 0 {
			return a.reportBadInput(err, format)
		}
		findings = append(warningsOf(bundle), findings...)
		err = report.Findings(a.stdout, findings, format)
		if hasErrors(findings) || strict && slices.ContainsFunc(findings, func(f planner.Finding) bool { return f.Severity == planner.Warning }) {
			return exitCode(exitFailed)
		}
		return err
	})
	return command
}

// reportBadInput gives faults to a program, or to a pull request, as findings too.
func (a *app) reportBadInput(err error, format string) error {
	if err == nil {
		err = object.Faults{{Message: "the input has no objects"}}
	}
	if format == "text" || !is[object.Faults](err) {
		return err
	}
	var findings []planner.Finding
	for _, fault := range faultsIn(err) {
		findings = append(findings, planner.Finding{Severity: planner.Error, Code: "bad-input", Source: fault.Source, Message: fault.Message})
	}
	_ = report.Findings(a.stdout, findings, format) // the faults go to stderr too
	return err
}

func faultsIn(err error) object.Faults {
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok {
		faults, _ := errors.AsType[object.Faults](err)
		return faults
	}
	var faults object.Faults
	for _, part := range joined.Unwrap() {
		faults = append(faults, faultsIn(part)...)
	}
	return faults
}
