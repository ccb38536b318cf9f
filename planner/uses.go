package planner

import (
	"slices"
	"strings"

	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/pods"
	"kdag.dev/kdag/object"
)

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

// transitiveUses lists some objects, and all that they use, directly or not.
func (x *index) transitiveUses(roots []*node) []*node { return closure(roots, x.uses) }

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
