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

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/internal/input/chart"
	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/scope"
	"kdag.dev/kdag/internal/model/unit"
	"kdag.dev/kdag/object"
)

// A projectedCluster is the live state with the input laid over it, as far as one round of rendering knows the input.
type projectedCluster struct {
	*renderer
	kubeVersion string
	served      []string
	// declared holds the input's objects but its hooks, which come and go.
	declared map[schema.GroupKind][]*object.Object
	scopes   scope.Resolver
}

func (l *renderer) project(ctx context.Context, plain []*object.Object, renderings []*rendering) *projectedCluster {
	f := &projectedCluster{renderer: l, declared: map[schema.GroupKind][]*object.Object{}}
	objects := slices.Clip(plain)
	for _, r := range renderings {
		objects = append(objects, r.objects()...)
	}
	for _, o := range objects {
		if kind := o.GroupVersionKind().GroupKind(); !annotations.IsHook(o) || kind == kinds.CRD {
			f.declared[kind] = append(f.declared[kind], o)
		}
	}
	f.scopes = scope.New(f.declared[kinds.CRD], l.options.Namespace, func(schema.GroupKind) (namespaced, known bool) { return true, true })
	f.kubeVersion, f.served = chart.DefaultKubeVersion, chart.DefaultAPIVersions()
	if l.cluster != nil && slices.ContainsFunc(l.renderings, func(r *rendering) bool { return r.Templates != nil }) {
		var err error
		f.kubeVersion, f.served, err = l.cluster.Capabilities(ctx)
		l.fail(err)
	}
	return f
}

// request describes the projected cluster to one release.
func (f *projectedCluster) request(ctx context.Context, r *rendering, revision int) unit.Request {
	own := cmp.Or(r.current, r.stored, &output{})
	return unit.Request{
		Revision: revision, KubeVersion: f.kubeVersionOf(r), APIVersions: f.apiVersionsOf(r),
		Lookup: func(apiVersion, kind, namespace, name string) (map[string]any, error) {
			return f.answer(ctx, r, own, lookupOf(apiVersion, kind, namespace, name), overlay)
		},
	}
}

func (f *projectedCluster) kubeVersionOf(r *rendering) string {
	return cmp.Or(f.options.Helm.KubeVersion, r.KubeVersion, f.kubeVersion)
}

// apiVersionsOf leaves out what the release's own templates define, as Helm does.
// Otherwise a chart that makes a CRD unless it exists would change in each round.
func (f *projectedCluster) apiVersionsOf(r *rendering) []string {
	all := slices.Concat(f.served, f.options.Helm.APIVersions, r.APIVersions)
	var own []string
	if r.current != nil {
		own = apisOf(r.current.objects)
	}
	for _, api := range apisOf(slices.Concat(f.declared[kinds.CRD], f.declared[kinds.APIService], r.Objects)) {
		if !slices.Contains(own, api) {
			all = append(all, api)
		}
	}
	// A group may have kinds from several releases.
	for _, api := range all {
		if strings.Count(api, "/") == 2 && slices.Contains(own, api[:strings.LastIndex(api, "/")]) {
			all = append(all, api[:strings.LastIndex(api, "/")])
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// apisOf gives each GROUP/VERSION and GROUP/VERSION/KIND that objects add to a cluster.
func apisOf(objects []*object.Object) (apis []string) {
	for _, o := range objects {
		switch group := field.String(o.Object, "spec", "group"); o.GroupVersionKind().GroupKind() {
		case kinds.CRD:
			for _, version := range field.Maps(o.Object, "spec", "versions") {
				if api := group + "/" + field.String(version, "name"); field.Bool(version, "served") {
					apis = append(apis, api, api+"/"+field.String(o.Object, "spec", "names", "kind"))
				}
			}
		case kinds.APIService:
			apis = append(apis, group+"/"+field.String(o.Object, "spec", "version"))
		}
	}
	return apis
}

// digest covers all that an output depends on. It leaves out what the release itself
// brings about, and what its chart cannot be asking for, so that applying it does not change it.
func (f *projectedCluster) digest(ctx context.Context, r *rendering, out *output) string {
	var seen []any
	if r.Templates.Mentions("KubeVersion") {
		seen = append(seen, f.kubeVersionOf(r))
	}
	if r.Templates.Mentions("APIVersions") {
		own := apisOf(out.objects)
		seen = append(seen, strings.Join(slices.DeleteFunc(f.apiVersionsOf(r), func(api string) bool {
			group, _, _ := strings.Cut(api, "/")
			return slices.Contains(own, api) || !r.Templates.Mentions(group)
		}), " "))
	}
	for _, lookup := range out.lookups {
		answer, _ := f.answer(ctx, r, out, lookup, stableView) // Render reports the error
		seen = append(seen, lookup, answer)
	}
	return r.inputDigest() + unit.Hash(seen...)
}

// A blend makes one object of what the cluster has and what the input declares. Either may be nil.
type blend func(live, declared map[string]any, own, listed bool) map[string]any

// answer is what lookup gives. The release's own objects are never laid over the
// cluster's, since a chart that makes an object only if it is absent would then drop it.
func (f *projectedCluster) answer(ctx context.Context, r *rendering, out *output, lookup object.Lookup, blend blend) (map[string]any, error) {
	live, err := f.lookup(ctx, r, lookup)
	if err != nil {
		return nil, err
	}
	one := func(live map[string]any, lookup object.Lookup, listed bool) map[string]any {
		if r.owns(out, lookup) {
			return blend(live, nil, true, listed)
		}
		for _, o := range f.declared[kindOf(lookup)] {
			if o.Release != r.Release && f.isAnswer(o, lookup) {
				return blend(live, f.asServed(o), false, listed)
			}
		}
		return blend(live, nil, false, listed)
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
		found[lookupOf(lookup.APIVersion, lookup.Kind, field.String(item, "metadata", "namespace"), field.String(item, "metadata", "name"))] = item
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

// overlay is the blend that templates see. It is a copy, since they may change it.
func overlay(live, declared map[string]any, _, _ bool) map[string]any {
	if live == nil && declared == nil {
		return nil
	}
	return field.Copy(chart.Merge(live, declared))
}

// stableView returns the fields of a lookup result that an apply does not change, for a digest.
// It adds the values that charts look up because they are only made at run time, such as a Service's address.
func stableView(live, declared map[string]any, own, listed bool) map[string]any {
	switch {
	case own, live == nil && declared == nil:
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
	if listed { // such as the Nodes, whose status never rests
		delete(obj, "status")
	}
	return obj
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

// owns tells whether a lookup names the release's Namespace, or an object that it makes.
func (r *rendering) owns(out *output, lookup object.Lookup) bool {
	kind := kindOf(lookup)
	if kind == (schema.GroupKind{Kind: "Namespace"}) && lookup.Name == r.Release.Namespace {
		return true
	}
	return lookup.Name != "" && slices.ContainsFunc(out.objects, func(o *object.Object) bool {
		return o.GetName() == lookup.Name && o.GroupVersionKind().GroupKind() == kind &&
			(lookup.Namespace == "" || lookup.Namespace == cmp.Or(o.GetNamespace(), r.Release.Namespace))
	})
}

func kindOf(l object.Lookup) schema.GroupKind {
	return schema.FromAPIVersionAndKind(l.APIVersion, l.Kind).GroupKind()
}

// lookup asks the cluster, once for a whole render. A refusal ends the render: taken for "absent", it would make a new password.
func (l *renderer) lookup(ctx context.Context, r *rendering, lookup object.Lookup) (map[string]any, error) {
	cluster := l.cluster
	if cluster == nil {
		return nil, nil
	}
	ask, _ := l.lookups.LoadOrStore(lookup, sync.OnceValues(func() (map[string]any, error) { return cluster.Lookup(ctx, lookup) }))
	obj, err := ask.(func() (map[string]any, error))()
	if err != nil {
		what := strings.Trim(lookup.Namespace+"/"+strings.ToLower(lookup.Kind)+"/"+lookup.Name, "/")
		l.fail(fmt.Errorf("release %s: its chart looks up %s: %w", r.Release.Name, what, err))
	}
	return obj, err
}

// namespaceOf returns the namespace that an object will get. A kind that is not known counts as namespaced.
func (f *projectedCluster) namespaceOf(o *object.Object) string {
	namespace, _ := f.scopes.Namespace(o)
	return namespace
}

func lookupOf(apiVersion, kind, namespace, name string) object.Lookup {
	return object.Lookup{APIVersion: apiVersion, Kind: kind, Namespace: namespace, Name: name}
}
