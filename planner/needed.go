package planner

import (
	"slices"

	"kdag.dev/kdag/internal/model/guard"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/rules"
	"kdag.dev/kdag/object"
)

// stillNeeded lists the leaving objects that the remaining ones cannot do without. x indexes both.
func stillNeeded(leaving input, x *index, options Options) []guard.Need {
	leaves := map[*object.Object]bool{}
	for _, n := range leaving.nodes {
		leaves[n.Object] = true
	}
	b := builder{x, newSink(x, forward, nil, nil)}
	b.runApplyRules([]applyRule{{rules.DependsOn, dependsOnRule}})
	isLeaving := func(n *node) bool { return n != nil && leaves[n.Object] }

	// What stays because it is needed must go on working too.
	ownNeeds := func(n *node) []*node {
		next := b.uses(n)
		for _, l := range b.outgoing[n] {
			next = append(next, l.to)
		}
		return filter(next, isLeaving)
	}

	var needs []guard.Need
	for _, n := range filter(b.objects, func(n *node) bool { return !isLeaving(n) }) {
		if live := options.Cluster.Live[n.ID]; live != nil && len(live.OwnerReferences) > 0 {
			needs = append(needs, guard.Need{ID: n.ID}) // so that its owners stay
		}
		// A binding that left the input is a right withdrawn, so a ServiceAccount does not keep it.
		direct := slices.Concat(b.storageOf(n), b.pvcsOf(n), []*node{b.namespaceOf(n), b.definitions[n.kind()], b.apiServiceOf(n), b.roleOf(n), b.tokenAccount(n)})
		for _, r := range n.references() {
			if !r.Optional || r.Pull {
				direct = append(direct, b.byID[r.ID], b.issued[r.ID])
			}
		}
		for _, l := range b.outgoing[n] {
			direct = append(direct, l.to)
		}
		if n.kind() == kinds.Certificate {
			direct = append(direct, b.issuerOf(n))
		}
		// A backend that was renamed may go, and one that nothing replaces may not.
		for _, id := range servicesOf(n) {
			direct = append(direct, b.byID[id])
			if workloads := b.selectedWorkloads(b.byID[id]); !slices.ContainsFunc(workloads, func(w *node) bool { return !isLeaving(w) }) {
				direct = append(direct, b.transitiveUses(workloads)...)
			}
		}
		for _, used := range closure(filter(direct, isLeaving), ownNeeds) {
			needs = append(needs, guard.Need{ID: used.ID, Reason: n.ID.Short() + " still needs it"})
		}
	}
	return needs
}

// neededBy lists what an object that stays needs in order to work: what serves or converts it, what its pods use, and its operator.
// A webhook or an APIService that stayed with no backend could lock the cluster.
func (b *deletion) neededBy(id object.ID) (needs []guard.Need) {
	add := func(reason string, parts []*node) {
		for _, part := range parts {
			needs = append(needs, guard.Need{ID: part.ID, Reason: reason})
		}
	}
	if n := b.byID[id]; n != nil && n.kind() != kinds.CRD {
		add("is needed to serve", b.transitiveUses(b.backendsOf(n)))
		if len(n.pods) > 0 && n.kind() != kinds.Job && !b.Cluster.lacks(id) {
			add("is used by", b.transitiveUses([]*node{n})[1:])
		}
	}
	add("is needed to convert", b.transitiveUses(b.backendsOf(b.definitions[id.GroupKind()])))
	if operators := b.leavingOperatorsOf(id); len(operators) > 0 {
		add("is needed to operate", b.whole.transitiveUses(operators))
		// An operator does not start while a kind that it watches is missing.
		add("is needed to operate", filter(b.byKind[kinds.CRD], func(crd *node) bool { return crd.text("spec", "group") == id.Group }))
	}
	return needs
}

// leavingOperatorsOf lists the operators of a custom resource, unless one that remains in the input takes their place.
// A workload that may write every kind counts only for a resource with a finalizer, which would hang without it.
func (b *deletion) leavingOperatorsOf(id object.ID) []*node {
	if kinds.BuiltIn(id.GroupKind()) || b.Cluster.lacks(id) && b.whole.byID[id] == nil {
		return nil
	}
	resource := &node{Step: Step{ID: id}}
	operators := b.whole.reconcilers(resource)
	if current := b.Cluster.Live[id]; len(operators) == 0 && current != nil && len(current.Finalizers) > 0 {
		operators = b.whole.writers(resource, "", false)
	}
	if slices.ContainsFunc(operators, func(operator *node) bool { return b.byID[operator.ID] == nil }) {
		return nil
	}
	return operators
}
