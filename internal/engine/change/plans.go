package change

import (
	"slices"

	"kdag.dev/kdag/internal/model/kinds"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

func stepsOf(plan *planner.Plan) []planner.Step {
	if plan == nil {
		return nil
	}
	return plan.Steps
}

// split divides a plan into the steps that are picked, or nil if none is, and the rest. Edges to and from those picked are dropped.
func split(plan *planner.Plan, pick func(planner.Step) bool) (picked, rest *planner.Plan) {
	picked, rest = &planner.Plan{}, new(*plan)
	rest.Steps = nil
	isPicked := map[object.ID]bool{}
	for _, step := range plan.Steps {
		isPicked[step.ID] = pick(step)
		if isPicked[step.ID] {
			picked.Steps = append(picked.Steps, step)
		} else {
			rest.Steps = append(rest.Steps, step)
		}
	}
	if len(picked.Steps) == 0 {
		return nil, rest
	}
	rest.Edges = slices.DeleteFunc(slices.Clone(plan.Edges), func(e planner.Edge) bool { return isPicked[e.From] || isPicked[e.To] })
	return picked, rest
}

// offsetLevels makes the levels of each plan, which may be nil, follow those of the one before.
func offsetLevels(plans ...*planner.Plan) {
	next := 0
	for _, plan := range plans {
		first := next
		for i := range stepsOf(plan) {
			plan.Steps[i].Level += first
			next = max(next, plan.Steps[i].Level+1)
		}
	}
}

// Postponed returns a plan, with no edges and no hooks, that keeps all that another would remove.
func Postponed(plan *planner.Plan, reason string) *planner.Plan {
	steps := slices.DeleteFunc(slices.Clone(plan.Steps), func(s planner.Step) bool {
		return s.Action == planner.ActionApply || s.Action == planner.ActionAwait || s.Action == planner.ActionGroup || s.Action == planner.ActionRun
	})
	for i, step := range steps {
		if step.Action.Removes() {
			steps[i].Action, steps[i].Reason = planner.ActionKeep, reason
		}
	}
	return &planner.Plan{Steps: steps}
}

// snapshotOf converts an observation for the planner, which knows only what exists and what does not.
func snapshotOf(cluster *live.Observation) planner.Snapshot {
	s := planner.Snapshot{Resources: cluster.Resources, Unchecked: cluster.Unlisted, Down: cluster.Down, Services: map[object.ID]*object.Object{},
		Live: make(map[object.ID]*metav1.PartialObjectMetadata, len(cluster.Objects))}
	for id, current := range cluster.Objects {
		s.Live[id] = &current.PartialObjectMetadata
		if id.GroupKind() == kinds.Service && current.Content != nil {
			s.Services[id] = current.Manifest()
		}
	}
	return s
}
