package readiness_test

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kdag.dev/kdag/readiness"
)

func ExampleOf() {
	var web unstructured.Unstructured
	if err := web.UnmarshalJSON([]byte(`{"apiVersion": "apps/v1", "kind": "Deployment",
		"metadata": {"name": "web", "generation": 1}, "spec": {"replicas": 3},
		"status": {"observedGeneration": 1, "replicas": 3, "updatedReplicas": 3, "availableReplicas": 2}}`)); err != nil {
		panic(err)
	}
	verdict := readiness.Of(&web)
	fmt.Printf("%s: %s\n", verdict.State, verdict.Reason)
	// Output: in progress: 2 of 3 pods available
}
