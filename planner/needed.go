package planner

import (
	"slices"

	"kdag.dev/kdag/internal/model/guard"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/rules"
	"kdag.dev/kdag/object"
)

// stillNeeded lists the leaving objects that the remaining ones cannot do without.
func stillNeeded(leaving, remaining input, options Options) []guard.Need {
	both := input{config: remaining.config, nodes: slices.Concat(remaining.nodes, leaving.nodes)}
	leaves := map[*object.Object]bool{}
	for _, n := range leaving.nodes {
		leaves[n.Object] = true
	}
	x := both.index(options, func(*node) Action { return ActionApply })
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
