package planner_test

import (
	"fmt"
	"strings"
	"testing"

	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

func TestAWildcardThatManyShareMakesEdgesInProportion(t *testing.T) {
	const count = 200
	var documents []string
	for i := range count {
		documents = append(documents, doc(fmt.Sprint("ConfigMap a", i)), marked(fmt.Sprint("ConfigMap b", i), "kdag.dev/after: 'configmap/a*'"))
	}
	for name, makePlan := range map[string]func([]*object.Object, planner.Options) (*planner.Plan, error){"a": planner.Apply, "b": planner.Delete} {
		plan, err := makePlan(load(t, documents...), planner.Options{})
		if err != nil || len(plan.Edges) > 2*count {
			t.Fatalf("got %d edges, and %v", len(plan.Edges), err)
		}
		for _, step := range plan.Steps {
			if first := strings.HasPrefix(step.ID.Name, name); step.Object != nil && first != (step.Level == 0) {
				t.Errorf("%s is at level %d", step.ID, step.Level)
			}
		}
	}
}
