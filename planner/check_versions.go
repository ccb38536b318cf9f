package planner

import (
	"fmt"
	"slices"

	"kdag.dev/kdag/internal/model/kinds"

	"kdag.dev/kdag/internal/model/field"
)

// A removal is an API version that Kubernetes no longer serves.
type removal struct {
	apiVersion string
	kinds      []string // nil for all
	release    string
	successor  string
}

// From Kubernetes' Deprecated API Migration Guide. The first match counts.
var removals = []removal{
	{"extensions/v1beta1", []string{"Ingress"}, "1.22", "networking.k8s.io/v1"},
	{"extensions/v1beta1", []string{"NetworkPolicy"}, "1.16", "networking.k8s.io/v1"},
	{"extensions/v1beta1", []string{"PodSecurityPolicy"}, "1.16", "Pod Security Admission"},
	{"extensions/v1beta1", nil, "1.16", "apps/v1"},
	{"apps/v1beta1", nil, "1.16", "apps/v1"},
	{"apps/v1beta2", nil, "1.16", "apps/v1"},
	{"admissionregistration.k8s.io/v1beta1", []string{"MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"},
		"1.22", "admissionregistration.k8s.io/v1"},
	{"apiextensions.k8s.io/v1beta1", nil, "1.22", "apiextensions.k8s.io/v1"},
	{"apiregistration.k8s.io/v1beta1", nil, "1.22", "apiregistration.k8s.io/v1"},
	{"certificates.k8s.io/v1beta1", []string{"CertificateSigningRequest"}, "1.22", "certificates.k8s.io/v1"},
	{"coordination.k8s.io/v1beta1", []string{"Lease"}, "1.22", "coordination.k8s.io/v1"},
	{"networking.k8s.io/v1beta1", []string{"Ingress", "IngressClass"}, "1.22", "networking.k8s.io/v1"},
	{"rbac.authorization.k8s.io/v1beta1", nil, "1.22", "rbac.authorization.k8s.io/v1"},
	{"scheduling.k8s.io/v1beta1", []string{"PriorityClass"}, "1.22", "scheduling.k8s.io/v1"},
	{"storage.k8s.io/v1beta1", []string{"CSIDriver", "CSINode", "StorageClass", "VolumeAttachment"}, "1.22", "storage.k8s.io/v1"},
	{"storage.k8s.io/v1beta1", []string{"CSIStorageCapacity"}, "1.27", "storage.k8s.io/v1"},
	{"batch/v1beta1", nil, "1.25", "batch/v1"},
	{"discovery.k8s.io/v1beta1", nil, "1.25", "discovery.k8s.io/v1"},
	{"events.k8s.io/v1beta1", nil, "1.25", "events.k8s.io/v1"},
	{"autoscaling/v2beta1", nil, "1.25", "autoscaling/v2"},
	{"autoscaling/v2beta2", nil, "1.26", "autoscaling/v2"},
	{"policy/v1beta1", []string{"PodSecurityPolicy"}, "1.25", "Pod Security Admission"},
	{"policy/v1beta1", nil, "1.25", "policy/v1"},
	{"node.k8s.io/v1beta1", nil, "1.25", "node.k8s.io/v1"},
	{"flowcontrol.apiserver.k8s.io/v1beta1", nil, "1.26", "flowcontrol.apiserver.k8s.io/v1"},
	{"flowcontrol.apiserver.k8s.io/v1beta2", nil, "1.29", "flowcontrol.apiserver.k8s.io/v1"},
	{"flowcontrol.apiserver.k8s.io/v1beta3", nil, "1.32", "flowcontrol.apiserver.k8s.io/v1"},
}

func checkVersions(c checker) {
	for _, n := range c.objects {
		apiVersion := n.Object.GetAPIVersion()
		i := slices.IndexFunc(removals, func(r removal) bool {
			return r.apiVersion == apiVersion && (r.kinds == nil || slices.Contains(r.kinds, n.ID.Kind))
		})
		if i >= 0 {
			c.findings = append(c.findings, Finding{Error, "removed-api", n.ID, n.Object.SourceOf("apiVersion"),
				fmt.Sprintf("%s uses %s, which was removed in Kubernetes %s", n.ID.Short(), apiVersion, removals[i].release), "move to " + removals[i].successor})
		} else if kinds.BuiltIn(n.kind()) && c.definitions[n.kind()] == nil && !c.providesKind(n) {
			c.checkBuiltIn(n)
		}
	}
}

// checkBuiltIn finds a kind or a version that its group of Kubernetes' own does not have.
func (c checker) checkBuiltIn(n *node) {
	kind, versions := n.Object.GroupVersionKind(), kinds.Versions(n.kind())
	if slices.Contains(versions, kind.Version) {
		return
	}
	message := fmt.Sprintf("%s: Kubernetes has no kind %s in %s", n.ID.Short(), kind.Kind, kind.GroupVersion())
	f := Finding{Error, "unknown-kind", n.ID, n.Object.SourceOf("kind"), message,
		"correct it, or if your cluster has it, list it under provided in a Config"}
	if near, found := kinds.Nearest(n.kind()); found {
		f.Remedy = fmt.Sprintf("write kind %s, apiVersion %s", near.Kind, near.GroupVersion())
		if near.Kind == kind.Kind {
			f.Source = n.Object.SourceOf("apiVersion")
		}
	}
	c.findings = append(c.findings, f)
}

func serves(crd *node, version string) bool {
	return crd.text("spec", "version") == version || slices.ContainsFunc(field.Maps(crd.Object.Object, "spec", "versions"), func(v map[string]any) bool {
		return field.String(v, "name") == version && field.Bool(v, "served")
	})
}
