package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"kdag.dev/kdag/executor"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/planner"
)

// A choice is a flag with a fixed set of values.
type choice[T ~string] struct {
	value   *T
	allowed []string
}

func (c choice[T]) String() string { return string(*c.value) }
func (c choice[T]) Type() string   { return strings.Join(c.allowed, "|") }

func (c choice[T]) Set(text string) error {
	if !slices.Contains(c.allowed, text) {
		return fmt.Errorf("use one of %s", strings.Join(c.allowed, ", "))
	}
	*c.value = T(text)
	return nil
}

func choose[T ~string](command *cobra.Command, value *T, name, shorthand, usage string, allowed ...string) {
	command.Flags().VarP(choice[T]{value, allowed}, name, shorthand, usage)
	complete(command, name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp))
}

// outputFlag adds -o. The first format is the default.
func outputFlag(command *cobra.Command, value *string, formats ...string) {
	*value = formats[0]
	choose(command, value, "output", "o", "output format", formats...)
}

// A count is a whole number with a floor.
type count struct {
	least int
	shown string
	set   func(int)
}

func (c count) String() string { return c.shown }
func (c count) Type() string   { return "N" }

func (c count) Set(text string) error {
	n, err := strconv.Atoi(text)
	if err != nil || n < c.least {
		return fmt.Errorf("give a whole number, at least %d", c.least)
	}
	c.set(n)
	return nil
}

// A span is a duration that is not negative.
type span struct{ value *time.Duration }

func (s span) Type() string { return "duration" }

func (s span) String() string {
	if *s.value == 0 {
		return ""
	}
	return s.value.String()
}

func (s span) Set(text string) (err error) {
	*s.value, err = time.ParseDuration(text)
	if err != nil || *s.value < 0 {
		return errors.New("give a duration, such as 90s or 15m")
	}
	return nil
}

// orderFlags adds the flags that shape any plan.
func orderFlags(command *cobra.Command, hooks *planner.Hooks, order *planner.Order) {
	choose(command, hooks, "hooks", "", "which hooks run (default: install, or upgrade for what is installed)", "install", "upgrade", "none")
	choose(command, order, "order", "", "a fixed order on top of the rules", "document", "applications")
}

// runFlags adds the flags that apply, delete and plan share.
func (a *app) runFlags(command *cobra.Command, o *executor.Options) {
	flags := command.Flags()
	flags.VarPF(count{1, "32", func(n int) { o.Parallel = n }}, "parallel", "", "most requests in flight").NoOptDefVal = "32"
	choose(command, &o.Schedule, "schedule", "", "start each object as soon as it can (eager, the default), or level by level", "eager", "levels")
	flags.Var(span{&o.Timeout}, "timeout", "limit for the whole run (default 10m)")
	a.nameFlag(command, &o.Name)
	flags.Var(span{&o.LockTimeout}, "lock-timeout", "how long to wait for another run of the same set (default 0s)")
	flags.BoolVar(&o.DeleteData, "delete-data", false, "also remove claims, volumes, their Secrets, and whatever holds or owns them")
	flags.BoolVar(&o.DeleteForeign, "delete-foreign", false, "also remove Namespaces and CRDs that hold someone else's objects")
	flags.BoolVar(&o.ChangeEnvironment, "change-environment", false, "allow a helmfile environment other than the one that the set was made from")
	orderFlags(command, &o.Hooks, &o.Order)
}

// applyFlags adds those that only an apply, and its plan, have.
func (a *app) applyFlags(command *cobra.Command, o *executor.Options, in *input) {
	flags := command.Flags()
	flags.StringArrayVar(&o.Only, "only", nil, "apply only what this selects, and what that depends on; prune nothing")
	complete(command, "only", a.completeObjects(in))
	flags.StringArrayVar(&in.charts.helm.Rerender, "rerender", nil, "generate this release's passwords, certificates and other random values again")
	flags.BoolVar(&o.ResetValues, "reset-values", false, "with --adopt, drop the values in Helm's record though the input gives none")
	writeFlags(command, o)
}

// writeFlags adds those that an apply, its plan and a rollback share.
func writeFlags(command *cobra.Command, o *executor.Options) {
	flags := command.Flags()
	messageFlag(command, o)
	flags.BoolVar(&o.NoPrune, "no-prune", false, "leave what has left the set")
	flags.Var(count{0, "", func(n int) { o.MaxPrune = &n }}, "max-prune", "most objects to prune (default for an apply: 10 or half the set, whichever is more)")
	flags.BoolVar(&o.SkipDryRun, "skip-dry-run", false, "start an upgrade without first trying its writes as dry runs")
	historyFlag(command, o)
	flags.BoolVar(&o.Adopt, "adopt", false, "take over objects from another set, Helm, kapp, Argo CD or Flux")
	flags.BoolVar(&o.ForceConflicts, "force-conflicts", false, "take over fields from any other manager")
	flags.BoolVar(&o.CreateNamespace, "create-namespace", false, "create namespaces that are used and missing")
}

// nameFlag refuses an empty name too, as would come from a shell variable that is not set.
func (a *app) nameFlag(command *cobra.Command, name *string) {
	check := func(text string) error {
		_, err := record.ParseName(text, "default")
		return err
	}
	command.Flags().Var(checkedText{name, "SET", check}, "name", "the named set, as NAME or NAMESPACE/NAME")
	complete(command, "name", a.completeSets)
}

// A checkedText is a flag whose value must pass a check.
type checkedText struct {
	value       *string
	placeholder string
	check       func(string) error
}

func (t checkedText) String() string { return *t.value }
func (t checkedText) Type() string   { return t.placeholder }

func (t checkedText) Set(text string) error {
	*t.value = text
	return t.check(text)
}

func messageFlag(command *cobra.Command, o *executor.Options) {
	command.Flags().StringVarP(&o.Message, "message", "m", "", "a note for the set's history")
}

func historyFlag(command *cobra.Command, o *executor.Options) {
	limit := count{0, "", func(n int) { o.History = &n }}
	command.Flags().Var(limit, "history", "most revisions to keep of the set and of each release (default: as last given, or 10); 0 stores no Secret value")
}

func releaseFlag(command *cobra.Command, o *executor.Options) {
	command.Flags().StringVar(&o.Release, "release", "", "only this release of the set, as NAME or NAMESPACE/NAME")
}
