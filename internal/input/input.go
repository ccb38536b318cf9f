// Package input reads inputs into units, with no cluster, and checks the objects that the units are rendered to.
package input

import (
	"cmp"
	"context"
	"slices"

	"kdag.dev/kdag/internal/input/chart"
	"kdag.dev/kdag/internal/input/files"
	"kdag.dev/kdag/internal/input/flux"
	"kdag.dev/kdag/internal/input/helmfile"
	"kdag.dev/kdag/internal/input/kfdef"
	"kdag.dev/kdag/internal/input/kustomize"
	"kdag.dev/kdag/internal/input/reader"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/unit"
	"kdag.dev/kdag/object"
)

// An Input is all that some paths hold, read and not yet rendered.
type Input struct {
	// Units are in document order. They must not be changed.
	Units   []*unit.Unit
	Options object.LoadOptions

	session   *reader.Session
	readers   []reader.Reader
	expanders []reader.Expander
}

// addFormats lists every input format. The first reader that takes an input reads it.
func (in *Input) addFormats() {
	s := in.session
	charts := chart.NewReader(s)
	builds := kustomize.NewReader(s, charts)
	in.readers = []reader.Reader{
		&flux.Reader{Session: s, Charts: charts, Kustomize: builds},
		builds,
		charts,
		&helmfile.Reader{Session: s, Charts: charts, Manifests: in.read},
		files.Reader{Session: s},
	}
	in.expanders = []reader.Expander{
		builds,
		kfdef.Reader{Session: s, Kustomize: builds},
	}
}

// Read reads inputs. What is wrong with them is reported by [Input.Check], together with the faults of rendering.
func Read(ctx context.Context, inputs []object.Input, o object.LoadOptions) *Input {
	in := &Input{Options: o, session: reader.NewSession(o)}
	defer in.session.Close()
	in.addFormats()
	if err := chart.CheckKubeVersion(cmp.Or(o.Helm.KubeVersion, chart.DefaultKubeVersion)); err != nil {
		in.session.Refuse(object.Source{}, "--kube-version: "+err.Error())
		return in
	}
	for _, path := range inputs {
		for _, u := range in.read(ctx, path) {
			in.Units = append(in.Units, in.expand(ctx, u)...)
		}
	}
	in.session.Wait()
	if len(o.Helm.Selectors) > 0 {
		in.dropUnselected()
	}
	for _, u := range in.Units {
		if u.Kind == unit.Build {
			in.buildIfNoCharts(ctx, u)
		}
	}
	return in
}

func (in *Input) read(ctx context.Context, path object.Input) []*unit.Unit {
	for _, r := range in.readers {
		if units, ok := r.Read(ctx, path); ok {
			return units
		}
	}
	return nil
}

// expand splits a unit of objects where an Expander takes one of them.
func (in *Input) expand(ctx context.Context, u *unit.Unit) (units []*unit.Unit) {
	if u.Kind != unit.Objects {
		return []*unit.Unit{u}
	}
	objects, start := u.Objects, 0
	for i, o := range objects {
		for _, e := range in.expanders {
			if expanded, ok := e.Expand(ctx, o); ok {
				units = append(units, &unit.Unit{Kind: unit.Objects, Objects: objects[start:i]})
				units, start = append(units, expanded...), i+1
				break
			}
		}
	}
	for _, part := range units {
		part.Release, part.Selected = cmp.Or(part.Release, u.Release), u.Selected
	}
	u.Objects = objects[start:]
	return append(units, u)
}

// buildIfNoCharts turns a Build unit into its objects, unless a chart is part of it.
func (in *Input) buildIfNoCharts(ctx context.Context, u *unit.Unit) {
	hasCharts := false
	objects, faults := u.Build(ctx, func(*unit.Unit) []*object.Object { hasCharts = true; return nil })
	if !hasCharts {
		u.Kind, u.Objects, u.Faults, u.Build = unit.Objects, objects, faults, nil
	}
}

// HasCharts reports whether the objects depend on a cluster.
func (in *Input) HasCharts() bool {
	return slices.ContainsFunc(in.Units, func(u *unit.Unit) bool { return u.Kind == unit.Chart || u.Kind == unit.Build })
}

// A checker is one call of Check.
type checker struct {
	reader.Report
	input    *Input
	options  object.LoadOptions
	releases []*object.Release
}

// Check gives each rendered object its ID, and finds what an API server is certain to refuse. It changes the objects.
// The error is [object.Faults], with the faults given and those of reading. The Bundle is never nil.
func (in *Input) Check(objects []*object.Object, releases []*object.Release, faults, warnings []object.Fault) (*object.Bundle, error) {
	c := &checker{input: in, options: in.Options, releases: releases}
	c.Faults, c.Warnings = slices.Concat(in.session.Faults, faults), slices.Concat(in.session.Warnings, warnings)
	for _, r := range in.readers {
		if finisher, ok := r.(reader.Finisher); ok {
			finisher.Finish(&c.Report)
		}
	}
	c.checkReleases()
	objects = c.identify(objects)
	c.recogniseReleases(objects)
	objects = c.mergeDuplicates(objects)
	c.settleNeeds(objects)
	c.validate(objects)

	hidden := slices.Compact(slices.Sorted(slices.Values(slices.Concat(in.session.Hidden, outsideSecrets(in.session.Decrypted, objects)))))
	bundle := &object.Bundle{Objects: objects, Releases: c.releases, Warnings: c.Warnings, Notes: in.session.Notes, Hidden: hidden, Selection: in.selection()}
	for _, u := range in.Units {
		if u.Kind == unit.Absent {
			bundle.Uninstalled = append(bundle.Uninstalled, u.Release)
		}
	}
	for _, o := range objects {
		o.Selection, o.Uninstalled = bundle.Selection, bundle.Uninstalled
	}
	if len(c.Faults) == 0 {
		return bundle, nil
	}
	slices.SortFunc(c.Faults, func(a, b object.Fault) int {
		return cmp.Or(cmp.Compare(a.Source.File, b.Source.File), cmp.Compare(a.Source.Line, b.Source.Line), cmp.Compare(a.Message, b.Message))
	})
	// A base that two overlays share would show each of its faults twice.
	return bundle, object.Faults(slices.CompactFunc(c.Faults, func(a, b object.Fault) bool { return a.String() == b.String() }))
}

// outsideSecrets leaves out the decrypted values that are those of a Secret. Those are hidden anyway, and stored only in that Secret's namespace.
func outsideSecrets(decrypted []string, objects []*object.Object) []string {
	inSecret := map[string]bool{}
	for _, o := range objects {
		if len(decrypted) > 0 && o.ID.GroupKind() == kinds.Secret {
			for _, section := range []string{"data", "stringData"} {
				for _, value := range field.StringMap(o.Object, section) {
					inSecret[value] = true
				}
			}
		}
	}
	// A file may be encrypted whole. Its kinds and names are printed in any plan, and a short value is part of too many texts.
	return slices.DeleteFunc(slices.Clone(decrypted), func(value string) bool {
		return inSecret[value] || len(value) < 4 || slices.ContainsFunc(objects, func(o *object.Object) bool {
			return slices.Contains([]string{o.GetAPIVersion(), o.ID.Kind, o.ID.Namespace, o.ID.Name}, value)
		})
	})
}
