// Package moment gives the true shape of a plan, in which each step is two
// nodes. To wait until a Service is applied is not to wait for its pods.
package moment

import (
	"kdag.dev/kdag/graph"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// A Moment is the write of a step, or its end.
type Moment struct {
	ID    object.ID
	Ended bool
}

// Write gives the first moment of a step.
func Write(id object.ID) Moment { return Moment{id, false} }

// End gives the second moment of a step.
func End(id object.ID) Moment { return Moment{id, true} }

// A Graph has a nil label on the edge from each step's end to its own write.
type Graph = graph.Graph[Moment, *planner.Edge]

// GraphOf joins the moments of some steps.
func GraphOf(steps []planner.Step, edges []planner.Edge) *Graph {
	var g Graph
	for _, step := range steps {
		g.AddEdge(End(step.ID), Write(step.ID), nil)
	}
	for i, e := range edges {
		g.AddEdge(Moment{e.From, e.Holds == planner.Ready}, Moment{e.To, e.Until != planner.Applied}, &edges[i])
	}
	return &g
}
