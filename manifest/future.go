package manifest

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

	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/manifest/internal/check"
	"kdag.dev/kdag/manifest/internal/helm"
)

// A future is the cluster as it will be once the input is applied, as far as one round of rendering knows.
type future struct {
	*loader
	kubeVersion string
	served      []string
	// declared holds the input's objects but its hooks, which come and go.
	declared map[schema.GroupKind][]*Object
}

func (l *loader) futureOf(ctx context.Context, plain []*Object, renderings []*rendering) *future {
	f := &future{loader: l, declared: map[schema.GroupKind][]*Object{}}
	objects := slices.Clip(plain)
	for _, r := range renderings {
		objects = append(objects, r.objects()...)
	}
	for _, o := range objects {
		if kind := o.GroupVersionKind().GroupKind(); !isHook(o) || kind == kinds.CRD {
			f.declared[kind] = append(f.declared[kind], o)
		}
	}
	o := l.options.Helm
	f.kubeVersion, f.served = helm.DefaultKubeVersion, helm.DefaultAPIVersions()
	if o.Cluster != nil && slices.ContainsFunc(l.renderings, func(r *rendering) bool { return r.chart != nil }) {
		var err error
		f.kubeVersion, f.served, err = o.Cluster.Capabilities(ctx)
		l.fail(err)
	}
	return f
}

// request describes the future to one release.
func (f *future) request(ctx context.Context, r *rendering, revision int) helm.Request {
	own := cmp.Or(r.current, r.stored, &output{})
	return helm.Request{
		Release: r.release.Name, Namespace: r.release.Namespace, Revision: revision,
		KubeVersion: f.kubeVersionOf(r), APIVersions: f.apiVersionsOf(r),
		Lookup: func(apiVersion, kind, namespace, name string) (map[string]any, error) {
			return f.answer(ctx, r, own, Lookup{apiVersion, kind, namespace, name}, overlay)
		},
	}
}

func (f *future) kubeVersionOf(r *rendering) string {
	return cmp.Or(f.options.Helm.KubeVersion, r.kubeVersion, f.kubeVersion)
}

// apiVersionsOf leaves out what the release's own templates define, as Helm does.
// Otherwise a chart that makes a CRD unless it exists would change in each round.
func (f *future) apiVersionsOf(r *rendering) []string {
	all := slices.Concat(f.served, f.options.Helm.APIVersions, r.apiVersions)
	var own []string
	if r.current != nil {
		own = apisOf(r.current.objects)
	}
	for _, api := range apisOf(slices.Concat(f.declared[kinds.CRD], f.declared[kinds.APIService], r.crds)) {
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
func apisOf(objects []*Object) (apis []string) {
	for _, o := range objects {
		switch group := o.text("spec", "group"); o.GroupVersionKind().GroupKind() {
		case kinds.CRD:
			for _, version := range field.Maps(o.Object, "spec", "versions") {
				if api := group + "/" + field.String(version, "name"); field.Bool(version, "served") {
					apis = append(apis, api, api+"/"+o.text("spec", "names", "kind"))
				}
			}
		case kinds.APIService:
			apis = append(apis, group+"/"+o.text("spec", "version"))
		}
	}
	return apis
}

// digest covers all that an output depends on. It leaves out what the release itself
// brings about, and what its chart cannot be asking for, so that applying it does not change it.
func (f *future) digest(ctx context.Context, r *rendering, out *output) string {
	var seen []any
	if r.chart.Mentions("KubeVersion") || r.chart.KubeVersion != "" {
		seen = append(seen, f.kubeVersionOf(r))
	}
	if r.chart.Mentions("APIVersions") {
		own := apisOf(out.objects)
		seen = append(seen, strings.Join(slices.DeleteFunc(f.apiVersionsOf(r), func(api string) bool {
			group, _, _ := strings.Cut(api, "/")
			return slices.Contains(own, api) || !r.chart.Mentions(group)
		}), " "))
	}
	for _, lookup := range out.lookups {
		answer, _ := f.answer(ctx, r, out, lookup, lasting) // Load reports the error
		seen = append(seen, lookup, answer)
	}
	return r.inputDigest() + hashOf(seen...)
}

// A blend makes one object of what the cluster has and what the input declares. Either may be nil.
type blend func(live, declared map[string]any, own, listed bool) map[string]any

// answer is what lookup gives. The release's own objects are never laid over the
// cluster's, since a chart that makes an object only if it is absent would then drop it.
func (f *future) answer(ctx context.Context, r *rendering, out *output, lookup Lookup, blend blend) (map[string]any, error) {
	live, err := f.lookup(ctx, r, lookup)
	if err != nil {
		return nil, err
	}
	one := func(live map[string]any, lookup Lookup, listed bool) map[string]any {
		if r.owns(out, lookup) {
			return blend(live, nil, true, listed)
		}
		for _, o := range f.declared[lookup.groupKind()] {
			if o.Release != r.release && f.isAnswer(o, lookup) {
				return blend(live, f.asServed(o), false, listed)
			}
		}
		return blend(live, nil, false, listed)
	}
	if lookup.Name != "" {
		if object := one(live, lookup, false); object != nil {
			return object, nil
		}
		return map[string]any{}, nil
	}
	found := map[Lookup]map[string]any{}
	for _, o := range f.declared[lookup.groupKind()] {
		if item := (Lookup{lookup.APIVersion, lookup.Kind, f.namespaceOf(o), o.GetName()}); o.Release != r.release && (lookup.Namespace == "" || item.Namespace == "" || item.Namespace == lookup.Namespace) {
			found[item] = nil
		}
	}
	for _, item := range field.Maps(live, "items") {
		found[Lookup{lookup.APIVersion, lookup.Kind, field.String(item, "metadata", "namespace"), field.String(item, "metadata", "name")}] = item
	}
	items := []any{}
	for _, key := range slices.SortedFunc(maps.Keys(found), func(a, b Lookup) int { return cmp.Compare(a.Namespace+"/"+a.Name, b.Namespace+"/"+b.Name) }) {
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
	return copyJSON(helm.Merge(live, declared))
}

// lasting is the blend for a digest: it is the same before an apply and after.
// The exceptions are what charts look up just because it is made at run time.
func lasting(live, declared map[string]any, own, listed bool) map[string]any {
	switch {
	case own, live == nil && declared == nil:
		return nil
	case declared != nil && declared["kind"] == "Service":
		return map[string]any{"declared": declared, "ip": field.String(live, "spec", "clusterIP"), "status": field.Map(live, "status")}
	case declared != nil && declared["kind"] == "Secret":
		return map[string]any{"declared": declared, "data": helm.Merge(field.Map(live, "data"), field.Map(declared, "data"))}
	case declared != nil:
		return declared
	}
	object := copyJSON(live)
	for _, name := range []string{"resourceVersion", "generation", "managedFields"} {
		unstructured.RemoveNestedField(object, "metadata", name)
	}
	if listed { // such as the Nodes, whose status never rests
		delete(object, "status")
	}
	return object
}

// asServed gives a declared object as a server would return it, but for what only a server can add.
func (f *future) asServed(o *Object) map[string]any {
	object := maps.Clone(o.Object)
	if namespace := f.namespaceOf(o); namespace != "" {
		object = helm.Merge(object, map[string]any{"metadata": map[string]any{"namespace": namespace}})
	}
	if o.GetKind() == "Secret" {
		for key, value := range field.StringMap(object, "stringData") {
			object = helm.Merge(object, map[string]any{"data": map[string]any{key: base64.StdEncoding.EncodeToString([]byte(value))}})
		}
		delete(object, "stringData")
	}
	return object
}

func (f *future) isAnswer(o *Object, lookup Lookup) bool {
	return o.GetName() == lookup.Name && (f.namespaceOf(o) == "" || f.namespaceOf(o) == lookup.Namespace)
}

// namespaceOf anticipates settleNamespaces.
func (f *future) namespaceOf(o *Object) string {
	kind := o.GroupVersionKind().GroupKind()
	if namespaced, known := check.Scope(kind); known && !namespaced || !known && slices.ContainsFunc(f.declared[kinds.CRD], func(crd *Object) bool {
		return kinds.DefinedBy(crd.Object) == kind && crd.text("spec", "scope") == "Cluster"
	}) {
		return ""
	}
	return cmp.Or(o.GetNamespace(), o.homeNamespace, f.options.Namespace, "default")
}

// owns tells whether a lookup names the release's Namespace, or an object that it makes.
func (r *rendering) owns(out *output, lookup Lookup) bool {
	kind := lookup.groupKind()
	if kind == (schema.GroupKind{Kind: "Namespace"}) && lookup.Name == r.release.Namespace {
		return true
	}
	return lookup.Name != "" && slices.ContainsFunc(out.objects, func(o *Object) bool {
		return o.GetName() == lookup.Name && o.GroupVersionKind().GroupKind() == kind &&
			(lookup.Namespace == "" || lookup.Namespace == cmp.Or(o.GetNamespace(), r.release.Namespace))
	})
}

func (l Lookup) groupKind() schema.GroupKind {
	return schema.FromAPIVersionAndKind(l.APIVersion, l.Kind).GroupKind()
}

// lookup asks the cluster, once for a whole Load. A refusal ends the Load: taken for "absent", it would make a new password.
func (l *loader) lookup(ctx context.Context, r *rendering, lookup Lookup) (map[string]any, error) {
	cluster := l.options.Helm.Cluster
	if cluster == nil {
		return nil, nil
	}
	ask, _ := l.lookups.LoadOrStore(lookup, sync.OnceValues(func() (map[string]any, error) { return cluster.Lookup(ctx, lookup) }))
	object, err := ask.(func() (map[string]any, error))()
	if err != nil {
		what := strings.Trim(lookup.Namespace+"/"+strings.ToLower(lookup.Kind)+"/"+lookup.Name, "/")
		l.fail(fmt.Errorf("release %s: its chart looks up %s: %w", r.release.Name, what, err))
	}
	return object, err
}

// copyJSON copies maps and lists, whatever the types of the leaves.
func copyJSON[T any](value T) T {
	switch original := any(value).(type) {
	case map[string]any:
		fields := make(map[string]any, len(original))
		for key, field := range original {
			fields[key] = copyJSON(field)
		}
		return any(fields).(T)
	case []any:
		items := make([]any, len(original))
		for i, item := range original {
			items[i] = copyJSON(item)
		}
		return any(items).(T)
	}
	return value
}
