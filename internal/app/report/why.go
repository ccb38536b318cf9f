package report

import (
	"fmt"
	"io"
	"slices"

	"kdag.dev/kdag/graph"
	"kdag.dev/kdag/internal/app/plain"
	"kdag.dev/kdag/internal/app/report/reference"
	"kdag.dev/kdag/internal/moment"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// Why explains the place of one object in a plan, or the chain between two.
func Why(w io.Writer, plan *planner.Plan, ids ...object.ID) error {
	var steps []planner.Step
	for _, id := range slices.Compact(slices.Clone(ids)) {
		i := slices.IndexFunc(plan.Steps, func(s planner.Step) bool { return s.ID == id })
		if i < 0 {
			return fmt.Errorf("%s is not in the plan", name(id))
		}
		steps = append(steps, plan.Steps[i])
	}
	p := explanation{newPage(false), reference.NewIndex(plan.Steps)}
	switch len(steps) {
	case 1:
		p.neighbours(plan, steps[0])
	case 2:
		p.chains(plan, steps[0].ID, steps[1].ID)
	default:
		return fmt.Errorf("name one object or two, not %d", len(steps))
	}
	return p.writeTo(w)
}

// An explanation is a page that shows edges, each with the line that causes it.
type explanation struct {
	*page
	references reference.Index
}

func (p explanation) neighbours(plan *planner.Plan, s planner.Step) {
	title := fmt.Sprintf("%s: level %d", target(s.ID), s.Level)
	if s.Object != nil && place(s.Object.Source) != "" {
		title += ", " + place(s.Object.Source)
	}
	p.printf("%s", title)
	if s.Reason != "" {
		p.printf("  %s", because(string(s.Action), s.Reason))
	}
	outgoing, incoming := edgesFrom(plan), map[object.ID][]planner.Edge{}
	for _, e := range plan.Edges {
		incoming[e.To] = append(incoming[e.To], e)
	}

	if len(outgoing[s.ID]) == 0 {
		p.heading(noInk, "It waits for nothing.")
	}
	for _, alike := range inTurn(outgoing[s.ID], func(e planner.Edge) planner.Moment { return e.Holds }) {
		p.heading(noInk, fmt.Sprintf("Before it is %s, it waits for:", reached(alike[0].Holds)))
		for _, e := range alike {
			p.edge(fmt.Sprintf("%s to be %s", target(e.To), e.Until), e)
			if isGroup(e.To) {
				p.members("it stands for", outgoing[e.To], func(e planner.Edge) object.ID { return e.To })
			}
		}
	}

	if len(incoming[s.ID]) == 0 {
		p.heading(noInk, "Nothing waits for it.")
	}
	for _, alike := range inTurn(incoming[s.ID], func(e planner.Edge) planner.Moment { return e.Until }) {
		p.heading(noInk, fmt.Sprintf("Until it is %s, it holds back:", alike[0].Until))
		for _, e := range alike {
			p.edge(held(e), e)
			if isGroup(e.From) {
				p.members("that holds back", incoming[e.From], func(e planner.Edge) object.ID { return e.From })
			}
		}
	}
}

// inTurn groups edges by a moment, in the order in which an object passes them.
func inTurn(edges []planner.Edge, of func(planner.Edge) planner.Moment) [][]planner.Edge {
	life := []planner.Moment{planner.Start, planner.Applied, planner.Serving, planner.Ready, planner.Remove, planner.Gone}
	groups := groupBy(edges, of)
	slices.SortFunc(groups, func(a, b []planner.Edge) int { return slices.Index(life, of(a[0])) - slices.Index(life, of(b[0])) })
	return groups
}

// reached names the state in which a held moment ends.
func reached(holds planner.Moment) string {
	switch holds {
	case planner.Start:
		return "applied"
	case planner.Remove:
		return "deleted"
	}
	return string(holds)
}

// held names what an edge holds back.
func held(e planner.Edge) string {
	if e.Holds == planner.Ready {
		return "the readiness of " + target(e.From)
	}
	return target(e.From)
}

func (p explanation) edge(title string, e planner.Edge) {
	strength := "soft"
	if e.Hard {
		strength = "hard"
	}
	origin := plain.Line(e.Rule) + ", " + strength
	if at := place(p.references.SourceOf(e)); at != "" {
		origin += ", " + at
	}
	p.printf("  %s\n      %s (%s)", title, plain.Line(e.Reason), origin)
}

// members looks through a group, to the objects on its far side.
func (p explanation) members(lead string, edges []planner.Edge, farEnd func(planner.Edge) object.ID) {
	shown, hidden := fold(edges, stepsShown, false)
	if len(shown) > 0 {
		p.printf("      %s:", lead)
	}
	for _, e := range shown {
		p.printf("        %s", target(farEnd(e)))
	}
	p.more("        ", hidden)
}

// chains tries both directions, since one object can be applied before another and be ready after it.
func (p explanation) chains(plan *planner.Plan, a, b object.ID) {
	g := moment.GraphOf(plan.Steps, plan.Edges)
	forward, backward := p.chain(g, a, b), p.chain(g, b, a)
	if !forward && !backward {
		p.printf("Neither of %s and %s waits for the other.", target(a), target(b))
	}
}

func (p explanation) chain(g *moment.Graph, from, to object.ID) (found bool) {
	// The strongest statement that is true is the one to make.
	for _, ends := range [][2]bool{{false, true}, {false, false}, {true, true}, {true, false}} {
		path := filter(g.Path(moment.Moment{ID: from, Ended: ends[0]}, moment.Moment{ID: to, Ended: ends[1]}),
			func(e graph.Edge[moment.Moment, *planner.Edge]) bool { return e.Label != nil })
		if len(path) == 0 {
			continue
		}
		first, last := path[0].Label, path[len(path)-1].Label
		p.heading(noInk, fmt.Sprintf("%s is not %s until %s is %s:", target(from), reached(first.Holds), target(to), last.Until))
		for _, step := range path {
			e := *step.Label
			p.edge(fmt.Sprintf("%s waits for %s to be %s", held(e), target(e.To), e.Until), e)
		}
		return true
	}
	return false
}
