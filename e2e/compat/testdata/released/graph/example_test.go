package graph_test

import (
	"fmt"

	"kdag.dev/kdag/graph"
)

func Example() {
	var g graph.Graph[string, string]
	g.AddEdge("web", "db", "reads from it")
	g.AddEdge("db", "disk", "mounts it")

	levels := g.Levels(func(string) int { return 1 })
	fmt.Println(levels["disk"], levels["db"], levels["web"])

	g.AddEdge("disk", "web", "is made by it")
	for _, e := range g.Cycles()[0] {
		fmt.Printf("%s → %s: %s\n", e.From, e.To, e.Label)
	}
	// Output:
	// 0 1 2
	// web → db: reads from it
	// db → disk: mounts it
	// disk → web: is made by it
}
