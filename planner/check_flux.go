package planner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kdag.dev/kdag/graph"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/object"
)

const (
	fluxDeadlock          = "flux-deadlock"
	fluxMissingDependency = "flux-missing-dependency"
)

// fluxFindings says where Flux's own order would never bring up an empty cluster, and where it would only by retries.
func fluxFindings(x *index, nodes []*node) []Finding {
	o := newFluxOrder(x, nodes)
	done := o.reached()
	return slices.Concat(o.unknownDependencies(), o.deadlocks(done), o.missingDependencies(done))
}

func (o *fluxOrder) unknownDependencies() (findings []Finding) {
	for _, f := range o.all {
		for _, d := range f.DependsOn {
			if o.byID[d.ID] != nil || o.nodes[d.ID] != nil || o.isProvided(d.ID) {
				continue
			}
			remedy := "correct the name, or remove this entry of dependsOn"
			if i := slices.IndexFunc(o.all, func(other *object.FluxObject) bool { return other.ID.Kind == d.ID.Kind && other.ID.Name == d.ID.Name }); i >= 0 {
				remedy = "add namespace: " + o.all[i].ID.Namespace + " to this entry of dependsOn"
			}
			findings = append(findings, Finding{Error, fluxDeadlock, f.ID, d.Source,
				fmt.Sprintf("%s never starts: it depends on %s %s/%s, which the repository does not have", f, d.ID.Kind, d.ID.Namespace, d.ID.Name), remedy})
		}
	}
	return findings
}

type fluxEdge = graph.Edge[fluxEvent, *fluxNeed]

// deadlocks reports each loop among the events that never happen. What only waits for a loop is not reported.
func (o *fluxOrder) deadlocks(done map[fluxEvent]bool) (findings []Finding) {
	var g graph.Graph[fluxEvent, *fluxNeed]
	for _, e := range o.events {
		for i, need := range o.needs[e] {
			if !need.metBy(done) {
				for _, other := range need.anyOf {
					g.AddEdge(e, other, &o.needs[e][i])
				}
			}
		}
	}
	for _, loop := range g.Cycles() {
		// The message starts at a need that is not declared, because the user does not know of that one.
		first := slices.IndexFunc(loop, func(e fluxEdge) bool { return e.Label.wanted.Name != "" })
		if first < 0 {
			first = max(0, slices.IndexFunc(loop, func(e fluxEdge) bool { return e.Label.dependsOn != nil }))
		}
		loop = slices.Concat(loop[first:], loop[:first])
		var steps []string
		for _, e := range loop {
			if step := describeFluxEdge(e); step != "" {
				steps = append(steps, step)
			}
		}
		f := Finding{Severity: Error, Code: fluxDeadlock, Object: loop[0].From.of.ID, Message: "Flux never finishes on an empty cluster: " +
			strings.Join(steps, "; ")}
		f.Source, f.Remedy = o.deadlockRemedy(loop)
		findings = append(findings, f)
	}
	return findings
}

func describeFluxEdge(e fluxEdge) string {
	switch from, to := e.From.of, e.To.of; {
	case e.Label.wanted.Name != "":
		return fmt.Sprintf("%s, which %s makes", describeWant(from, *e.Label), to)
	case e.Label.dependsOn != nil:
		return fmt.Sprintf("%s depends on %s", from, to)
	case from == to:
		return ""
	case e.From.stage == fluxStarted:
		return fmt.Sprintf("%s exists only once %s can apply all its objects", from, to)
	}
	return fmt.Sprintf("%s waits for %s", e.From.of, e.To.of)
}

func describeWant(f *object.FluxObject, need fluxNeed) string {
	if need.user == nil {
		return fmt.Sprintf("%s reads %s", f, need.wanted.Short())
	}
	return fmt.Sprintf("%s has %s, which needs %s", f, need.user.ID.Short(), need.wanted.Short())
}

// deadlockRemedy gives the line to edit, and the edit that opens a loop.
func (o *fluxOrder) deadlockRemedy(loop []fluxEdge) (object.Source, string) {
	first := loop[0]
	needer, maker, need := first.From.of, first.To.of, first.Label
	declared := slices.IndexFunc(loop, func(e fluxEdge) bool { return e.Label.dependsOn != nil })
	wanted := o.nodes[need.wanted]
	home := kustomizationOf(needer)
	if need.user == nil {
		home = needer.Parent
	}
	switch {
	case need.wanted.Name == "" && declared >= 0:
		return need.dependsOn.Source, "remove this entry of dependsOn"
	case need.wanted.Name == "":
		return needer.Source, "remove an entry of healthChecks, or wait: true, from " + needer.String()
	case wanted == nil && need.wanted.GroupKind() == kinds.Namespace:
		return placeOf(needer, *need), fmt.Sprintf("add a Namespace %s to %s; createNamespace comes too late", need.wanted.Name, home)
	case wanted != nil && wanted.release() == nil && wanted.kind() != kinds.CRD:
		return wanted.Object.Source, fmt.Sprintf("move %s to %s", wanted.ID.Short(), home)
	case declared >= 0 && loop[declared].To.of != loop[declared].From.of.Parent:
		entry := loop[declared]
		return entry.Label.dependsOn.Source, fmt.Sprintf("remove this entry of dependsOn, and add %s to the dependsOn of %s (%s)%s",
			entry.From.of.ID.Name, entry.To.of, entry.To.of.Source, waitAdvice(entry.From.of, maker))
	}
	return placeOf(needer, *need), moveAdvice(needer, *need, maker)
}

func kustomizationOf(f *object.FluxObject) *object.FluxObject {
	if f.IsRelease() {
		return f.Parent
	}
	return f
}

// placeOf gives the line of what has a need. A chart's object is not edited, so it has that of its HelmRelease.
func placeOf(needer *object.FluxObject, need fluxNeed) object.Source {
	if need.user == nil || needer.IsRelease() {
		return needer.Source
	}
	return need.user.Object.Source
}

func moveAdvice(needer *object.FluxObject, need fluxNeed, maker *object.FluxObject) string {
	what := needer.String()
	if need.user != nil && !needer.IsRelease() {
		what = need.user.ID.Short()
	}
	holder := kustomizationOf(maker)
	return fmt.Sprintf("move %s to a Kustomization of its own, with %s in its dependsOn%s", what, holder.ID.Name, waitAdvice(holder, maker))
}

// waitAdvice says how to make a Kustomization wait for a HelmRelease or another Kustomization in it, unless it does.
func waitAdvice(holder, maker *object.FluxObject) string {
	if holder == maker || holder.IsRelease() || waitsFor(holder, maker.ID) {
		return ""
	}
	return fmt.Sprintf(", and list %s under the healthChecks of %s (%s)", maker, holder, holder.Source)
}

// missingDependencies reports, once for each pair, a need that Flux meets only by trying again.
func (o *fluxOrder) missingDependencies(done map[fluxEvent]bool) (findings []Finding) {
	webhookNeeds := o.webhookNeeds()
	for _, f := range o.all {
		applied := fluxEvent{of: f, stage: fluxApplied}
		needs := filter(slices.Concat(o.needs[fluxEvent{of: f, stage: fluxDefined}], o.needs[applied], webhookNeeds[f]), func(n fluxNeed) bool {
			// Flux starts at once when a source appears.
			return n.wanted.Name != "" && !kinds.IsFlux(n.wanted.GroupKind()) && !slices.ContainsFunc(n.anyOf, func(e fluxEvent) bool { return e.of == f })
		})
		if len(needs) == 0 || !done[applied] {
			continue
		}
		certain, reported := o.before(fluxEvent{of: f, stage: fluxStarted}), map[*object.FluxObject]bool{}
		for _, need := range needs {
			maker := need.anyOf[max(0, slices.IndexFunc(need.anyOf, func(e fluxEvent) bool { return done[e] }))]
			// What is applied before a webhook exists does not need it.
			if need.metBy(certain) || reported[maker.of] || !done[maker] || maker.stage == fluxHealthy && o.before(maker)[applied] {
				continue
			}
			reported[maker.of] = true
			finding := Finding{Severity: Warning, Code: fluxMissingDependency, Object: f.ID,
				Message: fmt.Sprintf("%s, which %s makes; no dependsOn makes it wait for that, so it fails until Flux tries again", describeWant(f, need), maker.of)}
			finding.Source, finding.Remedy = o.dependencyRemedy(f, need, maker, certain)
			findings = append(findings, finding)
		}
	}
	return findings
}

// webhookNeeds gives, for each Kustomization and HelmRelease, the backends of the fail-closed webhooks that see its objects.
func (o *fluxOrder) webhookNeeds() map[*object.FluxObject][]fluxNeed {
	needs := map[*object.FluxObject][]fluxNeed{}
	if len(o.all) == 0 {
		return needs
	}
	configs := filter(o.webhookConfigs(), func(w *webhookConfig) bool { return w.strict && w.Object.Flux != nil })
	for _, n := range filter(o.objects, func(n *node) bool { return n.Object.Flux != nil && len(configs) > 0 }) {
		f, request := n.Object.Flux, o.ownRequest(n)
		for _, w := range configs {
			if w.Object.Flux == f || slices.ContainsFunc(needs[f], func(need fluxNeed) bool { return need.wanted == w.ID }) || w.refuser(request) == "" {
				continue
			}
			for _, part := range filter(w.backend, func(p *node) bool { return p.Object.Flux != nil && slices.Contains(waitedKinds, p.kind()) }) {
				needs[f] = append(needs[f], fluxNeed{anyOf: []fluxEvent{{part.Object.Flux, fluxHealthy, part}}, wanted: w.ID, user: n})
			}
		}
	}
	return needs
}

// dependencyRemedy gives the line to edit, and the edit after which a need is certain to be met.
func (o *fluxOrder) dependencyRemedy(f *object.FluxObject, need fluxNeed, maker fluxEvent, certain map[fluxEvent]bool) (object.Source, string) {
	later, earlier := kustomizationOf(f), kustomizationOf(maker.of)
	if f.IsRelease() && maker.of.IsRelease() {
		later, earlier = f, maker.of
	}
	ready := fluxEvent{of: earlier, stage: fluxReady}
	var edits []string
	source := later.Source
	if !certain[ready] {
		if started := (fluxEvent{of: later, stage: fluxStarted}); later.Parent == nil || o.before(ready)[started] || o.before(maker)[started] {
			return placeOf(f, need), moveAdvice(f, need, maker.of)
		}
		name := earlier.ID.Name
		if earlier.ID.Namespace != later.ID.Namespace {
			name += ", with namespace: " + earlier.ID.Namespace + ","
		}
		edits = append(edits, fmt.Sprintf("add %s to the dependsOn of %s", name, later))
	}
	edit := func(at *object.FluxObject, format string, what string) {
		if len(edits) == 0 {
			source = at.Source
		}
		edits = append(edits, fmt.Sprintf(format+" %s (%s)", what, at, at.Source))
	}
	if earlier != maker.of && !waitsFor(earlier, maker.of.ID) {
		edit(earlier, "list %s under the healthChecks of", maker.of.String())
	}
	if maker.stage == fluxHealthy && !waitsFor(maker.of, maker.workload.ID) {
		if maker.of.IsRelease() {
			edit(maker.of, "remove %s from", "install.disableWait")
		} else {
			edit(maker.of, "list %s under the healthChecks of", maker.workload.ID.Short())
		}
	}
	return source, cmp.Or(strings.Join(edits, ", and "), moveAdvice(f, need, maker.of))
}
