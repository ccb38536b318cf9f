package manifest

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/manifest/internal/kfdef"
	"kdag.dev/kdag/manifest/internal/kustomize"
)

// render gives the objects of all parts in order, with each kustomization and
// KfDef built in its place. decoded holds the objects of each part.
func (l *loader) render(ctx context.Context, parts []part, decoded [][]*Object) []*Object {
	// A ConfigMapMerge counts wherever it stands in the input.
	var merges []*merge
	for _, o := range slices.Concat(decoded...) {
		if kfdef.IsMerge(o.GroupVersionKind()) {
			merges = append(merges, l.readMerge(o)...)
		}
	}
	builds := make([]partBuild, len(parts))
	var plain []*Object
	for i, p := range parts {
		builds[i] = l.buildPart(ctx, p, decoded[i], merges)
		for _, o := range builds[i].objects {
			if o.Release == nil || o.Release == p.release {
				plain = append(plain, o)
			}
		}
		if p.chart != nil {
			l.releases = append(l.releases, p.chart.release)
		} else if p.release != nil && !slices.Contains(l.releases, p.release) {
			l.releases = append(l.releases, p.release)
		}
	}
	l.renderReleases(ctx, plain)

	var objects []*Object
	for i, p := range parts {
		if builds[i].isStale() {
			builds[i] = l.buildPart(ctx, p, decoded[i], merges)
		}
		objects, l.faults = append(objects, builds[i].objects...), append(l.faults, builds[i].faults...)
		if p.chart != nil {
			objects = append(objects, p.chart.objects()...)
		}
	}
	l.reportMerges()
	l.reportDeprecated()
	return objects
}

// A partBuild is what one part holds, once its kustomizations are built.
type partBuild struct {
	objects []*Object
	faults  []Fault
	// charts holds the renders that went into it.
	charts map[*rendering]*output
}

func (b partBuild) isStale() bool {
	for r, used := range b.charts {
		if r.current != used {
			return true
		}
	}
	return false
}

// buildPart holds its faults back, since a later render of its charts may fix them.
func (l *loader) buildPart(ctx context.Context, p part, decoded []*Object, merges []*merge) (b partBuild) {
	known := len(l.faults)
	if p.kustomization != "" {
		b.objects = l.build(ctx, p.kustomization, kustomize.Options{LoadAnywhere: l.options.LoadAnywhere}, merges)
	}
	for _, o := range decoded {
		switch kind := o.GroupVersionKind(); {
		case kfdef.Is(kind):
			b.objects = append(b.objects, l.buildKfDef(ctx, o, merges)...)
		case !kfdef.IsMerge(kind):
			b.objects = append(b.objects, o)
		}
	}
	for _, o := range b.objects {
		if p.release != nil && o.Release == nil {
			o.Release, o.homeNamespace = p.release, p.release.Namespace
		}
	}
	b.faults, l.faults = slices.Clone(l.faults[known:]), l.faults[:known]
	b.charts, l.used = l.used, nil
	return b
}

// build runs kustomize, with the merges given and those beside the kustomization.
func (l *loader) build(ctx context.Context, target string, options kustomize.Options, merges []*merge) []*Object {
	// What was downloaded does not get to read the environment.
	if len(options.Archives) == 0 {
		merges = slices.Concat(l.mergesBeside(ctx, target), merges)
	}
	for _, m := range merges {
		options.Settings = append(options.Settings, m.setting)
	}
	options.Budget, options.Withhold = &l.budget, isForKdag
	options.Inflate = func(chart kustomize.Chart) []kustomize.Object { return l.inflate(ctx, chart) }
	result, err := kustomize.Build(ctx, target, options)
	if err != nil {
		return nil // Load reports the end of ctx
	}
	for _, fault := range result.Faults {
		l.refuse(sourceAt(fault.Origin), fault.Message)
	}
	maps.Copy(l.deprecated, result.Deprecated)
	for _, m := range merges {
		m.note(result)
	}

	objects := make([]*Object, len(result.Objects))
	for i, built := range result.Objects {
		objects[i] = &Object{Source: sourceAt(built.Origin), written: built.Document, within: built.Within}
		objects[i].Object = built.Fields
		if built.Release > 0 {
			release := l.renderings[built.Release-1].release
			objects[i].Release, objects[i].FromCRDs, objects[i].homeNamespace = release, built.FromCRDs, release.Namespace
		}
	}
	return append(objects, l.withheld(ctx, result.Withheld)...)
}

// isForKdag picks the kinds that bypass kustomize, which would drop a Config
// that is local, and refuse one with no name or with another's name.
func isForKdag(apiVersion, kind string) bool {
	gvk := schema.FromAPIVersionAndKind(apiVersion, kind)
	return gvk.GroupKind() == kinds.Config || kfdef.IsMerge(gvk) || kfdef.Is(gvk)
}

// withheld gives the Configs among the resources that bypassed kustomize.
func (l *loader) withheld(ctx context.Context, origins []kustomize.Origin) []*Object {
	parts := make([]part, len(origins))
	for i, origin := range origins {
		parts[i] = part{source: sourceAt(origin), document: origin.Document}
	}
	var configs []*Object
	for _, o := range slices.Concat(l.decode(ctx, parts)...) {
		switch kind := o.GroupVersionKind(); {
		case kind.GroupKind() == kinds.Config:
			configs = append(configs, o)
		case kfdef.Is(kind):
			l.refuse(o.Source, "a KfDef cannot be a kustomization's resource: give it with -f")
		case !l.knowsMerge(o.Source):
			l.refuse(o.Source, "a ConfigMapMerge in a base has no effect: put it beside the top kustomization, or give it with -f")
		}
	}
	return configs
}

func sourceAt(origin kustomize.Origin) Source {
	return Source{File: origin.File, Line: origin.Line, Base: origin.Base}
}

// reportDeprecated sums up, in one warning, what kustomize says of each file.
func (l *loader) reportDeprecated() {
	if len(l.deprecated) == 0 {
		return
	}
	files := slices.Sorted(maps.Keys(l.deprecated))
	fields := slices.Concat(slices.Collect(maps.Values(l.deprecated))...)
	slices.Sort(fields)
	subject := "this kustomization uses"
	if len(files) > 1 {
		subject = fmt.Sprintf("this kustomization and %d more use", len(files)-1)
	}
	l.warn(Source{File: files[0]}, fmt.Sprintf("%s fields that are deprecated but still work: %s", subject, strings.Join(slices.Compact(fields), ", ")))
}
