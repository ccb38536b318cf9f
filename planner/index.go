package planner

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/internal/model/admission"
	"kdag.dev/kdag/internal/model/config"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/object"
)

// An index answers questions about the objects of one plan. Its contents are
// fixed when it is made, and it knows no edge, so every rule gets the same answers.
type index struct {
	Options
	config *config.Config

	objects []*node
	byID    map[object.ID]*node
	byKind  map[schema.GroupKind][]*node
	// omitted are the hooks of other phases.
	omitted map[object.ID]bool
	// workloads are the objects with pod templates, by namespace.
	workloads   map[string][]*node
	definitions map[schema.GroupKind]*node // the CRD of each kind
	issued      map[object.ID]*node        // the Certificate that makes each Secret
	pvcs        map[object.ID][]*node      // by withoutOrdinal

	// These are filled on first use, from the fields above alone.
	labelled map[string]admission.Labels // by namespace
	access   *access
	configs  []*webhookConfig
}

func newIndex(options Options, c *config.Config, objects []*node, omitted map[object.ID]bool) *index {
	x := &index{
		Options: options, config: c, objects: objects, omitted: omitted,
		byID: make(map[object.ID]*node, len(objects)), byKind: map[schema.GroupKind][]*node{},
		workloads: map[string][]*node{}, definitions: map[schema.GroupKind]*node{},
		issued: map[object.ID]*node{}, pvcs: map[object.ID][]*node{}, labelled: map[string]admission.Labels{},
	}
	for i, n := range objects {
		n.index, x.byID[n.ID] = i, n
		x.byKind[n.kind()] = append(x.byKind[n.kind()], n)
		if len(n.pods) > 0 {
			x.workloads[n.ID.Namespace] = append(x.workloads[n.ID.Namespace], n)
		}
		switch n.kind() {
		case kinds.CRD:
			x.definitions[kinds.DefinedBy(n.Object.Object)] = n
		case kinds.Certificate:
			x.issued[idOf(kinds.Secret, n.ID.Namespace, n.text("spec", "secretName"))] = n
		case kinds.PVC:
			key := withoutOrdinal(n.ID)
			x.pvcs[key] = append(x.pvcs[key], n)
		}
	}
	return x
}

// with returns a new index that holds more objects.
func (x *index) with(more []*node) *index {
	return newIndex(x.Options, x.config, slices.Concat(x.objects, more), x.omitted)
}

// alsoFinding returns a copy in which lookups by ID find more objects. No list holds them.
func (x *index) alsoFinding(more []*node) *index {
	wider := *x
	wider.byID = maps.Clone(x.byID)
	wider.labelled, wider.access, wider.configs = map[string]admission.Labels{}, nil, nil
	for _, n := range more {
		if wider.byID[n.ID] == nil {
			wider.byID[n.ID] = n
		}
	}
	return &wider
}

func idOf(kind schema.GroupKind, namespace, name string) object.ID {
	return object.ID{Group: kind.Group, Kind: kind.Kind, Namespace: namespace, Name: name}
}

// find returns an object of the input, or nil.
func (x *index) find(kind schema.GroupKind, namespace, name string) *node {
	return x.byID[idOf(kind, namespace, name)]
}

// all lists the objects of some kinds.
func (x *index) all(of ...schema.GroupKind) []*node {
	var nodes []*node
	for _, kind := range of {
		nodes = append(nodes, x.byKind[kind]...)
	}
	return nodes
}

func (x *index) matching(s config.Selector) []*node {
	return filter(x.objects, func(n *node) bool { return s.Matches(n.Object) })
}

func filter[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// closure lists the roots and all that next leads to, nearest first.
func closure[T comparable](roots []T, next func(T) []T) []T {
	var found []T
	seen := map[T]bool{}
	for queue := slices.Clone(roots); len(queue) > 0; queue = queue[1:] {
		if n := queue[0]; !seen[n] {
			seen[n] = true
			found = append(found, n)
			queue = append(queue, next(n)...)
		}
	}
	return found
}
