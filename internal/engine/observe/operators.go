package observe

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
	"kdag.dev/kdag/readiness"
)

// RunningOperator finds a workload in the cluster that has an available pod, and whose RBAC names a custom resource's kind.
// It finds none for a user who may not list workloads and roles in all namespaces. The cluster is read at most once.
func (d *Definitions) RunningOperator(ctx context.Context, resource *object.Object) (id object.ID, found bool) {
	d.readOperators.Do(func() { d.operators = listOperators(ctx, d.api) })
	plural := map[schema.GroupKind]string{}
	if served, err := d.api.Resolve(resource.GroupVersionKind()); err == nil {
		plural[resource.ID.GroupKind()] = served.Plural
	}
	operators := planner.OperatorsOf(resource, d.operators, planner.Snapshot{Resources: plural})
	if len(operators) == 0 {
		return id, false
	}
	return operators[0], true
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
			if !slices.Contains(kinds.Workloads, kind) || readiness.Of(o.Content).Serving {
				objects = append(objects, o.Manifest())
			}
		}
	}
	return objects
}
