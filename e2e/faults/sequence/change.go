package sequence

import (
	"slices"

	"kdag.dev/kdag/manifest"
)

var (
	namespacedKinds = []string{"ConfigMap", "Secret", "ServiceAccount", PVC, "Deployment", "StatefulSet", "Job", Widget}
	// A Server is drawn in place of some Widgets.
	removableKinds = append([]string{Server}, namespacedKinds...)
	// A Job with a keep mark could never change.
	keepableKinds = []string{"ConfigMap", "Secret", "ServiceAccount", PVC, "Deployment", "StatefulSet", Widget, Server}
	stampedKinds  = []string{"ConfigMap", "Secret", "Deployment", "StatefulSet", "Job", Widget, Server}
)

func (g *generator) firstInput() *Input {
	in := &Input{Number: g.number(), Prefix: g.prefix}
	for _, suffix := range []string{"-a", "-b"} {
		in.Objects = append(in.Objects, Object{ID: manifest.ID{Kind: "Namespace", Name: g.prefix + suffix}})
	}
	if g.oneIn(2) {
		in.Objects = append(in.Objects, Object{ID: in.CRD()})
	}
	for range 3 + g.random.IntN(3) {
		g.add(in)
	}
	if g.basic {
		g.add(in)
	} else if g.oneIn(3) {
		in.Objects = append(in.Objects, g.newObject(in, Server, g.namespace(in).Name, ""))
	}
	for range min(2, g.random.IntN(5)) {
		if !g.basic {
			g.addRelease(in)
		}
	}
	g.changeConfig(in)
	return in
}

func (g *generator) newObject(in *Input, kind, namespace, release string) Object {
	if kind == Widget && !g.basic && (!in.Has(in.CRD()) || g.oneIn(2)) {
		kind = Server
	} else if kind == Widget && !in.Has(in.CRD()) {
		kind = "ConfigMap"
	}
	o := Object{ID: manifest.ID{Kind: kind, Namespace: namespace, Name: g.name()}, Release: release, Stamp: g.number(), Replicas: 1}
	switch kind {
	case Widget:
		o.ID.Group = in.group()
	case Server:
		o.ID.Group = ForeignGroup
	case "Job":
		o.ID.Group = "batch"
		return o
	case "StatefulSet":
		o.Replicas, o.DeletesPVCs = 1+g.random.IntN(2), g.oneIn(2)
		fallthrough
	case "Deployment":
		o.ID.Group, o.Replace = "apps", g.oneIn(2)
		if mounted := g.object(in, "ConfigMap", "Secret", PVC); mounted != nil && mounted.ID.Namespace == namespace && mounted.Release == release {
			o.Mounts = mounted.ID
		}
	case "ConfigMap", "Secret":
		o.CreateOnly = g.oneIn(5)
	}
	if o.Backup = g.oneIn(5); g.oneIn(6) {
		o.Mark = pick(g, KeepMarks...)
	}
	return o
}

func (g *generator) add(in *Input) {
	in.Objects = append(in.Objects, g.newObject(in, pick(g, namespacedKinds...), g.namespace(in).Name, ""))
}

// remove takes objects out, with what cannot be applied without them. The first Namespace always stays.
func (g *generator) remove(in *Input, leaves func(Object) bool) {
	in.Objects = slices.DeleteFunc(in.Objects, func(o Object) bool {
		if !leaves(o) || o.ID.Name == g.prefix+"-a" {
			return false
		}
		g.removed = append(g.removed, o)
		return true
	})
	in.Objects = slices.DeleteFunc(in.Objects, func(o Object) bool { return !in.supports(o) })
}

func (g *generator) removeOne(in *Input, kinds ...string) {
	if o := g.object(in, kinds...); o != nil {
		id := o.ID
		g.remove(in, func(o Object) bool { return o.ID == id })
	}
}

func (g *generator) changeConfig(in *Input) {
	in.KeepBackups, in.KeepName = g.oneIn(3), ""
	if o := g.object(in, keepableKinds...); o != nil && g.oneIn(3) {
		in.KeepName = o.ID.Name
	}
}

func (g *generator) restamp(in *Input) {
	if o := g.object(in, stampedKinds...); o != nil {
		o.Stamp = g.number()
	}
}

// next makes the input that follows another. Mostly it lacks what someone else has just taken.
func (g *generator) next(last *Input, edits []Edit) *Input {
	in := last.copyAs(g.number())
	for _, e := range edits {
		if (e.Kind == SetAdopts || e.Kind == HelmTakes) && !g.oneIn(5) {
			in.Objects = slices.DeleteFunc(in.Objects, func(o Object) bool { return o.ID == e.Target })
		} else if e.Kind != Rotate && g.oneIn(2) {
			// An edit tests most when its target then leaves.
			g.remove(in, func(o Object) bool { return o.ID == e.Target })
		}
	}
	for range 1 + g.random.IntN(3) {
		g.change(in)
	}
	g.upgradeReleases(in)
	if o := g.object(in, Server); o != nil && g.oneIn(3) {
		o.Stamp = g.number()
	}
	return in
}

func (g *generator) change(in *Input) {
	some, workload := g.object(in, keepableKinds...), g.object(in, "Deployment", "StatefulSet")
	switch roll := g.random.IntN(13); {
	case roll == 0:
		g.removeOne(in, "Namespace", CRD)
	case roll <= 2:
		g.removeOne(in, removableKinds...)
	case roll == 3:
		g.changeConfig(in)
	case roll == 4 && some != nil && some.Mark == "":
		some.Mark = pick(g, KeepMarks...)
	case roll == 4 && some != nil:
		some.Mark = ""
	case roll == 5 && some != nil:
		some.ID.Name = g.name()
	case roll == 6 && some != nil && some.Release != "":
		release := some.Release
		g.remove(in, func(o Object) bool { return o.Release == release })
	case roll == 7 && workload != nil && workload.Replace:
		workload.Selector = g.number()
	case roll == 8 && workload != nil:
		workload.Replicas = 3 - workload.Replicas
	case roll == 9 && len(g.removed) > 0:
		if o := pick(g, g.removed...); !in.Has(o.ID) && in.supports(o) {
			in.Objects = append(in.Objects, o)
		}
	case roll == 10:
		g.add(in)
	default:
		g.restamp(in)
	}
}

// rival differs from an input only in ways that can follow it, and that it can follow.
func (g *generator) rival(of *Input) *Input {
	in := of.copyAs(g.number())
	g.removeOne(in, removableKinds...)
	g.add(in)
	g.restamp(in)
	return in
}

// broken gives an input that the server refuses, or that fails once it is written.
func (g *generator) broken(in *Input) *Input {
	if o := g.object(in, Server); o != nil && !g.oneIn(4) {
		o.Stamp, o.Crashes = g.number(), true
		return in
	}
	if o := g.object(in, "Deployment", "StatefulSet"); o != nil && !o.Replace && g.oneIn(2) {
		o.Selector = g.number()
		return in
	}
	job := g.newObject(in, "Job", g.namespace(in).Name, "")
	job.Crashes = true
	in.Objects = append(in.Objects, job)
	return in
}
