package planner

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/object"
)

// A fluxEvent is one thing that happens as Flux's controllers bring up an empty cluster.
type fluxEvent struct {
	of    *object.FluxObject
	stage fluxStage
	// workload is set with the stage fluxHealthy alone.
	workload *node
}

// A fluxStage is how far a Kustomization or a HelmRelease has come.
type fluxStage int

const (
	// fluxStarted: it exists, and what it depends on is ready.
	fluxStarted fluxStage = iota
	// fluxDefined: its CRDs, Namespaces and classes exist. Flux applies those first, and Helm a chart's crds folder.
	fluxDefined
	// fluxApplied: its other objects exist. Flux dry-runs them all before it writes one, and Helm needs the kind of each.
	fluxApplied
	// fluxHealthy: one of its workloads runs.
	fluxHealthy
	fluxReady
)

// A fluxNeed holds an event until any one of some others has happened.
type fluxNeed struct {
	anyOf []fluxEvent
	// dependsOn is the entry that declares it, if one does.
	dependsOn *object.FluxDependency
	// wanted is the object that must exist, if that is the need. user needs it, or else the event's own Flux object.
	wanted object.ID
	user   *node
}

// A fluxOrder is what each event waits for, under Flux's rules and not kdag's.
type fluxOrder struct {
	*index
	all    []*object.FluxObject
	byID   map[object.ID]*object.FluxObject
	events []fluxEvent
	needs  map[fluxEvent][]fluxNeed
	// nodes has Flux's own objects too, which no plan applies.
	nodes map[object.ID]*node
	// makers gives the events after each of which an object exists.
	makers map[object.ID][]fluxEvent
	// certain keeps the results of before.
	certain map[fluxEvent]map[fluxEvent]bool
}

func newFluxOrder(x *index, nodes []*node) *fluxOrder {
	o := &fluxOrder{index: x, all: fluxObjectsOf(nodes), byID: map[object.ID]*object.FluxObject{},
		needs: map[fluxEvent][]fluxNeed{}, nodes: map[object.ID]*node{}, makers: map[object.ID][]fluxEvent{}, certain: map[fluxEvent]map[fluxEvent]bool{}}
	if len(o.all) == 0 {
		return o
	}
	members := map[*object.FluxObject][]*node{}
	for _, n := range filter(nodes, func(n *node) bool { return x.byID[n.ID] != nil || kinds.IsFlux(n.kind()) }) {
		o.nodes[n.ID] = cmp.Or(x.byID[n.ID], n)
		for _, f := range n.fluxOwners() {
			members[f] = append(members[f], o.nodes[n.ID])
			o.addMakers(f, n)
		}
	}
	for _, f := range o.all {
		o.byID[f.ID] = f
	}
	for _, f := range o.all {
		o.addStart(f)
		o.addApply(f, members[f])
		o.addHealth(f, members[f])
	}
	return o
}

func (n *node) fluxOwners() []*object.FluxObject {
	if n.Object.Flux == nil {
		return nil
	}
	return append([]*object.FluxObject{n.Object.Flux}, n.Object.AlsoInFlux...)
}

func (o *fluxOrder) addMakers(f *object.FluxObject, n *node) {
	made := func(id object.ID, stage fluxStage) {
		if e := (fluxEvent{of: f, stage: stage}); !slices.Contains(o.makers[id], e) {
			o.makers[id] = append(o.makers[id], e)
		}
	}
	switch kind := n.kind(); {
	case n.Object.FromCRDs, kind == kinds.Namespace, !f.IsRelease() && (kind == kinds.CRD || kinds.BuiltIn(kind) && strings.HasSuffix(kind.Kind, "Class")):
		made(n.ID, fluxDefined)
	default:
		made(n.ID, fluxApplied)
	}
	if release := n.release(); release != nil && release.Flux == f && release.CreateNamespace {
		made(idOf(kinds.Namespace, "", release.Namespace), fluxDefined)
	}
	switch n.ID.Kind {
	case "Certificate", "ExternalSecret", "SealedSecret":
		made(idOf(kinds.Secret, n.ID.Namespace, cmp.Or(n.text("spec", "secretName"), n.text("spec", "target", "name"), n.ID.Name)), fluxApplied)
	}
}

func (o *fluxOrder) need(e fluxEvent, need fluxNeed) {
	o.needs[e] = append(o.needs[e], need)
}

// follow adds an event that comes after another.
func (o *fluxOrder) follow(e fluxEvent, earlier fluxStage) fluxEvent {
	o.events = append(o.events, e)
	o.need(e, fluxNeed{anyOf: []fluxEvent{{of: e.of, stage: earlier}}})
	return e
}

// want holds an event until an object exists. One that the repository does not make, or that every Flux cluster has, holds nothing.
func (o *fluxOrder) want(e fluxEvent, user *node, id object.ID) {
	makers := o.makers[id]
	switch {
	case len(makers) == 0, o.isProvided(id):
	case id.GroupKind() == kinds.Namespace && (id.Name == o.all[0].ID.Namespace || slices.Contains(kinds.SystemNamespaces, id.Name)):
	case e.of.IsRelease() && e.stage != fluxDefined && slices.ContainsFunc(makers, func(m fluxEvent) bool { return m.of == e.of }):
	case !slices.ContainsFunc(o.needs[e], func(n fluxNeed) bool { return n.wanted == id }):
		o.need(e, fluxNeed{anyOf: makers, wanted: id, user: user})
	}
}

func (o *fluxOrder) addStart(f *object.FluxObject) {
	started := fluxEvent{of: f, stage: fluxStarted}
	o.events = append(o.events, started)
	if f.Parent != nil {
		exists := fluxNeed{anyOf: o.makers[f.ID]}
		if len(exists.anyOf) == 0 {
			exists.anyOf = []fluxEvent{{of: f.Parent, stage: fluxApplied}}
		}
		o.need(started, exists)
	}
	for i, d := range f.DependsOn {
		if other := o.byID[d.ID]; other != nil {
			o.need(started, fluxNeed{anyOf: []fluxEvent{{of: other, stage: fluxReady}}, dependsOn: &f.DependsOn[i]})
		}
	}
	defined := o.follow(fluxEvent{of: f, stage: fluxDefined}, fluxStarted)
	for _, id := range f.Reads {
		// The root's source is there before all else, though the root applies it again.
		if !kinds.IsFlux(id.GroupKind()) || !slices.ContainsFunc(o.makers[id], func(m fluxEvent) bool { return m.of.Parent == nil }) {
			o.want(defined, nil, id)
		}
	}
}

func (o *fluxOrder) addApply(f *object.FluxObject, members []*node) {
	applied := o.follow(fluxEvent{of: f, stage: fluxApplied}, fluxDefined)
	for _, n := range members {
		if f.AsksFor != nil && isCustom(n) && f.AsksFor(n.ID.Group) {
			continue
		}
		o.want(applied, n, idOf(kinds.Namespace, "", n.ID.Namespace))
		if crd := o.definitions[n.kind()]; crd != nil && !kinds.IsFlux(n.kind()) && !o.providesKind(n) {
			o.want(applied, n, crd.ID)
		}
	}
}

// waitedKinds are those whose pods Flux and Helm wait for.
var waitedKinds = []schema.GroupKind{kinds.Deployment, kinds.StatefulSet, kinds.DaemonSet, kinds.Job, kinds.Pod}

func (o *fluxOrder) addHealth(f *object.FluxObject, members []*node) {
	var ids []object.ID
	for _, n := range members {
		if f.Wait {
			ids = append(ids, n.ID)
		}
		if n.Object.Flux != f || !slices.Contains(waitedKinds, n.kind()) {
			continue
		}
		healthy := o.follow(fluxEvent{f, fluxHealthy, n}, fluxApplied)
		if replicas, given := field.Map(n.Object.Object, "spec")["replicas"]; given && replicas == int64(0) {
			continue
		}
		for _, r := range n.references() {
			if !r.Optional && r.ID.GroupKind() != kinds.Service && !everyClusterHas(r.ID) {
				o.want(healthy, n, r.ID)
			}
		}
	}
	if !f.Wait {
		ids = f.HealthChecks
	}
	ready := o.follow(fluxEvent{of: f, stage: fluxReady}, fluxApplied)
	for _, id := range ids {
		switch n := o.nodes[id]; {
		case o.byID[id] == f: // Flux guards against this
		case o.byID[id] != nil:
			o.need(ready, fluxNeed{anyOf: []fluxEvent{{of: o.byID[id], stage: fluxReady}}})
		case n != nil && n.Object.Flux != nil && slices.Contains(waitedKinds, n.kind()):
			o.need(ready, fluxNeed{anyOf: []fluxEvent{{n.Object.Flux, fluxHealthy, n}}})
		}
	}
}

// reached gives the events that happen, however often Flux has to retry.
func (o *fluxOrder) reached() map[fluxEvent]bool {
	done := make(map[fluxEvent]bool, len(o.events))
	waiters := map[fluxEvent][]fluxEvent{}
	for _, e := range o.events {
		for _, need := range o.needs[e] {
			for _, other := range need.anyOf {
				waiters[other] = append(waiters[other], e)
			}
		}
	}
	for queue := slices.Clone(o.events); len(queue) > 0; queue = queue[1:] {
		if e := queue[0]; !done[e] && !slices.ContainsFunc(o.needs[e], func(n fluxNeed) bool { return !n.metBy(done) }) {
			done[e], queue = true, append(queue, waiters[e]...)
		}
	}
	return done
}

func (n fluxNeed) metBy(done map[fluxEvent]bool) bool {
	return slices.ContainsFunc(n.anyOf, func(e fluxEvent) bool { return done[e] })
}

// before gives an event, and all that is certain to have happened by then. The result must not be changed.
func (o *fluxOrder) before(e fluxEvent) map[fluxEvent]bool {
	if certain := o.certain[e]; certain != nil {
		return certain // on a loop it is not complete yet, and so claims less
	}
	certain := map[fluxEvent]bool{e: true}
	o.certain[e] = certain
	for queue := []fluxEvent{e}; len(queue) > 0; queue = queue[1:] {
		for _, need := range o.needs[queue[0]] {
			for _, earlier := range o.commonTo(need.anyOf) {
				if !certain[earlier] {
					certain[earlier], queue = true, append(queue, earlier)
				}
			}
		}
	}
	return certain
}

// commonTo gives what has happened once any one of some events has.
func (o *fluxOrder) commonTo(events []fluxEvent) []fluxEvent {
	if len(events) == 1 {
		return events
	}
	return filter(slices.Collect(maps.Keys(o.before(events[0]))), func(earlier fluxEvent) bool {
		return !slices.ContainsFunc(events[1:], func(e fluxEvent) bool { return !o.before(e)[earlier] })
	})
}
