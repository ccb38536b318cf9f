package manifest_test

import (
	"os/exec"
	"testing"

	"kdag.dev/kdag/internal/testing/corpus"
	"kdag.dev/kdag/manifest"
)

var staticHelmfile = chart("p/web", "templates/a.yaml", showing(".Values")).and(chart("p/empty"), files{
	"p/v/1.yaml": "a: 1\nb: 1", "p/v/2.yaml": "b: 2", "p/text": "line", "p/raw/a.yaml": configMap("raw"),
	"p/helmfile.yaml": `templates:
  base: &base {namespace: shop, missingFileHandler: Debug}
releases:
- <<: *base
  name: web
  chart: web
  values: [v/1.*, v/2.yaml, absent.yaml, {c: yes, d: 1.10, e: "{{ $labels }}", big: 10000000}]
  set: [{name: f, value: "1,2"}, {name: g, values: [1, x]}, {name: h, file: text}, {name: i, value: 1.10}]
  setString: [{name: j, value: 3}]
  needs: [empty, gone]
- {<<: *base, name: empty, chart: ./empty, needs: [other/raw], wait: false}
- {<<: *base, name: gone, chart: ./nowhere, installed: false}
- {name: raw, namespace: other, chart: ./raw}
`})

func TestAStaticHelmfile(t *testing.T) {
	staticHelmfile.enter(t)
	t.Setenv("PATH", "")
	bundle := loadPaths(t, "p")
	wantPlaces(t, bundle, "shop/configmap/web p/web/templates/a.yaml", "other/configmap/raw p/raw/a.yaml:1")
	wantEqual(t, shown(t, bundle, "web"), `{"a":1,"b":2,"big":10000000,"c":"yes","d":1.1,"e":"{{ $labels }}","f":"1,2","g":[1,"x"],"h":"line","i":"1.10","j":"3"}`)
	web, empty := bundle.Releases[0], bundle.Releases[1]
	wantEqual(t, []any{web.Needs, web.NoWait, empty.NoWait, web.Source.String(), bundle.Objects[1].Release.Name},
		[]any{[]string{"other/raw"}, false, true, "p/helmfile.yaml:4", "raw"})
	// The need passes through a release with no objects, and keeps the line of web's own entry.
	wantEqual(t, web.SourceOfNeed("other/raw").String(), "p/helmfile.yaml:10")
}

func TestValuesMeanWhatTheyDoToHelmfile(t *testing.T) {
	helmfile := corpus.Program(t, "helmfile")
	staticHelmfile.enter(t)
	command := exec.CommandContext(t.Context(), helmfile, "template", "--skip-deps", "--skip-needs", "-f", "p/helmfile.yaml", "-l", "name=web")
	command.Stderr = t.Output()
	rendered, err := command.Output()
	must(t, err)
	wantEqual(t, shown(t, loadPaths(t, "p"), "web"), shown(t, loadText(t, string(rendered)), "web"))
}

func TestATemplatedHelmfileIsResolvedByHelmfile(t *testing.T) {
	corpus.Program(t, "helmfile")
	const environments = "environments: {default: {}, prod: {values: [{size: 3, extra: {enabled: false}}]}}\n---\n"
	chart("web", "templates/a.yaml", showing(".Values")).and(files{
		"v.yaml.gotmpl":     "size: {{ .Values.size }}",
		"sub/helmfile.yaml": environments + "releases: [{name: first, chart: ../web}]",
		"helmfile.yaml.gotmpl": environments + `helmfiles: [sub/helmfile.yaml]
releases:
- {name: "{{ .Environment.Name }}", chart: ./web, values: [v.yaml.gotmpl]}
- {name: extra, chart: ./web, condition: extra.enabled}`,
	}).enter(t)
	bundle, err := manifest.Load(t.Context(), []manifest.Input{{Path: "helmfile.yaml.gotmpl"}}, manifest.Options{Helm: manifest.HelmOptions{Environment: "prod"}})
	must(t, err)
	wantPlaces(t, bundle, "default/configmap/first web/templates/a.yaml", "default/configmap/prod web/templates/a.yaml")
	wantEqual(t, []any{shown(t, bundle, "prod"), bundle.Releases[1].Needs}, []any{`{"size":3}`, []string{"default/first"}})
	wantMessages(t, bundle.Warnings, "helmfile was run on this file, and has run any exec calls")
}

func TestHelmfileFaults(t *testing.T) {
	const a = "releases:\n- name: a\n  chart: ./web\n"
	for text, want := range map[string]string{
		a + "  needs: [b]": "h.yaml:4: a needs default/b, and there is no such release",
		a + "  needs: [b]\n- {name: b, namespace: x, chart: ./web}": "did you mean x/b?",
		a + "  needs: [b]\n- {name: b, chart: ./web, needs: [a]}":   "h.yaml:4: the needs make a cycle: default/a needs default/b needs default/a",
		a + "  needs: [a]":                                    "default/a needs default/a",
		a + "- {name: a, chart: ./web}":                       "h.yaml:4: the release default/a is also at h.yaml:2",
		a + "  vaules: [x]":                                   "h.yaml:4: kdag knows no helmfile field vaules; did you mean values?",
		a + "  values: [x.yaml]":                              "h.yaml:4: there is no values file x.yaml",
		a + "  values: " + canary:                             "h.yaml:4: a helmfile cannot have a value of this type",
		a + "  values: [{a: 'ref+vault://x'}]":                "h.yaml: it uses ref+ values, so the helmfile program must resolve it",
		a + "  secrets: [s.yaml]":                             "h.yaml:4: there is no secrets file s.yaml",
		a + "  hooks: [{events: [presync]}]":                  "h.yaml:4: release a: its presync hook cannot be run: it has no command",
		a + "  verify: true":                                  "h.yaml:4: kdag does not honour a helmfile's verify",
		a + "helmDefaults: {args: [--hide-notes, --dry-run]}": "h.yaml:4: kdag does not honour these args for Helm: unknown flag: --dry-run",
		a + "helmDefaults: {args: [--kube-context=qa]}":       "the release's kubeContext is qa",
		a + "helmDefaults: {postRenderer: x}":                 "h.yaml:2: release a: the post-renderer x failed: the program x is not on PATH",
		a + "  kubeContext: prod":                             "h.yaml:2: the release's kubeContext is prod, and this run is for test",
		a + "bases: [b.yaml]":                                 "h.yaml: it uses bases, so the helmfile program must resolve it",
		"releases: [{name: A_, chart: ./web}]":                `"A_" is not a release name`,
		"releases: [{name: a, chart: ./wbe}]":                 "h.yaml:1: release a: wbe: no such file",
		"releases: [{name: a, chart: repo/web}]":              "h.yaml:1: release a: repo/web: there is no such folder, and no repository is named repo",
	} {
		t.Run(want, func(t *testing.T) {
			chart("web").and(files{"h.yaml": text}).enter(t)
			t.Setenv("PATH", "")
			isolateHelm(t)
			_, err := manifest.Load(t.Context(), []manifest.Input{{Path: "h.yaml"}}, manifest.Options{Helm: manifest.HelmOptions{KubeContext: "test"}})
			wantFaults(t, err, want)
		})
	}
}
