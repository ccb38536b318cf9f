package client

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"kdag.dev/kdag/internal/model/live"
)

// An API is what the engine asks of a cluster. [Client] implements and documents it, and unit tests fake the part that they need.
type API interface {
	Discovery
	Get(context.Context, Ref, Depth) (*live.Object, error)
	List(context.Context, Query) ([]*live.Object, error)
	ListWanted(ctx context.Context, q Query, wanted func(*live.Object) bool) (objects []*live.Object, version string, err error)
	Watch(ctx context.Context, q Query, version string, opened func(), changed func(current *live.Object, deleted bool)) (string, error)
	Log(ctx context.Context, namespace, pod, container string, previous bool, lines int) (string, error)

	Apply(context.Context, Ref, Write) (*live.Object, error)
	Create(context.Context, Ref, Write) (*live.Object, error)
	Update(context.Context, Ref, Write) (*live.Object, error)
	Patch(context.Context, Ref, Write) (*live.Object, error)
	SetLabel(ctx context.Context, ref Ref, uid types.UID, key string, value *string, reply Depth) (*live.Object, error)
	Delete(context.Context, Ref, metav1.Preconditions) (*live.Object, error)
	DeleteWith(context.Context, Ref, metav1.Preconditions, metav1.DeletionPropagation) (*live.Object, error)

	Limited(n int) API
	Now() time.Time
	Server() string
	User(context.Context) string
}

// A Discovery knows what a cluster serves.
type Discovery interface {
	Discover(ctx context.Context, since time.Time) error
	Define([]Resource)
	Serves(context.Context, Resource) bool
	Resolve(schema.GroupVersionKind) (Resource, error)
	ResolveNear(schema.GroupVersionKind) (Resource, error)
	Suggest(schema.GroupKind) (Resource, bool)
	Served() map[schema.GroupKind]Resource
	Stored() (resources []Resource, down []string)
	Down() []schema.GroupVersion
	Versions(schema.GroupKind) []Resource
	Version(context.Context) (string, error)
}

// ScopeIn returns a function that reports whether a kind is namespaced, if the cluster serves it.
func ScopeIn(d Discovery) func(schema.GroupKind) (namespaced, known bool) {
	return func(kind schema.GroupKind) (namespaced, known bool) {
		resource, err := d.Resolve(kind.WithVersion(""))
		return resource.Namespaced, err == nil
	}
}
