package main

import (
	"testing"

	"kdag.dev/kdag/manifest"
	"kdag.dev/kdag/planner"
)

func TestTheCriticalPathFollowsOnlyDeclaredEdges(t *testing.T) {
	workload := func(name string) manifest.ID { return manifest.ID{Group: "apps", Kind: "Deployment", Name: name} }
	a, b, c, config := workload("a"), workload("b"), workload("c"), manifest.ID{Kind: "ConfigMap", Name: "between"}
	plan := &planner.Plan{Edges: []planner.Edge{
		{From: config, To: a, Rule: "needs", Until: planner.Ready},
		{From: b, To: config, Rule: "depends-on", Until: planner.Ready},
		{From: c, To: b, Rule: "admission", Until: planner.Ready},
	}}
	for _, id := range []manifest.ID{a, b, c, config} {
		plan.Steps = append(plan.Steps, planner.Step{ID: id, Action: planner.ActionApply})
	}
	if got := criticalPath(plan); got != 2*podStart {
		t.Errorf("got %v, want two pod starts", got)
	}
}
