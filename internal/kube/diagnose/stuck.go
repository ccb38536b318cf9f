package diagnose

import (
	"context"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/fieldowner"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
)

var builtInLifters = map[string]string{
	"kubernetes.io/pvc-protection":               "Kubernetes lifts once no pod uses the claim",
	"kubernetes.io/pv-protection":                "Kubernetes lifts once the volume's claim is gone",
	"customresourcecleanup.apiextensions.k8s.io": "Kubernetes lifts once every instance is gone",
	"foregroundDeletion":                         "Kubernetes lifts once the object's children are gone",
}

// Holding says what keeps an object from going. The operator, which may be
// empty, is the workload that RBAC suggests should lift its finalizers.
func Holding(object *live.Object, operator string) string {
	var parts []string
	for _, name := range object.Finalizers {
		lifter := builtInLifters[name]
		switch manager := finalizerManager(object, name); {
		case lifter != "":
		case operator != "":
			lifter = operator + " should lift"
		case manager != "":
			lifter = "its manager " + manager + " should lift"
		default:
			lifter = "the controller of that name should lift"
		}
		parts = append(parts, "finalizer "+name+", which "+lifter)
	}
	switch {
	case len(parts) > 0:
		return "held by " + strings.Join(parts, "; and by ")
	case object.ID().GroupKind() == kinds.Namespace:
		return "its contents are being removed"
	}
	return "is terminating"
}

func finalizerManager(object *live.Object, name string) string {
	for _, entry := range object.ManagedFields {
		only := &live.Object{}
		only.ManagedFields = []metav1.ManagedFieldsEntry{entry}
		if entry.Manager != fieldowner.Manager && !fieldowner.Manual(entry.Manager) && fieldowner.Mentions(only, name) {
			return entry.Manager
		}
	}
	return ""
}

// NotGone gives the conditions in which a Namespace says what it is waiting for.
func NotGone(ctx context.Context, api client.API, object *live.Object) Diagnosis {
	if object.ID().GroupKind() != kinds.Namespace {
		return Diagnosis{Details: warnings(ctx, api, object.Namespace, string(object.UID), func(string) bool { return true })}
	}
	var d Diagnosis
	if namespace, _ := api.Get(ctx, client.Namespaces.At("", object.Name), client.Whole); namespace != nil {
		for _, c := range field.Maps(namespace.Content.Object, "status", "conditions") {
			if field.String(c, "status") == "True" {
				d.Details = append(d.Details, field.String(c, "type")+": "+field.String(c, "message"))
			}
		}
	}
	return d
}
