package graph

import (
	"slices"

	gonum "gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/iterator"
	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/topo"
)

// An adjacency lists each node's targets. It lets gonum's algorithms run on
// slices: gonum's own graphs are maps, which are large and iterate at random.
type adjacency [][]gonum.Node

func newAdjacency[L any](size int, links ...[]link[L]) adjacency {
	a := make(adjacency, size)
	for _, group := range links {
		for _, l := range group {
			a[l.from] = append(a[l.from], simple.Node(l.to))
		}
	}
	return a
}

// components are the strongly connected ones, dependencies first.
type components struct {
	members [][]gonum.Node
	of      []int // by node
}

func (a adjacency) components() *components {
	found := &components{of: make([]int, len(a))}
	// Gonum's search keeps several maps of all the nodes, and most graphs have no cycle to search for.
	if order := a.dependenciesFirst(); len(order) == len(a) {
		found.members = slices.Collect(slices.Chunk(order, 1))
	} else {
		found.members = topo.TarjanSCC(a)
	}
	for c, nodes := range found.members {
		for _, n := range nodes {
			found.of[n.ID()] = c
		}
	}
	return found
}

// dependenciesFirst sorts the nodes, and leaves out those that a cycle holds or depends on.
func (a adjacency) dependenciesFirst() []gonum.Node {
	dependants, order := make([]int, len(a)), make([]gonum.Node, 0, len(a))
	for _, targets := range a {
		for _, to := range targets {
			dependants[to.ID()]++
		}
	}
	for n, count := range dependants {
		if count == 0 {
			order = append(order, simple.Node(n))
		}
	}
	for i := 0; i < len(order); i++ {
		for _, to := range a[order[i].ID()] {
			dependants[to.ID()]--
			if dependants[to.ID()] == 0 {
				order = append(order, to)
			}
		}
	}
	slices.Reverse(order)
	return order
}

func (g *Graph[N, L]) components() (members [][]gonum.Node, of []int) {
	order := g.order
	if order == nil {
		order = newAdjacency(len(g.nodes), g.links).components()
	}
	return order.members, order.of
}

func (a adjacency) Node(id int64) gonum.Node { return simple.Node(id) }

func (a adjacency) Nodes() gonum.Nodes {
	return iterator.NewImplicitNodes(0, len(a), func(id int) gonum.Node { return simple.Node(id) })
}

func (a adjacency) From(id int64) gonum.Nodes { return iterator.NewOrderedNodes(a[id]) }

func (a adjacency) To(id int64) gonum.Nodes {
	var sources []gonum.Node
	for from := range a {
		if a.HasEdgeFromTo(int64(from), id) {
			sources = append(sources, simple.Node(from))
		}
	}
	return iterator.NewOrderedNodes(sources)
}

func (a adjacency) HasEdgeFromTo(from, to int64) bool {
	return slices.Contains(a[from], a.Node(to))
}

func (a adjacency) HasEdgeBetween(x, y int64) bool {
	return a.HasEdgeFromTo(x, y) || a.HasEdgeFromTo(y, x)
}

func (a adjacency) Edge(from, to int64) gonum.Edge {
	if !a.HasEdgeFromTo(from, to) {
		return nil
	}
	return simple.Edge{F: simple.Node(from), T: simple.Node(to)}
}
