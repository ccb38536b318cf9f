package sequence

import (
	"fmt"

	"kdag.dev/kdag/manifest"
)

// An EditKind is something that another person or tool does.
type EditKind string

// The kinds of edit.
const (
	// MarkLive puts a keep mark on the live Target.
	MarkLive EditKind = "mark live"
	// HandEdit changes a field of kdag's.
	HandEdit EditKind = "hand edit"
	// Rotate gives a Secret's generated password the value Name.
	Rotate EditKind = "rotate"
	// Create makes the Manifest, and CreateOwned makes it with the Target as its owner.
	Create      EditKind = "create"
	CreateOwned EditKind = "create owned"
	// OtherSet applies the Manifest as another set, and SetAdopts does that with --adopt.
	OtherSet  EditKind = "other set"
	SetAdopts EditKind = "set adopts"
	// HelmTakes writes Helm's marks, as Helm.
	HelmTakes EditKind = "helm takes"
)

// An Edit is one such act. Its Target is the object of the set that it bears on.
type Edit struct {
	Kind   EditKind
	Target manifest.ID
	// Name is that of the other set, the keep mark, or the password.
	Name     string
	Manifest string
}

// ForeignCRD defines a kind that no sequence has, and that all may have instances of.
var ForeignCRD = fmt.Sprintf("apiVersion: apiextensions.k8s.io/v1\nkind: %s\nmetadata: {name: databases.%s}\n%s",
	CRD, ForeignGroup, crdSpec(ForeignGroup, Database))

func (g *generator) edits(in *Input, count int) (edits []Edit) {
	for len(edits) < count {
		if e := g.edit(in); e.Kind != "" {
			edits = append(edits, e)
		}
	}
	if g.basic {
		return edits
	}
	if o := g.object(in, "Secret"); o != nil && o.HasPassword() && g.oneIn(3) {
		edits = append(edits, Edit{Kind: Rotate, Target: o.ID, Name: fmt.Sprintf("RotatedByHand%07d", g.number())})
	}
	return edits
}

// edit gives a zero Edit if the input has no object for the one that was drawn.
func (g *generator) edit(in *Input) Edit {
	namespace, some := g.namespace(in), g.object(in, keepableKinds...)
	foreign := func(group, kind, namespace string) Object {
		return Object{ID: manifest.ID{Group: group, Kind: kind, Namespace: namespace, Name: g.name()}, Foreign: true}
	}
	switch roll := g.random.IntN(11); {
	case roll == 0:
		o := pick(g, foreign("apps", "Deployment", namespace.Name), foreign(ForeignGroup, Database, namespace.Name), foreign("", PVC, namespace.Name))
		return Edit{Kind: Create, Target: namespace, Manifest: in.yaml(o)}
	case roll == 1 && in.Has(in.CRD()):
		return Edit{Kind: Create, Target: in.CRD(), Manifest: in.yaml(foreign(in.group(), Widget, pick(g, namespace.Name, "default")))}
	case roll == 2:
		return Edit{Kind: OtherSet, Target: namespace, Name: pick(g, namespace.Name, "default") + "/" + g.name(),
			Manifest: in.yaml(foreign("", "ConfigMap", namespace.Name))}
	case some == nil:
	case roll == 3 && some.ID.Kind == "StatefulSet":
		return Edit{Kind: MarkLive, Target: manifest.ID{Kind: PVC, Namespace: some.ID.Namespace, Name: fmt.Sprintf("data-%s-%d", some.ID.Name, some.Replicas-1)},
			Name: pick(g, KeepMarks...)}
	case roll <= 4:
		return Edit{Kind: MarkLive, Target: pick(g, some.ID, some.ID, some.ID, namespace), Name: pick(g, KeepMarks...)}
	case roll <= 6 && some.ID.Kind == "ServiceAccount":
		token := foreign("", "Secret", some.ID.Namespace)
		token.Mark, token.TokenOf = pick(g, KeepMarks...), some.ID.Name
		return Edit{Kind: Create, Target: some.ID, Manifest: in.yaml(token)}
	case roll <= 7:
		owned := foreign("", pick(g, "Secret", PVC), some.ID.Namespace)
		if owned.ID.Kind != PVC || g.oneIn(2) {
			owned.Mark = pick(g, KeepMarks...)
		}
		return Edit{Kind: CreateOwned, Target: some.ID, Manifest: in.yaml(owned)}
	case roll == 8 && some.ID.Kind == "ConfigMap":
		return Edit{Kind: HandEdit, Target: some.ID}
	case roll == 9 && some.Release == "" && !some.CreateOnly:
		taken := *some
		taken.Foreign = true
		return Edit{Kind: SetAdopts, Target: some.ID, Name: "default/" + g.name(), Manifest: in.yaml(taken)}
	case roll == 10 && some.Release == "":
		return Edit{Kind: HelmTakes, Target: some.ID}
	}
	return Edit{}
}
