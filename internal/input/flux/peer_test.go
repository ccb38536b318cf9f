package flux_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/testing/corpus"
	"kdag.dev/kdag/manifest"
	"kdag.dev/kdag/planner"
)

// wantWhatFluxBuilds compares the objects of each Kustomization with those of flux build, in the working directory.
func wantWhatFluxBuilds(t *testing.T, bundle *manifest.Bundle, count int) {
	t.Helper()
	for _, k := range bundle.Objects {
		if k.ID.GroupKind() != kinds.FluxKustomization {
			continue
		}
		count--
		var text bytes.Buffer
		file := filepath.Join(t.TempDir(), "kustomization.yaml")
		must(t, manifest.Write(&text, []*manifest.Object{k}))
		must(t, os.WriteFile(file, text.Bytes(), 0o600))
		command := exec.CommandContext(t.Context(), corpus.Program(t, "flux"), "build", "kustomization", k.ID.Name, "--namespace", k.ID.Namespace,
			"--dry-run", "--kustomization-file", file, "--path", field.String(k.Object, "spec", "path"))
		command.Env, command.Stderr = append(os.Environ(), "KUBECONFIG="+os.DevNull), t.Output()
		built, err := command.Output()
		must(t, err)
		want, err := manifest.Load(t.Context(), []manifest.Input{{Path: "-"}}, manifest.Options{Stdin: bytes.NewReader(built)})
		must(t, err)
		got := slices.DeleteFunc(slices.Clone(bundle.Objects), func(o *manifest.Object) bool { return o.Flux.ID != k.ID })
		if len(got) != len(want.Objects) || len(got) == 0 {
			t.Errorf("%s has %d objects, and %d in flux build", k.ID.Name, len(got), len(want.Objects))
		}
		for _, o := range want.Objects {
			if mine := find(t, bundle, o.ID.Short()); !reflect.DeepEqual(mine.Object, o.Object) {
				t.Errorf("got  %v\nwant %v", mine.Object, o.Object)
			}
		}
	}
	if count != 0 {
		t.Errorf("%d Kustomizations were not compared", count)
	}
}

func TestFluxsExampleIsExpandedAsFluxBuildsIt(t *testing.T) {
	charts, example := corpus.Path(t, "platform", "charts"), corpus.Path(t, "flux-example")
	folder := t.TempDir()
	must(t, os.CopyFS(folder, os.DirFS(example))) // flux build writes into the tree
	t.Chdir(folder)
	for _, cluster := range []string{"clusters/production", "clusters/staging"} {
		options := manifest.Options{FluxSources: map[string]string{"podinfo": "charts", "*": charts}}
		bundle, err := manifest.Load(t.Context(), []manifest.Input{{Path: cluster, Mode: manifest.Flux}}, options)
		must(t, err)
		findings, err := planner.Check(bundle.Objects, "default", planner.Options{})
		if len(findings) > 0 || err != nil || len(bundle.Releases) != 3 {
			t.Errorf("%s has %d releases, the findings %v and the error %v", cluster, len(bundle.Releases), findings, err)
		}
		wantWhatFluxBuilds(t, bundle, 3)
	}
}

func TestEachFieldOfAKustomizationWorksAsInFlux(t *testing.T) {
	wantWhatFluxBuilds(t, repository{
		"cluster/sync.yaml": kustomization("flux-system", "path: ./cluster", "commonMetadata: {labels: {root: 'yes'}}"),
		"cluster/a.yaml": kustomization("apps", "targetNamespace: shop", "namePrefix: a-", "nameSuffix: -z", "components: [../extra]",
			"images: [{name: web, newTag: '2'}]", "commonMetadata: {labels: {team: shop}, annotations: {note: 'for-${WHO}'}}",
			"patches: [{target: {kind: Deployment}, patch: '- {op: add, path: /spec/replicas, value: \"${N}\"}'}]",
			"postBuild: {substitute: {'N': '3', WHO: you}}"),
		"apps/kustomization.yaml": "{resources: [d.yaml], namespace: other, images: [{name: web, newName: mirror/web, newTag: '1'}]," +
			" configMapGenerator: [{name: c, literals: ['a=x-${WHO}', 'b=x${UNSET}', 'c=${UNSET:=usual}', 'd=$${WHO}', 'e=$WHO']}]}",
		"apps/d.yaml":              deployment("web", ""),
		"extra/kustomization.yaml": "{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component, resources: [c.yaml]}",
		"extra/c.yaml": "{apiVersion: v1, kind: ConfigMap, data: {a: '${WHO}'}," +
			" metadata: {name: raw, annotations: {kustomize.toolkit.fluxcd.io/substitute: disabled}}}",
		"cluster/b.yaml": kustomization("bare"), "bare/one.yml": namespace("one"), "bare/deep/two.yaml": namespace("two"), "bare/x.json": "{}",
		"bare/own/kustomization.yaml": "resources: [three.yaml]", "bare/own/three.yaml": namespace("three"), "bare/own/unlisted.yaml": namespace("four"),
	}.load(t), 3)
}
