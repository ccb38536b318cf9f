// Package scope decides which namespace an object's ID has. It is the only place that does.
//
// The scope of a kind may become known at three times: when the input is read, when the cluster is
// observed, and when an operator creates a CRD in the middle of a run. Each of them asks a [Resolver].
package scope

import (
	"cmp"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/payload"
	"kdag.dev/kdag/object"
)

// A Served reports whether a kind is namespaced, if the cluster serves it.
type Served func(schema.GroupKind) (namespaced, known bool)

// A Resolver knows the scope of the built-in kinds, of those that the input defines, and of those that the cluster serves.
type Resolver struct {
	defaultNamespace string
	defined          map[schema.GroupKind]bool
	served           Served
}

// New indexes the CRDs among some objects. served may be nil.
func New(objects []*object.Object, defaultNamespace string, served Served) Resolver {
	r := Resolver{cmp.Or(defaultNamespace, "default"), map[schema.GroupKind]bool{}, served}
	for _, o := range objects {
		if o.GroupVersionKind().GroupKind() != kinds.CRD {
			continue
		}
		// A CRD that is only a reference may not give its scope. In v1beta1 the default is Namespaced.
		if written := field.String(o.Object, "spec", "scope"); written != "" || !annotations.IsReference(o) {
			r.defined[kinds.DefinedBy(o.Object)] = written != "Cluster"
		}
	}
	return r
}

func (r Resolver) namespaced(kind schema.GroupKind) (namespaced, known bool) {
	if namespaced, known := r.defined[kind]; known {
		return namespaced, true
	}
	if namespaced, known := kinds.Namespaced(kind); known || r.served == nil {
		return namespaced, known
	}
	return r.served(kind)
}

// ID makes an ID agree with the scope of its kind. If that is not known, it returns the ID as it is.
func (r Resolver) ID(id object.ID) (_ object.ID, known bool) {
	if namespaced, known := r.namespaced(id.GroupKind()); known {
		return r.IDAs(id, namespaced), true
	}
	return id, false
}

// IDAs returns the ID that an object has if its kind has that scope.
func (r Resolver) IDAs(id object.ID, namespaced bool) object.ID {
	id.Namespace = cmp.Or(id.Namespace, r.defaultNamespace)
	if !namespaced {
		id.Namespace = ""
	}
	return id
}

// Namespace returns the namespace that an object will get. An object of an unknown kind keeps the one that it names.
func (r Resolver) Namespace(o *object.Object) (namespace string, known bool) {
	kind, written := o.GroupVersionKind(), cmp.Or(o.ID.Namespace, o.GetNamespace())
	id, known := r.ID(object.ID{Group: kind.Group, Kind: kind.Kind, Namespace: cmp.Or(written, o.HomeNamespace)})
	if !known && o.Release == nil {
		return written, false
	}
	return id.Namespace, known
}

// Settle returns an object whose ID and metadata agree with the scope of its kind: the same one, or else a copy.
func (r Resolver) Settle(o *object.Object) (_ *object.Object, known bool) {
	namespace, known := r.Namespace(o)
	if namespace == o.ID.Namespace {
		return o, known
	}
	moved := *o
	moved.ID.Namespace, moved.SameIDHooks = namespace, nil
	moved.Object = payload.Without(o.Object, "metadata", "namespace")
	if namespace != "" {
		moved.Object = payload.With(o.Object, namespace, "metadata", "namespace")
	}
	for _, hook := range o.SameIDHooks {
		hook, _ = r.Settle(hook)
		moved.SameIDHooks = append(moved.SameIDHooks, hook)
	}
	return &moved, known
}
