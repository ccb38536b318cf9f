package flux_test

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kdag.dev/kdag/manifest"
	"kdag.dev/kdag/planner"
)

// A repository is files by their paths. The cluster's folder is cluster/, and the HelmRepository "charts" is charts/.
type repository map[string]string

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (r repository) with(changes repository) repository {
	changed := maps.Clone(r)
	maps.Copy(changed, changes)
	return changed
}

func (r repository) write(t testing.TB, folder string) string {
	for name, content := range r {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600))
	}
	return folder
}

func (r repository) tryLoad(t testing.TB) (*manifest.Bundle, error) {
	t.Chdir(r.with(repository{".git/HEAD": ""}).write(t, t.TempDir()))
	return manifest.Load(t.Context(), []manifest.Input{{Path: "cluster", Mode: manifest.Flux}},
		manifest.Options{FluxSources: map[string]string{"charts": "charts"}})
}

func (r repository) load(t testing.TB) *manifest.Bundle {
	t.Helper()
	bundle, err := r.tryLoad(t)
	must(t, err)
	return bundle
}

// findings gives each of Flux's findings as "code file:line remedy".
func (r repository) findings(t testing.TB) (lines []string) {
	t.Helper()
	findings, err := planner.Check(r.load(t).Objects, "default", planner.Options{})
	must(t, err)
	for _, f := range findings {
		if strings.HasPrefix(f.Code, "flux-") || f.Code == "cycle" {
			lines = append(lines, fmt.Sprint(f.Code, " ", f.Source, " ", f.Remedy))
		}
	}
	return lines
}

func wantFault(t *testing.T, err error, want string) {
	t.Helper()
	if faults, _ := errors.AsType[manifest.Faults](err); len(faults) != 1 || !strings.Contains(faults[0].String(), want) {
		t.Errorf("got:\n%v\nwant one fault with:\n%s", err, want)
	}
}

func find(t *testing.T, bundle *manifest.Bundle, short string) *manifest.Object {
	t.Helper()
	i := slices.IndexFunc(bundle.Objects, func(o *manifest.Object) bool { return o.ID.Short() == short })
	if i < 0 {
		t.Fatalf("there is no %s", short)
	}
	return bundle.Objects[i]
}

func stream(documents ...string) string { return strings.Join(documents, "---\n") }

func fluxObject(apiVersion, kind, name string, spec []string) string {
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: %s, namespace: flux-system}\nspec:\n  %s\n", apiVersion, kind, name, strings.Join(spec, "\n  "))
}

// kustomization builds the folder of its own name. The given lines of its spec start at line 5.
func kustomization(name string, spec ...string) string {
	if !strings.Contains(strings.Join(spec, ""), "sourceRef") {
		spec = append(spec, "sourceRef: {kind: GitRepository, name: flux-system}")
	}
	if !strings.Contains("\n"+strings.Join(spec, "\n"), "\npath:") {
		spec = append(spec, "path: ./"+name)
	}
	return fluxObject("kustomize.toolkit.fluxcd.io/v1", "Kustomization", name, append(spec, "interval: 1m", "prune: true"))
}

// release installs the chart of its own name.
func release(name string, spec ...string) string {
	if !strings.Contains(strings.Join(spec, ""), "chart") {
		spec = append(spec, "chart: {spec: {chart: "+name+", sourceRef: {kind: HelmRepository, name: charts}}}")
	}
	return fluxObject("helm.toolkit.fluxcd.io/v2", "HelmRelease", name, spec)
}

func source(kind, name string, spec ...string) string {
	return fluxObject("source.toolkit.fluxcd.io/v1", kind, name, spec)
}

func chartFile(name string) string { return "{apiVersion: v2, name: " + name + ", version: 1.0.0}\n" }

func namespace(name string) string {
	return "{apiVersion: v1, kind: Namespace, metadata: {name: " + name + "}}\n"
}

func plain(kind, namespace, name, rest string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: %s\nmetadata: {name: %s, namespace: %s}\n%s\n", kind, name, namespace, rest)
}

func definition(group string) string {
	return fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.%s.example.com},
  spec: {group: %[1]s.example.com, scope: Cluster, names: {kind: Widget, plural: widgets},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}
`, group)
}

func widget(group, name string) string {
	return fmt.Sprintf("{apiVersion: %s.example.com/v1, kind: Widget, metadata: {name: %s}}\n", group, name)
}

// deployment is in flux-system, and reads a Secret unless that is empty.
func deployment(name, secret string) string {
	if secret != "" {
		secret = "{secretRef: {name: " + secret + "}}"
	}
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s, namespace: flux-system}, spec: {selector: {matchLabels: {app: %[1]s}},
  template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: main, image: web, envFrom: [%s]}]}}}}
`, name, secret)
}
