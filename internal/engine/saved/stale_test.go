package saved_test

import (
	"bytes"
	"slices"
	"testing"

	"kdag.dev/kdag/internal/engine/saved"
	"kdag.dev/kdag/internal/testing/fixture"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

var (
	statefulSetStep = planner.Step{ID: fixture.ID("StatefulSet/shop/db"), Object: fixture.Manifest("StatefulSet/shop/db", ""), Action: planner.ActionUpdate}
	podStep         = planner.Step{ID: fixture.ID("Pod/shop/db-0"), Action: planner.ActionReplace}
	namespaceStep   = planner.Step{ID: fixture.ID("Namespace/shop"), Action: planner.ActionCreate}
	pruneStep       = planner.Step{ID: fixture.ID("ConfigMap/shop/old"), Action: planner.ActionPrune}
)

// planOf returns a plan as it is read back from its file.
func planOf(t *testing.T, steps ...planner.Step) *saved.Plan {
	t.Helper()
	plan := &saved.Plan{}
	plan.SetActions(&planner.Plan{Steps: steps})
	file, err := plan.Encode()
	if err == nil {
		plan, err = saved.Decode(bytes.NewReader(file))
	}
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func noneWritten(object.ID) bool { return false }

func TestOnlyAWriteToAnObjectOutsideTheInputIsASideStep(t *testing.T) {
	var side []string
	for _, step := range planOf(t, statefulSetStep, podStep, namespaceStep, pruneStep).Steps {
		if step.Side {
			side = append(side, step.ID.Name)
		}
	}
	if !slices.Equal(side, []string{"db-0", "shop"}) {
		t.Errorf("the side steps are %q", side)
	}
}

func TestASideStepThatIsNoLongerNeededMakesNoPlanStale(t *testing.T) {
	if changes := planOf(t, namespaceStep, statefulSetStep, podStep).Changes(planOf(t, statefulSetStep), noneWritten); len(changes) > 0 {
		t.Errorf("got %q", changes)
	}
}

func TestANewStepMakesAPlanStale(t *testing.T) {
	for name, c := range map[string]struct {
		added     planner.Step
		oldFormat bool
		stale     bool
	}{
		"a side step":                          {added: podStep, stale: true},
		"a prune":                              {added: pruneStep, stale: true},
		"a pod, in a plan that lists none":     {added: podStep, oldFormat: true},
		"a Namespace, in a plan with none":     {added: namespaceStep, oldFormat: true},
		"a prune, in a plan of the older kind": {added: pruneStep, oldFormat: true, stale: true},
	} {
		then := planOf(t, statefulSetStep)
		if c.oldFormat {
			then.HasSideSteps = false
		}
		if changes := then.Changes(planOf(t, statefulSetStep, c.added), noneWritten); (len(changes) > 0) != c.stale {
			t.Errorf("%s: got %q", name, changes)
		}
	}
}

func TestTheRunsOwnEarlyWriteMakesNoPlanStale(t *testing.T) {
	inInput := namespaceStep
	inInput.Object = fixture.Manifest("Namespace/shop", "")
	then, now := planOf(t, inInput), planOf(t, inInput)
	now.Basis.Objects = map[object.ID]saved.State{inInput.ID: {UID: "new"}}
	if changes := then.Changes(now, noneWritten); !slices.Equal(changes, []string{"namespace/shop has been created"}) {
		t.Errorf("when someone else made it, got %q", changes)
	}
	if changes := then.Changes(now, func(id object.ID) bool { return id == inInput.ID }); len(changes) > 0 {
		t.Errorf("when the run made it, got %q", changes)
	}
}
