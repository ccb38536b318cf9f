package children_test

import (
	"cmp"
	"fmt"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"kdag.dev/kdag/internal/model/children"
	"kdag.dev/kdag/internal/model/live"
)

var written = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// workload returns one that was created so long after the owner's last change.
func workload(t *testing.T, kind, name string, after time.Duration, body string) *live.Object {
	o := &live.Object{Content: &unstructured.Unstructured{}}
	text := fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {generation: 1}, %s}",
		map[string]string{"Deployment": "apps/v1", "Job": "batch/v1", "Pod": "v1"}[kind], kind, body)
	if err := yaml.Unmarshal([]byte(text), o.Content); err != nil {
		t.Fatal(err)
	}
	o.Kind, o.Name, o.CreationTimestamp = kind, name, metav1.NewTime(written.Add(after))
	return o
}

func TestWhichWorkloadHoldsItsOwnerBack(t *testing.T) {
	const up, down = "status: {observedGeneration: 1, replicas: 1, updatedReplicas: 1, availableReplicas: 1}", "status: {observedGeneration: 1, replicas: 1}"
	owner := &live.Object{}
	owner.CreationTimestamp = metav1.NewTime(written)
	for name, test := range map[string]struct {
		workloads []*live.Object
		want      string
	}{
		"all are up":                 {[]*live.Object{workload(t, "Deployment", "a", 0, up)}, ""},
		"a new one is down":          {[]*live.Object{workload(t, "Deployment", "a", -time.Hour, up), workload(t, "Deployment", "b", 0, down)}, "b"},
		"an old one is down":         {[]*live.Object{workload(t, "Deployment", "a", -time.Hour, down)}, "a"},
		"a failed version is left":   {[]*live.Object{workload(t, "Deployment", "a", -time.Hour, down), workload(t, "Deployment", "b", 0, up)}, ""},
		"a backup is running":        {[]*live.Object{workload(t, "Job", "a", 0, "status: {active: 1}")}, ""},
		"a pod was evicted":          {[]*live.Object{workload(t, "Pod", "a", 0, "status: {phase: Failed}")}, ""},
		"one pod of two is starting": {[]*live.Object{workload(t, "Pod", "a", 0, "status: {phase: Pending}")}, "a"},
	} {
		family := children.Judge(owner, children.Change{}, test.workloads, func(*live.Object) bool { return false })
		if got := cmp.Or(family.Pending, &live.Object{}).Name; got != test.want {
			t.Errorf("%s: %q is pending, want %q", name, got, test.want)
		}
	}
}
