package planner

import (
	"cmp"
	"slices"
)

// followHookOrder runs the Helm hooks of one weight as Helm does: by name, and each
// Job or Pod to its end before the next. The edges give way to all others, since a name is rarely meant as an order.
func (b ruleBuilder) followHookOrder(members []*node) {
	hooks := filter(members, (*node).isHelmHook)
	slices.SortStableFunc(hooks, func(a, b *node) int {
		return cmp.Or(cmp.Compare(a.Object.GetName(), b.Object.GetName()), compareBools(a.runsOnce(), b.runsOnce()))
	})
	var job *node
	var since []*node
	follow := func(later, earlier *node, until Moment) {
		edge := Edge{Until: until, GiveUp: Never, Reason: "Helm runs hooks of one weight in the order of their names"}
		b.add(&link{from: later, to: earlier, quiet: true, Edge: edge})
	}
	for _, n := range hooks {
		if job != nil {
			follow(n, job, Ready)
		}
		if !n.runsOnce() {
			since = append(since, n)
			continue
		}
		for _, earlier := range since {
			follow(n, earlier, Applied)
		}
		job, since = n, nil
	}
}

func (n *node) isHelmHook() bool { return n.Handling.Hook != nil && n.declares.Hook.Loose }

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}
