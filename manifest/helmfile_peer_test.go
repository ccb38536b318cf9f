package manifest_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"kdag.dev/kdag/internal/testing/corpus"
	"kdag.dev/kdag/internal/testing/long"
	"kdag.dev/kdag/manifest"
	"kdag.dev/kdag/planner"
)

// These tests compare kdag with the helmfile program.

// byHelmfile returns what helmfile template renders, in the working directory.
func byHelmfile(t *testing.T, namespace string, args ...string) *manifest.Bundle {
	t.Helper()
	corpus.Program(t, "helm")
	command := exec.CommandContext(t.Context(), corpus.Program(t, "helmfile"), append(args, "--quiet", "template", "--include-crds")...)
	command.Env, command.Stderr = append(os.Environ(), "HELMFILE_UPGRADE_NOTICE_DISABLED=true"), t.Output()
	rendered, err := command.Output()
	must(t, err)
	bundle, _ := tryText(t, string(rendered), manifest.Options{Namespace: namespace}) // two releases may have one name in two namespaces
	return bundle
}

// contents gives each object as YAML, without its namespace, which helmfile template leaves out.
func contents(t *testing.T, bundle *manifest.Bundle) (texts []string) {
	for _, o := range bundle.Objects {
		copied := o.DeepCopy()
		copied.SetNamespace("")
		text, err := yaml.Marshal(copied.Object)
		must(t, err)
		texts = append(texts, string(text))
	}
	slices.Sort(texts)
	return texts
}

// withOnlyHelmfile leaves neither helm nor kustomize on PATH.
func withOnlyHelmfile(t *testing.T) {
	folder := t.TempDir()
	must(t, os.Symlink(corpus.Program(t, "helmfile"), filepath.Join(folder, "helmfile")))
	t.Setenv("PATH", folder)
}

func enterCase(t *testing.T, name string) {
	folder := t.TempDir()
	must(t, os.CopyFS(folder, os.DirFS("testdata/helmfile/"+name)))
	t.Chdir(folder)
	isolateHelm(t)
}

func TestCasesRenderWhatHelmfileDoes(t *testing.T) {
	for _, test := range []struct{ folder, file, namespace string }{
		{"built-helmfile-reads-values-of-absent-release", "helmfile.yaml", ""},
		{"built-helmfile-turns-no-into-true", "helmfile.yaml", ""},
		{"helmfile-d-loses-local-charts", "helmfile.d", ""},
		{"manifest-folder-drops-gotmpl", "helmfile.yaml", ""},
		{"namespace-flag-hidden-from-helmfile", "helmfile.yaml", "shop"},
		{"release-api-versions-are-added", "helmfile.yaml", ""},
		{"values-taken-for-helmfile-features", "hooks.yaml", ""},
		{"values-taken-for-helmfile-features", "comment.yaml", ""},
	} {
		t.Run(test.folder, func(t *testing.T) {
			enterCase(t, test.folder)
			want := byHelmfile(t, test.namespace, "--file", test.file, "--namespace", test.namespace)
			withOnlyHelmfile(t)
			got, err := manifest.Load(t.Context(), []manifest.Input{{Path: test.file}}, manifest.Options{Helm: manifest.HelmOptions{Namespace: test.namespace}})
			must(t, err)
			wantEqual(t, contents(t, got), contents(t, want))
		})
	}
}

func TestCaseHelmfileUsesStaleSubchart(t *testing.T) {
	enterCase(t, "helmfile-uses-stale-subchart")
	byHelmfile(t, "") // this leaves an archive in charts/
	must(t, os.WriteFile("shared/templates/settings.yaml", []byte(configMap("edited")), 0o600))
	wantEqual(t, ofKind(t, loadPaths(t, "helmfile.yaml"), "ConfigMap").GetName(), "edited")
}

func TestCaseStaleSubchartInstalled(t *testing.T) {
	enterCase(t, "stale-subchart-installed")
	if all := strings.Join(contents(t, loadPaths(t, "shop")), ""); !strings.Contains(all, "broker:2.0.0") || strings.Contains(all, "broker:1.0.0") {
		t.Errorf("got:\n%s", all)
	}
}

func TestCaseHelmfilesFolderGetsRandomOrder(t *testing.T) {
	enterCase(t, "helmfiles-folder-gets-random-order")
	withOnlyHelmfile(t)
	must(t, os.Mkdir("parts", 0o700))
	for n := range 6 {
		must(t, os.WriteFile(fmt.Sprintf("parts/%d.yaml", n), fmt.Appendf(nil, "releases: [{name: part-%d, chart: ../chart}]", n), 0o600))
	}
	for n, release := range loadPaths(t, "helmfile.yaml").Releases[1:] {
		wantEqual(t, release.Needs, []string{fmt.Sprint("default/part-", n)})
	}
}

func TestFoldersAndPatchesRenderWhatHelmfileDoes(t *testing.T) {
	corpus.Program(t, "kustomize")
	const releases = `
releases:
- {name: raw, namespace: a, chart: ./raw, strategicMergePatches: [{apiVersion: v1, kind: ConfigMap, metadata: {name: raw, namespace: a}, data: {more: x}}]}
- {name: built, namespace: b, chart: ./built, values: [{namePrefix: my-}]}
- name: web
  chart: ./web
  transformers: [{apiVersion: builtin, kind: LabelTransformer, metadata: {name: l}, labels: {team: red}, fieldSpecs: [{path: metadata/labels, create: true}]}]
  jsonPatches: [{target: {kind: CustomResourceDefinition}, patch: [{op: add, path: /metadata/annotations, value: {patched: "yes"}}]}]
`
	for name, head := range map[string]string{"static": "", "templated": "environments: {default: {}}\n---"} {
		t.Run(name, func(t *testing.T) {
			chart("web", "templates/a.yaml", showing(".Values"), "crds/a.yaml", crd("Widget")).and(files{"helmfile.yaml": head + releases,
				"raw/a.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: raw, namespace: a}}", "built/a.yaml": configMap("built"),
				"built/kustomization.yaml": "{namespace: other, resources: [a.yaml]}"}).enter(t)
			want := byHelmfile(t, "")
			withOnlyHelmfile(t)
			got := loadPaths(t, "helmfile.yaml")
			wantEqual(t, contents(t, got), contents(t, want))
			wantEqual(t, got.Objects[1].ID.Short()+" "+got.Objects[1].Source.String(), "b/configmap/my-built built/a.yaml:1")
		})
	}
}

// randomHelmfile returns a static helmfile for the chart web, and the files that it names.
func randomHelmfile(random *rand.Rand) files {
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	scalar := func() string {
		return pick("no", "'no'", "on", "1.10", "10000000", "0x1F", "2024-03-01", "null", "''", "a b", "'a,b'", "'{x}'", "true", "007", "é")
	}
	key := func() string { return pick("a", "b", "c") }
	tree := func() string { return fmt.Sprintf("{%s: %s, deep: {%s: [%s]}}", key(), scalar(), key(), scalar()) }
	made := files{"v/1.yaml": tree(), "v/2.yaml": tree() + "\n---\n" + tree(), "text": scalar()}
	text := pick("", "commonLabels: {tier: all}\n") + pick("", "apiVersions: [a/v1]\nkubeVersion: 1.30.0\n") + "missingFileHandler: Info\nhelmDefaults: " +
		pick("{}", "{timeout: 900, atomic: true}", "{createNamespace: false, historyMax: 3}", "{args: [--set z=1, --hide-notes]}", "{cascade: orphan}") +
		"\nreleases:\n"
	for i := range 1 + random.IntN(3) {
		text += fmt.Sprintf("- name: r%d\n  chart: %s\n", i, pick("web", "./web"))
		for _, field := range []string{
			"values: [" + pick("v/1.yaml", "'v/1*.yaml'", "absent.yaml") + ", " + pick(tree(), "v/2.yaml") + "]",
			fmt.Sprintf("set: [{name: %s, value: %s}, {name: list, values: [%s, x]}, {name: file, file: text}]", key(), scalar(), pick("1", "'a,b'")),
			fmt.Sprintf("setString: [{name: %s, value: %s}]", key(), scalar()),
			pick("installed: false", "wait: false", "timeout: 1200", "apiVersions: [b/v1]", "forceNamespace: forced"),
			"labels: {tier: own}",
			"hooks: [{events: [presync, postsync], command: echo, args: ['{{ .Release.Name }}', '{{ .Release.Labels.name }}']}]",
			fmt.Sprintf("strategicMergePatches: [{apiVersion: v1, kind: ConfigMap, metadata: {name: r%d}, data: {patched: '%d'}}]", i, i),
			fmt.Sprintf("needs: [r%d]", i-1),
		}[:7+min(i, 1)] {
			if random.IntN(2) == 0 {
				text += "  " + field + "\n"
			}
		}
	}
	return made.and(files{"static.yaml": text, "templated.yaml.gotmpl": "{{ print `" + text + "` }}"})
}

func TestAStaticHelmfileMeansTheSameToKdagAndToHelmfile(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			shows := showing(`list .Values .Capabilities.KubeVersion.Version (.Capabilities.APIVersions.Has "a/v1") (.Capabilities.APIVersions.Has "b/v1")`)
			made := randomHelmfile(rand.New(rand.NewPCG(seed, 25)))
			chart("web", "templates/a.yaml", shows).and(made).enter(t)
			withOnlyHelmfile(t)
			describe := func(bundle *manifest.Bundle) (lines []string) {
				for _, r := range bundle.Releases {
					lines = append(lines, fmt.Sprint(r, r.Needs, r.CreateNamespace, r.NoWait, r.Timeout, r.Atomic, r.HistoryMax, r.Orphan, r.Commands))
				}
				for _, o := range bundle.Objects {
					lines = append(lines, o.ID.String())
				}
				return append(lines, contents(t, bundle)...)
			}
			recorded := describe(loadPaths(t, "templated.yaml.gotmpl"))
			t.Setenv("PATH", "")
			if own := describe(loadPaths(t, "static.yaml")); !slices.Equal(own, recorded) {
				t.Errorf("kdag reads\n%s\nand through helmfile\n%s\nfrom\n%s", own, recorded, made["static.yaml"])
			}
		})
	}
}

func TestLongElastisysRendersWhatHelmfileDoes(t *testing.T) {
	long.Test(t)
	folder, err := filepath.Abs(corpus.Path(t, "elastisys"))
	must(t, err)
	t.Chdir(folder)
	t.Setenv("CK8S_CONFIG_PATH", filepath.Join(folder, "cfg"))
	want := contents(t, byHelmfile(t, "", "--file", "helmfile.d", "--environment", "workload_cluster"))
	withOnlyHelmfile(t)
	bundle, err := manifest.Load(t.Context(), []manifest.Input{{Path: "helmfile.d"}},
		manifest.Options{Helm: manifest.HelmOptions{Environment: "workload_cluster"}})
	must(t, err)
	got := slices.Compact(contents(t, bundle))
	// kdag also renders a ServiceMonitor whose chart asks for the CRD of another release.
	more := slices.DeleteFunc(slices.Clone(got), func(text string) bool { return slices.Contains(want, text) })
	if len(more) != 1 || !strings.Contains(more[0], "kind: ServiceMonitor") || len(got) != len(slices.Compact(want))+1 {
		t.Errorf("got %d objects, of which helmfile lacks %d:\n%.3000s", len(got), len(more), more)
	}
	findings, err := planner.Check(bundle.Objects, "default", planner.Options{})
	must(t, err)
	wantEqual(t, len(slices.DeleteFunc(findings, func(f planner.Finding) bool { return f.Severity != planner.Error })), 0)
}

func TestATemplateThatRunsHelmGetsTheUsersOwn(t *testing.T) {
	corpus.Program(t, "helm")
	corpus.Program(t, "helmfile")
	chart("web", "templates/a.yaml", showing(".Values.name")).and(files{"helmfile.yaml.gotmpl": `releases:
- {name: web, chart: ./web, values: [{{ exec "helm" (list "show" "chart" "web") | fromYaml | toJson }}]}`}).enter(t)
	wantEqual(t, shown(t, loadPaths(t, "helmfile.yaml.gotmpl"), "web"), `"web"`)
}

// A prepare hook keeps the stand-in's link in the private folder, and puts a script in its place that logs the arguments of each call.
func TestASecretSettingCrossesNoCommandLine(t *testing.T) {
	const spy = `#!/bin/sh
folder=${PATH%%:*}
[ -L "$folder/kdag-helm" ] || exit 0
mv "$folder/kdag-helm" "$folder/kdag-helm.exe"
printf '#!/bin/sh\necho "$@" >>%s/calls\nexec %s "$@"\n' "$PWD" "$folder/kdag-helm.exe" >"$folder/kdag-helm"
chmod +x "$folder/kdag-helm"`
	chart("sub/web", "templates/a.yaml", showing("list .Values .Release.Namespace")).and(files{"sub/token": "from,a-store", "sub/spy.sh": spy,
		"sub/values.yaml.gotmpl": "size: {{ .Values.size }}\ndebug: no\nwhere: {{ .Environment.Name }}-{{ .Release.Name }}",
		"helmfile.yaml":          "helmfiles: [{path: sub/apps.yaml.gotmpl, selectors: [name!=other], values: [{size: 3}]}]",
		"sub/apps.yaml.gotmpl": `releases:
- name: web
  namespace: shop
  chart: ./web
  hooks: [{events: [prepare], command: sh, args: [spy.sh]}]
  values: [values.yaml.gotmpl, {plain: no, count: 1}]
  valuesTemplate: [{own: '{{"{{ .Release.Name }}"}}'}]
  set: [{name: a, value: 'ref+file://token'}, {name: count, value: 2}, {name: list, values: [x, 'ref+echo://in-a-list']}, {name: f, file: token}]
  strategicMergePatches: [{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {merged: 'yes'}}]
- name: second
  chart: ./web
  values: [{d: replaced, lines: "\na: 1\n"}]
  set: [{name: c, value: 'ref+echo://of-the-second'}, {name: d, value: 'ref+envsubst://$KDAG_UNSET'}]
  setString: [{name: password, value: '{{ add 12345670 8 }}'}, {name: b, value: 'ref+echo://77'}]
- {name: other, chart: ./web}`}).enter(t)
	want := contents(t, byHelmfile(t, ""))
	wantEqual(t, contents(t, loadPaths(t, "helmfile.yaml")), want)
	calls, err := os.ReadFile("sub/calls")
	must(t, err)
	if text := string(calls); !strings.Contains(text, "template web") || strings.Contains(text, "--set") {
		t.Errorf("helmfile called Helm with:\n%s", text)
	}

	must(t, os.WriteFile("sub/values.yaml.gotmpl", []byte("size: {{ .Environment.Values.size }}"), 0o600))
	_, err = manifest.Load(t.Context(), []manifest.Input{{Path: "helmfile.yaml"}}, manifest.Options{Helm: manifest.HelmOptions{StateValues: []string{"size=4"}}})
	if err == nil || !strings.Contains(err.Error(), "uses .Environment.Values") {
		t.Errorf("got %v", err)
	}
}

func TestASecretSettingOfAnUnselectedReleaseRefusesNothing(t *testing.T) {
	corpus.Program(t, "helmfile")
	chart("web", "templates/a.yaml", showing(".Values.size")).and(files{"values.yaml.gotmpl": "size: {{ len .Environment.Values }}",
		"helmfile.yaml.gotmpl": `releases:
- {name: web, chart: ./web, values: [values.yaml.gotmpl]}
- {name: other, chart: ./web, set: [{name: a, value: 'ref+echo://hidden'}]}`}).enter(t)
	options := manifest.Options{Helm: manifest.HelmOptions{StateValues: []string{"size=4"}, Selectors: []string{"name=web"}}}
	bundle, err := manifest.Load(t.Context(), []manifest.Input{{Path: "helmfile.yaml.gotmpl"}}, options)
	must(t, err)
	if len(bundle.Objects) != 1 {
		t.Errorf("got %d objects, want that of the release web", len(bundle.Objects))
	}
}
