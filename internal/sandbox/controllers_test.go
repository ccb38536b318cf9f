package sandbox_test

import (
	"fmt"
	"strings"
	"testing"
)

const freeSchema = "schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}"

func (f fixture) crd(group, kind, scope, annotations string) {
	f.Helper()
	f.apply(fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
		metadata: {name: %[1]ss.%[2]s, annotations: {%[5]s}},
		spec: {group: %[2]s, scope: %[4]s, names: {kind: %[3]s, plural: %[1]ss},
			versions: [{name: v1, served: true, storage: true, subresources: {status: {}}, %[6]s}]}}`,
		strings.ToLower(kind), group, kind, scope, annotations, freeSchema))
}

func TestOperatorActsOnlyWhileItRunsAndHasRights(t *testing.T) {
	f := newFixture(t)
	const (
		deployment = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: operator, namespace: $NS}, spec: {replicas: %d,
			selector: {matchLabels: {app: operator}},
			template: {metadata: {labels: {app: operator}}, spec: {containers: [{name: main, image: app}]}}}}`
		binding = `{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: operator, namespace: $NS},
			roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin},
			subjects: [{kind: ServiceAccount, namespace: $NS, name: default}]}`
		widget = `{apiVersion: $NS.example.com/v1, kind: Widget, metadata: {name: first, namespace: $NS}, spec: {size: %d}}`
	)
	// A pod's whole start is time enough for the operator to have acted, were it going to.
	letTimePass := func(name string) { f.pod(name, "sandbox.kdag.dev/start: 1s", "").await(readyCondition, "True") }
	f.crd("$NS.example.com", "Widget", "Namespaced", "sandbox.kdag.dev/operator: $NS/operator")
	first := f.apply(fmt.Sprintf(widget, 1))
	f.apply(fmt.Sprintf(deployment, 1)).await("{.status.readyReplicas}", "1")
	letTimePass("without-rights")
	first.expect("{.metadata.finalizers}{.status}", "")

	f.apply(binding)
	first.await(readyCondition+" {.metadata.finalizers[0]}", "True sandbox.kdag.dev/operator")
	f.apply(fmt.Sprintf(widget, 2)).await("{.status.conditions[0].observedGeneration}", "2")

	f.apply(fmt.Sprintf(deployment, 0)).await("{.status.readyReplicas}", "")
	letTimePass("scaled-down")
	first.delete()
	letTimePass("deleted")
	first.expect("{.metadata.finalizers[0]}", "sandbox.kdag.dev/operator")
	f.apply(fmt.Sprintf(deployment, 1))
	first.awaitGone()
}

func TestCertificatesAreIssuedByTheController(t *testing.T) {
	f := newFixture(t)
	f.crd("cert-manager.io", "Certificate", "Namespaced", "")
	f.crd("cert-manager.io", "Issuer", "Namespaced", "")
	f.crd("cert-manager.io", "ClusterIssuer", "Cluster", "")
	leaf := f.apply(`{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: leaf, namespace: $NS},
		spec: {secretName: leaf, dnsNames: [web.example.com], issuerRef: {name: ca}}}`)
	f.apply(`{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: root, namespace: $NS},
		spec: {secretName: root, issuerRef: {name: $NS, kind: ClusterIssuer}}}`)
	f.apply(`{apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {name: ca, namespace: $NS}, spec: {ca: {secretName: root}}}`)
	f.apply(`{apiVersion: cert-manager.io/v1, kind: ClusterIssuer, metadata: {name: $NS}, spec: {selfSigned: {}}}`)

	web := f.pod("web", "", fmt.Sprintf(mountsSecret, "leaf"))
	f.awaitWarning("web", "FailedMount", `secret "leaf" not found`)
	f.pod("after-the-grace", "", fmt.Sprintf(mountsSecret, "unknown")).await(readyCondition, "True")
	web.expect("{.status.phase}", "Pending")
	leaf.expect("{.status}", "")

	controller := f.apply(`{apiVersion: v1, kind: Pod, metadata: {name: controller, namespace: $NS},
		spec: {containers: [{name: main, image: example.com/cert-manager-controller}]}}`)
	defer controller.delete()
	leaf.await(readyCondition+" {.status.conditions[0].observedGeneration}", "True 1")
	f.find(`{apiVersion: v1, kind: Secret, metadata: {name: leaf, namespace: $NS}}`).expect("{.type}", "kubernetes.io/tls")
	web.await(readyCondition, "True")
}

func TestScriptedStatusPlaysOnceForEachSpec(t *testing.T) {
	f := newFixture(t)
	f.crd("$NS.example.com", "Widget", "Namespaced", "")
	f.apply(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: plains.$NS.example.com},
		spec: {group: $NS.example.com, scope: Cluster, names: {kind: Plain, plural: plains},
			versions: [{name: v1, served: true, storage: true, ` + freeSchema + `}]}}`)
	const (
		script = `sandbox.kdag.dev/status: '[{status: {phase: Pending}}, {after: 1s, status: {phase: Ready, seen: $generation}}, ` +
			`{after: 1h, status: {phase: Failed}}]'`
		widget = `{apiVersion: $NS.example.com/v1, kind: Widget, metadata: {name: %s, namespace: $NS, annotations: {%s}}, spec: {size: %d}}`
	)
	f.apply(fmt.Sprintf(widget, "typo", "sandbox.kdag.dev/status: Ready", 1))
	plain := f.apply(`{apiVersion: $NS.example.com/v1, kind: Plain, metadata: {name: first, annotations: {` + script + `}}}`)
	f.apply(fmt.Sprintf(widget, "first", script, 1)).await("{.status.phase} {.status.seen}", "Ready 1")
	f.apply(fmt.Sprintf(widget, "first", script, 2)).await("{.status.phase} {.status.seen}", "Ready 2")
	// With no status subresource each step is a generation, and must not start the script again.
	plain.await("{.status.phase} {.status.seen} {.metadata.generation}", "Ready 3 3")
	if !noticed("/typo: want a list of {after, status}") {
		t.Error("a hint that is no list was not reported")
	}
}
