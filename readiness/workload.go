package readiness

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kdag.dev/kdag/internal/model/field"
)

// A rollout is the progress of a workload's pods, in terms that all workloads share.
type rollout struct {
	wanted, existing, updated, available int64
	// held is how many pods the update strategy leaves on their old version, and why.
	held   int64
	heldBy string
}

func (r rollout) verdict(object *unstructured.Unstructured) Verdict {
	verdict := r.progress()
	if refusal := conditionOf(object, "ReplicaFailure"); verdict.State == InProgress && refusal.holds() {
		verdict.Reason = "cannot create pods: " + refusal.message
	}
	if count(object, "observedGeneration") == 0 {
		return unobserved
	}
	verdict.Serving = r.available > 0
	return verdict
}

func (r rollout) progress() Verdict {
	switch {
	case r.wanted == 0:
		return settled("runs no pods")
	case r.updated < r.wanted-r.held && r.existing > r.updated:
		return waiting("%d of %d pods updated", r.updated, r.wanted-r.held)
	case r.existing > r.wanted:
		return waiting("%d of %d pods still to be replaced or stopped", r.existing-r.wanted, r.existing)
	case r.available < r.wanted || r.updated < r.wanted-r.held:
		return waiting("%d of %d pods available", min(r.available, r.existing), r.wanted)
	case r.updated < r.wanted:
		return settled(fmt.Sprintf("%s leaves %d of %d pods on their old version", r.heldBy, r.wanted-r.updated, r.wanted))
	}
	return settled("")
}

func replicated(object *unstructured.Unstructured) rollout {
	return rollout{
		wanted:    field.Int(object.Object, 1, "spec", "replicas"),
		existing:  count(object, "replicas"),
		updated:   count(object, "updatedReplicas"),
		available: count(object, "availableReplicas"),
	}
}

// A passed progress deadline is not final: the pods may yet get what they lack.
func deployment(object *unstructured.Unstructured) Verdict {
	if field.Bool(object.Object, "spec", "paused") {
		return settled("is paused")
	}
	verdict := replicated(object).verdict(object)
	if verdict.State == InProgress && verdict != unobserved && conditionOf(object, "Progressing").reason == "ProgressDeadlineExceeded" {
		verdict.Stuck, verdict.Reason = true, "passed its progress deadline: "+verdict.Reason
	}
	return verdict
}

func replicaSet(object *unstructured.Unstructured) Verdict {
	r := replicated(object)
	r.updated = r.existing
	return r.verdict(object)
}

func statefulSet(object *unstructured.Unstructured) Verdict {
	r := replicated(object)
	// Before Kubernetes 1.23 its status counts only the pods that are ready.
	if _, counted := field.Map(object.Object, "status")["availableReplicas"]; !counted && field.Int(object.Object, 0, "spec", "minReadySeconds") == 0 {
		r.available = count(object, "readyReplicas")
	}
	r.held, r.heldBy = field.Int(object.Object, 0, "spec", "updateStrategy", "rollingUpdate", "partition"), "its partition"
	return r.unlessOnDelete(object).verdict(object)
}

func daemonSet(object *unstructured.Unstructured) Verdict {
	return rollout{
		wanted:    count(object, "desiredNumberScheduled"),
		existing:  count(object, "currentNumberScheduled"),
		updated:   count(object, "updatedNumberScheduled"),
		available: count(object, "numberAvailable"),
	}.unlessOnDelete(object).verdict(object)
}

func (r rollout) unlessOnDelete(object *unstructured.Unstructured) rollout {
	if field.String(object.Object, "spec", "updateStrategy", "type") == "OnDelete" {
		r.held, r.heldBy = r.wanted, "OnDelete"
	}
	return r
}

func job(object *unstructured.Unstructured) Verdict {
	switch failure := conditionOf(object, "Failed"); {
	case conditionOf(object, "Complete").holds():
		return settled("")
	case failure.holds():
		return failed("the Job failed: " + failure.reason + ": " + failure.message)
	case field.Bool(object.Object, "spec", "suspend"):
		return settled("is suspended")
	case count(object, "failed") > 0:
		return waiting("running, after %d failed tries", count(object, "failed"))
	}
	return waiting("has not completed")
}

func pod(object *unstructured.Unstructured) Verdict {
	switch phase := field.String(object.Object, "status", "phase"); {
	case phase == "Succeeded":
		return settled("")
	case phase == "Failed":
		return failed("the pod failed " + field.String(object.Object, "status", "reason"))
	case conditionOf(object, "Ready").status == "True":
		return Verdict{State: Ready, Serving: true}
	case phase == "Running":
		return waiting("is running, and not ready")
	}
	return waiting("has not started")
}

// WithMinimum holds back a workload that is ready with fewer pods than its autoscaler's minimum. An autoscaler leaves one with no replicas alone.
func WithMinimum(verdict Verdict, object *unstructured.Unstructured, minimum int64) Verdict {
	r := replicated(object)
	if available := max(r.available, count(object, "readyReplicas")); verdict.State == Ready && verdict.Reason == "" && r.wanted > 0 && available < minimum {
		verdict.State, verdict.Reason = InProgress, fmt.Sprintf("%d of the %d pods that its autoscaler asks for are available", available, minimum)
	}
	return verdict
}
