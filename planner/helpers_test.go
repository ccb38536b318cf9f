package planner_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"kdag.dev/kdag/manifest"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

type failer interface {
	Helper()
	Fatal(...any)
	Errorf(string, ...any)
}

func load(t failer, documents ...string) []*object.Object {
	t.Helper()
	bundle, err := manifest.Load(context.Background(), []manifest.Input{{Path: "-"}},
		manifest.Options{Stdin: strings.NewReader(strings.Join(documents, "\n---\n"))})
	if err != nil {
		t.Fatal(err)
	}
	return bundle.Objects
}

var apiVersions = map[string]string{
	"Deployment": "apps/v1", "StatefulSet": "apps/v1", "DaemonSet": "apps/v1", "Job": "batch/v1", "CronJob": "batch/v1",
	"Role": "rbac.authorization.k8s.io/v1", "ClusterRole": "rbac.authorization.k8s.io/v1",
	"RoleBinding": "rbac.authorization.k8s.io/v1", "ClusterRoleBinding": "rbac.authorization.k8s.io/v1",
	"MutatingWebhookConfiguration": "admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration": "admissionregistration.k8s.io/v1",
	"ValidatingAdmissionPolicy": "admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicyBinding": "admissionregistration.k8s.io/v1",
	"CustomResourceDefinition": "apiextensions.k8s.io/v1", "APIService": "apiregistration.k8s.io/v1", "Widget": "example.com/v1",
	"Certificate": "cert-manager.io/v1", "Issuer": "cert-manager.io/v1", "StorageClass": "storage.k8s.io/v1", "PriorityClass": "scheduling.k8s.io/v1",
	"Config": "kdag.dev/v1",
}

// doc writes "Kind name" or "Kind namespace/name", with more metadata after a comma, and the rest of its fields.
func doc(head string, fields ...string) string {
	kind, name, _ := strings.Cut(head, " ")
	name, metadata, _ := strings.Cut(name, ",")
	if namespace, rest, ok := strings.Cut(name, "/"); ok {
		name = rest + ", namespace: " + namespace
	}
	version := apiVersions[kind]
	if version == "" {
		version = "v1"
	}
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: %s, %s}\n%s", version, kind, name, metadata, strings.Join(fields, "\n"))
}

// workload's pods are labelled app=NAME.
func workload(head, podSpec string) string {
	name, _, _ := strings.Cut(head[strings.IndexAny(head, " ")+1:], ",")
	return doc(head, fmt.Sprintf("spec: {template: {metadata: {labels: {app: %s}}, spec: {containers: [{name: c, image: i}], %s}}}",
		name[strings.Index(name, "/")+1:], podSpec))
}

// backend is a Service and a Deployment of one name, in the namespace "system".
func backend(name, podSpec string) string {
	return doc("Service system/"+name, "spec: {selector: {app: "+name+"}}") + "\n---\n" + workload("Deployment system/"+name, podSpec)
}

// webhook is served by the backend of the same name. Its kind is Mutating or Validating.
func webhook(kind, name, resources, more string) string {
	return doc(kind+"WebhookConfiguration "+name, fmt.Sprintf(`webhooks: [{name: %s.example.com, clientConfig: {service: {namespace: system, name: %[1]s}},
  rules: [{apiGroups: ['*'], apiVersions: ['*'], operations: ['*'], resources: [%s]}], %s}]`, name, resources, more))
}

const notSystem = "namespaceSelector: {matchExpressions: [{key: kubernetes.io/metadata.name, operator: NotIn, values: [system]}]}"

func widgets(more string) string {
	return doc("CustomResourceDefinition widgets.example.com", "spec: {group: example.com, scope: Namespaced, names: {kind: Widget, plural: widgets}, "+
		"versions: [{name: v1, served: true, storage: true}], "+more+"}")
}

// grant gives an account of the namespace "system" some rights.
func grant(account, group, resources, verbs string) string {
	return doc("ClusterRole "+account, fmt.Sprintf("rules: [{apiGroups: ['%s'], resources: [%s], verbs: [%s]}]", group, resources, verbs)) + "\n---\n" +
		doc("ClusterRoleBinding "+account,
			fmt.Sprintf("roleRef: {kind: ClusterRole, name: %s}\nsubjects: [{kind: ServiceAccount, namespace: system, name: %[1]s}]", account))
}

var abbreviate = strings.NewReplacer("default/", "", "system/", "", "webhookconfiguration", "", "customresourcedefinition", "crd").Replace

// wantEdges checks for edges written as "from > to rule until", or a start of that. A leading ! wants none.
func wantEdges(t *testing.T, plan *planner.Plan, wants ...string) {
	t.Helper()
	var edges []string
	for _, e := range plan.Edges {
		edges = append(edges, abbreviate(fmt.Sprintf("%s > %s %s %s", e.From.Short(), e.To.Short(), e.Rule, e.Until)))
		if e.Reason == "" || e.Source.Line == 0 && e.From.Kind != "" {
			t.Errorf("%+v has no reason, or no source", e)
		}
	}
	for _, want := range wants {
		prefix, absent := strings.CutPrefix(want, "!")
		if slices.ContainsFunc(edges, func(e string) bool { return strings.HasPrefix(e+" ", prefix+" ") }) == absent {
			t.Errorf("want %q; the edges are:\n%s", want, strings.Join(edges, "\n"))
		}
	}
}

// wantSteps checks all of a plan's steps, written as "action object", in any order. A keep must have a reason.
func wantSteps(t *testing.T, plan *planner.Plan, wants ...string) {
	t.Helper()
	var steps []string
	for _, step := range plan.Steps {
		steps = append(steps, abbreviate(fmt.Sprintf("%s %s", step.Action, step.ID.Short())))
		if step.Action == planner.ActionKeep && step.Reason == "" {
			t.Errorf("%s is kept with no reason", step.ID)
		}
	}
	slices.Sort(steps)
	wants = slices.Sorted(slices.Values(wants))
	if !slices.Equal(steps, wants) {
		t.Errorf("the steps are:\n%s\nwant:\n%s", strings.Join(steps, "\n"), strings.Join(wants, "\n"))
	}
}

func codes(findings []planner.Finding) string {
	var all []string
	for _, f := range findings {
		all = append(all, string(f.Severity)+" "+f.Code)
	}
	return strings.Join(all, ", ")
}
