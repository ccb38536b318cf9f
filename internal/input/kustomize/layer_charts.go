package kustomize

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"kdag.dev/kdag/internal/input/fetch"
)

// A Chart is one entry of helmCharts, with its namespace settled and its paths made absolute.
type Chart struct {
	types.HelmChart
	Origin
	// Index is its place in the list. Several entries may share a line.
	Index int
	// Home is the folder in which kustomize would look for the chart.
	Home string
	// Show names a path as the user would.
	Show func(path string) string
}

// inflateCharts puts one file of resources in the place of each chart, for which kustomize would run helm.
func (l *layer) inflateCharts(k *kustomizationFile) {
	home := types.HelmDefaultHome
	if k.HelmGlobals != nil {
		home = cmp.Or(k.HelmGlobals.ChartHome, home)
	}
	for i, entry := range k.HelmCharts {
		chart := Chart{HelmChart: entry, Origin: k.file, Index: i, Home: k.path(home), Show: l.names.show}
		chart.Line, chart.Namespace = k.lineOf("helmCharts", i), cmp.Or(entry.Namespace, l.namespaceOf(k))
		if entry.Version != "" && entry.Repo != "" {
			chart.Home = filepath.Join(chart.Home, entry.Name+"-"+entry.Version)
		}
		if !l.placeValuesFiles(k, &chart) {
			continue
		}
		var documents [][]byte
		for _, o := range l.options.Inflate(chart) {
			o.Fields[stampField] = l.stamp(o.Origin)
			// Kustomize leaves the namespaces of such objects to their chart. Bad metadata is refused later.
			if annotations, _, err := unstructured.NestedFieldNoCopy(o.Fields, "metadata", "annotations"); err == nil && annotations == nil {
				unstructured.RemoveNestedField(o.Fields, "metadata", "annotations")
			}
			_ = unstructured.SetNestedField(o.Fields, "true", "metadata", "annotations", konfig.HelmGeneratedAnnotation)
			text, err := json.Marshal(o.Fields)
			if err != nil {
				l.refuse(o.Origin, 0, err.Error())
			}
			// A stream that starts with a brace would be read as one JSON value.
			documents = append(documents, append([]byte("# rendered\n"), text...))
		}
		name := fmt.Sprintf(".chart-%d.yaml", len(l.downloads))
		l.downloads[k.path(name)] = download{data: join(documents), rendered: true}
		k.Resources = append(k.Resources, name)
	}
	k.HelmCharts, k.HelmGlobals = nil, nil
}

// namespaceOf gives a kustomization's namespace, or else that of the nearest overlay above it.
func (l *layer) namespaceOf(k *kustomizationFile) string {
	return cmp.Or(k.Namespace, l.inherited[fetch.RealPath(k.folder)])
}

// placeValuesFiles holds the files to the load restriction, as kustomize does.
func (l *layer) placeValuesFiles(k *kustomizationFile, chart *Chart) bool {
	chart.AdditionalValuesFiles = slices.Clone(chart.AdditionalValuesFiles)
	paths := []*string{&chart.ValuesFile}
	for i := range chart.AdditionalValuesFiles {
		paths = append(paths, &chart.AdditionalValuesFiles[i])
	}
	for _, path := range paths {
		if *path == "" || fetch.IsURL(*path) {
			continue
		}
		if !fetch.Within(k.folder, k.path(*path)) && !l.options.LoadAnywhere {
			l.refuse(k.file, chart.Line, *path+" is outside the kustomization's folder; --load-restrictor LoadRestrictionsNone allows that")
			return false
		}
		if !l.mayRead(k.path(*path)) {
			l.refuse(k.file, chart.Line, *path+" "+l.options.OutsideRoots)
			return false
		}
		if shown := l.names.show(k.path(*path)); fetch.RealPath(shown) == k.path(*path) {
			*path = shown
		} else { // it is in a clone
			*path = k.path(*path)
		}
	}
	return true
}
