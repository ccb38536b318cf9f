package planner_test

import (
	"strings"
	"testing"

	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

const (
	mountsCert   = "volumes: [{name: v, secret: {secretName: tls}}]"
	pvcTemplates = "spec: {volumeClaimTemplates: [{metadata: {name: data}}, {metadata: {name: write-log}}]}"
	failOpen     = "failurePolicy: Ignore, "
	conversion   = "conversion: {strategy: Webhook, webhook: {clientConfig: {service: {namespace: system, name: convert}}}}"
	certificate  = "spec: {secretName: tls, issuerRef: {name: ca}}"
)

var ruleCases = map[string]struct{ input, want []string }{
	"namespace and CRD": {
		[]string{doc("Namespace shop"), widgets(""), doc("Widget shop/w")},
		[]string{"shop/widget/w > namespace/shop namespace applied", "shop/widget/w > crd/widgets.example.com crd ready"}},
	"token": {
		[]string{doc("ServiceAccount a"), doc("Secret t, annotations: {kubernetes.io/service-account.name: a}", "type: kubernetes.io/service-account-token")},
		[]string{"secret/t > serviceaccount/a token applied"}},
	"APIService": {
		[]string{backend("api", ""), doc("APIService v1.example.com", "spec: {service: {namespace: system, name: api}}"), doc("Widget w")},
		[]string{"widget/w > apiservice/v1.example.com apiservice ready", "apiservice/v1.example.com > service/api webhook-service ready",
			"service/api > deployment/api service-workload available", "apiservice/v1.example.com > deployment/api webhook-backend applied"}},
	"pod references, in a custom resource too, and none outside the input": {
		[]string{doc("Secret tls"), doc("ServiceAccount default"), doc("PriorityClass p"),
			workload("Deployment web", "priorityClassName: p, imagePullSecrets: [{name: absent}]"),
			doc("Widget default/w", "spec: {roles: [{pod: {containers: [{name: c}], "+mountsCert+"}}]}"),
			doc("Service db"), doc("StatefulSet db", "spec: {serviceName: db}")},
		[]string{"deployment/web > priorityclass/p pod-reference applied", "deployment/web > serviceaccount/default", "widget/w > secret/tls pod-reference",
			"statefulset/db > service/db pod-reference applied", "!deployment/web > secret/absent", "!service/db > statefulset/db"}},
	"pod admission": {
		[]string{doc("LimitRange l"), doc("ResourceQuota other/q"), doc("PriorityClass p", "globalDefault: true"), workload("Job j", ""), doc("ConfigMap params"),
			doc("ValidatingAdmissionPolicy v", "spec: {paramKind: {apiVersion: v1, kind: ConfigMap}, "+
				"matchConstraints: {resourceRules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}}"),
			doc("ValidatingAdmissionPolicyBinding v", "spec: {policyName: v, paramRef: {name: params}}")},
		[]string{"job/j > limitrange/l pod-admission", "job/j > priorityclass/p", "!job/j > other/resourcequota/q", "job/j > validatingadmissionpolicybinding/v",
			"validatingadmissionpolicybinding/v > configmap/params"}},
	"RBAC": {
		[]string{grant("a", "", "pods", "get"), workload("Deployment system/web", "serviceAccountName: a"), workload("Deployment system/other", "")},
		[]string{"clusterrolebinding/a > clusterrole/a rbac", "deployment/web > clusterrolebinding/a rbac applied", "!deployment/other > clusterrolebinding/a"}},
	"storage": {
		[]string{doc("StorageClass fast"), doc("PersistentVolumeClaim c", "spec: {storageClassName: fast}"),
			workload("Deployment db", "volumes: [{name: v, persistentVolumeClaim: {claimName: c}}]")},
		[]string{"persistentvolumeclaim/c > storageclass/fast storage applied", "deployment/db > persistentvolumeclaim/c pod-reference applied"}},
	"certificate, and not Knative's": {
		[]string{doc("Issuer default/ca"), doc("Certificate default/c", certificate), workload("Deployment web", mountsCert),
			strings.Replace(doc("Certificate kn/c", certificate), "cert-manager.io", "knative.dev", 1), workload("Deployment kn/web", mountsCert)},
		[]string{"deployment/web > certificate/c certificate ready", "certificate/c > issuer/ca certificate ready", "!kn/deployment/web > kn/certificate/c"}},
	"conversion holds instances and not the CRD": {
		[]string{widgets(conversion), backend("convert", ""), doc("Widget w")},
		[]string{"widget/w > service/convert conversion ready", "!crd/widgets.example.com > service/convert"}},
	"a Job behind a webhook's Service is no backend": {
		[]string{backend("v", ""), workload("Job system/v", ""), webhook("Validating", "v", "secrets", "")},
		[]string{"!service/v > job/v"}},
	"a fail-open validating webhook holds nothing": {
		[]string{backend("v", ""), webhook("Validating", "v", "'*'", failOpen), workload("Deployment web", "")},
		[]string{"!deployment/web > validating/v", "validating/v > deployment/v webhook-backend applied"}},
	"a fail-open mutating webhook holds pods and named kinds": {
		[]string{backend("m", ""), webhook("Mutating", "m", "'*', secrets", failOpen), workload("Deployment web", ""),
			workload("DaemonSet cni", "hostNetwork: true"), doc("Secret s"), doc("ConfigMap c")},
		[]string{"deployment/web > mutating/m admission ready", "secret/s > mutating/m",
			"!configmap/c > mutating/m", "!daemonset/cni > mutating/m", "!deployment/m > mutating/m"}},
	"selectors go by what is known, and the unknown matches": {
		[]string{backend("v", ""), webhook("Validating", "v", "secrets",
			"namespaceSelector: {matchLabels: {a: b}}, objectSelector: {matchExpressions: [{key: skip, operator: DoesNotExist}]}"),
			doc("Namespace in, labels: {a: b}"), doc("Namespace out"), doc("Secret in/s"), doc("Secret out/s"),
			doc("Secret unknown/s"), doc("Secret in/skip, labels: {skip: x}")},
		[]string{"in/secret/s > validating/v", "unknown/secret/s > validating/v", "!out/secret/s > validating/v", "!in/secret/skip > validating/v"}},
	"matchConditions": {
		[]string{backend("v", ""), doc("Secret a"), doc("Secret b"), webhook("Validating", "v", "secrets",
			`matchConditions: [{name: a, expression: "object.metadata.name != 'b'"}, {name: b, expression: "request.userInfo.username != 'x'"}, `+
				`{name: c, expression: "authorizer.group('').allowed()"}]`)},
		[]string{"secret/a > validating/v", "!secret/b > validating/v"}},
	"a webhook over its backend's ConfigMap waits for the write, and over its pods for readiness": {
		[]string{backend("a", "volumes: [{name: v, configMap: {name: c}}]"), doc("ConfigMap system/c"), webhook("Validating", "a", "configmaps", ""),
			backend("b", ""), webhook("Validating", "b", "replicasets", "")},
		[]string{"validating/a > configmap/c webhook-backend applied", "!configmap/c > validating/a",
			"!validating/a > deployment/a webhook-backend ready", "validating/b > deployment/b webhook-backend ready"}},
	"a webhook never holds the issuer of its certificate, or the network": {
		[]string{backend("v", mountsCert), webhook("Validating", "v", "pods", "objectSelector: {matchExpressions: [{key: app, operator: NotIn, values: [v]}]}"),
			doc("Certificate system/c", certificate),
			grant("issuer", "cert-manager.io", "certificates/status", "update"), workload("Deployment system/issuer", "serviceAccountName: issuer"),
			grant("admin", "*", "'*'", "'*'"), workload("Deployment system/admin", "serviceAccountName: admin"), workload("DaemonSet cni", "hostNetwork: true")},
		[]string{"!deployment/issuer > validating/v", "validating/v > deployment/issuer webhook-backend ready",
			"validating/v > daemonset/cni webhook-backend ready", "deployment/admin > validating/v"}},
	"a fail-closed webhook waits for all that its backend needs": {
		[]string{backend("v", "serviceAccountName: a, "+mountsCert), doc("ServiceAccount system/a"),
			doc("Certificate system/c", certificate), webhook("Validating", "v", "widgets", "")},
		[]string{"validating/v > serviceaccount/a webhook-backend applied", "validating/v > certificate/c webhook-backend ready"}},
	"a webhook never holds the Job that makes its Secret": {
		[]string{backend("v", mountsCert), webhook("Validating", "v", "jobs", ""), workload("Job system/certgen", "")},
		[]string{"!job/certgen > validating/v", "validating/v > job/certgen webhook-backend applied"}},
	"a webhook with no rules lets its namespace's ConfigMaps go first": {
		[]string{backend("v", ""), doc("ValidatingWebhookConfiguration v",
			"webhooks: [{name: v.example.com, clientConfig: {service: {namespace: system, name: v}}}]"), doc("ConfigMap system/c")},
		[]string{"validating/v > configmap/c webhook-backend applied"}},
	"of two webhooks over each other's pods, the injector wins": {
		[]string{backend("a", ""), backend("z", ""), webhook("Mutating", "a", "pods", failOpen),
			webhook("Validating", "z", "pods", "objectSelector: {matchLabels: {app: a}}")},
		[]string{"deployment/z > mutating/a admission", "!deployment/a > validating/z"}},
	"a Config switches edges off": {
		[]string{doc("Secret tls"), workload("Deployment a", mountsCert), workload("Deployment b", mountsCert),
			doc("Config c", "disable: [{rule: pod-reference, objects: {name: a}}]")},
		[]string{"!deployment/a > secret/tls", "deployment/b > secret/tls"}},
}

func TestApplyRules(t *testing.T) {
	for name, c := range ruleCases {
		t.Run(name, func(t *testing.T) {
			plan, err := planner.Apply(load(t, c.input...), planner.Options{})
			if err != nil || len(plan.Findings) > 0 {
				t.Fatal(err, plan.Findings)
			}
			wantEdges(t, plan, c.want...)
		})
	}
}

func TestDeleteRules(t *testing.T) {
	input := []string{doc("Namespace system"), widgets(conversion), doc("Widget system/w"), backend("convert", ""), backend("v", ""), doc("ConfigMap c"),
		webhook("Validating", "v", "configmaps, namespaces", notSystem), grant("op", "example.com", "widgets", "patch"), doc("ServiceAccount system/op"),
		workload("Deployment system/op", "serviceAccountName: op"), workload("Deployment bystander", ""), doc("Issuer default/orphan")}
	plan, err := planner.Delete(load(t, input...), planner.Options{})
	if err != nil {
		t.Fatal(err)
	}
	wantEdges(t, plan, "crd/widgets.example.com > widget/w crd gone", "namespace/system > widget/w namespace", "namespace/system > validating/v namespace",
		"deployment/op > widget/w operator", "!deployment/bystander > widget/w", "deployment/bystander > custom resources with no known operator operator",
		"serviceaccount/op > deployment/op in-use", "clusterrole/op > clusterrolebinding/op in-use", "deployment/convert > widget/w webhook-backend",
		"service/v > validating/v webhook-backend", "validating/v > configmap/c admission",
		"!namespace/system > crd/widgets.example.com", "!crd/widgets.example.com > namespace/system")

	down := planner.Snapshot{Down: map[object.ID]bool{{Kind: "Service", Namespace: "system", Name: "v"}: true}}
	if plan, err = planner.Delete(load(t, input...), planner.Options{Cluster: down}); err != nil {
		t.Fatal(err)
	}
	wantEdges(t, plan, "configmap/c > validating/v admission", "!validating/v > configmap/c")
}

func TestAKeptInstanceKeepsWhatItCannotBeRemovedWithout(t *testing.T) {
	plan, err := planner.Delete(load(t, doc("Namespace system"), widgets(conversion), doc("Widget system/w, annotations: {kdag.dev/keep: 'true'}"),
		backend("convert", mountsCert), doc("Secret system/tls"), grant("op", "example.com", "widgets", "patch"),
		workload("Deployment system/op", "serviceAccountName: op")),
		planner.Options{DeleteData: true, DeleteForeign: true})
	if err != nil {
		t.Fatal(err)
	}
	wantSteps(t, plan, "keep namespace/system", "keep crd/widgets.example.com", "keep widget/w",
		"keep service/convert", "keep deployment/convert", "keep secret/tls",
		"keep clusterrole/op", "keep clusterrolebinding/op", "keep deployment/op")
}

func TestAKeptWebhookKeepsItsBackend(t *testing.T) {
	kept := strings.Replace(webhook("Validating", "v", "secrets", ""), "name: v, ", "name: v, annotations: {helm.sh/resource-policy: keep}", 1)
	plan, err := planner.Delete(load(t, doc("Namespace system"), kept, backend("v", mountsCert), doc("Secret system/tls")), planner.Options{})
	if err != nil {
		t.Fatal(err)
	}
	wantSteps(t, plan, "keep namespace/system", "keep validating/v", "keep service/v", "keep deployment/v", "keep secret/tls")
}

func TestAStatefulSetIsDeletedBeforeItsPVCs(t *testing.T) {
	plan, err := planner.Delete(load(t, doc("StatefulSet db", pvcTemplates), doc("PersistentVolumeClaim data-db-0"), doc("PersistentVolumeClaim write-log-db-7"),
		doc("PersistentVolumeClaim data-db-old"), doc("PersistentVolumeClaim data-db-1-0"), doc("PersistentVolumeClaim other/data-db-0")),
		planner.Options{DeleteData: true})
	if err != nil {
		t.Fatal(err)
	}
	wantEdges(t, plan, "persistentvolumeclaim/data-db-0 > statefulset/db in-use gone", "persistentvolumeclaim/write-log-db-7 > statefulset/db in-use gone",
		"!persistentvolumeclaim/data-db-old", "!persistentvolumeclaim/data-db-1-0", "!other/persistentvolumeclaim/data-db-0")
}
