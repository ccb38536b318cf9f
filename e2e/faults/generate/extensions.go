package generate

import (
	"fmt"
	"strings"
)

const rbac = "rbac.authorization.k8s.io"

func (b *builder) group() string { return b.prefix + ".faults.example.com" }

// defined gives the group and kind of a CRD's instances.
func defined(crd *Item) (group, kind string) {
	plural, group, _ := strings.Cut(crd.ID.Name, ".")
	return group, strings.ToUpper(plural[:1]) + plural[1:len(plural)-1]
}

func (b *builder) definition() {
	plural := []string{"widgets", "gadgets"}[len(b.crds)]
	crd := b.add("apiextensions.k8s.io", "CustomResourceDefinition", nil, b.revisionsWithin(Both), "")
	crd.ID.Name = plural + "." + b.group()
	status := ""
	if crd.Operated = b.oneIn(2); crd.Operated {
		crd.annotations["sandbox.kdag.dev/operator"] = b.system.ID.Name + "/" + b.operator(plural, crd.In).ID.Name
		status = `subresources: {status: {}}
    additionalPrinterColumns: [{name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}]`
	}
	group, kind := defined(crd)
	crd.body = fmt.Sprintf(`spec:
  group: %s
  scope: Namespaced
  names: {kind: %s, plural: %s}
  versions:
  - name: v1
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, description: "revision REVISION", x-kubernetes-preserve-unknown-fields: true}}
    %s`, group, kind, plural, status)
	b.crds = append(b.crds, crd)
}

func (b *builder) operator(plural string, in Revisions) *Item {
	account := b.add("", "ServiceAccount", b.system, in, "")
	role := b.add(rbac, "ClusterRole", nil, in, fmt.Sprintf(`rules: [{apiGroups: [%s], resources: [%s], verbs: ["*"]}]`, b.group(), plural))
	b.add(rbac, "ClusterRoleBinding", nil, in,
		fmt.Sprintf("roleRef: {apiGroup: %s, kind: ClusterRole, name: %s}\nsubjects: [{kind: ServiceAccount, namespace: %s, name: %s}]",
			rbac, role.ID.Name, account.ID.Namespace, account.ID.Name))
	return b.workload("Deployment", b.system, in, "serviceAccountName: "+account.ID.Name)
}

// instance gives nil if no CRD is in those revisions.
func (b *builder) instance(space *Item, in Revisions) *Item {
	if len(b.crds) == 0 {
		return nil
	}
	crd := pick(b, b.crds...)
	if in &= crd.In; in == 0 {
		return nil
	}
	group, kind := defined(crd)
	item := b.add(group, kind, space, in, "spec: {size: REVISION}")
	b.Edges = append(b.Edges, Edge{item, crd, "crd"})
	// One that outlived its operator would keep its finalizer for good.
	if item.Operated = crd.Operated; !item.Operated {
		b.mayKeep(item)
	}
	return item
}

// webhook adds a configuration and its backend. One that matches itself also
// intercepts the pods of the system namespace.
func (b *builder) webhook(matchesItself bool) {
	in, policy, roles := b.revisionsWithin(Both), pick(b, "Fail", "Ignore"), "app"
	backend := b.workload("Deployment", b.system, in, "")
	service := b.add("", "Service", b.system, in, fmt.Sprintf("spec: {selector: {app: %s}, ports: [{port: 443}]}", backend.ID.Name))
	resources := pick(b, "pods", "configmaps", "pods, configmaps, widgets, gadgets", "widgets, gadgets, persistentvolumeclaims")
	if matchesItself {
		roles, resources, b.SelfLocking = "app, system", pick(b, "pods", "pods, configmaps, widgets"), policy == "Fail"
	}
	b.add("admissionregistration.k8s.io", pick(b, "Mutating", "Validating")+"WebhookConfiguration", nil, in, fmt.Sprintf(`webhooks:
- name: %[1]s.faults.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  timeoutSeconds: 1REVISION
  failurePolicy: %[2]s
  clientConfig: {service: {namespace: %[3]s, name: %[1]s}}
  namespaceSelector: {matchExpressions: [{key: %[4]s, operator: In, values: [%[5]s]}]}
  rules: [{apiGroups: ["", %[6]s], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [%[7]s]}]`,
		service.ID.Name, policy, service.ID.Namespace, b.prefix, roles, b.group(), resources))
}
