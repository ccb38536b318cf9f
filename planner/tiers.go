package planner

import (
	"slices"

	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/object"
)

// A tier is some objects that share a place in a declared order.
type tier struct {
	name    string
	members []*node
	// unweighted belong to a later tier, and may start with this one.
	unweighted []*node
	// softReadiness is set where the members have a hard edge to the previous tier's writes, and a soft one to its readiness.
	softReadiness bool
	// explain gives the reason that a member is here, and where that is written.
	explain func(*node) (string, object.Source)
}

// chainTiers makes each tier wait until the earlier ones are ready. A group node
// between two tiers keeps the edges in proportion to the members.
func (b ruleBuilder) chainTiers(tiers []tier) {
	tiers = filter(tiers, func(t tier) bool { return len(t.members) > 0 })
	if len(tiers) < 2 {
		return
	}
	starts := b.earliestTier(tiers)
	groups := make([]*node, len(tiers)-1)
	for i := range groups {
		// A group is named for the tier that it waits for, which on delete is the later one.
		awaited := tiers[i]
		if b.direction == reverse {
			awaited = tiers[i+1]
		}
		groups[i] = b.group(awaited.name)
	}
	for i, t := range tiers {
		if i > 0 && i < len(groups) && !t.softReadiness {
			_, source := t.explain(t.members[0])
			b.declare(groups[i], groups[i-1], Edge{Until: Ready, Reason: t.name + " follows " + tiers[i-1].name, Source: source})
		}
		for _, n := range t.members {
			reason, source := t.explain(n)
			e := Edge{Until: Ready, Reason: reason, Source: source}
			if i < len(groups) {
				b.declare(groups[i], n, Edge{Until: n.endOfTurn(), Reason: reason, Source: source})
			}
			if start := starts[n]; start > 0 {
				if l := b.declare(n, groups[start-1], e); tiers[start].softReadiness {
					l.Hard, l.GiveUp = false, OnStall
					b.declare(n, b.writesOf(tiers[start-1]), e)
				}
			}
		}
	}
}

// endOfTurn is the moment that the next tier waits for. Helm waits only for those hooks that are Jobs, Pods or CRDs.
func (n *node) endOfTurn() Moment {
	if n.isHelmHook() && !n.runsOnce() && n.kind() != kinds.CRD {
		return Applied
	}
	return Ready
}

// writesOf gives a group that ends when the members of a tier are applied.
func (b ruleBuilder) writesOf(t tier) *node {
	known := len(b.nodes)
	group := b.group("writes of " + t.name)
	if len(b.nodes) > known {
		for _, n := range t.members {
			reason, source := t.explain(n)
			b.declare(group, n, Edge{Until: Applied, Reason: reason, Source: source})
		}
	}
	return group
}

// earliestTier gives the tier at which each member may start. That is its own, unless
// a member of an earlier one cannot be applied without it, as a PreSync Job needs its Namespace.
func (x *index) earliestTier(tiers []tier) map[*node]int {
	starts := map[*node]int{}
	var start func(n *node, at int)
	start = func(n *node, at int) {
		if _, started := starts[n]; started || n == nil || n.Object == nil {
			return
		}
		starts[n] = at
		start(x.namespaceOf(n), at)
		start(x.definitions[n.kind()], at)
		start(x.tokenAccount(n), at)
		for _, needed := range x.neededBeforeHook(n) {
			start(needed, at)
		}
		if api := x.apiServiceOf(n); api != nil {
			for _, part := range slices.Concat([]*node{api}, x.transitiveUses(x.backendsOf(api))) {
				start(part, at)
			}
		}
	}
	for i, t := range tiers {
		for _, n := range slices.Concat(t.members, t.unweighted) {
			start(n, i)
		}
	}
	return starts
}
