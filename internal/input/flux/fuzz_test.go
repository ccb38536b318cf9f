package flux_test

import (
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"testing"

	"sigs.k8s.io/yaml"

	"kdag.dev/kdag/manifest"
)

// remote matches what could make kdag or kustomize fetch from an address that the fuzzer has made up.
var remote = regexp.MustCompile(`(?i)://|components`)

// Any spec of a Kustomization or a HelmRelease, and any text to substitute in, gives objects with names, or faults that say what is wrong.
func FuzzSpec(f *testing.F) {
	const fromGit = "{path: ./app, sourceRef: {kind: GitRepository, name: flux-system}, "
	const fromCharts = "{chart: {spec: {chart: app, sourceRef: {kind: HelmRepository, name: charts}}}, "
	f.Add(false, fromGit+"postBuild: {substitute: {A: b}, substituteFrom: [{kind: Secret, name: absent}]}}", "${A} ${B:=c} $${C} ${A:0:1} ${A/b/c} ${PORT}")
	f.Add(false, fromGit+"postBuild: {substitute: {A: ': ['}}, dependsOn: [{name: app}, null]}", "${A} ${")
	f.Add(false, fromGit+"targetNamespace: b, namePrefix: x-, commonMetadata: {labels: {a: b}}, images: [{name: web, newTag: '2'}], "+
		"patches: [{target: {kind: ConfigMap}, patch: '[{op: remove, path: /data}]'}]}", "")
	f.Add(false, "{path: ../.., suspend: 1, kubeConfig: {}}", "")
	f.Add(true, fromCharts+"values: {a: 1}, valuesFrom: [{kind: ConfigMap, name: values, valuesKey: text, targetPath: 'a.b[0]'}]}", "x,y")
	f.Add(true, fromCharts+"releaseName: r, valuesFrom: [{kind: ConfigMap, name: values, valuesKey: text}], "+
		"postRenderers: [{kustomize: {images: [{name: web}]}}], install: {createNamespace: true, crds: Skip}}", "a: [")
	f.Add(true, "{chartRef: {kind: HelmChart, name: absent}}", "")
	f.Fuzz(func(t *testing.T, isRelease bool, written, text string) {
		// As JSON, the spec cannot start another document, such as a source's.
		spec, err := yaml.YAMLToJSON([]byte(written))
		if err != nil || remote.Match(spec) || remote.MatchString(text) {
			t.Skip()
		}
		quoted, err := json.Marshal(text)
		must(t, err)
		app := fluxObject("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "app", []string{string(spec)})
		if isRelease {
			app = fluxObject("helm.toolkit.fluxcd.io/v2", "HelmRelease", "app", []string{string(spec)})
		}
		data := "data: {text: " + string(quoted) + "}"
		bundle, err := repository{
			"cluster/app.yaml":            stream(app, plain("ConfigMap", "flux-system", "values", data)),
			"app/all.yaml":                stream(plain("ConfigMap", "flux-system", "app", data), deployment("web", "")),
			"charts/app/Chart.yaml":       chartFile("app"),
			"charts/app/templates/a.yaml": plain("ConfigMap", "flux-system", "chart", "data: {a: {{ toJson .Values | quote }} }"),
		}.tryLoad(t)
		faults, _ := errors.AsType[manifest.Faults](err)
		switch {
		case err != nil && (len(faults) == 0 || slices.ContainsFunc(faults, func(f manifest.Fault) bool { return f.Message == "" })):
			t.Errorf("got the error %q", err)
		case err == nil && slices.ContainsFunc(bundle.Objects, func(o *manifest.Object) bool { return o.ID.Kind == "" || o.ID.Name == "" }):
			t.Error("got an object with no kind or no name")
		}
	})
}
