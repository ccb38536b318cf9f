package manifest_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/testing/corpus"
	"kdag.dev/kdag/internal/testing/long"
	"kdag.dev/kdag/manifest"
)

// leaves gives every scalar and empty collection of some objects, by its path.
func leaves(objects []*manifest.Object) map[string]string {
	found := map[string]string{}
	var visit func(path string, value any)
	visit = func(path string, value any) {
		fields, _ := value.(map[string]any)
		items, _ := value.([]any)
		for key, field := range fields {
			visit(path+"."+key, field)
		}
		for i, item := range items {
			visit(fmt.Sprint(path, ".", i), item)
		}
		if len(fields)+len(items) == 0 {
			found[path] = fmt.Sprintf("%#v", value)
		}
	}
	for _, o := range objects {
		visit(o.ID.String(), o.Object)
	}
	return found
}

func TestLongThePlatformEqualsHelmTemplate(t *testing.T) {
	long.Test(t)
	helm, helmfile := corpus.Program(t, "helm"), corpus.Path(t, "platform", "helmfile.yaml")
	bundle, err := manifest.Load(t.Context(), []manifest.Input{{Path: helmfile}}, manifest.Options{Helm: manifest.HelmOptions{KubeVersion: "1.34.0"}})
	must(t, err)
	wantEqual(t, len(bundle.Releases), 15)
	for _, release := range bundle.Releases {
		t.Run(release.Name, func(t *testing.T) {
			t.Parallel()
			own := slices.DeleteFunc(slices.Clone(bundle.Objects), func(o *manifest.Object) bool { return o.Release != release })
			arguments := []string{"template", release.Name, own[len(own)-1].Source.Base, "-n",
				release.Namespace, "--include-crds", "--kube-version", "1.34.0", "-f", "-"}
			for _, o := range bundle.Objects {
				for _, version := range field.Maps(o.Object, "spec", "versions") {
					api := field.String(o.Object, "spec", "group") + "/" + field.String(version, "name")
					if field.Bool(version, "served") && (o.Release != release || o.FromCRDs) {
						arguments = append(arguments, "-a", api, "-a", api+"/"+field.String(o.Object, "spec", "names", "kind"))
					}
				}
			}
			byHelm := func() map[string]string {
				values, err := json.Marshal(release.Values)
				must(t, err)
				command := exec.CommandContext(t.Context(), helm, arguments...)
				command.Stdin = bytes.NewReader(values)
				text, err := command.Output()
				must(t, err)
				rendered, err := tryText(t, string(text), manifest.Options{Namespace: release.Namespace})
				must(t, err)
				for _, o := range rendered.Objects {
					// Alone, a release does not know the scope of another's kinds.
					i := slices.IndexFunc(own, func(mine *manifest.Object) bool { return mine.ID.Kind == o.ID.Kind && mine.ID.Name == o.ID.Name })
					if i >= 0 && o.ID.Namespace == "" {
						o.ID.Namespace = own[i].ID.Namespace
						o.SetNamespace(o.ID.Namespace)
					}
				}
				return leaves(rendered.Objects)
			}
			got, want := leaves(own), byHelm()
			var again map[string]string
			for path, value := range want {
				if got[path] == value {
					continue
				}
				if again == nil {
					again = byHelm()
				}
				if random := again[path] != value; !random || got[path] == "" {
					t.Errorf("%s: got %.200s, want %.200s", path, got[path], value)
				}
			}
			wantEqual(t, len(got), len(want))
		})
	}
}

// Helm's packages for plugins, storage and applying would slow every start of kdag.
func TestOnlyHelmsLightPackagesAreLinked(t *testing.T) {
	packages, err := exec.CommandContext(t.Context(), "go", "list", "-deps", filepath.FromSlash("../cmd/kdag")).Output()
	must(t, err)
	for _, heavy := range []string{"helm/v4/pkg/action", "helm/v4/pkg/kube\n", "wazero", "lib/pq", "k8s.io/kubectl"} {
		if strings.Contains(string(packages), heavy) {
			t.Errorf("kdag links %s", heavy)
		}
	}
}

func BenchmarkRenderPlatform(b *testing.B) {
	helmfile := corpus.Path(b, "platform", "helmfile.yaml")
	for b.Loop() {
		loadPaths(b, helmfile)
	}
}
