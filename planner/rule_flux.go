package planner

import (
	"slices"

	"kdag.dev/kdag/object"
)

// fluxRule holds the objects of a Kustomization or a HelmRelease until what it, and each Kustomization above it, depends on is ready.
// Its edges yield: a loop of them is reported as a deadlock, with a remedy in Flux's terms.
func fluxRule(b applyBuilder) {
	members := map[*object.FluxObject][]*node{}
	for _, n := range b.objects {
		if n.Object.Flux != nil {
			members[n.Object.Flux] = append(members[n.Object.Flux], n)
		}
	}
	byID := map[object.ID]*object.FluxObject{}
	for _, f := range fluxObjectsOf(b.objects) {
		byID[f.ID] = f
	}
	hold := func(from, to *node, e Edge) {
		e.Hard = true
		b.add(&link{Edge: e, from: from, to: to, yields: true})
	}
	groups := map[*object.FluxObject]*node{}
	var groupOf func(*object.FluxObject) *node
	groupOf = func(f *object.FluxObject) *node {
		if groups[f] != nil {
			return groups[f]
		}
		groups[f] = b.group(f.String())
		for _, n := range members[f] {
			e := Edge{Until: Applied, Reason: "it applies this", Source: n.Object.Source}
			if waitsFor(f, n.ID) {
				e.Until, e.Reason = Ready, "it waits for this"
			}
			hold(groups[f], n, e)
		}
		for _, child := range filter(f.Children, func(child *object.FluxObject) bool { return waitsFor(f, child.ID) }) {
			hold(groups[f], groupOf(child), Edge{Until: Ready, Reason: "it waits for this", Source: child.Source})
		}
		return groups[f]
	}
	for _, n := range b.objects {
		for f := n.Object.Flux; f != nil; f = f.Parent {
			for _, d := range filter(f.DependsOn, func(d object.FluxDependency) bool { return byID[d.ID] != nil }) {
				hold(n, groupOf(byID[d.ID]), Edge{Until: Ready, Reason: f.String() + " depends on this", Source: d.Source})
			}
		}
	}
}

func waitsFor(f *object.FluxObject, id object.ID) bool {
	return f.Wait || slices.Contains(f.HealthChecks, id)
}

// fluxObjectsOf lists every Kustomization and HelmRelease of the repositories that some nodes came from, parents first.
func fluxObjectsOf(nodes []*node) []*object.FluxObject {
	var roots []*object.FluxObject
	for _, n := range nodes {
		if f := n.Object.Flux; f != nil && !slices.Contains(roots, f.Root()) {
			roots = append(roots, f.Root())
		}
	}
	return closure(roots, func(f *object.FluxObject) []*object.FluxObject { return f.Children })
}
