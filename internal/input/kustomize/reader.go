package kustomize

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/internal/input/chart"
	"kdag.dev/kdag/internal/input/document"
	"kdag.dev/kdag/internal/input/reader"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/unit"
	"kdag.dev/kdag/object"
)

// A Reader reads kustomizations and ConfigMapMerges, and builds the folders that a KfDef or a Flux repository names.
type Reader struct {
	*reader.Session
	charts *chart.Reader
	// inflated holds the unit of each entry of helmCharts, by its place, so that a second build does not fetch it again.
	inflated map[string]*unit.Unit
	// given are the merges in the input, which apply to every build. merges has those beside a kustomization too.
	given, merges []*merge
	mergeSources  []object.Source
	// deprecated holds the deprecated fields of each kustomization.
	deprecated map[string][]string
}

// NewReader returns the Reader of one load.
func NewReader(s *reader.Session, charts *chart.Reader) *Reader {
	return &Reader{Session: s, charts: charts, inflated: map[string]*unit.Unit{}, deprecated: map[string][]string{}}
}

// Read is as in [reader.Reader]. It builds nothing yet, because a later input may hold a ConfigMapMerge.
func (r *Reader) Read(_ context.Context, in object.Input) ([]*unit.Unit, bool) {
	if !IsInput(in) {
		return nil, false
	}
	if isKustomizationFile(in.Path) {
		in.Path = filepath.Dir(in.Path)
	}
	return []*unit.Unit{{Kind: unit.Build, Build: func(ctx context.Context, inflate unit.Inflater) ([]*object.Object, []object.Fault) {
		var report reader.Report
		objects := r.Build(ctx, &report, in.Path, Options{LoadAnywhere: r.Options.LoadAnywhere}, inflate)
		return objects, report.Faults
	}}}, true
}

// Expand takes a ConfigMapMerge out of the input. It counts wherever it stands.
func (r *Reader) Expand(_ context.Context, o *object.Object) ([]*unit.Unit, bool) {
	if !isMerge(o.GroupVersionKind()) {
		return nil, false
	}
	r.given = append(r.given, r.readMerge(o)...)
	return nil, true
}

// Finish is as in [reader.Finisher].
func (r *Reader) Finish(report *reader.Report) {
	r.reportMerges(report)
	r.reportDeprecated(report)
}

// Build runs kustomize, with the merges of the input and those beside the kustomization.
// Its faults go to a report of their own, since a later render of its charts may fix them.
func (r *Reader) Build(ctx context.Context, report *reader.Report, target string, options Options, inflate unit.Inflater) []*object.Object {
	merges := r.given
	// What was downloaded must not read the environment.
	if len(options.Archives) == 0 {
		merges = slices.Concat(r.mergesBeside(ctx, target), merges)
	}
	for _, m := range merges {
		options.Settings = append(options.Settings, m.setting)
	}
	options.Fetcher = r.Fetcher
	options.Inflate = func(entry Chart) []Object { return r.inflate(ctx, entry, inflate) }
	result, err := buildTree(ctx, target, options)
	if err != nil {
		return nil // the caller sees that ctx has ended
	}
	for _, fault := range result.Faults {
		report.Refuse(fault.source(), fault.Message)
	}
	maps.Copy(r.deprecated, result.Deprecated)
	for _, m := range merges {
		m.note(result)
	}
	objects := make([]*object.Object, len(result.Objects))
	for i, built := range result.Objects {
		o := &object.Object{Source: built.source(), Release: built.Release, FromCRDs: built.FromCRDs, CreateOnly: built.CreateOnly}
		o.Object, objects[i] = built.Fields, o
		if built.Document != nil {
			o.Lines = document.Item{Document: built.Document, Path: built.Within}
		}
		if o.Release != nil {
			o.HomeNamespace = o.Release.Namespace
		}
	}
	return append(objects, r.configsAmong(ctx, report, result.Withheld)...)
}

// isForKdag picks the kinds that bypass kustomize, which would drop a Config
// that is local, and refuse one with no name or with another's name.
func isForKdag(apiVersion, kind string) bool {
	gvk := schema.FromAPIVersionAndKind(apiVersion, kind)
	return gvk.GroupKind() == kinds.Config || isMerge(gvk) || gvk.GroupKind() == kinds.KfDef
}

// configsAmong returns the Configs among the resources that bypassed kustomize, and refuses the misplaced others.
func (r *Reader) configsAmong(ctx context.Context, report *reader.Report, withheld []Origin) (configs []*object.Object) {
	parts := make([]reader.Part, len(withheld))
	for i, origin := range withheld {
		parts[i] = reader.Part{Source: origin.source(), Document: origin.Document}
	}
	for _, o := range report.Decode(ctx, &r.Fetcher.Budget, parts) {
		switch kind := o.GroupVersionKind().GroupKind(); {
		case kind == kinds.Config:
			configs = append(configs, o)
		case kind == kinds.KfDef:
			report.Refuse(o.Source, "a KfDef cannot be a kustomization's resource: give it with -f")
		case !r.knowsMerge(o.Source):
			report.Refuse(o.Source, "a ConfigMapMerge in a base has no effect: put it beside the top kustomization, or give it with -f")
		}
	}
	return configs
}

func (o Origin) source() object.Source {
	return object.Source{File: o.File, Line: o.Line, Base: o.Base}
}

// reportDeprecated sums up, in one warning, what kustomize says of each file.
func (r *Reader) reportDeprecated(report *reader.Report) {
	if len(r.deprecated) == 0 {
		return
	}
	files := slices.Sorted(maps.Keys(r.deprecated))
	fields := slices.Concat(slices.Collect(maps.Values(r.deprecated))...)
	slices.Sort(fields)
	subject := "this kustomization uses"
	if len(files) > 1 {
		subject = fmt.Sprintf("this kustomization and %d more use", len(files)-1)
	}
	report.Warn(object.Source{File: files[0]}, subject+" fields that are deprecated but still work: "+strings.Join(slices.Compact(fields), ", "))
}
