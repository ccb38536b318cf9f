package fieldowner

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"kdag.dev/kdag/internal/model/live"
)

// controllerManager writes for every built-in controller, the HorizontalPodAutoscaler's among them.
const controllerManager = "kube-controller-manager"

// isAutoscaler reports a manager that sets replicas only for a HorizontalPodAutoscaler, which KEDA makes too.
func isAutoscaler(manager string) bool {
	return manager == controllerManager || strings.HasPrefix(manager, "keda")
}

// Autoscaled reports whether an autoscaler has set the object's replicas.
func Autoscaled(current *live.Object) bool {
	return slices.ContainsFunc(current.ManagedFields, func(e metav1.ManagedFieldsEntry) bool {
		return e.Subresource != "status" && isAutoscaler(e.Manager) && mentions(e, "replicas") && fieldsOf(e).Has(replicasPath)
	})
}

var replicasPath = fieldpath.MakePathOrDie("spec", "replicas")

// HoldsReplicas reports whether kdag owns the replicas after the takeover, so that an apply without them would reset them.
func (t *Takeover) HoldsReplicas() bool { return t.own.Has(replicasPath) }

// IgnoresReplicas reports whether the user has left the replicas to any manager that takes them.
func (in Intent) IgnoresReplicas() bool {
	return slices.ContainsFunc(in.Ignored, func(pattern []string) bool { return covers(pattern, replicasPath, in.Body) })
}
