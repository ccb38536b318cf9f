package planner

import (
	"slices"

	"kdag.dev/kdag/internal/model/admission"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/pods"
	"kdag.dev/kdag/object"
)

// serviceCallers lists the objects that can make the API server call a Service: webhook configurations, APIServices and CRDs.
func (x *index) serviceCallers() []*node {
	return append(x.all(admission.CallerKinds...), x.byKind[kinds.CRD]...)
}

// servicesOf lists the Services that the API server calls for a webhook
// configuration, an APIService or a CRD. The node may be nil.
func servicesOf(n *node) []object.ID {
	if n == nil {
		return nil
	}
	return admission.ServicesOf(n.Object)
}

// selectedWorkloads lists the workloads that a Service, which may be nil, selects.
// Jobs are left out: one that shares their labels serves nothing.
func (x *index) selectedWorkloads(service *node) []*node {
	if service == nil {
		return nil
	}
	selector := field.StringMap(service.Object.Object, "spec", "selector")
	return filter(x.workloads[service.ID.Namespace], func(n *node) bool { return !n.runsToEnd() && pods.Selected(n.pods, selector) })
}

// backendsOf lists the input's Services among those that servicesOf lists, and their workloads.
func (x *index) backendsOf(n *node) []*node {
	var parts []*node
	for _, id := range servicesOf(n) {
		if service := x.byID[id]; service != nil && !slices.Contains(parts, service) {
			parts = append(append(parts, service), x.selectedWorkloads(service)...)
		}
	}
	return parts
}
