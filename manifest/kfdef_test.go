package manifest_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kdag.dev/kdag/manifest"
)

func kfDef(uri string, paths ...string) string {
	text := "apiVersion: kfdef.apps.kubeflow.org/v1\nkind: KfDef\nmetadata: {namespace: kubeflow}\nspec:\n  repos: [{name: r, uri: '" +
		uri + "'}]\n  applications:\n"
	for _, path := range paths {
		text += "  - kustomizeConfig: {repoRef: {name: r, path: " + path + "}}\n"
	}
	return text
}

func configMapMerge(entry string) string {
	return "apiVersion: v1alpha1\nkind: ConfigMapMerge\nspec:\n  configMaps:\n  - " + entry + "\n"
}

// dex generates a ConfigMap that a Pod names, and that a var reads.
var dex = files{
	"repo/base/kustomization.yaml": `resources: [pod.yaml]
configMapGenerator: [{name: params, literals: [secret=old, other=kept]}]
vars: [{name: secret, objref: {apiVersion: v1, kind: ConfigMap, name: params}, fieldref: {fieldPath: data.secret}}]
`,
	"repo/base/pod.yaml":          podHead + "  containers: [{name: a, args: [$(secret)], envFrom: [{configMapRef: {name: params}}]}]\n",
	"repo/app/kustomization.yaml": "namespace: auth\nnamePrefix: dex-\nresources: [../base]\n",
	"kfdef.yaml":                  kfDef("repo", "app"),
}

func (f files) with(more files) files {
	all := maps.Clone(f)
	maps.Copy(all, more)
	return all
}

func onDisk(t *testing.T) files {
	found := files{}
	must(t, filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		found[path] = string(content)
		return err
	}))
	return found
}

func TestConfigMapMergeActsAsAnOverlay(t *testing.T) {
	t.Setenv("CLIENT_SECRET", canary)
	merge := configMapMerge(`{name: params, behavior: merge, literals: ['secret="${CLIENT_SECRET}"', 'text=$${HOME}']}`)
	overlay := "resources: [../app]\nconfigMapGenerator: [{name: params, behavior: merge, literals: [secret=" + canary + ", 'text=${HOME}']}]\n"
	for name, c := range map[string]struct {
		more  files
		paths []string
	}{
		"beside": {files{"repo/app/merge.yaml": merge}, []string{"repo/app"}},
		"listed": {files{"repo/app/merge.yaml": merge, "repo/app/kustomization.yaml": "namespace: auth\nnamePrefix: dex-\nresources: [../base, merge.yaml]\n"},
			[]string{"repo/app"}},
		"with -f":      {files{"merge.yaml": merge}, []string{"repo/app", "merge.yaml"}},
		"with a KfDef": {files{"merge.yaml": merge}, []string{"merge.yaml", "kfdef.yaml"}},
	} {
		t.Run(name, func(t *testing.T) {
			dex.with(files{"repo/overlay/kustomization.yaml": overlay}).enter(t)
			before, want := loadPaths(t, "repo/app"), loadPaths(t, "repo/overlay")

			tree := dex.with(c.more)
			tree.enter(t)
			bundle := loadPaths(t, c.paths...)
			wantSameObjects(t, bundle, want)
			wantEqual(t, bundle.Hidden, []string{canary})
			wantEqual(t, onDisk(t), tree)

			generated := ofKind(t, bundle, "ConfigMap").ID.Name
			var pod strings.Builder
			must(t, manifest.Write(&pod, []*manifest.Object{ofKind(t, bundle, "Pod")}))
			if generated == ofKind(t, before, "ConfigMap").ID.Name || !strings.Contains(pod.String(), generated) || !strings.Contains(pod.String(), canary) {
				t.Errorf("the ConfigMap is %s, and the Pod is\n%s", generated, &pod)
			}
		})
	}
}

func TestConfigMapMergeReplaces(t *testing.T) {
	t.Setenv("QUOTED", `"x"`)
	dex.with(files{"merge.yaml": configMapMerge("{name: params, behavior: replace, literals: ['secret=${QUOTED}']}")}).enter(t)
	wantEqual(t, stringsAt(t, ofKind(t, loadPaths(t, "repo/app", "merge.yaml"), "ConfigMap"), "data"), map[string]string{"secret": `"x"`})
}

func TestKfctlFaults(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"no such name":  {configMapMerge("{name: param}"), "x.yaml:5: ConfigMapMerge: no configMapGenerator is named param; did you mean params?"},
		"unset":         {configMapMerge("{name: params, literals: ['a=${KDAG_TEST_UNSET}']}"), "KDAG_TEST_UNSET is not set"},
		"no key":        {configMapMerge("{name: params, literals: [" + canary + "]}"), "literals[0]: must be KEY=VALUE"},
		"behavior":      {configMapMerge("{name: params, behavior: create}"), "must be merge or replace"},
		"unknown field": {configMapMerge("{name: params, literal: [a=b]}"), "did you mean literals?"},
		"no folder":     {kfDef("repo", "gone"), "x.yaml:7: KfDef: the repo r has no folder gone"},
		"outside repo":  {kfDef("repo", "../x"), "must be a folder inside the repo"},
		"no repo":       {kfDef("gone", "app"), "x.yaml:5: KfDef: gone: no such file"},
		"wrong repo":    {strings.Replace(kfDef("repo", "app"), "{name: r, path", "{name: s, path", 1), `no repo is named "s"`},
		"overlays":      {strings.Replace(kfDef("repo", "app"), "{repoRef", "{overlays: [../a], repoRef", 1), "must be a folder inside"},
	} {
		t.Run(name, func(t *testing.T) {
			dex.with(files{"x.yaml": c.text}).enter(t)
			_, err := tryPaths(t, "repo/app", "x.yaml")
			wantFaults(t, err, c.want)
		})
	}
}

func TestLaterApplicationWins(t *testing.T) {
	files{
		"kfdef.yaml":               kfDef("file:r", "one", "two"),
		"r/same.yaml":              configMap("same"),
		"r/one/kustomization.yaml": "resources: [a.yaml, ../same.yaml]\n",
		"r/one/a.yaml":             configMap("a"),
		"r/two/kustomization.yaml": "resources: [a.yaml, ../same.yaml]\n",
		"r/two/a.yaml":             configMap("a") + "novel: 1\n",
	}.enter(t)
	bundle := loadPaths(t, "kfdef.yaml")
	wantPlaces(t, bundle, "kubeflow/configmap/same r/same.yaml:1", "kubeflow/configmap/a r/two/a.yaml:1")
	wantEqual(t, []int{bundle.Objects[0].Source.Application, bundle.Objects[1].Source.Application}, []int{1, 2})
	wantMessages(t, bundle.Warnings, "earlier application, at r/one/a.yaml:1", "r/two/a.yaml:5: configmap/a: novel: unknown field")
}

// archive packs f, and then bare headers.
func (f files) archive(t *testing.T, headers ...tar.Header) string {
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	writer := tar.NewWriter(zipped)
	for name, content := range f {
		must(t, writer.WriteHeader(&tar.Header{Name: name, Size: int64(len(content))}))
		_, err := writer.Write([]byte(content))
		must(t, err)
	}
	for _, header := range headers {
		must(t, writer.WriteHeader(&header))
	}
	if len(headers) == 0 || headers[0].Size == 0 {
		must(t, writer.Close())
	}
	must(t, zipped.Close())
	return packed.String()
}

func TestArchives(t *testing.T) {
	release := files{"v1/app/kustomization.yaml": "resources: [a.yaml]\n", "v1/app/a.yaml": configMap("a")}
	served := files{"/v1.tar.gz": release.archive(t)}.serve(t) + "/v1.tar.gz"
	files{"v1.tgz": release.archive(t), "local.yaml": kfDef("file:v1.tgz", "app"), "remote.yaml": kfDef(served, "v1/app")}.enter(t)
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)

	wantPlaces(t, loadPaths(t, "local.yaml"), "kubeflow/configmap/a v1.tgz//v1/app/a.yaml:1")
	wantPlaces(t, loadPaths(t, "remote.yaml"), "kubeflow/configmap/a "+served+"//v1/app/a.yaml:1")

	link := func(name, target string) tar.Header {
		return tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: target}
	}
	for want, headers := range map[string][]tar.Header{
		`"../out" leads outside`: {{Name: "../out"}},
		`"link" leads outside`:   {link("link", ".."), {Name: "link/out"}},
		"escapes":                {link("here", "."), link("here/up", ".."), {Name: "up/out"}},
		"more than 256 MiB":      {{Name: "huge", Size: 1 << 40}},
	} {
		must(t, os.WriteFile("v1.tgz", []byte(release.archive(t, headers...)), 0o600))
		_, err := tryPaths(t, "local.yaml")
		wantFaults(t, err, want)
	}
	left, err := os.ReadDir(temporary)
	must(t, err)
	wantEqual(t, len(left), 0)
}

func TestOverlaysAreMergedAndParametersSet(t *testing.T) {
	customised := "{overlays: [one, two], parameters: [{name: colour, value: red}, {name: unknown, value: x}, {name: size, value: ''}], repoRef"
	tree := files{
		"kfdef.yaml":                            strings.Replace(kfDef("r", "app"), "{repoRef", customised, 1),
		"wrong.yaml":                            strings.Replace(kfDef("r", "app"), "{repoRef", "{overlays: [three], repoRef", 1),
		"r/app/base/kustomization.yaml":         "configMapGenerator: [{name: settings, envs: [params.env]}]\ngeneratorOptions: {disableNameSuffixHash: true}\n",
		"r/app/base/params.env":                 "colour=blue\r\nsize=1\r\nnamespace=",
		"r/app/overlays/one/kustomization.yaml": "bases: [../../base]\nresources: [a.yaml]\ncommonLabels: {from: one}\n",
		"r/app/overlays/one/a.yaml":             configMap("a"),
		"r/app/overlays/two/kustomization.yaml": "bases: [../../base]\ncommonLabels: {from: two}\n",
	}
	tree.enter(t)
	bundle := loadPaths(t, "kfdef.yaml")
	wantPlaces(t, bundle, "kubeflow/configmap/a r/app/overlays/one/a.yaml:1", "kubeflow/configmap/settings r/app/base/kustomization.yaml:1")
	wantEqual(t, fmt.Sprint(bundle.Objects[0].GetLabels(), bundle.Objects[1].Object["data"]), "map[from:two] map[colour:red namespace:kubeflow size:1]")
	if text, _ := os.ReadFile("r/app/base/params.env"); string(text) != tree["r/app/base/params.env"] {
		t.Errorf("params.env is now %q", text)
	}
	_, err := manifest.Load(t.Context(), []manifest.Input{{Path: "wrong.yaml"}}, manifest.Options{})
	if err == nil || !strings.Contains(err.Error(), "wrong.yaml:7: KfDef: the application has no kustomization in overlays/three") {
		t.Errorf("got %v", err)
	}
}
