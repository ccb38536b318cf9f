package kinds

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// clusterScoped lists, by group, the built-in kinds that have no namespace,
// with those that Kubernetes has removed.
var clusterScoped = map[string][]string{
	"": {"ComponentStatus", "Namespace", "Node", "PersistentVolume"},
	"admissionregistration.k8s.io": {
		"InitializerConfiguration", "MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding",
		"MutatingWebhookConfiguration", "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding",
		"ValidatingWebhookConfiguration",
	},
	"apiextensions.k8s.io":         {"CustomResourceDefinition"},
	"apiregistration.k8s.io":       {"APIService"},
	"auditregistration.k8s.io":     {"AuditSink"},
	"authentication.k8s.io":        {"SelfSubjectReview", "TokenReview"},
	"authorization.k8s.io":         {"SelfSubjectAccessReview", "SelfSubjectRulesReview", "SubjectAccessReview"},
	"certificates.k8s.io":          {"CertificateSigningRequest", "ClusterTrustBundle"},
	"extensions":                   {"PodSecurityPolicy"},
	"flowcontrol.apiserver.k8s.io": {"FlowSchema", "PriorityLevelConfiguration"},
	"internal.apiserver.k8s.io":    {"StorageVersion"},
	"networking.k8s.io":            {"ClusterCIDR", "IPAddress", "IngressClass", "ServiceCIDR"},
	"node.k8s.io":                  {"RuntimeClass"},
	"policy":                       {"PodSecurityPolicy"},
	"rbac.authorization.k8s.io":    {"ClusterRole", "ClusterRoleBinding"},
	"resource.k8s.io": {
		"DeviceClass", "DeviceTaintRule", "ResourceClass", "ResourcePoolStatusRequest", "ResourceSlice",
	},
	"scheduling.k8s.io": {"PriorityClass"},
	"storage.k8s.io": {
		"CSIDriver", "CSINode", "StorageClass", "VolumeAttachment", "VolumeAttributesClass",
	},
	"storagemigration.k8s.io": {"StorageVersionMigration"},
}

// removedNamespaced lists the namespaced kinds that client-go has no type for any more.
var removedNamespaced = map[string][]string{
	"settings.k8s.io": {"PodPreset"},
	"resource.k8s.io": {"PodSchedulingContext", "ResourceClaimParameters", "ResourceClassParameters"},
}

// Namespaced reports whether a built-in kind is namespaced. Other kinds are not known.
func Namespaced(kind schema.GroupKind) (namespaced, known bool) {
	if slices.Contains(clusterScoped[kind.Group], kind.Kind) || kind == Config {
		return false, true
	}
	known = Versions(kind) != nil || slices.Contains(removedNamespaced[kind.Group], kind.Kind)
	return known, known
}

// ClusterScoped reports whether a built-in kind, or one of Common, has no namespace.
func ClusterScoped(kind schema.GroupKind) bool {
	namespaced, known := Namespaced(kind)
	return known && !namespaced || kind == ClusterIssuer
}
