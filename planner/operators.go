package planner

import (
	"kdag.dev/kdag/object"
)

// writers lists the long-running workloads that may change an object, or a subresource of it.
func (x *index) writers(n *node, subresource string, named bool) []*node {
	r := right{n.ID.Namespace, n.ID.Group, x.resourceOf(n.kind()) + subresource, "update patch", named}
	return filter(x.holders(r), func(workload *node) bool { return !workload.runsToEnd() && workload != n })
}

// OperatorsOf picks, among some workloads, roles and bindings, the workloads whose rights say that they give a custom resource its status.
func OperatorsOf(resource *object.Object, among []*object.Object, cluster Snapshot) (ids []object.ID) {
	n := &node{Step: Step{ID: resource.ID, Object: resource}}
	for _, operator := range read(among).index(Options{Cluster: cluster}, func(*node) Action { return ActionApply }).reconcilers(n) {
		ids = append(ids, operator.ID)
	}
	return ids
}

// reconcilers is the best guess at who gives a custom resource its status.
func (x *index) reconcilers(n *node) []*node {
	if found := x.writers(n, "/status", true); len(found) > 0 {
		return found
	}
	return x.writers(n, "", true)
}
