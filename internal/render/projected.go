package render

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/internal/input/chart"
	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/scope"
	"kdag.dev/kdag/object"
)

// A projectedCluster is the live state with the input laid over it, as far as one round of rendering knows the input.
type projectedCluster struct {
	*renderer
	kubeVersion string
	served      []string
	// declared holds the input's objects but its hooks, which come and go.
	declared map[schema.GroupKind][]*object.Object
	// hidden are objects that lookups do not find, and override, unless it is nil, changes those that they do.
	// Both are for trial renders.
	hidden   []object.Lookup
	override func(lookup object.Lookup, live map[string]any) map[string]any
	// appliedAlready is set in a trial render for the time after the apply, when the cluster has the generated values of the output.
	appliedAlready bool
	scopes         scope.Resolver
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

func (f *projectedCluster) kubeVersionOf(r *rendering) string {
	if r.OnlyOffline && f.cluster != nil {
		return cmp.Or(f.options.Helm.KubeVersion, f.kubeVersion)
	}
	return cmp.Or(f.options.Helm.KubeVersion, r.KubeVersion, f.kubeVersion)
}

// apiVersionsOf leaves out what the release's own templates define, as Helm does.
// Otherwise a chart that makes a CRD unless it exists would change in each round.
func (f *projectedCluster) apiVersionsOf(r *rendering) []string {
	all := slices.Concat(f.served, f.options.Helm.APIVersions)
	if !r.OnlyOffline || f.cluster == nil {
		all = append(all, r.APIVersions...)
	}
	own := apisOf(cmp.Or(r.current, r.stored, &output{}).objects)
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

// namespaceOf returns the namespace that an object will get. A kind that is not known counts as namespaced.
func (f *projectedCluster) namespaceOf(o *object.Object) string {
	namespace, _ := f.scopes.Namespace(o)
	return namespace
}
