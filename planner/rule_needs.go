package planner

import (
	"fmt"
	"maps"
	"slices"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/kinds"
)

// needsRule holds all of a release, hooks too, until the releases that it needs are ready.
// Delete hooks go the other way, which runDeleteHooks sees to.
func needsRule(b applyBuilder) {
	b.followNeeds(filter(b.objects, func(n *node) bool { return n.runsIn != annotations.PreDelete && n.runsIn != annotations.PostDelete }))
}

// needsDeleteRule reverses it.
func needsDeleteRule(b deleteBuilder) { b.followNeeds(b.objects) }

func (b ruleBuilder) followNeeds(nodes []*node) {
	members := byRelease(nodes)
	groups := map[string]*node{}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		release := members[name][0].Object.Release
		for _, needed := range release.Needs {
			if len(members[needed]) == 0 {
				continue
			}
			e := Edge{Until: Ready, Reason: fmt.Sprintf("the release %s needs %s", name, needed), Source: release.SourceOfNeed(needed)}
			if groups[needed] == nil {
				groups[needed] = b.releaseGroup(needed, members[needed])
			}
			for _, n := range members[name] {
				b.declare(n, groups[needed], e)
			}
		}
	}
}

// releaseGroup stands for a release that others need. It leaves out what cannot be ready before
// one of those: a webhook that another release serves, or on a cycle an instance of another's CRD.
func (b ruleBuilder) releaseGroup(name string, members []*node) *node {
	title := "release " + name
	if b.direction == reverse {
		title = "releases that need " + name
	}
	group := b.group(title)
	servedElsewhere := func(n *node) bool {
		return n.kind() != kinds.CRD && slices.ContainsFunc(b.backendsOf(n), func(part *node) bool {
			return part.release() != nil && part.release().String() != name
		})
	}
	for _, n := range filter(members, func(n *node) bool { return !servedElsewhere(n) }) {
		b.declare(group, n, Edge{Until: Ready, Reason: "it is in the release " + name, Source: n.Object.Source}).yields = true
	}
	return group
}
