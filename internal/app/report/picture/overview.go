package picture

import (
	"cmp"
	"slices"

	"kdag.dev/kdag/graph"
)

const backwardArrowsShown = 40

// drawOverview draws a box for each part, and an arrow where something in one waits for something in another.
// The caption counts the arrows that are left out.
func (v division) drawOverview() (d *drawing, caption string) {
	d = &drawing{options: v.whole.options, steps: v.whole.steps, edges: v.whole.edges, ofParts: true}
	var order graph.Graph[*box, *arrow]
	for _, p := range v.parts {
		b := &box{likeness: likeness{whole: p}, index: p.index, members: p.steps}
		d.boxes = append(d.boxes, b)
		order.AddNode(b)
	}
	// Two parts may wait for each other with no cycle. Hard arrows, and then the heavier, decide which stands on the left.
	between := v.arrowsBetween(d.boxes)
	slices.SortStableFunc(between, func(a, b graph.Edge[*box, *arrow]) int {
		return cmp.Or(cmp.Compare(b.Label.hardEdges(), a.Label.hardEdges()), cmp.Compare(len(b.Label.edges), len(a.Label.edges)))
	})
	backwards := order.AddAcyclic(between)
	for b, level := range order.Levels(func(*box) int { return 1 }) {
		b.level = level
	}
	drawn := order.Reduced()
	caption = countObjects(d.steps) + ", " + count(len(d.edges), "edge")
	if folded := len(between) - len(backwards) - len(drawn); folded > 0 {
		caption += "; " + count(folded, "implied arrow") + " folded"
	}
	if hidden := len(backwards) - backwardArrowsShown; hidden > 0 {
		caption += "; " + count(hidden, "arrow") + " to the right left out"
	}
	// Only the heaviest of these are drawn: tangled parts have them by the thousand, each across many columns.
	for _, loop := range backwards[:min(len(backwards), backwardArrowsShown)] {
		drawn = append(drawn, loop[0])
	}
	for i, e := range drawn {
		e.Label.index, d.arrows = i, append(d.arrows, e.Label)
	}
	return d, caption
}

// arrowsBetween gives one arrow for each pair of parts. It is soft if all of its edges are.
func (v division) arrowsBetween(boxes []*box) []graph.Edge[*box, *arrow] {
	var between []graph.Edge[*box, *arrow]
	along := map[course]*arrow{}
	for _, e := range v.whole.edges {
		c := course{boxes[v.partOf[e.From].index], boxes[v.partOf[e.To].index], stroke{soft: true}}
		if c.from == c.to {
			continue
		}
		if along[c] == nil {
			along[c] = &arrow{course: c}
			between = append(between, graph.Edge[*box, *arrow]{From: c.from, To: c.to, Label: along[c]})
		}
		along[c].edges = append(along[c].edges, e)
	}
	for _, a := range along {
		a.stroke.soft = a.hardEdges() == 0
	}
	return between
}

func (a *arrow) hardEdges() (n int) {
	for _, e := range a.edges {
		if e.Hard {
			n++
		}
	}
	return n
}
