package planner

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"kdag.dev/kdag/internal/model/config"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/object"
)

// A checker looks for what works on the author's cluster and fails on a fresh one.
type checker struct {
	builder
	namespace string
	reported  map[object.ID]bool
}

var checks = []func(checker){checkNamespaces, checkKinds, checkPodReferences, checkBackends, checkDependencies, checkWebhookLocks, checkVersions}

// Check finds, with no cluster, what would stop objects from installing on a
// fresh one. The namespace is the run's default, and is taken to exist. A cycle
// is a finding; the error is for input that cannot be read, as in [Apply].
func Check(objects []*object.Object, namespace string, options Options) ([]Finding, error) {
	b := read(objects).applying(options)
	_, err := b.finishApply()
	if cycles, ok := errors.AsType[*CycleError](err); ok {
		for _, loop := range cycles.Loops {
			b.findings = append(b.findings, Finding{Error, "cycle", loop[0].From, loop[0].Source, describeLoop(loop), "remove one of these edges"})
		}
	}
	c := checker{b, namespace, map[object.ID]bool{}}
	for _, check := range checks {
		check(c)
	}
	findings := append(filter(b.findings, func(f Finding) bool { return f.Severity != Note }), c.inferredNeeds()...)
	for i, f := range findings {
		findings[i].Remedy = cmp.Or(f.Remedy, remedies[f.Code])
		if f.Code == neededTooEarly {
			findings[i].Severity = Error
		}
	}
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Source.File, b.Source.File), cmp.Compare(a.Source.Line, b.Source.Line))
	})
	if len(b.faults) > 0 {
		return findings, b.faults
	}
	return findings, nil
}

var remedies = map[string]string{
	neededTooEarly:             "move what the pods need to the same phase or wave, or an earlier one",
	"edge-dropped":             "change the declared order, or switch the rule off with disable in a Config",
	"repeated-key":             "remove the earlier one",
	"selector-matches-nothing": "correct the name, or remove it",
	"unhonoured-annotation":    "say the same with an annotation that kdag honours, or remove it",
}

// missing reports, once, something that an object needs and the input lacks.
// If a maker in the input could create it at run time, that is only a warning.
func (c checker) missing(code string, n *node, id object.ID, what string, makers []*node) {
	if c.byID[id] != nil || c.reported[id] || c.isProvided(id) {
		return
	}
	c.reported[id] = true
	f := Finding{Error, code, n.ID, n.Object.Source, fmt.Sprintf("%s %s, which is not in the input", n.ID.Short(), what),
		"add it to the input, or list it under provided in a Config"}
	if len(makers) == 0 {
		makers = filter(c.nodes, func(n *node) bool { return n.Command != nil })
	}
	if len(makers) > 0 {
		f.Severity, f.Message = Warning, f.Message+"; "+makers[0].ID.Short()+" may create it"
	}
	c.findings = append(c.findings, f)
}

func (c checker) creators(id object.ID) []*node {
	return c.holders(right{namespace: id.Namespace, group: id.Group, resource: c.resourceOf(id.GroupKind()), verbs: "create"})
}

func checkNamespaces(c checker) {
	// A cluster-scoped custom resource makes the namespace of its own name, as a Kubeflow Profile does.
	made := map[string]bool{"": true, c.namespace: true}
	for _, n := range c.objects {
		made[n.ID.Name] = made[n.ID.Name] || isCustom(n) && n.ID.Namespace == ""
		if release := n.release(); release != nil && release.CreateNamespace {
			made[release.Namespace] = true
		}
		if n.Object.Source.FromKfDef() || n.Object.InFluxNamespace() {
			made[n.ID.Namespace] = true
		}
	}
	for _, n := range c.objects {
		if id := idOf(kinds.Namespace, "", n.ID.Namespace); !made[id.Name] && !slices.Contains(kinds.SystemNamespaces, id.Name) {
			c.missing("missing-namespace", n, id, "lives in "+id.Short(), c.creators(id))
		}
	}
}

func checkKinds(c checker) {
	for _, n := range filter(c.objects, isCustom) {
		crd, version := c.definitions[n.kind()], n.Object.GroupVersionKind().Version
		switch {
		case crd != nil && crd.Action != ActionAwait && !serves(crd, version):
			c.findings = append(c.findings, Finding{Error, "removed-api", n.ID, n.Object.SourceOf("apiVersion"),
				fmt.Sprintf("%s has version %s, which %s does not serve", n.ID.Short(), version, crd.ID.Short()), "use a version that the CRD serves"})
		case crd == nil && c.apiServiceOf(n) == nil && !c.providesKind(n):
			id := idOf(kinds.CRD, "", c.resourceOf(n.kind())+"."+n.ID.Group)
			c.missing("missing-crd", n, id, "needs the CRD of "+n.kind().String(), c.creators(id))
		}
	}
}

func (x *index) isProvided(id object.ID) bool {
	return slices.ContainsFunc(x.config.Provided, func(s config.Selector) bool { return s.MatchesID(id) })
}

// providesKind reports whether the config names the object's kind or group, with no object in mind.
func (x *index) providesKind(n *node) bool {
	return slices.ContainsFunc(x.config.Provided, func(s config.Selector) bool { return s.Name == "" && s.Namespace == "" && s.MatchesID(n.ID) })
}

func checkDependencies(c checker) {
	for _, l := range c.links {
		if l.to.outside() {
			c.missing("missing-dependency", l.from, l.To, "waits for "+l.To.Short(), c.creators(l.To))
		}
	}
}
