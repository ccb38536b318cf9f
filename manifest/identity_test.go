package manifest_test

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/manifest"
)

func manifestOf(apiVersion, kind, metadata string) string {
	return "{apiVersion: " + apiVersion + ", kind: " + kind + ", metadata: {" + metadata + "}}\n"
}

const widgetCRD = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {kind: Widget, plural: widgets}
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              parts: {type: array, items: {type: object, properties: {colour: {type: string}}}}
              values: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {a: {type: string}}}
              tags: {type: object, additionalProperties: {type: string}}
              template: {type: object, x-kubernetes-embedded-resource: true, properties: {spec: {type: object}}}
`

func TestNamespaceFollowsScope(t *testing.T) {
	var asked []string
	bundle, err := tryText(t, stream(
		manifestOf("v1", "Secret", "name: a"),
		manifestOf("v1", "Secret", "name: b, namespace: other"),
		manifestOf("rbac.authorization.k8s.io/v1", "ClusterRole", "name: 'system:Any Name', namespace: dropped"),
		manifestOf("policy/v1beta1", "PodSecurityPolicy", "name: removed, namespace: dropped"),
		manifestOf("example.com/v1", "Widget", "name: a, namespace: dropped"),
		widgetCRD,
		manifestOf("example.com/v1", "Served", "name: a"),
		manifestOf("example.com/v2", "Served", "name: b"),
		manifestOf("example.com/v1", "AllowList", "name: a"),
		manifestOf("example.com/v1", "AllowList", "name: b, namespace: kept"),
	), manifest.Options{Namespace: "shop", Scope: func(kind schema.GroupKind) (namespaced, known bool) {
		asked = append(asked, kind.Kind)
		return true, kind.Kind == "Served"
	}})
	must(t, err)
	var namespaces []string
	for _, o := range bundle.Objects {
		namespaces = append(namespaces, o.ID.Namespace)
		wantEqual(t, o.GetNamespace(), o.ID.Namespace)
	}
	wantEqual(t, namespaces, []string{"shop", "other", "", "", "", "", "shop", "shop", "", "kept"})
	wantEqual(t, slices.Compact(asked), []string{"Served", "AllowList"})
}

func TestHookGetsANameFromItsContent(t *testing.T) {
	nameOf := func(prefix, phase string) string {
		hook := manifestOf("batch/v1", "Job", "generateName: "+prefix+", annotations: {argocd.argoproj.io/hook: "+phase+"}")
		return loadText(t, hook).Objects[0].GetName()
	}
	name := nameOf("migrate-", "PreSync")
	if !strings.HasPrefix(name, "migrate-") || len(name) != len("migrate-")+5 || name == nameOf("migrate-", "PostSync") {
		t.Errorf("got %s", name)
	}
	wantEqual(t, nameOf("migrate-", "PreSync"), name)
	wantEqual(t, len(nameOf(strings.Repeat("a", 70), "PreSync")), 63)
}

func TestConfigsNeverClash(t *testing.T) {
	const nameless, named = "apiVersion: kdag.dev/v1\nkind: Config\n", "apiVersion: kdag.dev/v1\nkind: Config\nmetadata: {name: a, namespace: x}\n"
	bundle := loadText(t, stream(nameless+"x: 1\n", nameless+"x: 2\n", named+"x: 1\n", named+"x: 2\n", named+"x: 2\n", named+"x: 1\n"))
	wantEqual(t, len(bundle.Objects), 4)
	for _, o := range bundle.Objects {
		wantEqual(t, o.ID, manifest.ID{Group: "kdag.dev", Kind: "Config", Name: o.GetName()})
	}
}

func TestSourceOf(t *testing.T) {
	bundle := loadText(t, `# first/key is named in a comment
apiVersion: v1
kind: Pod
metadata:
  name: a
  annotations:
    first/key: see second/key
    second/key: x
spec:
  containers:
  - name: one
  - name: two
    image: x
---
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Secret
  metadata:
    name: b
    annotations: {first/key: x}
`)
	pod, item := bundle.Objects[0], bundle.Objects[1]
	wantEqual(t, pod.SourceOf().Line, 2)
	wantEqual(t, pod.SourceOf("metadata", "annotations", "first/key").Line, 7)
	wantEqual(t, pod.SourceOf("metadata", "annotations", "second/key").Line, 8)
	wantEqual(t, pod.SourceOf("metadata", "annotations", "image").Line, 6)
	wantEqual(t, pod.SourceOf("spec", "containers", "1", "image").Line, 13)
	wantEqual(t, pod.SourceOf("spec", "containers", "7").Line, 10)
	wantEqual(t, item.Source.Line, 18)
	wantEqual(t, item.SourceOf("metadata", "annotations", "first/key").Line, 22)

	byHand := &manifest.Object{Source: manifest.Source{File: "x", Line: 3}}
	wantEqual(t, byHand.SourceOf("spec"), byHand.Source)
}
