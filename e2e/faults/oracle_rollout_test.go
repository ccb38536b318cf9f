package faults_test

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kdag.dev/kdag/e2e/faults/sequence"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/manifest"
)

// isDone reports whether a workload has rolled out, or a Job has succeeded. It is true for any other kind.
func isDone(live *unstructured.Unstructured) bool {
	switch live.GetKind() {
	case "Job":
		return hasCondition(live, "Complete")
	case "Deployment", "StatefulSet":
		return field.Int(live.Object, 0, "status", "observedGeneration") == live.GetGeneration() &&
			!slices.ContainsFunc([]string{"replicas", "updatedReplicas", "readyReplicas"}, func(count string) bool {
				return field.Int(live.Object, 0, "status", count) != field.Int(live.Object, 1, "spec", "replicas")
			})
	}
	return true
}

// notRolledOut lists the Servers whose Deployment is absent, is of another revision, or has not rolled out.
func (a attempt) notRolledOut(in *sequence.Input) (servers []manifest.ID) {
	for _, o := range in.Objects {
		id, _ := sequence.OwnedBy(o.ID)
		if live := a.after[id]; o.ID.Kind == sequence.Server &&
			(live == nil || !isDone(live) || stampPattern.FindString(contentOf(live)) != fmt.Sprint("stamp-", o.Stamp)) {
			servers = append(servers, o.ID)
		}
	}
	return servers
}

// wantRolledOut requires that what each Server owns had rolled out when the command ended.
func (p *player) wantRolledOut(a attempt, in *sequence.Input) {
	for _, server := range a.notRolledOut(in) {
		p.report(a, []string{"the Deployment of " + server.Short() + " has not rolled out"})
	}
}
