// Package rehearsal tries an upgrade in a sandbox: it installs the old objects there, and then applies the new ones.
package rehearsal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"kdag.dev/kdag/executor"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// A Report is what an upgrade did in the sandbox. No Secret value is in it.
type Report struct {
	// From names what was installed first, and Kubernetes is the version that the sandbox ran.
	From, Kubernetes string
	Elapsed          time.Duration

	Failures []Entry
	// Skipped is how many objects the failures held back.
	Skipped                     int
	Created, Updated, Unchanged int

	Replaced, Restarted, Removed, Kept, Hooks []Entry
	Warnings                                  []string
	// NeedOperator are the custom resources that the upgrade wrote, and whose operator's code did not run.
	NeedOperator []Entry
	// NotInstalled are the old objects that the sandbox could not make ready, and Copied what it was given from outside the set.
	NotInstalled, Copied []Entry
}

// An Entry is an object, and what there is to say of it. The ID is zero for the run as a whole.
type Entry struct {
	ID      object.ID
	Source  object.Source
	Message string
}

// OK reports whether the upgrade succeeded.
func (r *Report) OK() bool { return len(r.Failures) == 0 }

// A Rehearsal is one upgrade, and the sandbox to try it in.
type Rehearsal struct {
	Sandbox *executor.Cluster
	// Config reaches the same sandbox.
	Config *rest.Config
	// Live is only read. It is nil if there is no cluster.
	Live object.Cluster
	// Options are those of the upgrade, and must have a Name.
	Options executor.Options
	Old     []*object.Object
	New     []*object.Object
	// OnPhase hears what is about to be done.
	OnPhase func(string)
}

// Run gives an error only if the rehearsal itself could not be carried out.
func (r *Rehearsal) Run(ctx context.Context) (*Report, error) {
	report := &Report{}
	s, err := newSetUp(r, report)
	if err != nil {
		return nil, err
	}
	if err := s.provide(ctx); err != nil {
		return nil, err
	}
	r.OnPhase("Installing the old objects")
	if err := r.install(ctx, report); err != nil {
		return nil, err
	}
	if err := s.copyStoredVersions(ctx); err != nil {
		return nil, err
	}
	r.OnPhase("Upgrading")
	if err := r.upgrade(ctx, report); err != nil {
		return nil, err
	}
	return report, r.findMissing(ctx, report)
}

func (r *Rehearsal) install(ctx context.Context, report *Report) error {
	o := executor.Options{Name: r.Options.Name, Namespace: r.Options.Namespace, Timeout: r.Options.Timeout, Order: r.Options.Order, Hidden: r.Options.Hidden,
		CreateNamespace: true, Hooks: planner.InstallHooks}
	result, err := r.Sandbox.Apply(ctx, r.withSandboxRules(r.Old), o)
	if result == nil || !errors.Is(err, executor.ErrFailed) {
		return wrap("install the old objects", err)
	}
	for _, o := range result.Outcomes {
		if o.State == executor.Failed {
			report.NotInstalled = append(report.NotInstalled, Entry{o.ID, o.Source, o.Message})
		}
	}
	// The set is installed on the real cluster, so its install hooks must not run again.
	r.Options.Hooks = cmp.Or(r.Options.Hooks, planner.UpgradeHooks)
	return nil
}

func wrap(doing string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", doing, err)
}

func (r *Rehearsal) upgrade(ctx context.Context, report *Report) error {
	before, err := r.podTemplates(ctx)
	if err != nil {
		return err
	}
	options := r.Options
	options.SkipDryRun = true // a rehearsal finds more faults than the first
	result, err := r.Sandbox.Apply(ctx, r.withSandboxRules(r.New), options)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil && !errors.Is(err, executor.ErrFailed) {
		report.Failures = append(report.Failures, Entry{Message: err.Error()})
	}
	if result == nil {
		return nil
	}
	after, err := r.podTemplates(ctx)
	report.Warnings = result.Warnings
	for _, o := range result.Outcomes {
		report.add(o, before[o.ID] != "" && after[o.ID] != "" && before[o.ID] != after[o.ID])
	}
	return err
}

func (r *Report) add(o executor.Outcome, podsChanged bool) {
	entry := Entry{o.ID, o.Source, o.Message}
	if podsChanged {
		r.Restarted = append(r.Restarted, Entry{ID: o.ID, Source: o.Source})
	}
	wrote := o.Action == planner.ActionCreate || o.Action == planner.ActionUpdate || o.Action == planner.ActionReplace
	if wrote && o.State.OK() && !kinds.BuiltIn(o.ID.GroupKind()) && !modelled(o.ID) {
		r.NeedOperator = append(r.NeedOperator, Entry{ID: o.ID, Source: o.Source})
	}
	switch {
	case o.State == executor.Failed:
		isFailedCreate := func(line string) bool { return strings.HasPrefix(line, "event FailedCreate") }
		// Only an event says why a Job has no pod.
		if i := slices.IndexFunc(o.Details, isFailedCreate); i >= 0 && o.ID.GroupKind() == kinds.Job {
			entry.Message += "; " + o.Details[i]
		}
		r.Failures = append(r.Failures, entry)
	case !o.State.OK():
		r.Skipped++
	case o.Hook != "" && o.Action != planner.ActionUnchanged:
		r.Hooks = append(r.Hooks, Entry{o.ID, o.Source, o.Hook})
	case o.State == executor.Kept:
		r.Kept = append(r.Kept, entry)
	case o.Action.Removes():
		r.Removed = append(r.Removed, entry)
	case o.Action == planner.ActionReplace:
		r.Replaced = append(r.Replaced, Entry{ID: o.ID, Source: o.Source})
	case o.Action == planner.ActionCreate:
		r.Created++
	case o.Action == planner.ActionUpdate:
		r.Updated++
	default:
		r.Unchanged++
	}
}

// podTemplates gives, for each workload that replaces its pods by itself, a text that changes when it does.
func (r *Rehearsal) podTemplates(ctx context.Context) (map[object.ID]string, error) {
	templates := map[object.ID]string{}
	for _, kind := range []schema.GroupKind{kinds.Deployment, kinds.StatefulSet, kinds.DaemonSet} {
		list, err := r.Sandbox.ForCharts(executor.Options{}).Lookup(ctx, object.Lookup{APIVersion: "apps/v1", Kind: kind.Kind})
		if err != nil {
			return nil, err
		}
		for _, o := range field.Maps(list, "items") {
			if field.String(o, "spec", "updateStrategy", "type") != "OnDelete" {
				id := object.ID{Group: kind.Group, Kind: kind.Kind, Namespace: field.String(o, "metadata", "namespace"), Name: field.String(o, "metadata", "name")}
				templates[id] = fmt.Sprint(field.Map(o, "spec", "template"))
			}
		}
	}
	return templates, nil
}
