package render

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/internal/input/chart"
	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/payload"
	"kdag.dev/kdag/internal/model/redact"
	"kdag.dev/kdag/object"
)

// A mergeFunc makes one object of what the cluster has and what the input declares. Either may be nil.
type mergeFunc func(live, declared map[string]any, listed bool) map[string]any

// answer is what lookup gives. The release's own objects are never laid over the
// cluster's, since a chart that makes an object only if it is absent would then drop it.
func (f *projectedCluster) answer(ctx context.Context, r *rendering, lookup object.Lookup, merge mergeFunc) (map[string]any, error) {
	live, err := f.lookup(ctx, r, lookup)
	if err != nil {
		return nil, err
	}
	one := func(live map[string]any, lookup object.Lookup, listed bool) map[string]any {
		for _, o := range f.declared[kindOf(lookup)] {
			if o.Release != r.Release && f.isAnswer(o, lookup) {
				return merge(live, f.asServed(o), listed)
			}
		}
		return merge(live, nil, listed)
	}
	if lookup.Name != "" {
		if obj := one(live, lookup, false); obj != nil {
			return obj, nil
		}
		return map[string]any{}, nil
	}
	found := map[object.Lookup]map[string]any{}
	for _, o := range f.declared[kindOf(lookup)] {
		item := lookupOf(lookup.APIVersion, lookup.Kind, f.namespaceOf(o), o.GetName())
		if o.Release != r.Release && (lookup.Namespace == "" || item.Namespace == "" || item.Namespace == lookup.Namespace) {
			found[item] = nil
		}
	}
	for _, item := range field.Maps(live, "items") {
		found[lookupOfItem(lookup, item)] = item
	}
	items := []any{}
	for _, key := range slices.SortedFunc(maps.Keys(found), func(a, b object.Lookup) int { return cmp.Compare(a.Namespace+"/"+a.Name, b.Namespace+"/"+b.Name) }) {
		if item := one(found[key], key, true); item != nil {
			items = append(items, item)
		}
	}
	if live == nil && len(items) == 0 {
		return map[string]any{}, nil
	}
	return map[string]any{"apiVersion": lookup.APIVersion, "kind": lookup.Kind + "List", "metadata": map[string]any{}, "items": items}, nil
}

// overlay is the mergeFunc that templates see. It is a copy, since they may change it.
func overlay(live, declared map[string]any, _ bool) map[string]any {
	if live == nil && declared == nil {
		return nil
	}
	return field.Copy(chart.Merge(live, declared))
}

// asServed gives a declared object as a server would return it, but for what only a server can add.
func (f *projectedCluster) asServed(o *object.Object) map[string]any {
	obj := maps.Clone(o.Object)
	if namespace := f.namespaceOf(o); namespace != "" {
		obj = chart.Merge(obj, map[string]any{"metadata": map[string]any{"namespace": namespace}})
	}
	if o.GetKind() == "Secret" {
		for key, value := range field.StringMap(obj, "stringData") {
			obj = chart.Merge(obj, map[string]any{"data": map[string]any{key: base64.StdEncoding.EncodeToString([]byte(value))}})
		}
		delete(obj, "stringData")
	}
	return obj
}

func (f *projectedCluster) isAnswer(o *object.Object, lookup object.Lookup) bool {
	return o.GetName() == lookup.Name && (f.namespaceOf(o) == "" || f.namespaceOf(o) == lookup.Namespace)
}

func kindOf(l object.Lookup) schema.GroupKind {
	return schema.FromAPIVersionAndKind(l.APIVersion, l.Kind).GroupKind()
}

func lookupOf(apiVersion, kind, namespace, name string) object.Lookup {
	return object.Lookup{APIVersion: apiVersion, Kind: kind, Namespace: namespace, Name: name}
}

// lookupOfItem returns the lookup that names one object in the answer to another lookup.
func lookupOfItem(l object.Lookup, item map[string]any) object.Lookup {
	return lookupOf(l.APIVersion, l.Kind, field.String(item, "metadata", "namespace"), field.String(item, "metadata", "name"))
}

// lookup asks the cluster, once for a whole render. A refusal ends the render: taken for "absent", it would make a new password.
func (f *projectedCluster) lookup(ctx context.Context, r *rendering, lookup object.Lookup) (map[string]any, error) {
	live, err := f.ask(ctx, lookup)
	if err != nil {
		what := strings.Trim(lookup.Namespace+"/"+strings.ToLower(lookup.Kind)+"/"+lookup.Name, "/")
		f.fail(fmt.Errorf("release %s: its chart looks up %s: %w", r.Release.Name, what, err))
	}
	if lookup.Name != "" || live == nil {
		return f.asSeen(lookup, live), err
	}
	items := []any{}
	for _, item := range field.Maps(live, "items") {
		id := lookupOfItem(lookup, item)
		if item := f.asSeen(id, item); item != nil {
			items = append(items, item)
		}
	}
	return payload.With(live, items, "items"), err
}

// asSeen returns a live object, which may be nil, as a trial render is to see it.
func (f *projectedCluster) asSeen(id object.Lookup, live map[string]any) map[string]any {
	if slices.ContainsFunc(f.hidden, func(h object.Lookup) bool {
		return kindOf(h) == kindOf(id) && h.Name == id.Name && (h.Namespace == "" || h.Namespace == id.Namespace)
	}) {
		return nil
	}
	if f.override != nil && id.Name != "" {
		return f.override(id, live)
	}
	return live
}

func (l *renderer) ask(ctx context.Context, lookup object.Lookup) (map[string]any, error) {
	if l.cluster == nil {
		return nil, nil
	}
	ask, _ := l.lookups.LoadOrStore(lookup, sync.OnceValues(func() (map[string]any, error) { return l.cluster.Lookup(ctx, lookup) }))
	return ask.(func() (map[string]any, error))()
}

// liveObject returns the cluster's copy of a rendered object, or nil. Without the right to read it, the apply fails and says so.
func (f *projectedCluster) liveObject(ctx context.Context, r *rendering, o *object.Object) map[string]any {
	if annotations.IsHelmTest(o) || o.GetName() == "" {
		return nil
	}
	live, err := f.ask(ctx, cmp.Or(r.renamed[r.lookupFor(o)], r.lookupFor(o)))
	if err != nil && !apierrors.IsForbidden(err) {
		f.fail(fmt.Errorf("read the %s %s of release %s: %w", o.GetKind(), o.GetName(), r.Release, err))
	}
	if f.appliedAlready {
		return nil
	}
	return live
}

func (r *rendering) lookupFor(o *object.Object) object.Lookup {
	return lookupOf(o.GetAPIVersion(), o.GetKind(), cmp.Or(o.GetNamespace(), r.Release.Namespace), o.GetName())
}

// ownObject returns the one among a release's objects that a lookup names, or nil.
func (r *rendering) ownObject(objects []*object.Object, lookup object.Lookup) *object.Object {
	for _, o := range objects {
		if o.GetName() == lookup.Name && o.GroupVersionKind().GroupKind() == kindOf(lookup) &&
			(lookup.Namespace == "" || lookup.Namespace == r.lookupFor(o).Namespace) {
			return o
		}
	}
	return nil
}

// dataOf returns the decoded values of a Secret, or the data of any other object.
func dataOf(content map[string]any) map[string]string {
	if content["kind"] == "Secret" {
		return redact.SecretValues(content)
	}
	return field.StringMap(content, "data")
}
