package rehearsal

import (
	"context"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/executor"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/pods"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// podPatience is how long a workload gets. A modelled pod starts at once, or never will.
const podPatience = "30s"

// modelled reports a custom resource whose operator the sandbox stands in for.
func modelled(id object.ID) bool { return id.Group == kinds.Certificate.Group }

// withSandboxRules adds a Config that keeps a rehearsal from waiting for what cannot come.
func (r *Rehearsal) withSandboxRules(objects []*object.Object) []*object.Object {
	hinted := map[schema.GroupKind]bool{}
	for _, o := range objects {
		if o.GetAnnotations()["sandbox.kdag.dev/status"] != "" {
			hinted[o.ID.GroupKind()] = true
		}
		if o.GetAnnotations()["sandbox.kdag.dev/operator"] != "" {
			hinted[kinds.DefinedBy(o.Object)] = true
		}
	}
	readiness, timeouts := []any{}, []any{}
	for _, o := range objects {
		if kind := o.ID.GroupKind(); !kinds.BuiltIn(kind) && kind != kinds.Config && !modelled(o.ID) && !hinted[kind] {
			hinted[kind] = true
			readiness = append(readiness, map[string]any{"apiVersion": o.GetAPIVersion(), "kind": kind.Kind, "applied": "true"})
		}
	}
	for _, kind := range kinds.Workloads {
		if r.Options.Timeout == 0 && slices.ContainsFunc(objects, func(o *object.Object) bool { return o.ID.GroupKind() == kind }) {
			timeouts = append(timeouts, map[string]any{"objects": map[string]any{"kind": kind.Kind}, "timeout": podPatience})
		}
	}
	config := &object.Object{ID: object.ID{Group: kinds.Config.Group, Kind: kinds.Config.Kind, Name: "rehearsal"}}
	config.Object = map[string]any{"apiVersion": kinds.Config.Group + "/v1", "kind": kinds.Config.Kind, "readiness": readiness, "timeouts": timeouts}
	return append([]*object.Object{config}, objects...)
}

func referencesOf(objects []*object.Object) map[object.ID]bool {
	references := map[object.ID]bool{}
	for _, o := range objects {
		for _, template := range pods.Templates(o) {
			for _, r := range template.References(o.ID.Namespace) {
				references[r.ID] = references[r.ID] || !r.Optional
			}
		}
	}
	return references
}

func idsOf(objects []*object.Object) map[object.ID]bool {
	ids := map[object.ID]bool{}
	for _, o := range objects {
		ids[o.ID] = true
	}
	return ids
}

// findMissing reports the Secrets and ConfigMaps that the upgrade newly needs, and that nothing has or makes.
// The sandbox starts pods without them, because many are made by code that it does not run.
func (r *Rehearsal) findMissing(ctx context.Context, report *Report) error {
	neededBefore, before, after := referencesOf(r.Old), idsOf(r.Old), idsOf(r.New)
	needed := referencesOf(r.New)
	for _, id := range slices.SortedFunc(maps.Keys(needed), object.ID.Compare) {
		if kind := id.GroupKind(); kind != kinds.Secret && kind != kinds.ConfigMap || !needed[id] || after[id] || neededBefore[id] && !before[id] {
			continue
		}
		clusters := []object.Cluster{r.Sandbox.ForCharts(executor.Options{})}
		if r.Live != nil && !before[id] {
			clusters = append(clusters, r.Live)
		}
		exists := false
		for _, cluster := range clusters {
			found, err := cluster.Lookup(ctx, object.Lookup{APIVersion: "v1", Kind: id.Kind, Namespace: id.Namespace, Name: id.Name})
			if err != nil {
				return err
			}
			exists = exists || found != nil
		}
		entry, unmade := unmadeIn(r.New, id)
		if exists || !unmade {
			continue
		}
		used, err := r.hasPods(ctx, id)
		if err != nil {
			return err
		}
		if used || slices.ContainsFunc(report.Hooks, func(hook Entry) bool { return hook.ID == entry.ID }) { // a hook may have been removed with its pod
			report.Failures = append(report.Failures, entry)
		} else {
			report.Warnings = append(report.Warnings, entry.ID.Short()+" "+entry.Message)
		}
	}
	return nil
}

// hasPods reports whether the sandbox has made a pod that needs an object. A workload with none, such as a CronJob, fails no apply.
func (r *Rehearsal) hasPods(ctx context.Context, id object.ID) (bool, error) {
	list, err := r.Sandbox.ForCharts(executor.Options{}).Lookup(ctx, object.Lookup{APIVersion: "v1", Kind: kinds.Pod.Kind, Namespace: id.Namespace})
	return slices.ContainsFunc(field.Maps(list, "items"), func(pod map[string]any) bool {
		return slices.ContainsFunc(pods.Template{Spec: field.Map(pod, "spec")}.References(id.Namespace), func(r pods.Reference) bool { return r.ID == id })
	}), err
}

// unmadeIn looks only at an object's own namespace: some operator elsewhere may always write Secrets, and has no reason to write this one.
func unmadeIn(objects []*object.Object, id object.ID) (_ Entry, unmade bool) {
	near := slices.DeleteFunc(slices.Clone(objects), func(o *object.Object) bool { return o.ID.Namespace != "" && o.ID.Namespace != id.Namespace })
	findings, _ := planner.Check(near, id.Namespace, planner.Options{Hooks: planner.UpgradeHooks}) // a part of an input may name what is not in it
	for _, f := range findings {
		cause, _, _ := strings.Cut(f.Message, ", which")
		if (f.Code == "missing-secret" || f.Code == "missing-configmap") && strings.HasSuffix(cause, " "+id.Short()) {
			return Entry{f.Object, f.Source, strings.TrimPrefix(cause, f.Object.Short()+" ") + ", which does not exist, and which nothing makes"}, true
		}
	}
	return Entry{}, false
}
