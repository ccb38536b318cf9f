package observe

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
	"kdag.dev/kdag/readiness"
)

// Operators finds the operators that run in a cluster. It reads the cluster at most once, and is safe for concurrent use. The zero value works.
type Operators struct {
	mu sync.Mutex
	// candidates are the running workloads, the roles and the bindings.
	candidates []*object.Object
	// found has the operators of each kind in each namespace, under an ID with no name.
	found map[object.ID][]object.ID
}

// Of finds a workload that has an available pod, and whose RBAC names a custom resource's kind.
// It finds none for a user who may not list workloads and roles in all namespaces.
func (o *Operators) Of(ctx context.Context, api client.API, resource *object.Object) (id object.ID, found bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.found == nil {
		o.candidates, o.found = listOperators(ctx, api), map[object.ID][]object.ID{}
	}
	key := object.ID{Group: resource.ID.Group, Kind: resource.ID.Kind, Namespace: resource.ID.Namespace}
	if _, known := o.found[key]; !known {
		plural := map[schema.GroupKind]string{}
		if served, err := api.Resolve(resource.GroupVersionKind()); err == nil {
			plural[resource.ID.GroupKind()] = served.Plural
		}
		o.found[key] = planner.OperatorsOf(resource, o.candidates, planner.Snapshot{Resources: plural})
	}
	if len(o.found[key]) == 0 {
		return id, false
	}
	return o.found[key][0], true
}

func listOperators(ctx context.Context, api client.API) (objects []*object.Object) {
	for _, kind := range []schema.GroupKind{kinds.ClusterRoleBinding, kinds.ClusterRole, kinds.RoleBinding, kinds.Role, kinds.Deployment, kinds.StatefulSet} {
		resource, err := api.ResolveNear(kind.WithVersion("v1"))
		if err != nil {
			return nil
		}
		listed, err := api.List(ctx, client.Query{Resource: resource, Depth: client.Whole})
		if err != nil {
			return nil
		}
		for _, o := range listed {
			if !kinds.IsWorkload(kind) || readiness.Of(o.Content).Serving {
				objects = append(objects, o.Manifest())
			}
		}
	}
	return objects
}
