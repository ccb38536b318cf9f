// Package render turns the units of an input into objects, for one cluster.
// It can be repeated, as it is when another run has changed the set in the meantime.
package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"kdag.dev/kdag/internal/input"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/unit"
	"kdag.dev/kdag/object"
)

// A renderer is one call of Render.
type renderer struct {
	options object.LoadOptions
	// cluster is nil offline.
	cluster object.Cluster
	// releases has this render's own copy of each release, in document order, and copies finds it by the unit's.
	releases   []*object.Release
	copies     map[*object.Release]*object.Release
	renderings []*rendering
	lookups    sync.Map // of func() (map[string]any, error), by Lookup

	mu         sync.Mutex
	clusterErr error
}

// Render returns the checked objects of an input. The cluster may be nil. Results are as for manifest.Load.
// An input with no charts does not depend on a cluster, and must be rendered only once.
func Render(ctx context.Context, in *input.Input, cluster object.Cluster) (*object.Bundle, error) {
	l := &renderer{options: in.Options, cluster: cluster, copies: map[*object.Release]*object.Release{}}
	parts := make([]part, len(in.Units))
	var plain []*object.Object
	for i, u := range in.Units {
		parts[i] = l.start(ctx, u)
		for _, o := range parts[i].objects {
			if o.Release == u.Release {
				plain = append(plain, o)
			}
		}
	}
	projected := l.renderReleases(ctx, plain)

	var objects []*object.Object
	var faults, warnings []object.Fault
	for i, p := range parts {
		switch u := in.Units[i]; {
		case u.Kind == unit.Chart:
			p.objects = l.renderingOf(u).objects()
		case p.isStale():
			p = l.start(ctx, u)
		}
		objects, faults = append(objects, p.objects...), append(faults, p.faults...)
	}
	l.eachRendering(func(r *rendering) { r.faults, r.warnings = projected.finish(ctx, r, l.copies[r.Release]) })
	for _, r := range l.renderings {
		faults, warnings = append(faults, r.faults...), append(warnings, r.warnings...)
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) && len(faults) > 0 {
		return &object.Bundle{}, fmt.Errorf("%s: %w", object.Faults(faults).Error(), ctx.Err()) // they name the template that was running
	}
	if err := cmp.Or(ctx.Err(), l.failed()); err != nil {
		return &object.Bundle{}, err
	}
	again := in.HasCharts()
	for i, o := range objects {
		if again {
			objects[i] = copyToCheck(o)
		}
		objects[i].Release = l.copies[o.Release]
	}
	return in.Check(objects, l.releases, faults, warnings)
}

// copyToCheck copies all that the checks change, so that the unit's own object can be used in another render.
func copyToCheck(o *object.Object) *object.Object {
	copied := *o
	copied.Object = maps.Clone(o.Object)
	if metadata, found := o.Object["metadata"]; found {
		copied.Object["metadata"] = field.Copy(metadata)
	}
	return &copied
}

// A part is what a unit holds, apart from the output of a Chart unit.
type part struct {
	objects []*object.Object
	faults  []object.Fault
	// charts holds the outputs that went into a build.
	charts map[*rendering]*output
}

// isStale reports whether a chart has been rendered again since the part was built.
func (p part) isStale() bool {
	for r, used := range p.charts {
		if r.current != used {
			return true
		}
	}
	return false
}

// start registers the releases of a unit, and builds it if it is a Build.
func (l *renderer) start(ctx context.Context, u *unit.Unit) part {
	p := part{objects: u.Objects, faults: u.Faults, charts: map[*rendering]*output{}}
	switch u.Kind {
	case unit.Absent, unit.Disabled, unit.Unselected:
		return part{}
	case unit.Chart:
		l.renderingOf(u)
		return part{}
	case unit.Build:
		p.objects, p.faults = u.Build(ctx, func(chart *unit.Unit) []*object.Object {
			r := l.renderingOf(chart)
			l.loadStoredRender(ctx, r)
			if r.current == nil {
				l.project(ctx, nil, nil).refresh(ctx, r)
			}
			p.charts[r] = r.current
			return r.objects()
		})
		for r := range p.charts {
			r.noteRenames(p.objects)
		}
	}
	if u.Release != nil {
		l.addRelease(u.Release)
		for _, o := range p.objects {
			if o.Release == nil {
				o.Release, o.HomeNamespace = u.Release, u.Release.Namespace
			}
		}
	}
	return p
}

func (l *renderer) addRelease(release *object.Release) {
	if l.copies[release] == nil {
		l.copies[release] = new(*release)
		l.releases = append(l.releases, l.copies[release])
	}
}

func (l *renderer) renderingOf(u *unit.Unit) *rendering {
	if i := slices.IndexFunc(l.renderings, func(r *rendering) bool { return r.Unit == u }); i >= 0 {
		return l.renderings[i]
	}
	l.addRelease(u.Release)
	l.renderings = append(l.renderings, &rendering{Unit: u})
	return l.renderings[len(l.renderings)-1]
}

// fail keeps the first error of the cluster, which ends the render.
func (l *renderer) fail(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.clusterErr = cmp.Or(l.clusterErr, err)
}

func (l *renderer) failed() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.clusterErr
}

// noteRenames finds the objects to which a kustomization has given a prefix, a suffix or another namespace.
// The live Secrets have those names, so the chart is rendered again with them.
func (r *rendering) noteRenames(built []*object.Object) {
	renamed := map[object.Lookup]object.Lookup{}
	for _, o := range r.objects() {
		var closest *object.Object
		for _, b := range built {
			isIt := b.Release == r.Release && b.Source.File == o.Source.File && b.GetKind() == o.GetKind() && strings.Contains(b.GetName(), o.GetName())
			if isIt && (closest == nil || len(b.GetName()) < len(closest.GetName())) {
				closest = b
			}
		}
		if closest != nil && r.lookupFor(closest) != r.lookupFor(o) {
			renamed[r.lookupFor(o)] = r.lookupFor(closest)
		}
	}
	if r.renamed == nil && len(renamed) > 0 {
		r.renamed, r.current = renamed, nil
	}
}
