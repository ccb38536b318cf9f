package planner

import (
	"fmt"
	"maps"
	"slices"

	"kdag.dev/kdag/internal/model/config"
	"kdag.dev/kdag/object"
)

// orderRule follows a Config's sortOrder, and Options.Order. Hooks keep to their phases.
func orderRule(b applyBuilder) { b.followOrders() }

// orderDeleteRule reverses the same orders.
func orderDeleteRule(b deleteBuilder) { b.followOrders() }

func (b ruleBuilder) followOrders() {
	ordinary := filter(b.objects, func(n *node) bool { return n.Handling.Hook == nil })
	for _, order := range b.config.SortOrders {
		b.chainTiers(sortedTiers(order, ordinary))
	}
	switch b.Order {
	case DocumentOrder:
		b.chainTiers(numberedTiers("document", ordinary, func(n *node) int { return n.position + 1 }))
	case ApplicationOrder:
		b.chainTiers(numberedTiers("application", ordinary, func(n *node) int { return n.Object.Source.Application }))
	}
}

// sortedTiers puts each object with the first selector that matches it. The rest are left free.
func sortedTiers(order []config.Selector, nodes []*node) []tier {
	tiers := make([]tier, len(order))
	for i, s := range order {
		reason := fmt.Sprintf("entry %d of sortOrder matches it", i+1)
		tiers[i] = tier{name: fmt.Sprintf("sortOrder %d (%s)", i+1, s), explain: func(*node) (string, object.Source) { return reason, s.At }}
	}
	for _, n := range nodes {
		if i := slices.IndexFunc(order, func(s config.Selector) bool { return s.Matches(n.Object) }); i >= 0 {
			tiers[i].members = append(tiers[i].members, n)
		}
	}
	return tiers
}

// numberedTiers leaves free what has the number 0.
func numberedTiers(unit string, nodes []*node, number func(*node) int) []tier {
	members := map[int][]*node{}
	for _, n := range nodes {
		members[number(n)] = append(members[number(n)], n)
	}
	delete(members, 0)
	var tiers []tier
	for _, i := range slices.Sorted(maps.Keys(members)) {
		name := fmt.Sprintf("%s %d", unit, i)
		explain := func(n *node) (string, object.Source) { return "in " + name + " by --order", n.Object.Source }
		tiers = append(tiers, tier{name: name, members: members[i], explain: explain})
	}
	return tiers
}
