package cli

import (
	"github.com/spf13/cobra"

	"kdag.dev/kdag/executor"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/planner"
)

// outputFlag adds -o. The first format is the default.
func outputFlag(command *cobra.Command, value *string, formats ...string) {
	*value = formats[0]
	choose(command, value, "output", "o", "the output format (default: "+formats[0]+")", formats...)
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

// runFlags adds the flags that apply, delete, plan, rollback and rehearse share.
func (a *app) runFlags(command *cobra.Command, o *executor.Options) {
	flags := command.Flags()
	defer startGroup(flags, setFlags)()
	a.nameFlag(command, &o.Name)
	flags.VarPF(count{1, "32", func(n int) { o.Parallel = n }}, "parallel", "", "send at most `N` requests at a time (default: 32)").NoOptDefVal = "32"
	choose(command, &o.Schedule, "schedule", "", "start each object as soon as it can start, or one level at a time (default: eager)", "eager", "levels")
	flags.Var(span{&o.Timeout}, "timeout", "fail if the whole run takes longer than `DURATION` (default: 10m)")
	lockTimeoutFlag(command, o)
	flags.BoolVar(&o.DeleteData, "delete-data", false,
		"also delete PersistentVolumeClaims, PersistentVolumes, and Secrets that may hold passwords or keys for the volumes' data; "+
			"also delete any object that contains or owns such a claim, volume or Secret, for example a Namespace")
	flags.BoolVar(&o.DeleteForeign, "delete-foreign", false,
		"also delete Namespaces and CRDs that contain someone else's objects, such as the objects of another set or tool; also delete objects "+
			"that another set depends on")
	flags.BoolVar(&o.ChangeEnvironment, "change-environment", false, "allow a different helmfile environment from the one that the set was applied with")
	orderFlags(command, &o.Hooks, &o.Order)
}

// applyFlags adds the flags that apply, plan and rehearse share.
func (a *app) applyFlags(command *cobra.Command, o *executor.Options, in *input) {
	flags := command.Flags()
	defer startGroup(flags, selectionFlags)()
	flags.StringArrayVar(&o.Only, "only", nil, "apply only the objects that match `SELECTOR`, together with their dependencies, and prune "+
		"nothing; can be repeated")
	complete(command, "only", a.completeFromInput(in, objectNames, releasesAs("release=")))
	flags.StringArrayVar(&in.charts.helm.Rerender, "rerender", nil, "generate new passwords, certificates and other random values for `RELEASE`")
	complete(command, "rerender", a.completeFromInput(in, releasesAs("")))
	flags.BoolVar(&o.ResetValues, "reset-values", false,
		"use the chart's defaults and drop the values that Helm has stored; this applies when you take over a Helm release with --adopt and give no values for it")
	writeFlags(command, o)
}

// writeFlags adds the flags that apply, plan, rehearse and rollback share.
func writeFlags(command *cobra.Command, o *executor.Options) {
	flags := command.Flags()
	defer startGroup(flags, changeFlags)()
	messageFlag(command, o)
	flags.BoolVar(&o.NoPrune, "no-prune", false, "do not delete objects that are no longer in the input")
	flags.Var(count{0, "", func(n int) { o.MaxPrune = &n }}, "max-prune",
		"refuse to prune more than `N` objects (default for an apply: 10 or half the set, whichever is more)")
	flags.BoolVar(&o.SkipDryRun, "skip-dry-run", false, "do not check an upgrade with server-side dry runs before applying it")
	historyFlag(command, o)
	flags.BoolVar(&o.Adopt, "adopt", false, "take over objects from another set, Helm, kapp, Argo CD or Flux")
	flags.BoolVar(&o.ForceConflicts, "force-conflicts", false, "take over fields that another manager owns")
	flags.BoolVar(&o.CreateNamespace, "create-namespace", false, "create the namespaces that objects use and that do not exist")
}

// nameFlag adds --name. It refuses an empty name, which may come from a shell variable that is not set.
func (a *app) nameFlag(command *cobra.Command, name *string) {
	check := func(text string) error {
		_, err := record.ParseName(text, "default")
		return err
	}
	command.Flags().Var(checkedText{name, "SET", check}, "name", "the name of the `SET`, as NAME or NAMESPACE/NAME")
	complete(command, "name", completeFrom(a.setNames))
}

func lockTimeoutFlag(command *cobra.Command, o *executor.Options) {
	command.Flags().Var(span{&o.LockTimeout}, "lock-timeout", "wait up to `DURATION` for another run of the same set to end (default: do not wait)")
}

func failFastFlag(command *cobra.Command, o *executor.Options) {
	command.Flags().BoolVar(&o.FailFast, "fail-fast", false, "stop at the first failure, crash loop, image pull error or exceeded progress deadline")
}

// reviewFlag adds the --diff of a command that writes.
func reviewFlag(command *cobra.Command, o *executor.Options) {
	command.Flags().BoolVar(&o.Diff, "diff", false, "show the changes first, and on a terminal ask before applying them")
}

func messageFlag(command *cobra.Command, o *executor.Options) {
	command.Flags().StringVarP(&o.Message, "message", "m", "", "store `TEXT` as a note in the set's history")
}

func historyFlag(command *cobra.Command, o *executor.Options) {
	limit := count{0, "", func(n int) { o.History = &n }}
	command.Flags().Var(limit, "history",
		"keep the last `N` revisions of the set and of each release; the last successful revision of each is always kept; "+
			"if N is 0, kdag does not store the objects of any revision, so it has nothing to roll back to and no copies of Secret values "+
			"(default: the N that was last given for this set, or else 10)")
}

func (a *app) releaseFlag(command *cobra.Command, o *executor.Options) {
	command.Flags().StringVar(&o.Release, "release", "", "use only the release called `NAME`; you can also write NAMESPACE/NAME")
	complete(command, "release", completeFrom(a.releaseNames))
}
