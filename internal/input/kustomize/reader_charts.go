package kustomize

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"sigs.k8s.io/yaml"

	"kdag.dev/kdag/internal/input/chart"
	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/unit"
)

// inflate gives the objects of one entry of a kustomization's helmCharts, as far as they are known yet.
func (r *Reader) inflate(ctx context.Context, entry Chart, render unit.Inflater) (objects []Object) {
	key := fmt.Sprint(entry.source(), " ", entry.Index, " ", entry.Namespace) // an overlay may give a base's chart its namespace
	if r.inflated[key] == nil {
		r.inflated[key] = r.readChart(ctx, entry)
	}
	for _, o := range render(r.inflated[key]) {
		if entry.SkipHooks && o.HasAnnotation(annotations.HelmHook) || entry.SkipTests && annotations.IsHelmTest(o) {
			continue
		}
		origin := Origin{File: o.Source.File, Line: o.Source.Line, Base: entry.Base, Release: o.Release, FromCRDs: o.FromCRDs, CreateOnly: o.CreateOnly}
		objects = append(objects, Object{Origin: origin, Fields: field.Copy(o.Object)})
	}
	return objects
}

func (r *Reader) readChart(ctx context.Context, entry Chart) *unit.Unit {
	source := entry.source()
	reference := chart.Reference{Chart: filepath.Join(entry.Home, entry.Name)}
	if _, err := os.Stat(reference.Chart); err != nil && entry.Repo == "" {
		reference.Chart = "./" + entry.Show(reference.Chart) // for the fault
	} else if err != nil {
		reference = chart.Reference{Chart: entry.Name, Version: entry.Version, Repository: chart.Repository{URL: entry.Repo}}
		if entry.Devel {
			reference.Version = cmp.Or(entry.Version, ">=0.0.0-0")
		}
	}
	release := r.charts.NewRelease(cmp.Or(entry.ReleaseName, entry.NameTemplate, entry.Name), entry.Namespace, source, reference)
	release.Release.InKustomization = true
	release.KubeVersion, release.APIVersions, release.SkipCRDs = entry.KubeVersion, entry.ApiVersions, !entry.IncludeCRDs
	files := release.Files(ctx)
	if files == nil {
		return release.Unit
	}
	if reference.Repository.URL == "" {
		files.Shown = entry.Show(reference.Chart)
	}
	addFile := func() {
		if entry.ValuesFile != "" {
			release.AddValuesFile(ctx, entry.ValuesFile)
		} else if entry.ValuesMerge == "merge" { // the chart's own values are then the file that wins
			release.AddValues(source, files.File("values.yaml"))
		}
	}
	inline, err := yaml.Marshal(entry.ValuesInline)
	switch {
	case err != nil:
		release.Refuse(source, err)
	case len(entry.ValuesInline) == 0:
		addFile()
	case entry.ValuesMerge == "" || entry.ValuesMerge == "override":
		addFile()
		release.AddValues(source, inline)
	case entry.ValuesMerge == "merge":
		release.AddValues(source, inline)
		addFile()
	case entry.ValuesMerge == "replace":
		release.AddValues(source, inline)
	default:
		release.Refuse(source, errors.New("valuesMerge is override, merge or replace"))
	}
	for _, path := range entry.AdditionalValuesFiles {
		release.AddValuesFile(ctx, path)
	}
	release.MergeValues(ctx, chart.Settings{}, source)
	release.Open(ctx)
	return release.Unit
}
