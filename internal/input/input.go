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
