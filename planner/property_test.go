package planner_test

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// drawObjects gives a tangle of webhooks, references, waves and declared edges.
func drawObjects(t *rapid.T) []*object.Object {
	pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "choice") }
	input := []string{doc("Namespace system"), widgets(pick("", conversion)), backend("convert", ""),
		doc("Secret system/tls"), grant("op", "example.com", "widgets", "patch")}
	size := rapid.IntRange(1, 8).Draw(t, "size")
	for i := range size {
		head := fmt.Sprintf("%s/o%d, annotations: {%s}", pick("system", "default"), i, pick("", "", "argocd.argoproj.io/sync-wave: '-1'", "helm.sh/hook: pre-delete",
			"helm.sh/hook: post-delete", "kdag.dev/keep: 'true'",
			fmt.Sprintf("werf.io/deploy-dependency-a: 'state=ready,name=o%d'", rapid.IntRange(0, size).Draw(t, "target"))))
		input = append(input, pick(doc("ConfigMap "+head), doc("Widget "+head), workload("Deployment "+head, pick("", mountsCert, "serviceAccountName: op"))))
		if name := fmt.Sprint("w", i); rapid.Bool().Draw(t, "webhook") {
			input = append(input, backend(name, pick("", mountsCert)),
				webhook(pick("Mutating", "Validating"), name, pick("pods", "'*'", "widgets, secrets"), pick("", failOpen, notSystem)))
		}
	}
	return load(t, input...)
}

var planners = []func([]*object.Object, planner.Options) (*planner.Plan, error){planner.Apply, planner.Delete}

func TestAPlanDoesNotDependOnInputOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		objects := drawObjects(t)
		shuffled := rapid.Permutation(objects).Draw(t, "order")
		for _, makePlan := range planners {
			first, firstErr := makePlan(objects, planner.Options{})
			second, secondErr := makePlan(shuffled, planner.Options{})
			if !reflect.DeepEqual(first, second) || !reflect.DeepEqual(firstErr, secondErr) {
				t.Fatalf("the plans differ:\n%+v\n%+v", first, second)
			}
		}
	})
}

func TestEveryPlanCanBeWalkedToItsEnd(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		objects := drawObjects(t)
		for _, makePlan := range planners {
			plan, err := makePlan(objects, planner.Options{})
			if cycle, ok := errors.AsType[*planner.CycleError](err); ok {
				if slices.ContainsFunc(slices.Concat(cycle.Loops...), func(e planner.Edge) bool { return !e.Hard }) {
					t.Fatalf("a soft edge is in %v", cycle)
				}
				continue
			}
			written, ended := map[object.ID]bool{}, map[object.ID]bool{}
			for range 2 * len(plan.Steps) {
				heldWrite, heldEnd := map[object.ID]bool{}, map[object.ID]bool{}
				for _, e := range plan.Edges {
					if !ended[e.To] && (e.Until != planner.Applied || !written[e.To]) {
						heldEnd[e.From], heldWrite[e.From] = true, heldWrite[e.From] || e.Holds != planner.Ready
					}
				}
				for _, step := range plan.Steps {
					written[step.ID], ended[step.ID] = !heldWrite[step.ID], !heldEnd[step.ID]
				}
			}
			for _, step := range plan.Steps {
				if err != nil || !ended[step.ID] {
					t.Fatalf("%s never ends (%v)", step.ID, err)
				}
			}
		}
	})
}
