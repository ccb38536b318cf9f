package planner

import (
	"fmt"
	"maps"
	"slices"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/rules"
	"kdag.dev/kdag/object"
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

// byRelease groups nodes by the String of their release, and leaves out those that have none.
func byRelease(nodes []*node) map[string][]*node {
	members := map[string][]*node{}
	for _, n := range nodes {
		if release := n.release(); release != nil {
			members[release.String()] = append(members[release.String()], n)
		}
	}
	return members
}

func (n *node) release() *object.Release {
	if n.Object == nil {
		return nil
	}
	return n.Object.Release
}

// inferredNeeds notes each entry of needs that the rules would have found.
func (c checker) inferredNeeds() (notes []Finding) {
	type pair struct{ from, to string }
	noted := map[pair]bool{}
	for _, l := range c.links {
		from, to := l.from.release(), l.to.release()
		if from == nil || to == nil || l.declared || l.Rule == rules.Needs {
			continue
		}
		if p := (pair{from.String(), to.String()}); !noted[p] && slices.Contains(from.Needs, p.to) {
			noted[p] = true
			notes = append(notes, Finding{Note, "inferred-need", l.From, from.SourceOfNeed(p.to),
				fmt.Sprintf("%s needs %s, and kdag infers that: %s waits for %s (%s)", p.from, p.to, l.From.Short(), l.To.Short(), l.Rule),
				"keep it if the pods need that release to be running; otherwise remove it from needs, so that the release starts sooner"})
		}
	}
	return notes
}
