package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
)

// The work of the races that only read.
const (
	renderElastisys = "Render Elastisys"
	largeIndex      = "A chart from an index of 50 MB"
)

const indexSize = 50e6

// raceRender renders a helmfile of 111 releases.
func (b *bench) raceRender(ctx context.Context) {
	folder, err := filepath.Abs(b.elastisys)
	if err != nil {
		b.fail(entry{renderElastisys, kdag}, err)
		return
	}
	file, env := filepath.Join(folder, "helmfile.d"), []string{"CK8S_CONFIG_PATH=" + filepath.Join(folder, "cfg")}
	if !b.onPath(helmfile) {
		return
	}
	for _, with := range b.kdags() {
		b.timeOffline(ctx, renderElastisys, with, env, "render", "--environment", "workload_cluster", file)
	}
	if slices.Contains(b.toolNames, helmfile) {
		b.timeOffline(ctx, renderElastisys, tool{name: helmfile, path: helmfile}, env,
			"--file", file, "--environment", "workload_cluster", "template", "--skip-deps", "--include-crds")
	}
}

// raceIndex renders one chart from a repository on loopback.
func (b *bench) raceIndex(ctx context.Context) {
	folder, err := b.largeRepository()
	if err != nil {
		b.fail(entry{largeIndex, kdag}, err)
		return
	}
	server := httptest.NewServer(http.FileServer(http.Dir(folder)))
	defer server.Close()
	for _, with := range b.kdags() {
		b.timeOffline(ctx, largeIndex, with, nil, "render", "--repo", server.URL, "--chart", "notes")
	}
}

// largeRepository writes the example chart, and an index that lists it last, after charts of 200 versions each.
func (b *bench) largeRepository() (string, error) {
	folder, err := os.MkdirTemp(b.dir, "repository-")
	chart, loadErr := loader.Load(exampleChart)
	if err := errors.Join(err, loadErr); err != nil {
		return "", err
	}
	archive, err := chartutil.Save(chart, folder)
	if err != nil {
		return "", err
	}
	index := bytes.NewBufferString("apiVersion: v1\nentries:\n")
	add := func(name, version, url string) {
		fmt.Fprintf(index, "  - apiVersion: v2\n    description: %s\n    keywords:\n    - one\n    - two\n    maintainers:\n    - name: team\n"+
			"    name: %s\n    urls:\n    - %s\n    version: %s\n", strings.Repeat("some words ", 20), name, url, version)
	}
	for n := 0; index.Len() < indexSize; n++ {
		fmt.Fprintf(index, "  chart-%d:\n", n)
		for v := range 200 {
			add(fmt.Sprint("chart-", n), fmt.Sprintf("1.%d.0", v), "absent.tgz")
		}
	}
	fmt.Fprintf(index, "  %s:\n", chart.Name())
	add(chart.Name(), chart.Metadata.Version, filepath.Base(archive))
	return folder, os.WriteFile(filepath.Join(folder, "index.yaml"), index.Bytes(), 0o600)
}
