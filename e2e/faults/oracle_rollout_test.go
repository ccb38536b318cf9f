package faults_test

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kdag.dev/kdag/e2e/faults/sequence"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/timing"
	"kdag.dev/kdag/internal/sandbox"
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

// operatorWasLate reports whether the operator called a Server ready, and then left its Deployment alone for most of kdag's quiet time,
// which kdag sat out. That happens on a busy machine, and kdag cannot tell it from a change that needs no rollout.
func (h history) operatorWasLate(server manifest.ID, exited time.Time) bool {
	writes := h.where(between(time.Time{}, exited), on(server), byKdag("patch"), accepted)
	if len(writes) == 0 {
		return false
	}
	byOperator := h.where(between(writes[len(writes)-1].Received, exited), accepted, func(r sandbox.Request) bool { return r.User == sandbox.ModelUser })
	reports := byOperator.where(on(server), func(r sandbox.Request) bool { return r.Subresource == "status" })
	if len(reports) == 0 {
		return false
	}
	workload, _ := sequence.OwnedBy(server)
	reported, quiet := reports[0].Received, timing.Short.Quiet
	inTime := byOperator.where(on(workload), func(r sandbox.Request) bool { return r.Verb == "patch" && r.Completed.Sub(reported) < quiet/2 })
	return len(inTime) == 0 && exited.Sub(reported) >= quiet
}

// wantRolledOut requires that what each Server owns had rolled out when the command ended.
func (p *player) wantRolledOut(a attempt, in *sequence.Input) {
	exited := time.Now()
	for _, server := range a.notRolledOut(in) {
		p.audits = append(p.audits, func(log history) {
			if log.operatorWasLate(server, exited) {
				p.Logf("the operator of %s was late", server.Short())
			} else {
				p.report(a, []string{"the Deployment of " + server.Short() + " has not rolled out"})
			}
		})
	}
}
