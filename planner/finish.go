package planner

import (
	"cmp"
	"errors"
	"slices"

	"kdag.dev/kdag/graph"
	"kdag.dev/kdag/internal/model/rules"
)

// A point is one moment of one node: twice its index for the write, and one more for its end.
type point int

func (n *node) written() point { return point(2 * n.index) }
func (n *node) ended() point   { return point(2*n.index + 1) }

// A moments graph has a nil label on the edge from each node's end to its own write.
type (
	moments    = graph.Graph[point, *link]
	momentEdge = graph.Edge[point, *link]
)

func (l *link) between() momentEdge {
	e := momentEdge{From: l.from.written(), To: l.to.ended(), Label: l}
	if l.Holds == Ready {
		e.From = l.from.ended()
	}
	if l.Until == Applied {
		e.To = l.to.written()
	}
	return e
}

// finishApply lays out an apply, in which no hard edge may be dropped.
func (b builder) finishApply() (*Plan, error) {
	plan, cycles := b.finish(func(l *link) bool { return l.Hard && !l.yields })
	if len(b.Only) > 0 {
		b.narrow(plan)
	}
	return plan, b.planError(cycles)
}

// finishDelete lays out a delete or a prune. That has to go ahead, so only
// edges between named objects can make a cycle.
func (b builder) finishDelete() (*Plan, error) {
	plan, cycles := b.finish(func(l *link) bool { return l.Hard && l.Rule == rules.DependsOn })
	return plan, b.planError(cycles)
}

// finish drops each edge that would close a cycle and is not required, and lays
// the plan out. It also returns the cycles of required edges.
func (b builder) finish(required func(*link) bool) (*Plan, [][]momentEdge) {
	var g moments
	for _, n := range b.nodes {
		g.AddNode(n.written())
		g.AddEdge(n.ended(), n.written(), nil)
	}
	droppable := make([]momentEdge, 0, len(b.links))
	for _, l := range b.distinctLinks() {
		if required(l) {
			e := l.between()
			g.AddEdge(e.From, e.To, l)
		} else {
			droppable = append(droppable, l.between())
		}
	}
	dropped := g.AddAcyclic(droppable)
	cycles := g.CyclesThrough(joinsObjects)
	if cycles == nil {
		b.reportDropped(dropped)
	}
	plan := b.layOut(&g)
	plan.Findings = b.findings
	return plan, cycles
}

func (s *sink) planError(cycles [][]momentEdge) error {
	var errs []error
	if len(s.faults) > 0 {
		errs = append(errs, s.faults)
	}
	if cycles != nil {
		errs = append(errs, newCycleError(cycles))
	}
	return errors.Join(errs...)
}

// distinctLinks merges the edges that one rule gave more than once, as for a
// Secret that is both mounted and read. Steps that do nothing have no edges.
func (s *sink) distinctLinks() []*link {
	type key struct {
		from, to point
		rule     string
	}
	first := make(map[key]*link, len(s.links))
	return filter(s.links, func(l *link) bool {
		e := l.between()
		k := key{e.From, e.To, l.Rule}
		if earlier := first[k]; earlier != nil {
			earlier.GiveUp, earlier.guardsLock = max(earlier.GiveUp, l.GiveUp), earlier.guardsLock || l.guardsLock
			earlier.startsPods = earlier.startsPods || l.startsPods
			return false
		}
		first[k] = l
		return !l.from.idle() && !l.to.idle()
	})
}

func (n *node) idle() bool { return n.Action == ActionKeep || n.Action == ActionUnchanged }

func (b builder) layOut(g *moments) *Plan {
	levels := g.Levels(func(p point) int {
		if n := b.nodes[p/2]; p == n.written() && n.Action != ActionGroup && n.Action != ActionAwait {
			return 1
		}
		return 0
	})
	for _, n := range b.nodes {
		n.Level = levels[n.written()]
	}
	sorted := slices.SortedFunc(slices.Values(b.nodes), func(a, b *node) int {
		if a.Level != b.Level {
			return cmp.Compare(a.Level, b.Level)
		}
		return a.ID.Compare(b.ID)
	})
	outgoing, count := make([][]*link, len(b.nodes)), 0
	for e := range g.Edges() {
		if l := e.Label; l != nil {
			outgoing[l.from.index] = append(outgoing[l.from.index], l)
			count++
		}
	}
	plan := &Plan{Steps: make([]Step, 0, len(sorted)), Edges: make([]Edge, 0, count), Timeout: cmp.Or(b.config.Timeout, b.releaseTimeout())}
	for _, n := range sorted {
		plan.Steps = append(plan.Steps, n.Step)
		for _, l := range outgoing[n.index] {
			plan.Edges = append(plan.Edges, l.Edge)
		}
	}
	return plan
}
