package picture

import (
	"fmt"
	"slices"

	"kdag.dev/kdag/internal/moment"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// implied finds the edges that a longer chain makes redundant.
func implied(steps []planner.Step, edges []planner.Edge) map[planner.Edge]bool {
	redundant := make(map[planner.Edge]bool, len(edges))
	for _, e := range edges {
		redundant[e] = true
	}
	for _, kept := range moment.GraphOf(steps, edges).Reduced() {
		if kept.Label != nil {
			delete(redundant, *kept.Label)
		}
	}
	return redundant
}

// Focused cuts a plan down as Options.Focus does. An object that is not in it leaves it whole.
func Focused(plan *planner.Plan, focus object.ID) *planner.Plan {
	steps, edges, err := around(plan, focus)
	if err != nil {
		return plan
	}
	return &planner.Plan{Steps: steps, Edges: edges, Findings: plan.Findings}
}

// around keeps one object, all that it waits for and all that waits for it.
func around(plan *planner.Plan, focus object.ID) ([]planner.Step, []planner.Edge, error) {
	if !slices.ContainsFunc(plan.Steps, func(s planner.Step) bool { return s.ID == focus }) {
		return nil, nil, fmt.Errorf("%s is not in the plan", text(focus.Short()))
	}
	dependencies, dependants := map[moment.Moment][]moment.Moment{}, map[moment.Moment][]moment.Moment{}
	for e := range moment.GraphOf(plan.Steps, plan.Edges).Edges() {
		dependencies[e.From] = append(dependencies[e.From], e.To)
		dependants[e.To] = append(dependants[e.To], e.From)
	}
	related := map[object.ID]bool{}
	for _, m := range slices.Concat(reach(moment.End(focus), dependencies), reach(moment.Write(focus), dependants)) {
		related[m.ID] = true
	}
	steps := slices.DeleteFunc(slices.Clone(plan.Steps), func(s planner.Step) bool { return !related[s.ID] })
	edges := slices.DeleteFunc(slices.Clone(plan.Edges), func(e planner.Edge) bool { return !related[e.From] || !related[e.To] })
	return steps, edges, nil
}

func reach(start moment.Moment, next map[moment.Moment][]moment.Moment) []moment.Moment {
	found, seen := []moment.Moment{start}, map[moment.Moment]bool{start: true}
	for i := 0; i < len(found); i++ {
		for _, m := range next[found[i]] {
			if !seen[m] {
				seen[m] = true
				found = append(found, m)
			}
		}
	}
	return found
}
