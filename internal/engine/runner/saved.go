package runner

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/engine/change"
	"kdag.dev/kdag/internal/engine/saved"
	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/payload"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/internal/render"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// Save plans an apply or a delete, with diffs, in a form that can be carried out later. It writes nothing.
func (r *Runner) Save(deleting bool) (*saved.Plan, error) {
	changes, err := r.renderAndDecide(deleting)
	if err != nil {
		return nil, err
	}
	if runsCommands(changes.Plan) {
		return nil, &run.RefusedError{Reason: "this would run hooks of a helmfile, and a saved plan holds no commands: apply without a saved plan, " +
			"or pass --no-helmfile-hooks"}
	}
	plan, err := r.describe(changes)
	if err != nil {
		return nil, err
	}
	plan.Time, plan.Deleting = time.Now().UTC(), deleting
	plan.Options.Message = r.message()
	return plan, nil
}

// ApplySaved carries out a saved plan, whose input and options the Runner must have, unless it is stale.
func (r *Runner) ApplySaved(plan *saved.Plan) (*run.Result, error) {
	if i := slices.IndexFunc(plan.Findings, func(f saved.Finding) bool { return f.Severity == string(planner.Error) }); i >= 0 {
		return nil, &run.RefusedError{Reason: "the plan has an error: " + plan.Findings[i].Message}
	}
	// This comes first, since on another cluster the decision may fail for reasons that hide it.
	ctx, cancel := r.clock.runContext()
	defer cancel()
	found, err := r.loadRecord(ctx)
	if err != nil {
		return nil, err
	}
	if reason := plan.Elsewhere(r.basis(ctx, found)); reason != "" {
		return nil, stale(reason)
	}
	r.approved = plan
	if plan.Deleting {
		return r.Delete()
	}
	return r.Apply()
}

func stale(reasons ...string) error {
	return &run.RefusedError{Reason: "the plan is stale, so it was not carried out: " + change.JoinTruncated(reasons) + "; plan again"}
}

func (r *Runner) basis(ctx context.Context, of *record.Record) saved.Basis {
	basis := saved.Basis{Server: r.api.Server(), Record: of.Location.UID, Revision: of.Present(),
		Releases: map[string]int{}, Objects: map[object.ID]saved.State{}}
	for _, entry := range of.Releases {
		if r.options.Selection.OnlyReleases() && r.options.Selection.Covers(entry.Header()) {
			basis.Releases[entry.String()] = entry.LastNumber()
		}
	}
	if system, _ := r.api.Get(ctx, client.Namespaces.At("", metav1.NamespaceSystem), client.Metadata); system != nil {
		basis.Cluster = system.UID
	}
	return basis
}

// describe previews a ChangeSet, and notes what it rests on.
func (r *Runner) describe(changes *change.ChangeSet) (*saved.Plan, error) {
	previewed, err := r.preview(changes, true)
	if err != nil {
		return nil, err
	}
	ctx, cancel := r.clock.runContext()
	defer cancel()
	plan := &saved.Plan{Basis: r.basis(ctx, changes.Record), Losses: slices.Sorted(maps.Keys(changes.Losses))}
	plan.Options = saved.OptionsOf(r.options, changes.Commit.History)
	plan.SetActions(previewed)
	plan.SetInput(r.objects)
	for _, step := range plan.Steps {
		if current := changes.Cluster.Objects[step.ID]; current != nil {
			plan.Basis.Objects[step.ID] = saved.StateOf(current)
		}
	}
	return plan, ctx.Err()
}

// checkApproved refuses a ChangeSet that is not the one which was saved or reviewed, if there is one.
func (r *Runner) checkApproved(changes *change.ChangeSet) error {
	if r.approved == nil {
		return nil
	}
	now, err := r.describe(changes)
	if err != nil {
		return err
	}
	if reason := r.approved.Elsewhere(now.Basis); reason != "" {
		return stale(reason)
	}
	if reasons := r.approved.Changes(now, r.wroteEarly); len(reasons) > 0 {
		return stale(reasons...)
	}
	ctx, cancel := r.clock.runContext()
	defer cancel()
	cluster := r.lookupCluster()
	return client.TryInParallel(r.approved.Lookups, func(l saved.Lookup) error {
		id := object.ID{Group: schema.FromAPIVersionAndKind(l.APIVersion, l.Kind).Group, Kind: l.Kind, Namespace: l.Namespace, Name: l.Name}
		answer, err := cluster.Lookup(ctx, l.Lookup)
		if err == nil && render.DigestOfAnswer(r.withoutOwnWrites(id, answer)) != l.Digest && !r.wroteEarly(id) {
			return stale(strings.TrimSuffix(id.Short(), "/") + ", which a chart looks up, has changed")
		}
		return err
	})
}

// withoutOwnWrites takes out of a list the objects that the run has written in order to take its lock.
func (r *Runner) withoutOwnWrites(of object.ID, answer map[string]any) map[string]any {
	if of.Name != "" || answer == nil {
		return answer
	}
	items := []any{}
	for _, item := range field.Maps(answer, "items") {
		of.Namespace, of.Name = field.String(item, "metadata", "namespace"), field.String(item, "metadata", "name")
		if !r.wroteEarly(of) {
			items = append(items, item)
		}
	}
	return payload.With(answer, items, "items")
}
