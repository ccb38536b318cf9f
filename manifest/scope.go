package manifest

import (
	"cmp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/manifest/internal/check"
)

type scope struct{ namespaced, known bool }

// settleNamespaces makes each ID agree with the scope of its kind, and each
// object with its ID.
func (l *loader) settleNamespaces(objects []*Object) {
	scopes := map[schema.GroupKind]scope{kinds.Config: {known: true}}
	for kind, crd := range definitions(objects) {
		// A partial CRD may not say, and v1beta1 lets the scope default.
		if written := crd.text("spec", "scope"); written != "" || !isPartial(crd) {
			scopes[kind] = scope{namespaced: written != "Cluster", known: true}
		}
	}
	for _, o := range objects {
		kind := o.ID.GroupKind()
		s, settled := scopes[kind]
		if !settled {
			if s.namespaced, s.known = check.Scope(kind); !s.known && l.options.Scope != nil {
				s.namespaced, s.known = l.options.Scope(kind)
			}
			scopes[kind] = s
		}
		switch {
		case !s.known:
			o.ID.Namespace = o.GetNamespace()
			if o.Release != nil { // a run would give it its own namespace, and not the release's
				o.ID.Namespace = cmp.Or(o.ID.Namespace, o.homeNamespace)
			}
		case s.namespaced:
			o.ID.Namespace = cmp.Or(o.GetNamespace(), o.homeNamespace, l.options.Namespace, "default")
		}
		o.SetNamespace(o.ID.Namespace)
	}
}

// definitions gives the CRD of each kind that objects define.
func definitions(objects []*Object) map[schema.GroupKind]*Object {
	crds := map[schema.GroupKind]*Object{}
	for _, o := range objects {
		if o.ID.GroupKind() == kinds.CRD {
			crds[kinds.DefinedBy(o.Object)] = o
		}
	}
	return crds
}

// isPartial tells whether an object only points at one that something else makes.
func isPartial(o *Object) bool {
	exists := o.annotated("kapp.k14s.io/exists")
	noop := o.annotated("kapp.k14s.io/noop")
	return exists || noop
}

// text gives the string at path, or "" if there is none.
func (o *Object) text(path ...string) string {
	value, _, err := unstructured.NestedString(o.Object, path...)
	if err != nil {
		return ""
	}
	return value
}
