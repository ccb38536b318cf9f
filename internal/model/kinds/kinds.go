// Package kinds names the kinds that kdag treats specially. A kind is a group
// and a name together: Knative has a Service and a Certificate too.
package kinds

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/internal/model/field"
)

const (
	rbac      = "rbac.authorization.k8s.io"
	admission = "admissionregistration.k8s.io"
)

// The kinds.
var (
	Namespace             = schema.GroupKind{Kind: "Namespace"}
	Pod                   = schema.GroupKind{Kind: "Pod"}
	Service               = schema.GroupKind{Kind: "Service"}
	ServiceAccount        = schema.GroupKind{Kind: "ServiceAccount"}
	ConfigMap             = schema.GroupKind{Kind: "ConfigMap"}
	Secret                = schema.GroupKind{Kind: "Secret"}
	PVC                   = schema.GroupKind{Kind: "PersistentVolumeClaim"}
	PV                    = schema.GroupKind{Kind: "PersistentVolume"}
	LimitRange            = schema.GroupKind{Kind: "LimitRange"}
	ResourceQuota         = schema.GroupKind{Kind: "ResourceQuota"}
	ReplicationController = schema.GroupKind{Kind: "ReplicationController"}

	Deployment  = schema.GroupKind{Group: "apps", Kind: "Deployment"}
	StatefulSet = schema.GroupKind{Group: "apps", Kind: "StatefulSet"}
	DaemonSet   = schema.GroupKind{Group: "apps", Kind: "DaemonSet"}
	ReplicaSet  = schema.GroupKind{Group: "apps", Kind: "ReplicaSet"}
	Job         = schema.GroupKind{Group: "batch", Kind: "Job"}
	CronJob     = schema.GroupKind{Group: "batch", Kind: "CronJob"}

	Role               = schema.GroupKind{Group: rbac, Kind: "Role"}
	ClusterRole        = schema.GroupKind{Group: rbac, Kind: "ClusterRole"}
	RoleBinding        = schema.GroupKind{Group: rbac, Kind: "RoleBinding"}
	ClusterRoleBinding = schema.GroupKind{Group: rbac, Kind: "ClusterRoleBinding"}

	MutatingWebhooks        = schema.GroupKind{Group: admission, Kind: "MutatingWebhookConfiguration"}
	ValidatingWebhooks      = schema.GroupKind{Group: admission, Kind: "ValidatingWebhookConfiguration"}
	ValidatingPolicy        = schema.GroupKind{Group: admission, Kind: "ValidatingAdmissionPolicy"}
	ValidatingPolicyBinding = schema.GroupKind{Group: admission, Kind: "ValidatingAdmissionPolicyBinding"}
	MutatingPolicy          = schema.GroupKind{Group: admission, Kind: "MutatingAdmissionPolicy"}
	MutatingPolicyBinding   = schema.GroupKind{Group: admission, Kind: "MutatingAdmissionPolicyBinding"}

	CRD              = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
	APIService       = schema.GroupKind{Group: "apiregistration.k8s.io", Kind: "APIService"}
	Ingress          = schema.GroupKind{Group: "networking.k8s.io", Kind: "Ingress"}
	NetworkPolicy    = schema.GroupKind{Group: "networking.k8s.io", Kind: "NetworkPolicy"}
	EndpointSlice    = schema.GroupKind{Group: "discovery.k8s.io", Kind: "EndpointSlice"}
	Autoscaler       = schema.GroupKind{Group: "autoscaling", Kind: "HorizontalPodAutoscaler"}
	DisruptionBudget = schema.GroupKind{Group: "policy", Kind: "PodDisruptionBudget"}
	PriorityClass    = schema.GroupKind{Group: "scheduling.k8s.io", Kind: "PriorityClass"}
	RuntimeClass     = schema.GroupKind{Group: "node.k8s.io", Kind: "RuntimeClass"}
	StorageClass     = schema.GroupKind{Group: "storage.k8s.io", Kind: "StorageClass"}

	Certificate   = schema.GroupKind{Group: "cert-manager.io", Kind: "Certificate"}
	Issuer        = schema.GroupKind{Group: "cert-manager.io", Kind: "Issuer"}
	ClusterIssuer = schema.GroupKind{Group: "cert-manager.io", Kind: "ClusterIssuer"}
	ScaledObject  = schema.GroupKind{Group: "keda.sh", Kind: "ScaledObject"}

	Config = schema.GroupKind{Group: "kdag.dev", Kind: "Config"}
	KfDef  = schema.GroupKind{Group: "kfdef.apps.kubeflow.org", Kind: "KfDef"}
)

// Workloads are the built-in kinds that run pods.
var Workloads = []schema.GroupKind{Deployment, StatefulSet, DaemonSet, ReplicaSet, ReplicationController, Job, CronJob, Pod}

// Servers are the workloads that keep pods running, as a Service needs.
var Servers = []schema.GroupKind{Deployment, StatefulSet, DaemonSet}

// Ephemeral are the kinds whose objects the cluster makes by itself, and makes again.
var Ephemeral = []schema.GroupKind{{Kind: "Event"}, {Group: "events.k8s.io", Kind: "Event"}, {Kind: "Endpoints"}, EndpointSlice,
	{Group: "coordination.k8s.io", Kind: "Lease"}}

// SystemNamespaces are those that every cluster has.
var SystemNamespaces = []string{"default", "kube-system", "kube-public", "kube-node-lease"}

// Common are the kinds that can be named with no cluster to ask.
var Common = slices.Concat(Workloads, []schema.GroupKind{Namespace, PV, ClusterRole, ClusterRoleBinding, MutatingWebhooks, ValidatingWebhooks,
	CRD, APIService, PriorityClass, RuntimeClass, StorageClass, ClusterIssuer, Service, ServiceAccount, ConfigMap, Secret, PVC,
	Role, RoleBinding, Ingress, Certificate, Issuer})

// A suffix cannot tell these from add-ons such as gateway.networking.k8s.io.
var builtInGroups = []string{
	"", "apps", "autoscaling", "batch", "extensions", "policy", rbac, admission,
	"apiextensions.k8s.io", "apiregistration.k8s.io", "authentication.k8s.io", "authorization.k8s.io",
	"certificates.k8s.io", "coordination.k8s.io", "discovery.k8s.io", "events.k8s.io",
	"flowcontrol.apiserver.k8s.io", "internal.apiserver.k8s.io", "networking.k8s.io", "node.k8s.io",
	"resource.k8s.io", "scheduling.k8s.io", "storage.k8s.io", "storagemigration.k8s.io",
}

// BuiltIn reports whether the kind's group is one of Kubernetes' own.
func BuiltIn(kind schema.GroupKind) bool { return slices.Contains(builtInGroups, kind.Group) }

// IsWorkload reports whether the kind is one of Workloads.
func IsWorkload(kind schema.GroupKind) bool { return slices.Contains(Workloads, kind) }

// IsWebhooks reports whether the kind is a webhook configuration.
func IsWebhooks(kind schema.GroupKind) bool {
	return kind == MutatingWebhooks || kind == ValidatingWebhooks
}

// IsData reports whether deleting an object of this kind destroys stored data.
func IsData(kind schema.GroupKind) bool { return kind == PVC || kind == PV }

// DefinedBy returns the kind that a CRD defines.
func DefinedBy(crd map[string]any) schema.GroupKind {
	return schema.GroupKind{Group: field.String(crd, "spec", "group"), Kind: field.String(crd, "spec", "names", "kind")}
}

// ScaledBy returns the kind and name of an autoscaler's target. KEDA's default is a Deployment.
func ScaledBy(autoscaler map[string]any) (kind, name string) {
	target := field.Map(autoscaler, "spec", "scaleTargetRef")
	return cmp.Or(field.String(target, "kind"), Deployment.Kind), field.String(target, "name")
}

// RunsOnce reports a kind whose objects do their work once, and must be created again to repeat it.
func RunsOnce(kind schema.GroupKind) bool {
	return kind == Job || kind == Pod || kind.Group == "argoproj.io" && kind.Kind == "Workflow" ||
		kind.Group == "tekton.dev" && strings.HasSuffix(kind.Kind, "Run")
}
