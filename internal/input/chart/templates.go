package chart

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"kdag.dev/kdag/internal/input/document"
	"kdag.dev/kdag/internal/input/reader"
	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/unit"
	"kdag.dev/kdag/object"
)

// templates are the [unit.Templates] of one release.
type templates struct {
	*Prepared
	of *Release
}

func (t templates) Render(ctx context.Context, request unit.Request) (map[string]string, string, []object.Fault) {
	texts, notes, err := t.render(ctx, t.of.Release, request)
	for _, f := range t.of.Filters {
		if err == nil {
			texts, err = filter(ctx, texts, t.Name+"/templates", f.SkipsHooks, f.Apply)
		}
	}
	if err != nil {
		return nil, "", t.of.faultsOf(t.of.Release.Source, err)
	}
	return texts, notes, nil
}

// Digest also covers what changes the rendered objects.
func (t templates) Digest() string {
	digest := t.Prepared.Digest() + t.of.DefaultNamespace
	for _, f := range t.of.Filters {
		digest += f.Digest
	}
	if t.of.NoHooks {
		digest += " no hooks"
	}
	return digest
}

func (t templates) RunsProgram() bool {
	return slices.ContainsFunc(t.of.Filters, func(f Filter) bool { return f.RunsProgram })
}

// Decode gives objects that have no line, because the lines of a rendered text are not those of its template.
func (t templates) Decode(ctx context.Context, texts map[string]string) ([]*object.Object, []object.Fault) {
	var parts []reader.Part
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		for _, text := range splitRendered(texts[name]) {
			for _, d := range document.Split([]byte(text)) {
				parts = append(parts, reader.Part{Source: t.sourceOf(name), Document: d})
			}
		}
	}
	var report reader.Report
	objects := t.decode(ctx, &report, parts)
	for i, fault := range report.Faults {
		report.Faults[i].Source.Line = 0
		report.Faults[i].Message = fmt.Sprintf("release %s: line %d of a rendered document: %s", t.of.Release.Name, max(fault.Source.Line, 1), fault.Message)
	}
	for _, o := range objects {
		o.Lines, o.Source.Line = nil, 0
	}
	objects = slices.DeleteFunc(objects, func(o *object.Object) bool { return t.of.NoHooks && o.HasAnnotation(annotations.HelmHook) })
	slices.SortStableFunc(objects, func(a, b *object.Object) int { return cmp.Compare(installRank(a.GetKind()), installRank(b.GetKind())) })
	return objects, report.Faults
}

func (t templates) decodeCRDs(ctx context.Context) ([]*object.Object, []object.Fault) {
	var report reader.Report
	var parts []reader.Part
	files := t.CRDs()
	for _, f := range t.of.Filters {
		if f.ApplyToCRDs != nil && len(files) > 0 {
			var err error
			files, err = filter(ctx, files, t.Name+"/crds", false, f.ApplyToCRDs)
			if err != nil {
				return nil, t.of.faultsOf(t.of.Release.Source, err)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		parts = append(parts, report.Split(t.sourceOf(name), []byte(files[name]))...)
	}
	objects := t.decode(ctx, &report, parts)
	for _, o := range objects {
		o.FromCRDs = true
	}
	return objects, report.Faults
}

func (t templates) decode(ctx context.Context, report *reader.Report, parts []reader.Part) []*object.Object {
	objects := report.Decode(ctx, &t.of.reader.Fetcher.Budget, parts)
	for _, o := range objects {
		o.Release, o.HomeNamespace = t.of.Release, cmp.Or(t.of.DefaultNamespace, t.of.Release.Namespace)
	}
	return objects
}

func (t templates) sourceOf(name string) object.Source {
	return object.Source{File: t.Path(name), Base: t.source.Shown}
}
