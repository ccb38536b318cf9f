package manifest_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kdag.dev/kdag/internal/testing/corpus"
	"kdag.dev/kdag/internal/testing/long"
	"kdag.dev/kdag/manifest"
)

func TestLongCorpusLoads(t *testing.T) {
	long.Test(t)
	for path, count := range map[string]int{
		"argo-cd/install.yaml":                    59,
		"cert-manager-samplewebhook/install.yaml": 64,
		"gatekeeper/install.yaml":                 33,
		"ingress-nginx/install.yaml":              19,
		"kapp-gatekeeper/install.yaml":            27,
		"kapp-resource-ordering/install.yaml":     5,
		"keda/install.yaml":                       24,
		"knative-serving/install.yaml":            59,
		"kpt-depends-on/install.yaml":             4,
		"kube-prometheus/manifests":               131,
		"metallb/install.yaml":                    28,
		"metrics-server/install.yaml":             9,
		"microservices-demo/install.yaml":         35,
	} {
		t.Run(path, func(t *testing.T) {
			bundle := loadPaths(t, corpus.Path(t, path))
			wantEqual(t, len(bundle.Objects), count)
			wantMessages(t, bundle.Warnings)

			var out strings.Builder
			must(t, manifest.Write(&out, bundle.Objects))
			wantSameObjects(t, loadText(t, out.String()), bundle)
		})
	}
}

func TestLongKubeflowRendersToItsInstallFile(t *testing.T) {
	long.Test(t)
	built := loadPaths(t, corpus.Path(t, "kubeflow", "tree", "example"))
	wantEqual(t, len(built.Objects), 611)
	wantSameObjects(t, built, loadPaths(t, corpus.Path(t, "kubeflow", "install.yaml")))
	wantMessages(t, built.Warnings, "deprecated")
	for _, o := range built.Objects {
		if _, err := os.Stat(o.Source.File); err != nil || o.Source.Line == 0 {
			t.Errorf("%s is placed at %s", o.ID, o.Source)
		}
	}
}

func TestLongKubeflowKfDef(t *testing.T) {
	long.Test(t)
	bundle := loadPaths(t, corpus.Path(t, "kubeflow-1.2", "kfdef.yaml"))
	wantEqual(t, len(bundle.Objects), 560)
	wantEqual(t, strings.Count(manifest.Faults(bundle.Warnings).Error(), "earlier application"), 5)
}

func TestLongComponentsBuildAsInKubectl(t *testing.T) {
	long.Test(t)
	root := corpus.Path(t, "microservices-demo", "kustomize")
	components, err := filepath.Glob(filepath.Join(root, "components", "*"))
	must(t, err)
	combinations, err := filepath.Glob(filepath.Join(root, "tests", "*"))
	must(t, err)
	if len(components) == 0 || len(combinations) == 0 {
		t.Fatalf("%s lacks components or tests", root)
	}
	for _, component := range components {
		t.Run(filepath.Base(component), func(t *testing.T) {
			files{"kustomization.yaml": "resources: [demo/base]\ncomponents: [demo/components/" + filepath.Base(component) + "]\n"}.enter(t)
			must(t, os.Symlink(root, "demo"))
			wantSameObjects(t, loadPaths(t, "."), kubectlKustomize(t, "."))
		})
	}
	for _, folder := range combinations {
		t.Run(filepath.Base(folder), func(t *testing.T) { wantSameObjects(t, loadPaths(t, folder), kubectlKustomize(t, folder)) })
	}
}

func BenchmarkLoad(b *testing.B) {
	for name, path := range map[string]string{"kubeflow-file": "kubeflow/install.yaml", "kubeflow-kustomize": "kubeflow/tree/example"} {
		b.Run(name, func(b *testing.B) {
			path := corpus.Path(b, path)
			for b.Loop() {
				loadPaths(b, path)
			}
		})
	}
	for _, count := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(count, "-objects"), func(b *testing.B) {
			documents := make([]string, count)
			for i := range documents {
				documents[i] = configMap(fmt.Sprint("c", i)) + "data: {key: value}\n"
			}
			text := stream(documents...)
			for b.Loop() {
				loadText(b, text)
			}
		})
	}
}
