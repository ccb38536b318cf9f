package manifest_test

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"kdag.dev/kdag/manifest"
)

func TestKustomizeKeepsSources(t *testing.T) {
	files{
		"base/kustomization.yaml": "resources: [parts/two.yaml, list.yaml]\n" +
			"configMapGenerator:\n- name: made\n  files: [parts/two.yaml]\n  options: {disableNameSuffixHash: true}\n",
		"base/parts/two.yaml": stream(configMap("a"), "# b\n"+configMap("b")+"data: {k: v}\n"),
		"base/list.yaml": "apiVersion: v1\nkind: List\nitems:\n- apiVersion: v1\n  kind: ConfigMap\n  metadata: {name: c}\n- " +
			manifestOf("v1", "ConfigMap", "name: d"),
		"part/kustomization.yaml": "kind: Component\nresources: [e.json]\n",
		"part/e.json":             `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "e"}}`,
		"top/kustomization.yaml": `namespace: shop
namePrefix: p-
resources: [../base]
components: [../part]
patches:
- target: {name: a}
  patch: '[{"op": "add", "path": "/metadata/annotations", "value": {"x": "y"}}]'
`,
	}.enter(t)
	bundle := loadPaths(t, "top")
	wantPlaces(t, bundle,
		"shop/configmap/p-a base/parts/two.yaml:1",
		"shop/configmap/p-b base/parts/two.yaml:7",
		"shop/configmap/p-c base/list.yaml:4",
		"shop/configmap/p-d base/list.yaml:7",
		"shop/configmap/p-e part/e.json:1",
		"shop/configmap/p-made base/kustomization.yaml:3")
	wantEqual(t, bundle.Objects[1].SourceOf("data", "k"), manifest.Source{File: "base/parts/two.yaml", Line: 11, Base: "base"})
	wantEqual(t, bundle.Objects[4].Source.Base, "part")
	wantSameObjects(t, loadPaths(t, "top/kustomization.yaml"), bundle)
	wantSameObjects(t, bundle, kubectlKustomize(t, "top"))
}

func kubectlKustomize(t *testing.T, folder string) *manifest.Bundle {
	t.Helper()
	if _, err := exec.LookPath("kubectl"); err != nil {
		if os.Getenv("CI") != "" {
			t.Fatalf("CI needs kubectl: %v", err)
		}
		t.Skip("skipped, as kubectl is not on PATH")
	}
	out, err := exec.CommandContext(t.Context(), "kubectl", "kustomize", folder).Output()
	must(t, err)
	return loadText(t, string(out))
}

func TestConfigSurvivesKustomize(t *testing.T) {
	const config = "apiVersion: kdag.dev/v1\nkind: Config\n"
	files{
		"kustomization.yaml":      "namespace: shop\nresources: [base]\ncomponents: [part]\n",
		"base/kustomization.yaml": "resources: [a.yaml]\n",
		"base/a.yaml":             stream(configMap("a"), config+"metadata:\n  annotations: {config.kubernetes.io/local-config: 'true'}\nedges: []\n"),
		"part/kustomization.yaml": "kind: Component\nresources: [kdag.yaml]\n",
		"part/kdag.yaml":          config + "edges: []\n",
	}.enter(t)
	objects := loadPaths(t, ".").Objects
	if len(objects) != 3 {
		t.Fatalf("got %d objects", len(objects))
	}
	wantEqual(t, objects[1].SourceOf("edges"), manifest.Source{File: "base/a.yaml", Line: 10, Base: "base"})
	wantEqual(t, objects[2].SourceOf("edges"), manifest.Source{File: "part/kdag.yaml", Line: 3, Base: "part"})
}

func TestOlderTreeBuildsInSilence(t *testing.T) {
	const target = "  targets: [{select: {name: $(user)}, fieldPaths: [metadata.name]}]\n"
	files{
		"kustomization.yaml": "bases: [base]\nresources: [role.yaml]\nreplacements: [{path: r.yaml}]\n" +
			"vars: [{name: UNUSED, objref: {apiVersion: v1, kind: ConfigMap, name: params}}]\n",
		"r.yaml":    "- source: {name: params, fieldPath: data.user}\n" + target,
		"role.yaml": manifestOf("rbac.authorization.k8s.io/v1", "Role", "name: $(user)"),
		"base/kustomization.yaml": "commonLabels: {a: b}\nresources: [a.yaml]\nconfigMapGenerator: [{name: params, env: p.env}]\n" +
			"replacements:\n- source: {name: params, fieldPath: data.user}\n" + target,
		"base/a.yaml": manifestOf("v1", "ServiceAccount", "name: $(user)"),
		"base/p.env":  "user=ada\n",
	}.enter(t)
	captured, err := os.Create("stderr")
	must(t, err)
	stderr := os.Stderr
	os.Stderr = captured
	log.SetOutput(captured)
	bundle, err := tryPaths(t, ".")
	restored := os.Stderr == captured && log.Writer() == captured
	os.Stderr = stderr
	log.SetOutput(stderr)
	must(t, err)

	printed, err := os.ReadFile("stderr")
	must(t, err)
	must(t, captured.Close())
	wantEqual(t, string(printed), "")
	wantEqual(t, restored, true)
	wantMessages(t, bundle.Warnings, "and 1 more use fields that are deprecated but still work: bases, commonLabels, vars")
	wantEqual(t, ofKind(t, bundle, "ServiceAccount").ID.Name, "ada")
	wantEqual(t, ofKind(t, bundle, "Role").ID.Name, "ada")
}

func TestLoadRestrictions(t *testing.T) {
	files{"app/kustomization.yaml": "resources: [../a.yaml]\n", "a.yaml": configMap("a")}.enter(t)
	_, err := tryPaths(t, "app")
	wantFaults(t, err, "--load-restrictor=LoadRestrictionsNone")
	bundle, err := manifest.Load(t.Context(), []manifest.Input{{Path: "app", Mode: manifest.Kustomize}}, manifest.Options{LoadAnywhere: true})
	must(t, err)
	wantPlaces(t, bundle, "default/configmap/a a.yaml:1")
}

func TestRemoteBases(t *testing.T) {
	served := files{"/c.yaml": configMap("c")}.serve(t)
	files{
		"repo/base/kustomization.yaml":    "resources: [a.yaml]\n",
		"repo/base/a.yaml":                configMap("a"),
		"repo/overlay/kustomization.yaml": "resources: [../base]\nnamespace: shop\n",
	}.enter(t)
	for _, command := range []string{"init -q -b main", "add .", "-c user.name=t -c user.email=t@example.com -c commit.gpgsign=false commit -qm first"} {
		if out, err := exec.CommandContext(t.Context(), "git", strings.Fields("-C repo "+command)...).CombinedOutput(); err != nil {
			t.Fatalf("git %s: %v\n%s", command, err, out)
		}
	}
	folder, err := filepath.Abs("repo")
	must(t, err)
	repo := "file://" + folder
	must(t, os.WriteFile("kustomization.yaml", fmt.Appendf(nil, "resources:\n- %s//overlay?ref=main\n- %s/c.yaml\n", repo, served), 0o600))
	wantPlaces(t, loadPaths(t, "."), "shop/configmap/a "+repo+"//base/a.yaml:1", "default/configmap/c "+served+"/c.yaml:1")

	bundle, err := manifest.Load(t.Context(), []manifest.Input{{Path: repo + "//base", Mode: manifest.Kustomize}}, manifest.Options{})
	must(t, err)
	wantPlaces(t, bundle, "default/configmap/a "+repo+"//base/a.yaml:1")
}

func TestKustomizeFaults(t *testing.T) {
	const secret = secretHead + "stringData: {a: " + canary + "}\n"
	for name, c := range map[string]struct {
		kustomization, file string
		want                []string
	}{
		"several": {"resources:\n- a.yaml\n- gone.yaml\n", stream("a: [\n", "kind: Pod\n", configMap("a")+"datum: 1\n"), []string{
			"base/a.yaml:1: not valid YAML", "base/a.yaml:3: Pod: metadata.name is missing", "base/a.yaml:9: configmap/a: datum",
			"base/kustomization.yaml:3: gone.yaml: no such file",
		}},
		"unknown field": {"namespace: a\nresource: [a.yaml]\n", "", []string{`base/kustomization.yaml:2: invalid Kustomization: unknown field "resource"`}},
		"Helm":          {"helmCharts: [{name: a}]\n", "", []string{"base/kustomization.yaml:1: release a: base/charts/a: no such file"}},
		"cycle":         {"resources: [..]\n", "", []string{"kustomize: cycle detected"}},
		"twice":         {"resources: [a.yaml, a.yaml]\n", secret, []string{"base/kustomization.yaml: kustomize: merging resources from 'a.yaml'"}},
		"broken patch":  {"patches: [{path: a.yaml}]\n", secretHead + "data: *" + canary, []string{"base/a.yaml:4: not valid YAML"}},
		"stray patch":   {fmt.Sprintf("patches: [{patch: %q}]\n", secret), "", []string{"no resource matches"}},
		"unfit patch":   {fmt.Sprintf("patches: [{patch: %q}]\n", "stringData: {a: "+canary+"}"), "", []string{"unable to parse"}},
		"bad literal":   {"secretGenerator: [{name: a, literals: [a=" + canary + ", " + canaryBase64 + "]}]\n", "", []string{"invalid literal source"}},
		"bad env file":  {"secretGenerator: [{name: a, envs: [a.yaml]}]\n", "a=" + canary + "\xff\n", []string{"line has invalid utf8"}},
		"replacement": {
			"resources: [a.yaml]\nreplacements:\n- {source: {kind: Secret, fieldPath: stringData.a, options: {delimiter: /, index: 3}}, targets: [{select: {}}]}\n",
			secret, []string{"out of bounds for value (hidden)"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			files{"kustomization.yaml": "resources: [base]\n", "base/kustomization.yaml": c.kustomization, "base/a.yaml": c.file}.enter(t)
			_, err := tryPaths(t, ".")
			wantFaults(t, err, c.want...)
		})
	}
}
