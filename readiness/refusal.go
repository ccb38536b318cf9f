package readiness

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kdag.dev/kdag/internal/model/field"
)

// causeConditions say whether the controller could act on the spec. The others only describe what came of that.
var causeConditions = []string{"Reconciled", "ReconcileSuccess", "ReconcileSucceeded", "Synced", "Accepted", "Valid"}

// cause returns the condition in which a controller says why it could not act on the spec, if there is one.
func (cs conditions) cause() condition {
	return cs.first(func(c condition) bool {
		return c.status == "False" && !c.outdated && slices.Contains(causeConditions, c.kind) && c.message != "" && senseOf(c.reason) != busy
	})
}

// WithRefusal refines the verdict that a controller has not seen an object's present version, which was written at that time.
// Some controllers move observedGeneration only after a success, and give their refusal beside the old one.
func WithRefusal(verdict Verdict, object *unstructured.Unstructured, written time.Time) Verdict {
	refusal := conditionsIn(field.Map(object.Object, "status"), object.GetGeneration()).cause()
	if verdict != unobserved || refusal.status == "" {
		return verdict
	}
	if at, err := time.Parse(time.RFC3339, refusal.changed); err == nil && !at.Before(written) {
		return stuck(refusal.String())
	}
	return waiting("its controller has not accepted this version; %s", refusal)
}
