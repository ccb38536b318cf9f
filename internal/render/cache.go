package render

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kdag.dev/kdag/internal/input/chart"
	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/internal/model/unit"
	"kdag.dev/kdag/internal/render/generate"
	"kdag.dev/kdag/object"
)

// useCache lets a release whose chart, values, Capabilities and lookups are as they were keep its stored render.
// That only saves time: rendering it again would give the same objects.
var useCache = true

// cacheHolds reports whether a release's stored render is what a render would give now.
func (f *projectedCluster) cacheHolds(ctx context.Context, r *rendering) bool {
	stored := r.stored
	if !useCache || stored == nil || len(stored.Faults) > 0 || f.mustRerender(r) || !r.hasInputOf(stored) ||
		!r.installed.Release.Traced || r.Templates.RunsProgram() || generate.Due(stored.Results, time.Now()) {
		return false
	}
	generates := slices.ContainsFunc(stored.Results, func(g object.Generated) bool { return g.Kept })
	var reads sync.WaitGroup
	var rotated atomic.Bool
	for _, o := range stored.objects {
		if generates && (generate.IsSecret(o) || o.GetKind() == "ConfigMap" && generate.Holds(o, stored.Results)) {
			reads.Go(func() {
				if live := f.liveObject(ctx, r, o); live != nil && !hasDataOf(live, o) {
					rotated.Store(true)
				}
			})
		}
	}
	for _, lookup := range stored.lookups {
		reads.Go(func() { _, _ = f.lookup(ctx, r, lookup) }) // the digest then finds each answer, and the render its error
	}
	reads.Wait()
	return !rotated.Load() && stored.digest == f.digest(ctx, r, stored)
}

func hasDataOf(live map[string]any, o *object.Object) bool {
	now := dataOf(live)
	for key, value := range dataOf(o.Object) {
		if now[key] != value {
			return false
		}
	}
	return true
}

// digest covers all that an output depends on. It leaves out what the chart cannot be asking for.
func (f *projectedCluster) digest(ctx context.Context, r *rendering, out *output) string {
	var seen []any
	if r.Templates.Mentions("KubeVersion") {
		seen = append(seen, f.kubeVersionOf(r))
	}
	if r.Templates.Mentions("APIVersions") {
		seen = append(seen, strings.Join(slices.DeleteFunc(f.apiVersionsOf(r), func(api string) bool { return !r.mayAskFor(api) }), " "))
	}
	for _, lookup := range out.lookups {
		view := stableView
		if r.ownObject(out.objects, lookup) != nil {
			view = ownView
		}
		answer, _ := f.answer(ctx, r, lookup, view) // Render reports the error
		seen = append(seen, lookup, answer)
	}
	return r.inputDigest() + unit.Hash(seen...)
}

func (r *rendering) mayAskFor(api string) bool {
	group, _, _ := strings.Cut(api, "/")
	return r.Templates.Mentions("APIVersions") && r.Templates.Mentions(group)
}

// ownView is stableView for one of the release's own objects. Of a Secret or a ConfigMap it has what an apply writes.
func ownView(live, declared map[string]any, listed bool) map[string]any {
	if live["kind"] != "Secret" && live["kind"] != "ConfigMap" {
		return stableView(live, declared, listed)
	}
	labels, notes := field.StringMap(live, "metadata", "labels"), field.StringMap(live, "metadata", "annotations")
	for _, key := range []string{record.PartOfLabel, annotations.ManagedByLabel, annotations.HelmReleaseName, annotations.HelmReleaseNamespace} {
		delete(labels, key)
		delete(notes, key)
	}
	return map[string]any{"data": fmt.Sprintf("%q", []map[string]string{dataOf(live), field.StringMap(live, "binaryData"), labels, notes})}
}

// digestOnceApplied returns the digest under which an output is stored. Applying a release changes the answers to its own
// lookups, and adds its own APIs. If it renders the same with those, the next run can use the cache.
func (f *projectedCluster) digestOnceApplied(ctx context.Context, r *rendering, out *output) (digest string, lookups []object.Lookup) {
	applied := *f
	applied.served, applied.appliedAlready = slices.Concat(f.served, apisOf(out.objects)), true
	applied.override = func(lookup object.Lookup, live map[string]any) map[string]any {
		own := r.ownObject(out.objects, lookup)
		if own == nil || own.CreateOnly || own.GetKind() != "Secret" && own.GetKind() != "ConfigMap" {
			return live
		}
		// These stand for what only the server knows. A chart that prints one renders differently, and is never cached.
		metadata := map[string]any{"uid": "unknown", "resourceVersion": "unknown", "creationTimestamp": "2000-01-01T00:00:00Z"}
		return chart.Merge(f.asServed(own), map[string]any{"metadata": metadata})
	}
	if applied.digest(ctx, r, out) == out.digest {
		return out.digest, out.lookups
	}
	if again := applied.orAsBeforeApply(ctx, r, applied.renderLike(ctx, r, out), out); again.unchanged {
		return applied.digest(ctx, r, again), again.lookups
	}
	return out.digest, out.lookups
}

// stableView returns the fields of a lookup result that an apply does not change, for a digest.
// It adds the values that charts look up because they are only made at run time, such as a Service's address.
func stableView(live, declared map[string]any, listed bool) map[string]any {
	switch {
	case live == nil && declared == nil:
		return nil
	case declared != nil && declared["kind"] == "Service":
		return map[string]any{"declared": declared, "ip": field.String(live, "spec", "clusterIP"), "status": field.Map(live, "status")}
	case declared != nil && declared["kind"] == "Secret":
		return map[string]any{"declared": declared, "data": chart.Merge(field.Map(live, "data"), field.Map(declared, "data"))}
	case declared != nil:
		return declared
	}
	obj := field.Copy(live)
	for _, name := range []string{"resourceVersion", "generation", "managedFields"} {
		unstructured.RemoveNestedField(obj, "metadata", name)
	}
	if listed { // such as the Nodes, whose status changes all the time
		delete(obj, "status")
	}
	return obj
}

// DigestOfAnswer covers the cluster's answer to a lookup, which may be nil, but for the fields that change all the time.
func DigestOfAnswer(live map[string]any) string {
	if _, isList := live["items"]; !isList {
		return unit.Hash(stableView(live, nil, false))
	}
	var items []any
	for _, item := range field.Maps(live, "items") {
		items = append(items, stableView(item, nil, true))
	}
	return unit.Hash(items...)
}
