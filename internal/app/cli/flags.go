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
	choose(command, value, "output", "o", "the output format (default: "+formats[0]+")", formats...)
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
	defer startGroup(command.Flags(), orderingFlags)()
	choose(command, hooks, "hooks", "", "which hooks to run (default: upgrade hooks if the set or release is already installed, otherwise install hooks)",
		"install", "upgrade", "none")
	choose(command, order, "order", "",
		"also follow a fixed order: 'document' runs one object at a time, in input order; 'applications' runs one KfDef application at a time",
		"document", "applications")
}

// runFlags adds the flags that apply, delete and plan share.
func (a *app) runFlags(command *cobra.Command, o *executor.Options) {
	flags := command.Flags()
	defer startGroup(flags, setFlags)()
	a.nameFlag(command, &o.Name)
	flags.VarPF(count{1, "32", func(n int) { o.Parallel = n }}, "parallel", "", "send at most `N` requests at a time (default: 32)").NoOptDefVal = "32"
	choose(command, &o.Schedule, "schedule", "", "start each object as soon as it can start, or one level at a time (default: eager)", "eager", "levels")
	flags.Var(span{&o.Timeout}, "timeout", "fail if the whole run takes longer than `DURATION` (default: 10m)")
	flags.Var(span{&o.LockTimeout}, "lock-timeout", "wait up to `DURATION` for another run of the same set to end (default: do not wait)")
	flags.BoolVar(&o.DeleteData, "delete-data", false,
		"also delete PersistentVolumeClaims, PersistentVolumes, and Secrets that may hold passwords or keys for the volumes' data; "+
			"also delete any object that contains or owns such a claim, volume or Secret, for example a Namespace")
	flags.BoolVar(&o.DeleteForeign, "delete-foreign", false,
		"also delete Namespaces and CRDs that contain someone else's objects, and objects that another set depends on")
	flags.BoolVar(&o.ChangeEnvironment, "change-environment", false, "allow a different helmfile environment from the one that the set was applied with")
	orderFlags(command, &o.Hooks, &o.Order)
}

// applyFlags adds those that only an apply, and its plan, have.
func (a *app) applyFlags(command *cobra.Command, o *executor.Options, in *input) {
	flags := command.Flags()
	defer startGroup(flags, selectionFlags)()
	flags.StringArrayVar(&o.Only, "only", nil, "apply only the objects that match `SELECTOR` and what they depend on, and prune nothing; can be repeated")
	complete(command, "only", a.completeFromInput(in, objectNames, releasesAs("release=")))
	flags.StringArrayVar(&in.charts.helm.Rerender, "rerender", nil, "generate new passwords, certificates and other random values for `RELEASE`")
	complete(command, "rerender", a.completeFromInput(in, releasesAs("")))
	flags.BoolVar(&o.ResetValues, "reset-values", false, "with --adopt, allow an input with no values, and drop the values that Helm has stored")
	writeFlags(command, o)
}

// writeFlags adds those that an apply, its plan and a rollback share.
func writeFlags(command *cobra.Command, o *executor.Options) {
	flags := command.Flags()
	defer startGroup(flags, changeFlags)()
	messageFlag(command, o)
	flags.BoolVar(&o.NoPrune, "no-prune", false, "do not delete objects that are no longer in the input")
	flags.Var(count{0, "", func(n int) { o.MaxPrune = &n }}, "max-prune",
		"refuse to prune more than `N` objects (default for an apply: 10 or half the set, whichever is more)")
	flags.BoolVar(&o.SkipDryRun, "skip-dry-run", false, "do not try an upgrade's writes as dry runs first")
	historyFlag(command, o)
	flags.BoolVar(&o.Adopt, "adopt", false, "take over objects from another set, Helm, kapp, Argo CD or Flux")
	flags.BoolVar(&o.ForceConflicts, "force-conflicts", false, "take over fields that another manager owns")
	flags.BoolVar(&o.CreateNamespace, "create-namespace", false, "create the namespaces that objects use and that do not exist")
}

// nameFlag refuses an empty name too, as would come from a shell variable that is not set.
func (a *app) nameFlag(command *cobra.Command, name *string) {
	check := func(text string) error {
		_, err := record.ParseName(text, "default")
		return err
	}
	command.Flags().Var(checkedText{name, "SET", check}, "name", "the name of the `SET`, as NAME or NAMESPACE/NAME")
	complete(command, "name", completeFrom(a.setNames))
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
	command.Flags().StringVarP(&o.Message, "message", "m", "", "store `TEXT` as a note in the set's history")
}

func historyFlag(command *cobra.Command, o *executor.Options) {
	limit := count{0, "", func(n int) { o.History = &n }}
	command.Flags().Var(limit, "history",
		"keep the last `N` revisions of the set and of each release, and the last successful one; with 0, kdag stores no copies of Secret values "+
			"(default: the N that was last given for this set, or else 10)")
}

func (a *app) releaseFlag(command *cobra.Command, o *executor.Options) {
	command.Flags().StringVar(&o.Release, "release", "", "use only the release `NAME`, which may be NAMESPACE/NAME")
	complete(command, "release", completeFrom(a.releaseNames))
}
