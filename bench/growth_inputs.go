package main

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
)

const exampleChart = "examples/charts/notes"

func releases(count int) func(*bytes.Buffer) {
	chart, _ := filepath.Abs(exampleChart) // a failure shows when it is read
	return func(out *bytes.Buffer) {
		out.WriteString("releases:\n")
		for i := range count {
			fmt.Fprintf(out, "- {name: r%d, namespace: n%d, chart: %q}\n", i, i, chart)
		}
	}
}

func wildcards(count int) func(*bytes.Buffer) {
	return func(out *bytes.Buffer) {
		for i := range count / 2 {
			fmt.Fprintf(out, "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a%d}}\n", i)
			fmt.Fprintf(out, "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: b%d, annotations: {kdag.dev/after: 'configmap/a*'}}}\n", i)
		}
	}
}

// dense makes each object wait for 20 earlier ones, picked at random.
func dense(count int) func(*bytes.Buffer) {
	return func(out *bytes.Buffer) {
		random := rand.New(rand.NewPCG(1, 1))
		out.WriteString("{apiVersion: v1, kind: ConfigMap, metadata: {name: c0}}\n")
		for i := 1; i < count; i++ {
			targets := make([]string, 20)
			for k := range targets {
				targets[k] = fmt.Sprint("configmap/c", random.IntN(i))
			}
			fmt.Fprintf(out, "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: c%d, annotations: {kdag.dev/after: %q}}}\n", i, strings.Join(targets, ","))
		}
	}
}

func secrets(count int, version string) func(*bytes.Buffer) {
	return func(out *bytes.Buffer) {
		for i := range count {
			fmt.Fprintf(out, "---\n{apiVersion: v1, kind: Secret, metadata: {name: s%d}, "+
				"stringData: {password: %s-password-%[1]d-of-many, token: %[2]s-token-%[1]d-of-many}}\n", i, version)
		}
	}
}

func smallSet(out *bytes.Buffer) {
	for i := range 6 {
		namespace := namespaceDocument(fmt.Sprint("team-", i))
		fmt.Fprintf(out, "---\n%s---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: team-%d}}\n", namespace, i)
	}
}

// foreign makes ConfigMaps with an annotation of some size, as client-side kubectl apply leaves, in a namespace that the set does not use.
func foreign(count, size int) func(*bytes.Buffer) {
	return func(out *bytes.Buffer) {
		out.WriteString(namespaceDocument("other"))
		for i := range count {
			filler := strings.Repeat("x", size)
			fmt.Fprintf(out, "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: f%d, namespace: other, annotations: {example.com/copy: %s}}}\n", i, filler)
		}
	}
}

// passwords makes releases that each have a generated password, and a value that changes with the revision.
func passwords(count, revision int) func(*bytes.Buffer) {
	chart, _ := filepath.Abs("bench/password") // a failure shows when it is read
	return func(out *bytes.Buffer) {
		out.WriteString("releases:\n")
		for i := range count {
			fmt.Fprintf(out, "- {name: r%d, namespace: n%d, chart: %q, values: [{revision: %d}]}\n", i, i, chart, revision)
		}
	}
}

// owners makes custom resources for each of which the sandbox's operator keeps a Deployment.
func owners(count int, image string) func(*bytes.Buffer) {
	return func(out *bytes.Buffer) {
		out.WriteString(`apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.example.com
  annotations: {sandbox.kdag.dev/operator: default/operator, sandbox.kdag.dev/operator-traits: owns-workload}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions: [{name: v1, served: true, storage: true, subresources: {status: {}},
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}},
    additionalPrinterColumns: [{name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: operator}
rules: [{apiGroups: [example.com], resources: [widgets, widgets/status], verbs: [list, watch, update]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: operator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: operator}
subjects: [{kind: ServiceAccount, name: default}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: operator}
spec:
  selector: {matchLabels: {app: operator}}
  template: {metadata: {labels: {app: operator}}, spec: {containers: [{name: main, image: operator}]}}
`)
		for i := range count {
			fmt.Fprintf(out, "---\n{apiVersion: example.com/v1, kind: Widget, metadata: {name: w%d}, spec: {image: %s}}\n", i, image)
		}
	}
}

// fluxRepository writes a chain of Kustomizations, with ten objects in each.
func (b *bench) fluxRepository(count int) (string, error) {
	folder, err := os.MkdirTemp(b.dir, "flux-")
	write := func(name, text string) {
		path := filepath.Join(folder, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600))
	}
	for i := 0; i < count && err == nil; i++ {
		name, needs := fmt.Sprint("app-", i), ""
		if i > 0 {
			needs = fmt.Sprintf("{name: app-%d}", i-1)
		}
		write("cluster/"+name+".yaml", fmt.Sprintf("apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: %s, namespace: flux-system}\n"+
			"spec: {path: ./%[1]s, interval: 1m, prune: true, wait: true, dependsOn: [%s], sourceRef: {kind: GitRepository, name: flux-system}}\n", name, needs))
		objects := namespaceDocument(name)
		for n := range 9 {
			objects += fmt.Sprintf("---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: c%d, namespace: %s}}\n", n, name)
		}
		write(name+"/objects.yaml", objects)
	}
	return folder, err
}
