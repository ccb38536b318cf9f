package observe

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/object"
)

// Definitions finds the CRD of a kind: in the input, or else in the cluster, once.
type Definitions struct {
	api   client.API
	input map[schema.GroupKind]*object.Object

	mu      sync.Mutex
	current map[schema.GroupKind]func() *unstructured.Unstructured
}

// NewDefinitions indexes the CRDs among some objects.
func NewDefinitions(api client.API, objects []*object.Object) *Definitions {
	d := &Definitions{api: api, input: map[schema.GroupKind]*object.Object{}, current: map[schema.GroupKind]func() *unstructured.Unstructured{}}
	for _, o := range objects {
		if o.ID.GroupKind() == kinds.CRD {
			d.input[kinds.DefinedBy(o.Object)] = o
		}
	}
	return d
}

// InInput returns the input's CRD for a kind, or nil.
func (d *Definitions) InInput(kind schema.GroupKind) *object.Object { return d.input[kind] }

// Of returns an empty object where there is no CRD, or no right to read it.
func (d *Definitions) Of(ctx context.Context, kind schema.GroupKind) *unstructured.Unstructured {
	if crd := d.input[kind]; crd != nil && len(client.Defined(crd.Object)) > 0 {
		return &crd.Unstructured
	}
	resource, err := d.api.ResolveNear(kind.WithVersion(""))
	if err != nil {
		return &unstructured.Unstructured{}
	}
	d.mu.Lock()
	if d.current[kind] == nil {
		d.current[kind] = sync.OnceValue(func() *unstructured.Unstructured {
			if crd, _ := d.api.Get(ctx, client.CRDs.At("", resource.Plural+"."+kind.Group), client.Whole); crd != nil {
				return crd.Content
			}
			return &unstructured.Unstructured{}
		})
	}
	read := d.current[kind]
	d.mu.Unlock()
	return read()
}
