package check

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"kdag.dev/kdag/internal/model/field"
)

// subdomainKinds lists, by group, built-in kinds whose names are DNS subdomains.
// Others, such as RBAC's, may hold nearly anything.
var subdomainKinds = map[string][]string{
	"": {
		"ConfigMap", "Endpoints", "LimitRange", "Node", "PersistentVolume", "PersistentVolumeClaim", "Pod",
		"PodTemplate", "ReplicationController", "ResourceQuota", "Secret", "ServiceAccount",
	},
	"admissionregistration.k8s.io": {
		"MutatingWebhookConfiguration", "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding",
		"ValidatingWebhookConfiguration",
	},
	"apiextensions.k8s.io": {"CustomResourceDefinition"},
	"apps":                 {"DaemonSet", "Deployment", "ReplicaSet", "StatefulSet"},
	"autoscaling":          {"HorizontalPodAutoscaler"},
	"batch":                {"CronJob", "Job"},
	"coordination.k8s.io":  {"Lease"},
	"discovery.k8s.io":     {"EndpointSlice"},
	"networking.k8s.io":    {"Ingress", "IngressClass", "NetworkPolicy"},
	"node.k8s.io":          {"RuntimeClass"},
	"scheduling.k8s.io":    {"PriorityClass"},
	"storage.k8s.io":       {"StorageClass"},
}

const (
	labelRule     = "use up to 63 lower-case letters, digits and '-', with a letter or digit at each end"
	subdomainRule = "use up to 253 lower-case letters, digits, '-' and '.', with a letter or digit at each end"
)

// Identity checks an object's kind, name and namespace. custom tells that a CRD defines its kind.
func Identity(object *unstructured.Unstructured, kind schema.GroupKind, custom bool) []Problem {
	var w walker
	if right := spelling(kind); right != "" && right != kind.Kind {
		w.report("must be written "+right, "kind")
	}
	if rule := brokenNameRule(object, kind, custom); rule != "" {
		w.report(fmt.Sprintf("%q is not a valid name: %s", object.GetName(), rule), "metadata", "name")
	}
	if namespace := object.GetNamespace(); namespace != "" && len(validation.IsDNS1123Label(namespace)) > 0 {
		w.report(fmt.Sprintf("%q is not a valid namespace: %s", namespace, labelRule), "metadata", "namespace")
	}
	return w.problems
}

func brokenNameRule(object *unstructured.Unstructured, kind schema.GroupKind, custom bool) string {
	name, spec := object.GetName(), field.Map(object.Object, "spec")
	isLabel := kind.Group == "" && (kind.Kind == "Namespace" || kind.Kind == "Service")
	isSubdomain := custom || slices.Contains(subdomainKinds[kind.Group], kind.Kind)
	switch {
	case isLabel && len(validation.IsDNS1123Label(name)) > 0:
		return labelRule
	case isSubdomain && len(validation.IsDNS1123Subdomain(name)) > 0:
		return subdomainRule
	case name == "." || name == ".." || strings.ContainsAny(name, "/%"):
		return "it may not hold '/' or '%', or be '.' or '..'"
	case kind.Group == "batch" && kind.Kind == "CronJob" && len(name) > 52:
		return "use up to 52 characters"
	case kind.Group == "batch" && kind.Kind == "Job" && len(name) > 63 && spec["manualSelector"] != true:
		return "use up to 63 characters"
	case kind.Group == "apiextensions.k8s.io" && kind.Kind == "CustomResourceDefinition":
		plural, group := field.String(spec, "names", "plural"), field.String(spec, "group")
		if plural != "" && group != "" && name != plural+"."+group {
			return "it must be " + plural + "." + group
		}
	}
	return ""
}

func (w *walker) labelsAndAnnotations(object map[string]any) {
	const keyRule = "is not a valid key: use [PREFIX/]NAME, with up to 63 letters, digits, '-', '_' and '.' in NAME"
	metadata := field.Map(object, "metadata")
	for key, value := range field.Map(metadata, "labels") {
		if value != nil && len(validation.IsQualifiedName(key)) > 0 {
			w.report(keyRule, "metadata", "labels", key)
		}
		if text, _ := value.(string); len(validation.IsValidLabelValue(text)) > 0 {
			w.report("is not a valid label value: use up to 63 letters, digits, '-', '_' and '.', with a letter or digit at each end",
				"metadata", "labels", key)
		}
	}
	for key, value := range field.Map(metadata, "annotations") {
		if value != nil && len(validation.IsQualifiedName(strings.ToLower(key))) > 0 {
			w.report(keyRule, "metadata", "annotations", key)
		}
	}
}

func (w *walker) dataKeys(object map[string]any) {
	for _, section := range []string{"data", "stringData", "binaryData"} {
		for key, value := range field.Map(object, section) {
			if value != nil && len(validation.IsConfigMapKey(key)) > 0 {
				// The key is not shown: a slip in the YAML can turn a value into one.
				w.report("has a key that is not valid: use letters, digits, '-', '_' and '.'", section)
			}
		}
	}
}
