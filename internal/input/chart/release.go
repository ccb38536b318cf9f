package chart

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	helmchart "helm.sh/helm/v4/pkg/chart/v2"

	"kdag.dev/kdag/internal/input/reader"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/helmrelease"
	"kdag.dev/kdag/internal/model/redact"
	"kdag.dev/kdag/internal/model/unit"
	"kdag.dev/kdag/object"
)

// A Release is a Chart unit while it is read: its values are added, merged, and then its chart is opened.
type Release struct {
	*unit.Unit
	SkipCRDs, SkipSchema, NoHooks bool
	// DefaultNamespace, unless it is empty, is for objects that name none, in place of the release's.
	DefaultNamespace string
	// Filters change the output of each render, in order.
	Filters []Filter
	// ManifestTexts has the patches and manifests that helmfile has rendered. Like the values, they may contain a Hidden value.
	ManifestTexts [][]byte

	reader      *Reader
	reference   Reference
	valuesFiles []valuesFile
	source      *Chart
}

// A valuesFile is the text that some values came from, kept to find the line of one.
type valuesFile struct {
	source object.Source
	text   []byte // nil for values written in place
	values Values
}

// NewRelease starts a release. An empty name means the chart's, and an empty namespace the default one.
func (c *Reader) NewRelease(name, namespace string, source object.Source, chart Reference) *Release {
	release := &object.Release{Name: name, Namespace: c.Namespace(namespace), Source: source, CreateNamespace: true}
	return &Release{Unit: &unit.Unit{Kind: unit.Chart, Release: release}, reader: c, reference: chart}
}

// AddValuesFile reads a values file, a URL or "-".
func (r *Release) AddValuesFile(ctx context.Context, path string) {
	text, err := r.reader.Fetcher.Get(ctx, path)
	if err != nil {
		r.Refuse(reader.SourceOf(path), err)
		return
	}
	r.AddValuesText(ctx, path, text)
}

// AddValuesText takes the content of a values file, which may be encrypted.
func (r *Release) AddValuesText(ctx context.Context, path string, text []byte) {
	source := reader.SourceOf(path)
	text, secrets, err := r.reader.Decrypt(ctx, path, text)
	var values Values
	if err == nil {
		values, err = ParseValues(&r.reader.Fetcher.Budget, source.File, text)
	}
	if err != nil {
		r.Refuse(source, err)
	}
	r.valuesFiles, r.Release.Hidden = append(r.valuesFiles, valuesFile{source, text, values}), append(r.Release.Hidden, secrets...)
}

// noteDecrypted sets the release's Decrypted to those of its Hidden values that are part of its own values or ManifestTexts.
func (r *Release) noteDecrypted() {
	if len(r.Release.Hidden) == 0 {
		return
	}
	values, _ := json.Marshal(r.Release.Values) // they came from YAML
	r.Release.Decrypted = redact.UsedIn(r.Release.Hidden, append(values, slices.Concat(r.ManifestTexts...)...))
}

// AddValues takes values that were written in a helmfile or a kustomization.
func (r *Release) AddValues(source object.Source, text []byte) {
	values, err := ParseValues(&r.reader.Fetcher.Budget, source.File, text)
	if fault, ok := errors.AsType[*Error](err); ok {
		r.Refuse(source, errors.New(fault.Message))
	}
	r.valuesFiles = append(r.valuesFiles, valuesFile{source: source, values: values})
}

// MergeValues merges the values in the order in which they were added, and then applies settings.
func (r *Release) MergeValues(ctx context.Context, settings Settings, source object.Source) {
	values := Values{}
	for _, file := range r.valuesFiles {
		values = Merge(values, field.Copy(file.values))
	}
	values, err := settings.Apply(values, func(path string) ([]byte, error) { return r.reader.Fetcher.Get(ctx, path) })
	if err != nil {
		r.Refuse(source, err)
	}
	r.Release.Values = values
}

// Files fetches the chart, once. It returns nil after a fault.
func (r *Release) Files(ctx context.Context) *Chart {
	if r.source == nil && len(r.Faults) == 0 {
		var err error
		r.source, err = r.reader.finder.Open(ctx, r.reference)
		if err != nil {
			r.Refuse(r.Release.Source, err)
		}
	}
	if len(r.Faults) > 0 {
		return nil
	}
	return r.source
}

// Open completes the unit: it fetches the chart, checks the values, and reads the crds/ folder.
func (r *Release) Open(ctx context.Context) {
	release := r.Release
	if r.Files(ctx) == nil {
		return
	}
	release.Name = cmp.Or(release.Name, r.source.Name())
	prepared, err := r.source.prepare(release.Values, r.SkipSchema)
	if err := cmp.Or(err, checkReleaseName(release.Name)); err != nil {
		r.Refuse(release.Source, err)
		return
	}
	release.Chart, release.Version, release.AppVersion = prepared.Name, prepared.Version, prepared.AppVersion
	release.ChartData, _ = json.Marshal(helmrelease.Chart[*helmchart.Metadata]{Metadata: prepared.Metadata, Values: prepared.chart.Values}) // it came from YAML
	r.noteDecrypted()
	t := templates{prepared, r}
	r.Templates = t
	if !r.SkipCRDs {
		r.Objects, r.Faults = t.decodeCRDs(ctx)
	}
}
