package manifest_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"kdag.dev/kdag/manifest"
)

// chart gives the files of a chart in a folder. more alternates names and contents.
func chart(folder string, more ...string) files {
	f := files{folder + "/Chart.yaml": "apiVersion: v2\nname: " + folder[strings.LastIndex(folder, "/")+1:] + "\nversion: 1.0.0\n"}
	for pair := range slices.Chunk(more, 2) {
		f[folder+"/"+pair[0]] = pair[1]
	}
	return f
}

func (f files) and(others ...files) files {
	all := maps.Clone(f)
	for _, other := range others {
		maps.Copy(all, other)
	}
	return all
}

func (f files) packed(t testing.TB) string {
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	entries := tar.NewWriter(zipped)
	for _, name := range slices.Sorted(maps.Keys(f)) {
		must(t, entries.WriteHeader(&tar.Header{Name: name, Size: int64(len(f[name])), Mode: 0o600}))
		_, err := entries.Write([]byte(f[name]))
		must(t, err)
	}
	must(t, entries.Close())
	must(t, zipped.Close())
	return packed.String()
}

// showing is a template whose ConfigMap, named for the release, holds the result of an expression as JSON.
func showing(expression string) string {
	return configMap("{{ .Release.Name }}") + "data:\n  shown: {{ " + expression + " | toJson | quote }}\n"
}

func shown(t *testing.T, bundle *manifest.Bundle, name string) string {
	t.Helper()
	i := slices.IndexFunc(bundle.Objects, func(o *manifest.Object) bool { return o.ID.Kind == "ConfigMap" && o.ID.Name == name })
	if i < 0 {
		t.Fatalf("no ConfigMap %s was loaded", name)
	}
	return stringsAt(t, bundle.Objects[i], "data")["shown"]
}

func tryChart(t *testing.T, path string, c manifest.Chart) (*manifest.Bundle, error) {
	return manifest.Load(t.Context(), []manifest.Input{{Path: path, Chart: &c}}, manifest.Options{})
}

func loadChart(t *testing.T, path string, c manifest.Chart) *manifest.Bundle {
	t.Helper()
	bundle, err := tryChart(t, path, c)
	must(t, err)
	return bundle
}

func crd(kind string) string {
	plural := strings.ToLower(kind) + "s"
	return "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: " + plural + ".example.com}\n" +
		"spec: {group: example.com, scope: Namespaced, names: {kind: " + kind + ", plural: " + plural + "}, versions: [{name: v1, served: true, storage: true}]}\n"
}

func TestAChartIsARelease(t *testing.T) {
	web := chart("web", "templates/b.yaml", showing(".Release"), "templates/a.yaml", "apiVersion: v1\nkind: Service\nmetadata: {name: a}\n---"+configMap("glued"),
		"crds/w.yaml", crd("Widget"), "templates/NOTES.txt", "Hello {{ .Release.Name }}", "templates/junk.bak", "{{", ".helmignore", "*.bak")
	web.and(files{"web.tgz": web.and(files{"web/templates/junk.bak": ""}).packed(t)}).enter(t)
	for _, path := range []string{"web", "web.tgz"} {
		bundle, err := manifest.Load(t.Context(), []manifest.Input{{Path: path}}, manifest.Options{Namespace: "shop"})
		must(t, err)
		wantPlaces(t, bundle, "customresourcedefinition/widgets.example.com "+path+"/crds/w.yaml:1", "shop/configmap/glued "+path+"/templates/a.yaml",
			"shop/configmap/web "+path+"/templates/b.yaml", "shop/service/a "+path+"/templates/a.yaml")
		wantEqual(t, shown(t, bundle, "web"), `{"IsInstall":true,"IsUpgrade":false,"Name":"web","Namespace":"shop","Revision":1,"Service":"Helm"}`)
		release := bundle.Releases[0]
		wantEqual(t, []any{release.String(), release.Version, release.Notes, bundle.Objects[0].FromCRDs, bundle.Objects[1].Release == release},
			[]any{"shop/web", "1.0.0", "Hello web", true, true})
	}
}

func TestValuesAreMergedInHelmsOrder(t *testing.T) {
	chart("web", "values.yaml", "a: chart\ngone: 1\nm: {x: 1}", "templates/a.yaml", showing(".Values")).and(files{
		"1.yaml": "\uFEFFa: one\r\nb: one\r\ngone: null\r\n", "2.yaml": "b: two\n---\nm: {z: 2}", "text": "line\n",
	}).enter(t)
	bundle := loadChart(t, "web", manifest.Chart{
		ValuesFiles: []string{"1.yaml", "2.yaml"}, SetJSON: []string{`{"c":[1],"d":"json"}`}, Set: []string{"d=4,e=5"},
		SetString: []string{"e=5"}, SetFile: []string{"f=text"}, SetLiteral: []string{"g=a,b"},
	})
	wantEqual(t, shown(t, bundle, "web"), `{"a":"one","b":"two","c":[1],"d":4,"e":"5","f":"line\n","g":"a,b","m":{"x":1,"z":2}}`)
}

func TestSubcharts(t *testing.T) {
	sub := func(folder string) files {
		return chart(folder, "values.yaml", "v: own", "templates/a.yaml", configMap("{{ .Chart.Name }}-{{ .Values.v }}"))
	}
	chart("web", "Chart.yaml", `{apiVersion: v2, name: web, version: 1.0.0, dependencies: [
  {name: packed, version: 1.x}, {name: packed, version: 1.x, alias: again}, {name: extra, version: 1.x, condition: extra.enabled},
  {name: near, version: 1.x, repository: "file://../near"}]}`,
		"values.yaml", "again: {v: parent}\nextra: {enabled: false}", "charts/packed-1.0.0.tgz",
		sub("packed").packed(t)).and(sub("web/charts/extra"), sub("near")).enter(t)
	var names []string
	for _, o := range loadPaths(t, "web").Objects {
		names = append(names, o.ID.Name)
	}
	wantEqual(t, names, []string{"again-parent", "near-own", "packed-own"})
	if _, err := os.Stat("web/charts/near-1.0.0"); err == nil {
		t.Error("the dependency was written into the chart")
	}
}

func TestChartFaults(t *testing.T) {
	template := func(text string, more ...string) files {
		return chart("web", append(more, "templates/a.yaml", text)...)
	}
	depending := func(dependency string) files {
		return files{"web/Chart.yaml": "apiVersion: v2\nname: web\nversion: 1.0.0\ndependencies:\n- " + dependency + "\n"}
	}
	const schema = `{"properties": {"db": {"properties": {"port": {"type": "integer"}, "password": {"pattern": "^[0-9]+$"}}}}}`
	zeros := chart("big", "zeros", strings.Repeat("\x00", 30<<20)).packed(t)
	for name, c := range map[string]struct {
		files files
		want  []string
	}{
		"syntax":   {template("\n{{ if }}"), []string{"web/templates/a.yaml:2: release web: missing value for if"}},
		"required": {template("\n\n{{ required \"give a host\" .Values.host }}"), []string{"web/templates/a.yaml:3: release web: give a host"}},
		"in a helper": {template(`{{ include "h" . }}`, "templates/_h.tpl", "{{ define \"h\" }}\n{{ .Values.a.b }}{{ end }}"),
			[]string{"web/templates/_h.tpl:2: release web: at <.Values.a.b>: nil pointer evaluating interface {}.b (from web/templates/a.yaml:1)"}},
		"in tpl": {template(`{{ tpl .Values.a . }}`, "values.yaml", "a: '"+canary+" {{ .Values.x.y }}'"),
			[]string{"web/templates/a.yaml:1: release web: at <.Values.x.y>: nil pointer"}},
		"not YAML":   {template("a: b\n c: d: " + canary), []string{"web/templates/a.yaml: release web: line 2 of a rendered document: not valid YAML"}},
		"bad object": {template(configMap("a") + "dta: {a: b}"), []string{"web/templates/a.yaml: configmap/a: dta: unknown field"}},
		"self-include": {template(`{{ define "x" }}{{ include "x" . }}{{ end }}{{ include "x" . }}`),
			[]string{"web/templates/a.yaml:1: release web: the template x includes itself"}},
		"self-tpl": {template(`{{ tpl .Values.a . }}`, "values.yaml", "a: '{{ tpl .Values.a . }}'"),
			[]string{"web/templates/a.yaml:1: release web: a value or a file calls tpl on itself"}},
		"schema": {chart("web", "values.schema.json", schema).and(files{"v.yaml": "db:\n  port: many\n  password: " + canary}),
			[]string{"v.yaml:2: release web: the chart's schema refuses db.port: got string, want integer",
				"v.yaml:3: release web: the chart's schema refuses db.password: it does not match"}},
		"subchart's schema": {chart("web").and(chart("web/charts/sub", "values.schema.json", schema, "values.yaml", "db: {port: x}")),
			[]string{"web/charts/sub/values.schema.json: release web: the chart's schema refuses sub.db.port"}},
		"values":     {chart("web").and(files{"v.yaml": "a: 1\n\tb: " + canary}), []string{"v.yaml:2: not valid YAML"}},
		"a list":     {chart("web").and(files{"v.yaml": "- " + canary}), []string{"v.yaml:1: expected a map"}},
		"SOPS":       {chart("web").and(files{"v.yaml": "a: ENC[x]\nsops: {mac: x}"}), []string{"v.yaml: SOPS has encrypted"}},
		"own values": {chart("web", "values.yaml", "a: 1\nb: [\n"), []string{"web/values.yaml:2: release web: not valid YAML"}},
		"Kubernetes": {files{"web/Chart.yaml": "apiVersion: v2\nname: web\nversion: 1.0.0\nkubeVersion: <1.20"},
			[]string{"web/Chart.yaml:4: release web: the chart needs Kubernetes <1.20"}},
		"no dependency": {depending("{name: db, version: 1.0.0}"), []string{"web/Chart.yaml:5: the dependency db is not in charts/"}},
		"wrong version": {depending("{name: db, version: 2.x, repository: 'file://../db'}").and(chart("db")),
			[]string{"web/Chart.yaml:5: the dependency db asks for 2.x, and db has db 1.0.0"}},
		"stale lock": {depending("{name: db, version: 2.x, repository: 'file://../db'}").
			and(files{"web/Chart.lock": "dependencies: [{name: db, version: 1.0.0}]"}), []string{"db 2.x is not in Chart.lock"}},
		"own dependency": {depending("{name: web, version: 1.x, repository: 'file://.'}"), []string{"does a chart depend on itself?"}},
		"path outside": {chart("web", "charts/a.tgz", chart("a").and(files{"../x": ""}).packed(t)),
			[]string{`web: charts/a.tgz: the archive's entry "../x" leads outside its folder`}},
		"nested bomb": {chart("web", "charts/a.tgz", chart("a", "charts/1.tgz", zeros, "charts/2.tgz", zeros,
			"charts/3.tgz", zeros, "charts/4.tgz", zeros).packed(t)), []string{"expands to more than 100 MiB"}},
	} {
		t.Run(name, func(t *testing.T) {
			files{"v.yaml": ""}.and(c.files).enter(t)
			_, err := tryChart(t, "web", manifest.Chart{ValuesFiles: []string{"v.yaml"}})
			wantFaults(t, err, c.want...)
		})
	}
}

func TestABadSettingIsNotQuoted(t *testing.T) {
	chart("web").enter(t)
	_, err := tryChart(t, "web", manifest.Chart{Set: []string{"password=a," + canary}})
	wantFaults(t, err, "--set password=…: write KEY=VALUE")
}

func TestKustomizePatchesAChart(t *testing.T) {
	chart("base/charts/web", "values.yaml", "a: chart\nb: chart\nc: chart", "crds/w.yaml", crd("Widget"),
		"templates/a.yaml", showing(`list .Release.Namespace .Values (.Capabilities.APIVersions.Has "example.com/v1/Gadget")`)).and(files{
		"base/v.yaml":             "a: file\nb: file",
		"base/kustomization.yaml": "helmCharts: [{name: web, releaseName: site, valuesFile: v.yaml, valuesInline: {a: inline}}]",
		"prod/gadget.yaml":        crd("Gadget"),
		"prod/kustomization.yaml": "namespace: prod\nresources: [../base, gadget.yaml]\n" +
			"patches: [{patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: site}, data: {patched: x}}'}]",
	}).enter(t)
	bundle := loadPaths(t, "prod")
	wantPlaces(t, bundle, "customresourcedefinition/gadgets.example.com prod/gadget.yaml:1", "prod/configmap/site base/charts/web/templates/a.yaml")
	site := bundle.Objects[1]
	wantEqual(t, stringsAt(t, site, "data"), map[string]string{"patched": "x", "shown": `["prod",{"a":"inline","b":"file","c":"chart"},true]`})
	wantEqual(t, []any{site.Release.String(), len(site.GetAnnotations())}, []any{"prod/site", 0})
}

func TestTwoChartsOnOneLineOfAKustomizationAreTwoReleases(t *testing.T) {
	chart("charts/web", "templates/a.yaml", showing(".Release.Name")).and(files{
		"kustomization.yaml": "helmCharts: [{name: web, releaseName: one}, {name: web, releaseName: two}]"}).enter(t)
	wantPlaces(t, loadPaths(t, "."), "default/configmap/one charts/web/templates/a.yaml", "default/configmap/two charts/web/templates/a.yaml")
}

func TestReleasesAreRecognisedInRenderedOutput(t *testing.T) {
	from := func(template, name, instance string) string {
		return "# Source: " + template + "\n" + configMap(name) + "  labels: {app.kubernetes.io/instance: '" + instance + "'}\n"
	}
	bundle := loadText(t, stream(
		from("db/templates/a.yaml", "a1", "one"), from("db/templates/b.yaml", "b1", ""), from("db/templates/c.yaml", "c1", "one-metrics"),
		from("db/templates/a.yaml", "a2", "two"), from("db/charts/x/templates/b.yaml", "b2", ""),
		from("web/templates/a.yaml", "w", "release-name"), configMap("plain")))
	got := map[string]string{}
	for _, o := range bundle.Objects {
		if o.Release != nil {
			got[o.ID.Name] = o.Release.String()
		}
	}
	wantEqual(t, got, map[string]string{"a1": "one", "b1": "one", "c1": "one", "a2": "two", "b2": "two", "w": "web"})
}

func TestHooksMayShareANameAcrossPhases(t *testing.T) {
	hook := func(phases string) string {
		return configMap("a") + "  annotations: {helm.sh/hook: '" + phases + "'}\n"
	}
	bundle := loadText(t, stream(hook("pre-install"), configMap("a"), hook("pre-delete")))
	wantPlaces(t, bundle, "default/configmap/a <stdin>:7")
	wantEqual(t, len(bundle.Objects[0].SameIDHooks), 2)
	_, err := tryText(t, stream(hook("pre-install"), hook("pre-upgrade,pre-install")), manifest.Options{})
	wantFaults(t, err, "the two differ")
}
