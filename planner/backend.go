package planner

import (
	"slices"
	"strings"

	"kdag.dev/kdag/internal/model/admission"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/pods"
	"kdag.dev/kdag/object"
)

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

func (n *node) runsToEnd() bool { return n.kind() == kinds.Job || n.kind() == kinds.CronJob }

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

// uses lists the objects of the input that must stay for this one to go on working.
func (x *index) uses(n *node) []*node {
	used := slices.Concat(x.bindingsOf(n), x.storageOf(n), x.pvcsOf(n), x.aggregated(n), []*node{x.roleOf(n), x.tokenAccount(n)})
	for _, r := range n.references() {
		used = append(used, x.byID[r.ID], x.issued[r.ID])
	}
	if n.kind() == kinds.Certificate {
		used = append(used, x.issuerOf(n))
	}
	return filter(used, func(n *node) bool { return n != nil })
}

// pvcsOf lists the input's PVCs that a StatefulSet's volumeClaimTemplates name.
func (x *index) pvcsOf(n *node) []*node {
	if n.kind() != kinds.StatefulSet {
		return nil
	}
	var candidates []*node
	for _, template := range field.Maps(n.Object.Object, "spec", "volumeClaimTemplates") {
		candidates = append(candidates, x.pvcs[idOf(kinds.PVC, n.ID.Namespace, field.String(template, "metadata", "name")+"-"+n.ID.Name)]...)
	}
	return filter(candidates, func(pvc *node) bool {
		_, ok := pods.PVCOrdinal(n.Object.Object, pvc.ID.Name)
		return ok
	})
}

// withoutOrdinal cuts a PVC's name at its last dash, so that all the PVCs of one template share a key.
func withoutOrdinal(pvc object.ID) object.ID {
	pvc.Name = pvc.Name[:max(0, strings.LastIndex(pvc.Name, "-"))]
	return pvc
}

// transitiveUses lists some objects, and all that they use, directly or not.
func (x *index) transitiveUses(roots []*node) []*node { return closure(roots, x.uses) }

// closure lists the roots and all that next leads to, nearest first.
func closure[T comparable](roots []T, next func(T) []T) []T {
	var found []T
	seen := map[T]bool{}
	for queue := slices.Clone(roots); len(queue) > 0; queue = queue[1:] {
		if n := queue[0]; !seen[n] {
			seen[n] = true
			found = append(found, n)
			queue = append(queue, next(n)...)
		}
	}
	return found
}
