package manifest_test

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	"kdag.dev/kdag/manifest"
	"kdag.dev/kdag/object"
)

// A memory is a Cluster that holds whatever was last given to apply.
type memory struct {
	apis      []string
	objects   map[object.Lookup]map[string]any
	installed map[string]*object.Installed
	refusal   error
}

func (m *memory) Capabilities(context.Context) (string, []string, error) {
	return "v1.34.1", m.apis, nil
}

func (m *memory) Lookup(_ context.Context, lookup object.Lookup) (map[string]any, error) {
	return m.objects[lookup], m.refusal
}

func (m *memory) Installed(_ context.Context, release *manifest.Release) (*object.Installed, error) {
	return m.installed[release.String()], nil
}

func (m *memory) load(t *testing.T, rerender ...string) *manifest.Bundle {
	t.Helper()
	bundle, err := manifest.Load(t.Context(), []manifest.Input{{Path: "helmfile.yaml"}},
		manifest.Options{Helm: manifest.HelmOptions{Cluster: m, Rerender: rerender}})
	must(t, err)
	return bundle
}

func (m *memory) apply(t *testing.T, bundle *manifest.Bundle) *manifest.Bundle {
	m.objects, m.installed = map[object.Lookup]map[string]any{}, map[string]*object.Installed{}
	for _, o := range bundle.Objects {
		live := o.DeepCopy()
		live.SetUID("uid")
		m.objects[object.Lookup{APIVersion: o.GetAPIVersion(), Kind: o.ID.Kind, Namespace: o.ID.Namespace, Name: o.ID.Name}] = live.Object
		if o.ID.Kind == "CustomResourceDefinition" {
			m.apis = append(m.apis, "example.com/v1", "example.com/v1/"+stringsAt(t, o, "spec", "names")["kind"])
		}
	}
	for _, release := range bundle.Releases {
		m.installed[release.String()] = &object.Installed{Release: release, NextRevision: release.Revision + 1}
	}
	return bundle
}

func helmfileOf(names ...string) files {
	text := "releases:\n"
	for _, name := range names {
		text += "- {name: " + name + ", chart: ./" + name + "}\n"
	}
	return files{"helmfile.yaml": text}
}

func has(kind string) string { return `(.Capabilities.APIVersions.Has "example.com/v1/` + kind + `")` }

func TestChartsSeeTheClusterAsItWillBe(t *testing.T) {
	helmfileOf("last", "middle", "first").and(
		chart("last", "templates/a.yaml", "{{ if not "+has("Gadget")+` }}{{ fail "no gadgets" }}{{ end }}`+
			showing(`(lookup "v1" "Secret" "default" "first").data`)),
		chart("middle", "templates/a.yaml", "{{ if and "+has("Widget")+" (not "+has("Gadget")+") }}"+crd("Gadget")+"{{ end }}"),
		chart("first", "templates/a.yaml", crd("Widget")+"---\n"+
			`{{ if not (lookup "v1" "Secret" "default" "first") }}{apiVersion: v1, kind: Secret, metadata: {name: first}, stringData: {a: b}}{{ end }}`),
	).enter(t)
	cluster := &memory{}
	bundle := cluster.apply(t, cluster.load(t))
	wantEqual(t, shown(t, bundle, "last"), `{"a":"Yg=="}`)
	wantEqual(t, len(bundle.Objects), 4)
	again := cluster.load(t)
	wantSameObjects(t, again, bundle)
	for i, release := range again.Releases {
		first := bundle.Releases[i]
		release.Renderer, release.Answers, release.Hidden = first.Renderer, first.Answers, first.Hidden
		wantEqual(t, release, first)
	}
}

func TestOnlyAChangedReleaseGetsANewRevision(t *testing.T) {
	drawn := func(input string) string { return showing(`list (randAlphaNum 20) ` + input + ` .Release.Revision`) }
	helmfileOf("a", "b", "c").and(chart("a", "templates/a.yaml", drawn(".Values.x")),
		chart("b", "templates/a.yaml", drawn(`(lookup "v1" "ConfigMap" "other" "settings")`)),
		chart("c", "templates/a.yaml", drawn(has("Widget")))).enter(t)
	cluster := &memory{}
	last := cluster.apply(t, cluster.load(t))
	wantRendered := func(want string, rerender ...string) {
		t.Helper()
		next, got := cluster.load(t, rerender...), ""
		for _, name := range []string{"a", "b", "c"} {
			if shown(t, next, name) != shown(t, last, name) {
				got += name
			}
		}
		wantEqual(t, got, want)
	}
	wantRendered("")
	wantRendered("b", "b")
	cluster.apis = []string{"unrelated.io/v1"}
	wantRendered("")
	cluster.apis = []string{"example.com/v1", "example.com/v1/Widget"}
	wantRendered("c")
	cluster.objects[object.Lookup{APIVersion: "v1", Kind: "ConfigMap", Namespace: "other", Name: "settings"}] = map[string]any{"data": map[string]any{}}
	wantRendered("bc")
	must(t, os.WriteFile("a/values.yaml", []byte("x: 1"), 0o600))
	wantRendered("abc")
	if got := shown(t, cluster.load(t), "a"); !strings.HasSuffix(got, ",2]") {
		t.Errorf("the upgrade is not revision 2: %s", got)
	}
}

func TestARefusedLookupIsAnError(t *testing.T) {
	chart("web", "templates/a.yaml", showing(`lookup "v1" "Secret" "shop" "db"`)).enter(t)
	cluster := &memory{refusal: errors.New("forbidden")}
	_, err := manifest.Load(t.Context(), []manifest.Input{{Path: "web"}}, manifest.Options{Helm: manifest.HelmOptions{Cluster: cluster}})
	if !errors.Is(err, cluster.refusal) || !strings.Contains(err.Error(), "release web: its chart looks up shop/secret/db") {
		t.Errorf("got %v", err)
	}
}

func TestAdoptionKeepsWhatHelmDrew(t *testing.T) {
	helmfileOf("a").and(chart("a", "values.yaml", "x: 1", "templates/a.yaml",
		showing(`list (randAlphaNum 20) (now | date "2006")`)+"  x: {{ quote .Values.x }}")).enter(t)
	cluster := &memory{}
	byHelm := cluster.apply(t, cluster.load(t))
	byHelm.Releases[0].Digest = ""
	wantSameObjects(t, cluster.load(t), byHelm)
	must(t, os.WriteFile("a/values.yaml", []byte("x: 2"), 0o600))
	upgraded := cluster.load(t)
	wantEqual(t, []any{stringsAt(t, upgraded.Objects[0], "data")["x"], upgraded.Releases[0].Revision}, []any{"2", 2})
}

func TestAPasswordIsNotDrawnAgainBecauseTheLiveOneCouldNotBeRead(t *testing.T) {
	chart("web", "templates/a.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: x{{ randAlphaNum 20 }}}}").enter(t)
	cluster := &memory{refusal: errors.New("etcd timed out")}
	_, err := manifest.Load(t.Context(), []manifest.Input{{Path: "web"}}, manifest.Options{Helm: manifest.HelmOptions{Cluster: cluster}})
	if !errors.Is(err, cluster.refusal) {
		t.Errorf("got %v", err)
	}
}
