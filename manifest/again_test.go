package manifest_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"kdag.dev/kdag/manifest"
)

const generatedSecret = `apiVersion: v1
kind: Secret
metadata: {name: db, labels: {tier: data, drop: me}}
stringData: {password: "x{{ randAlphaNum 20 }}"}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: unwanted}}
---
{{ if .Capabilities.APIVersions.Has "example.com/v1" }}{apiVersion: v1, kind: ConfigMap, metadata: {name: only-online}}{{ end }}
`

func TestRenderingForAClusterKeepsThePasswordAndTheProgramsEdits(t *testing.T) {
	helmfileOf("a").and(chart("a", "templates/a.yaml", generatedSecret)).enter(t)
	cluster := &memory{apis: []string{"example.com/v1"}}
	installed := ofKind(t, cluster.apply(t, cluster.load(t)), "Secret")

	secret := ofKind(t, loadPaths(t, "helmfile.yaml"), "Secret")
	secret.SetLabels(map[string]string{"tier": "data", "team": "red"})
	own := loadText(t, configMap("own")).Objects[0]
	objects, err := secret.Release.Renderer.RenderFor(t.Context(), cluster, []*manifest.Object{secret, own})
	must(t, err)

	var names []string
	for _, o := range objects {
		names = append(names, o.ID.Name)
	}
	wantEqual(t, names, []string{"db", "own", "only-online"})
	wantEqual(t, stringsAt(t, objects[0], "stringData"), stringsAt(t, installed, "stringData"))
	wantEqual(t, objects[0].GetLabels(), map[string]string{"tier": "data", "team": "red"})
}

// Under the race detector this shows that kustomize's goroutine, which outlives the Load, shares nothing with it.
func TestLoadCanBeCancelledWhileAChartRepositoryStalls(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	}))
	defer server.Close()
	files{"kustomization.yaml": fmt.Sprintf("helmCharts:\n- {name: a, repo: %q}\n- {name: b, repo: %[1]q}\n", server.URL),
		"plain/kustomization.yaml": "resources: [a.yaml]", "plain/a.yaml": configMap("a")}.enter(t)
	if _, err := manifest.Load(ctx, []manifest.Input{{Path: "."}}, manifest.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	// Builds run one at a time, so this one starts only when the abandoned one has ended.
	wantEqual(t, len(loadPaths(t, "plain").Objects), 1)
}

func TestThePurePackagesLinkNeitherHelmNorKustomize(t *testing.T) {
	list := exec.CommandContext(t.Context(), "go", "list", "-deps", "../object", "../planner", "../readiness", "../graph", "../internal/model/...")
	packages, err := list.Output()
	must(t, err)
	for name := range strings.Lines(string(packages)) {
		if strings.HasPrefix(name, "helm.sh/") || strings.HasPrefix(name, "sigs.k8s.io/kustomize/api") || strings.Contains(name, "kdag/internal/input") {
			t.Errorf("they link %s", name)
		}
	}
	if !strings.Contains(string(packages), "kdag/internal/model/guard\n") {
		t.Errorf("the list lacks the model:\n%s", packages)
	}
}

func TestADownloadIsRepeatedAfterAServerError(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if n := requests.Add(1); n < 3 {
			w.WriteHeader([]int{http.StatusTooManyRequests, http.StatusBadGateway}[n-1])
			return
		}
		fmt.Fprint(w, configMap("a"))
	}))
	defer server.Close()
	wantEqual(t, len(loadPaths(t, server.URL+"/a.yaml").Objects), 1)
}
