// Package flux expands the Kustomizations and HelmReleases of a Flux repository into the objects that Flux's controllers would apply.
package flux

import (
	"context"
	"maps"
	"slices"

	"kdag.dev/kdag/internal/input/chart"
	"kdag.dev/kdag/internal/input/kustomize"
	"kdag.dev/kdag/internal/input/reader"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/unit"
	"kdag.dev/kdag/object"
)

// bootstrapName is that of the namespace, the source and the root Kustomization which flux bootstrap makes.
const bootstrapName = "flux-system"

// The limits on one repository. docs/flux.md states them.
const (
	maxDepth          = 20
	maxKustomizations = 5000
)

// A Reader reads inputs of the mode Flux.
type Reader struct {
	*reader.Session
	Charts    *chart.Reader
	Kustomize *kustomize.Reader
}

// An expansion is the reading of one cluster's folder.
type expansion struct {
	*Reader
	// own is the checkout that holds the folder.
	own *checkout
	// ownSources are the sources that stand for it.
	ownSources []object.ID
	checkouts  map[object.ID]*checkout
	// mapped has the names of FluxSources that a source has matched.
	mapped map[string]bool

	// found has the first object of each ID, among those built so far.
	found   map[object.ID]*object.Object
	objects []*object.Object
	// pending are the Kustomizations that are still to be built, and built counts the others.
	pending  []*kustomization
	built    int
	releases []*helmRelease
}

// Read is as in [reader.Reader].
func (r *Reader) Read(ctx context.Context, in object.Input) ([]*unit.Unit, bool) {
	if in.Mode != object.Flux {
		return nil, false
	}
	x := &expansion{Reader: r, checkouts: map[object.ID]*checkout{}, mapped: map[string]bool{}, found: map[object.ID]*object.Object{}}
	if err := x.findOwnCheckout(in.Path); err != nil {
		r.Refuse(object.Source{File: in.Path}, err.Error())
		return nil, true
	}
	x.expandRoot(ctx, in.Path)
	for len(x.pending) > 0 && ctx.Err() == nil {
		x.expand(ctx, x.takeNext())
	}
	units := []*unit.Unit{{Kind: unit.Objects, Objects: x.objects}}
	for _, h := range x.releases {
		units = append(units, x.release(ctx, h)...)
	}
	for _, name := range slices.Sorted(maps.Keys(r.Options.FluxSources)) {
		if !x.mapped[name] && len(r.Faults) == 0 {
			r.Warn(object.Source{}, "--flux-source "+name+": nothing in "+in.Path+" uses a source of this name")
		}
	}
	return units, true
}

// takeNext picks a Kustomization whose source and variables have been built.
// If there is none, what they lack is not in git, and it picks one that depends on no other that is pending.
func (x *expansion) takeNext() *kustomization {
	i := slices.IndexFunc(x.pending, func(k *kustomization) bool { return x.knowsSource(k.source()) && x.knowsVariables(k) })
	if i < 0 {
		i = slices.IndexFunc(x.pending, func(k *kustomization) bool {
			return x.knowsSource(k.source()) && !slices.ContainsFunc(k.DependsOn, func(d object.FluxDependency) bool { return x.isPending(d.ID) })
		})
	}
	if i < 0 {
		i = max(0, slices.IndexFunc(x.pending, func(k *kustomization) bool { return x.knowsSource(k.source()) }))
	}
	k := x.pending[i]
	x.pending = slices.Delete(x.pending, i, i+1)
	return k
}

func (x *expansion) isPending(id object.ID) bool {
	return slices.ContainsFunc(x.pending, func(k *kustomization) bool { return k.ID == id })
}

// add takes the objects that a Kustomization applies, and queues those that make more.
func (x *expansion) add(owner *object.FluxObject, objects []*object.Object) {
	for _, o := range objects {
		id := idOf(o)
		if id.GroupKind() != kinds.Config {
			o.Flux = owner
		}
		x.objects = append(x.objects, o)
		first := x.found[id] == nil
		if first {
			x.found[id] = o
		}
		switch kind := id.GroupKind(); {
		case kinds.IsFlux(kind) && id.Namespace == "":
			x.Refuse(o.Source, noNamespace(o.GetKind()+" "+id.Name, owner))
		case id == owner.ID && (owner.Parent == nil || id.Name == bootstrapName):
		case isAncestor(id, owner):
			x.Refuse(o.Source, id.Kind+" "+id.Name+" includes itself: "+owner.String()+" builds this file; move it out of that path")
		case !first:
		case kind == kinds.FluxKustomization:
			x.queueKustomization(o)
		case kind == kinds.FluxHelmRelease:
			x.queueRelease(o)
		case kind == kinds.FluxResourceSet:
			x.Refuse(o.Source, "ResourceSet "+id.Name+": kdag cannot expand a ResourceSet")
		}
	}
}

func isAncestor(id object.ID, of *object.FluxObject) bool {
	return of != nil && (of.ID == id || isAncestor(id, of.Parent))
}

// idOf gives an ID as it is written. The scope of a kind is settled later.
func idOf(o *object.Object) object.ID {
	id := object.ID{Group: o.GroupVersionKind().Group, Kind: o.GetKind(), Namespace: o.GetNamespace(), Name: o.GetName()}
	if id.GroupKind() == kinds.Namespace {
		id.Namespace = ""
	}
	return id
}

func noNamespace(what string, owner *object.FluxObject) string {
	return what + " has no namespace, and Flux has no default: give it one, or set targetNamespace in " + owner.String()
}

// Admit ties an object to its HelmRelease, and refuses one that Flux would not apply, or whose own objects kdag cannot know.
// It is called with the namespace that the object's scope gives it, before that is written into the object.
func Admit(report *reader.Report, o *object.Object) {
	if o.Release != nil && o.Release.Flux != nil {
		o.Flux = o.Release.Flux
	}
	switch kind := o.ID.GroupKind(); {
	case o.Flux == nil:
	case o.Flux.IsRelease() && (kind == kinds.FluxKustomization || kind == kinds.FluxHelmRelease || kind == kinds.FluxResourceSet):
		report.Refuse(o.Source, "the chart of "+o.Flux.String()+" makes the "+kind.Kind+" "+o.ID.Name+", and kdag cannot expand one that a chart makes")
	case !o.Flux.IsRelease() && !kinds.IsFlux(kind) && o.GetNamespace() == "" && o.ID.Namespace != "":
		report.Refuse(o.Source, noNamespace(kind.Kind+" "+o.ID.Name, o.Flux))
	}
}
