package planner

import (
	"fmt"
	"slices"

	"kdag.dev/kdag/internal/model/config"
	"kdag.dev/kdag/object"
)

// configRule follows a Config's edges between selectors.
func configRule(b applyBuilder) { b.followConfigEdges() }

// configDeleteRule adds a Config's edges for delete first, so that they outrank the reverse of those for apply.
func configDeleteRule(b deleteBuilder) {
	for _, e := range b.config.DeleteEdges {
		b.joinSelectors(e, "deletion of ", b.declareForDelete)
	}
	b.followConfigEdges()
}

func (b ruleBuilder) followConfigEdges() {
	for _, e := range b.config.Edges {
		b.joinSelectors(e, "", b.declare)
	}
}

// joinSelectors goes through a group where both sides are many. An object that
// both selectors match is on the earlier side.
func (b ruleBuilder) joinSelectors(c config.Edge, prefix string, join func(later, earlier *node, e Edge) *link) {
	earlier := b.matching(c.After)
	later := filter(b.matching(c.Objects), func(n *node) bool { return !c.After.Matches(n.Object) })
	e := Edge{Until: Ready, Reason: fmt.Sprintf("the Config puts %s%s after %s", prefix, c.Objects, c.After), Source: c.Objects.At}
	later, earlier = b.withinPhases(later, earlier, c)
	if c.Until == string(Applied) {
		e.Until, prefix = Applied, "apply of "
	}
	if len(earlier) > 1 && len(later) > 1 {
		group := b.group(prefix + c.After.String())
		for _, n := range earlier {
			join(group, n, e)
		}
		earlier = []*node{group}
	}
	for _, from := range later {
		for _, to := range earlier {
			join(from, to, e)
		}
	}
}

// withinPhases leaves out the hooks that a broad selector catches on the wrong
// side: a phase spans the whole run, so a later base's pre hooks still come first.
// A chart's phases span only its release, so its hooks follow an edge to or from another.
func (b ruleBuilder) withinPhases(later, earlier []*node, c config.Edge) (_, _ []*node) {
	free := func(n *node, others map[string][]*node) bool {
		return n.release() != nil && !n.release().Prerendered() && others[n.release().String()] == nil
	}
	laterReleases, earlierReleases := byRelease(later), byRelease(earlier)
	notBefore := filter(later, func(n *node) bool { return n.phase() != beforeMain || free(n, earlierReleases) })
	notAfter := filter(earlier, func(n *node) bool { return n.phase() != afterMain || free(n, laterReleases) })
	if len(notBefore) == 0 || len(notAfter) == 0 || len(notBefore)+len(notAfter) == len(later)+len(earlier) {
		return later, earlier
	}
	leftOut := len(later) + len(earlier) - len(notBefore) - len(notAfter)
	b.warn("edge-dropped", object.ID{}, c.Objects.At, "%d hooks keep to their phases, and do not follow this edge", leftOut)
	return notBefore, notAfter
}

func (b builder) warnOfIdleSelectors(in input) {
	for _, s := range b.config.Selectors() {
		if s.String() != "" && !slices.ContainsFunc(in.nodes, func(n *node) bool { return s.Matches(n.Object) }) {
			b.findings = append(b.findings, Finding{Severity: Warning, Code: "selector-matches-nothing", Source: s.At,
				Message: "the selector " + s.String() + " matches nothing", Remedy: "correct it, or remove it"})
		}
	}
}
