package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"kdag.dev/kdag/internal/testing/long"
)

// chart writes one whose templates are the documents. The key "extra" of its values switches on a ConfigMap.
func (b *bed) chart(version string, documents ...string) string {
	return b.tree(map[string]string{
		"Chart.yaml":           "{apiVersion: v2, name: app, version: " + version + "}",
		"values.yaml":          "{greeting: hello, extra: false}",
		"templates/NOTES.txt":  "Say {{ .Values.greeting }}.",
		"templates/all.yaml":   strings.Join(documents, "\n---\n"),
		"templates/extra.yaml": "{{ if .Values.extra }}\n" + object("v1", "ConfigMap", "'{{ .Release.Name }}-extra'", "", nil) + "\n{{ end }}",
	})
}

var (
	randomSecret = object("v1", "Secret", "'{{ .Release.Name }}'", "stringData: {password: '{{ randAlphaNum 20 }}'}", nil)
	greeting     = object("v1", "ConfigMap", "'{{ .Release.Name }}'", "data: {greeting: '{{ .Values.greeting }}'}", nil)
)

func hookJob(phase string) string {
	return strings.ReplaceAll(job("NAME", "helm.sh/hook: "+phase), "NAME", "'{{ .Release.Name }}-"+phase+"'")
}

// helmfile lists releases of one chart, each given as NAME or as "NAME, values: [...]".
func (b *bed) helmfile(chart string, releases ...string) string {
	text := "releases:"
	for _, release := range releases {
		text += fmt.Sprintf("\n- {chart: %s, namespace: %s, name: %s}", chart, b.namespace, release)
	}
	return filepath.Join(b.tree(map[string]string{"helmfile.yaml": text}), "helmfile.yaml")
}

// written names what kdag writes while do runs, but for the set's own record and lock.
func (b *bed) written(do func()) (names []string) {
	start := time.Now()
	do()
	for _, r := range b.audit().since(start).writes() {
		own := r.Resource == "leases" || r.Resource == "selfsubjectreviews" ||
			r.Resource == "secrets" && (r.Name == "set" || r.Name == "app" || r.Verb == "create" || strings.Contains(r.Name, "kdag.") || isHelmRecord(r.Name))
		if !own && (r.Namespace == b.namespace || !b.isShared) {
			names = append(names, strings.TrimPrefix(r.Namespace+"/", b.namespace+"/")+r.Resource+"/"+r.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (b *bed) wantWritten(do func(), want ...string) {
	b.Helper()
	if got := b.written(do); !slices.Equal(got, want) {
		b.Errorf("wrote %v, want %v", got, want)
	}
}

func TestAReleaseIsRenderedAndHookedOnlyWhenItChanges(t *testing.T) {
	long.Test(t)
	b := shared(t).in("releases")
	chart := b.chart("1.0.0", randomSecret, greeting, hookJob("post-upgrade"))
	apply := func(args ...string) func() {
		return func() { b.kdag(append([]string{"apply", "--name", "set"}, args...)...) }
	}
	same, changed := b.helmfile(chart, "a", "b"), b.helmfile(chart, "a", "b, values: [{greeting: hi}]")
	b.kdag("apply", "--name", "set", same).has("Notes of release releases/a", "Say hello.")
	b.wantWritten(apply(same))
	b.kdag("plan", "--name", "set", changed).has("configmap/b").lacks("changes the value of password")
	b.wantWritten(apply(changed), "configmaps/b", "jobs/b-post-upgrade")
	b.kdag("plan", "--name", "set", changed, "--rerender", "a").hasLine("secret/a", "changes the value of password")
	b.wantWritten(apply(changed, "--rerender", "a"), "jobs/a-post-upgrade", "secrets/a")
	b.kdag("render", "--name", "set", "--notes").has("Say hi.")
}

func TestNotesAreShownOnlyWhenTheyAreNewOrChanged(t *testing.T) {
	b := shared(t).in("notes")
	chart := b.chart("1.0.0", greeting)
	b.kdag("apply", "--name", "set", chart).has("Say hello.")
	b.kdag("apply", "--name", "set", chart, "--set", "extra=true").has("1 created").lacks("Say hello.")
	b.kdag("apply", "--name", "set", chart, "--set", "extra=true,greeting=hi").has("Say hi.")
	b.kdag("apply", "--name", "set", chart, "--set", "greeting=hi", "--yes", "--verbose").has("Say hi.")
}

func TestAPlanCountsAdoptedObjectsApartFromChangedOnes(t *testing.T) {
	b := shared(t).in("adopt-counts")
	chart := b.chart("1.0.0", greeting)
	b.helm("install", "app", chart, "--set", "extra=true")
	saved := filepath.Join(t.TempDir(), "plan")
	b.kdag("plan", "--name", "app", "--adopt", chart, "--set", "extra=true,greeting=hi", "--out", saved).
		has("1 to adopt, 1 to update").hasLine("adopt ", "configmap/app-extra")
	b.kdag("show", saved).has("1 to adopt, 1 to update")
	b.kdag("apply", "--plan", saved)
	b.kdag("plan", "--name", "app", chart, "--set", "extra=true,greeting=hi").has("No changes")
}

func TestALeavingReleaseRunsItsDeleteHooksAndLeavesItsClaim(t *testing.T) {
	long.Test(t)
	b := shared(t).in("leaving")
	chart := b.chart("1.0.0", greeting, claim("'{{ .Release.Name }}'"), hookJob("pre-delete"), hookJob("post-delete"))
	b.kdag("apply", "--name", "set", b.helmfile(chart, "a", "b"))
	rest := b.helmfile(chart, "a")
	b.kdag("plan", "--name", "set", rest).hasLine("job/b-pre-delete").lacks("job/a-")
	// The hooks outlast a run that never gets to the prune.
	b.exits(1, "apply", "--name", "set", "--yes", rest, b.file(hinted(job("broken"), "fail: crash")))
	b.wantGone("job/b-pre-delete")
	b.kdag("apply", "--name", "set", "--yes", rest)
	b.inOrder(b.applied("jobs/b-pre-delete"), b.deleted("configmaps/b"), b.applied("jobs/b-post-delete"))
	b.wantPresent("pvc/b", "configmap/a")
	b.wantGone("job/a-pre-delete")
	b.kdag("history", "--name", "set").has("install leaving/b 1.0.0", "uninstall leaving/b 1.0.0")
	if again := b.written(func() { b.kdag("apply", "--name", "set", "--yes", rest) }); len(again) > 0 {
		t.Errorf("a further apply wrote %v", again)
	}
}

func TestARenamedReleaseThatKeepsItsObjectsRunsNoDeleteHook(t *testing.T) {
	b := shared(t).in("renamed-release")
	chart := b.chart("1.0.0", configMap("fixed"), greeting, hookJob("pre-delete"))
	b.kdag("apply", "--name", "set", b.helmfile(chart, "a"))
	b.kdag("apply", "--name", "set", "--yes", b.helmfile(chart, "b")).hasLine("delete hooks of release", "do not run")
	b.wantGone("job/a-pre-delete", "configmap/a")
}

func TestChartsSeeTheCluster(t *testing.T) {
	b := shared(t).in("lookup")
	b.create(configMap("theirs"))
	seen := `data: {key: '{{ (lookup "v1" "ConfigMap" .Release.Namespace "theirs").data.key }}', version: '{{ .Capabilities.KubeVersion.Version }}',
  batch: '{{ .Capabilities.APIVersions.Has "batch/v1/Job" }}', names: '{{ len (lookup "v1" "ConfigMap" .Release.Namespace "").items | lt 0 }}'}`
	b.kdag("apply", "--name", "set", b.chart("1.0.0", object("v1", "ConfigMap", "seen", seen, nil)))
	b.wantField("configmap/seen", "{.data.key} {.data.batch} {.data.names}", "value true true")
	if version := b.get("configmap/seen", "{.data.version}"); !strings.Contains(b.kubectl("get", "--raw", "/version"), `"`+version) {
		t.Errorf("the chart saw Kubernetes %s", version)
	}
}

func TestAdoptionFromHelmAndTheWayBack(t *testing.T) {
	long.Test(t)
	b := shared(t).in("from-helm")
	web := strings.Replace(deployment("web"), "    metadata: {", "    metadata: {annotations: {drawn: '{{ randAlphaNum 8 }}'}, ", 1)
	chart := b.chart("1.0.0", randomSecret, greeting, web, hookJob("pre-install"))
	b.helm("install", "app", chart, "--wait")
	state := func() string {
		return b.get("secret/app", "{.data}") + b.get("pods -l app=web", "{.items[*].metadata.uid}")
	}
	before := state()
	b.exits(2, "apply", "--name", "set", "--release", "app", chart).has("--adopt")
	if written := b.written(func() { b.kdag("apply", "--name", "set", "--release", "app", "--adopt", chart) }); slices.Contains(written, "jobs/app-pre-install") {
		t.Error("the install hook ran again")
	}
	b.wantWritten(func() { b.kdag("apply", "--name", "set", "--release", "app", chart) })
	b.wantHelmHistory("app", "1 superseded", "2 deployed")
	if after := state(); after != before {
		t.Errorf("adoption changed %s to %s", before, after)
	}

	b.kdag("apply", "--name", "set", "--release", "app", chart, "--set", "greeting=hi")
	b.kdag("forget", "--name", "set")
	b.helm("upgrade", "--install", "app", chart, "--set", "greeting=back")
	b.wantField("configmap/app", "{.data.greeting}", "back")
}

func TestAdoptionPrunesWhatOnlyHelmsReleaseHad(t *testing.T) {
	long.Test(t)
	b := shared(t).in("helm-leftovers")
	b.helm("install", "app", b.chart("1.0.0", greeting, deployment("old"), claim("data"), configMap("marked", "helm.sh/resource-policy: keep"),
		configMap("moved")), "--set", "extra=true")
	b.kubectl("annotate", "--overwrite", "configmap/moved", "meta.helm.sh/release-name=other")
	adopt := []string{"apply", "--name", "set", "--release", "app", "--adopt", b.chart("2.0.0", greeting)}
	b.exits(2, adopt...).has("helm get values app", "--reset-values")
	adopt = append(adopt, "--reset-values")
	b.exits(2, adopt...).hasLine("prune", "configmap/app-extra")
	b.kubectl("label", "--overwrite", "secret/sh.helm.release.v1.app.v1", "status=pending-upgrade")
	b.exits(2, append(adopt, "--yes")...).has("pending-upgrade")
	b.kubectl("label", "--overwrite", "secret/sh.helm.release.v1.app.v1", "status=deployed")
	b.kdag(append(adopt, "--yes")...)
	b.wantGone("configmap/app-extra", "deployment/old")
	b.wantPresent("pvc/data", "configmap/marked", "configmap/moved")
}

func TestAChartsSecretInAnotherNamespaceIsStoredOnlyThere(t *testing.T) {
	b := shared(t).in("chart-secret")
	b.kubectl("create", "namespace", "chart-secret-far")
	chart := b.chart("1.0.0", greeting,
		object("v1", "Secret", "chart-secret-far/db", "stringData: {given: '{{ .Values.password }}', drawn: '{{ randAlphaNum 20 }}'}", nil))
	apply := func() { b.kdag("apply", "--name", "set", chart, "--set", "password=far-away-value") }
	apply()
	for _, stored := range b.storing("far-away-value") {
		if stored.Namespace != "chart-secret-far" {
			t.Errorf("secret/%s in %s has the value", stored.Name, stored.Namespace)
		}
	}
	drawn := b.get("secret/db -n chart-secret-far", "{.data.drawn}")
	apply()
	b.wantField("secret/db -n chart-secret-far", "{.data.drawn}", drawn)
}

func TestCaseChartAddedToSetSkipsInstallHooks(t *testing.T) {
	b, folder := shared(t).in("chart-added"), "testdata/charts/chart-added-to-set-skips-install-hooks/"
	b.kdag("apply", "--name", "set", folder+"a.yaml")
	b.kdag("apply", "--name", "set", folder+"a.yaml", folder+"b.yaml").has("job/init")
}

func TestCaseNewChartGetsUpgradeHooks(t *testing.T) {
	b, folder := shared(t).in("new-chart"), "testdata/charts/new-chart-gets-upgrade-hooks/"
	b.kdag("apply", "--name", "set", folder+"first.yaml")
	b.kdag("apply", "--name", "set", "--timeout", "1m", folder+"first.yaml", folder+"second.yaml")
	b.wantPresent("job/second-seed")
}

func TestAReleaseThatComesBackHasItsFirstPasswords(t *testing.T) {
	b := shared(t).in("comes-back")
	chart := b.chart("1.0.0", randomSecret)
	b.kdag("apply", "--name", "set", b.helmfile(chart, "a", "db"))
	password := b.get("secret/db", "{.data.password}")
	b.kdag("apply", "--name", "set", "--yes", b.helmfile(chart, "a"))
	b.wantGone("secret/db")
	b.kdag("apply", "--name", "set", b.helmfile(chart, "a", "db"))
	b.wantField("secret/db", "{.data.password}", password)
}
