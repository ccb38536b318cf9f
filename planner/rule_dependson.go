package planner

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/selector"
	"kdag.dev/kdag/object"
)

// dependsOnRule adds a hard edge to each target of kdag.dev/after, kpt's depends-on
// and werf's deploy-dependency. A target outside the input becomes an ActionAwait step.
func dependsOnRule(b applyBuilder) { b.followDependsOn(b.outsideTargets) }

// dependsOnDeleteRule reverses those edges, and ignores targets outside the input.
func dependsOnDeleteRule(b deleteBuilder) {
	b.followDependsOn(func(*node, annotations.Dependency, object.Source) []*node { return nil })
}

// followDependsOn calls unmatched for the targets of a dependency that matches nothing in the input.
func (b ruleBuilder) followDependsOn(unmatched func(*node, annotations.Dependency, object.Source) []*node) {
	var byName map[string][]*node
	patterns := b.patternsInUse()
	for _, n := range b.objects {
		for _, d := range n.declares.After {
			if byName == nil && d.ID.Name == "" {
				byName = b.indexByName()
			}
			e := Edge{Until: Ready, Reason: "named in " + d.Annotation, Source: annotations.SourceOf(n.Object, d.Annotation)}
			if d.Applied {
				e.Until = Applied
			}
			var targets []*node
			if p := patterns[patternKeyOf(n, d)]; p == nil || d.Like.MatchesID(n.ID) { // an object does not wait for itself
				targets = b.targets(n, d, byName)
			} else {
				if p.targets == nil {
					p.targets = b.grouped(b.targets(n, d, byName), p.users, patternKeyOf(n, d), e)
				}
				targets = p.targets
			}
			if len(targets) == 0 {
				targets = unmatched(n, d, e.Source)
			}
			for _, target := range targets {
				b.declare(n, target, e)
			}
		}
	}
}

// hasWildcard reports whether a selector can match more than one name. An empty name matches all.
func hasWildcard(s selector.Selector) bool { return s.Name == "" || strings.ContainsAny(s.Name, "*?") }

// A patternKey is all that the targets of a wildcard depend on.
type patternKey struct {
	like, annotation, namespace string
	applied                     bool
}

func patternKeyOf(n *node, d annotations.Dependency) patternKey {
	return patternKey{d.Like.String(), d.Annotation, n.ID.Namespace, d.Applied}
}

// A pattern is a wildcard that some objects wait for. Its targets are found once.
type pattern struct {
	users   int
	targets []*node
}

func (x *index) patternsInUse() map[patternKey]*pattern {
	patterns := map[patternKey]*pattern{}
	for _, n := range x.objects {
		for _, d := range n.declares.After {
			if key := patternKeyOf(n, d); d.ID.Name == "" && hasWildcard(d.Like) {
				patterns[key] = cmp.Or(patterns[key], &pattern{})
				patterns[key].users++
			}
		}
	}
	return patterns
}

// directEdges is how many edges one wildcard may make before a group stands between its users and its targets.
const directEdges = 1000

func (b ruleBuilder) grouped(targets []*node, users int, key patternKey, e Edge) []*node {
	if users < 2 || len(targets) < 2 || users*len(targets) <= directEdges {
		return append([]*node{}, targets...)
	}
	group := b.group(strings.TrimSpace(fmt.Sprintf("%s %s by %s %s", key.like, e.Until, key.annotation, key.namespace)))
	for _, target := range targets {
		b.declare(group, target, e)
	}
	return []*node{group}
}

func (x *index) indexByName() map[string][]*node {
	byName := map[string][]*node{}
	for _, n := range x.objects {
		byName[n.ID.Name] = append(byName[n.ID.Name], n)
	}
	return byName
}

func (x *index) targets(n *node, d annotations.Dependency, byName map[string][]*node) []*node {
	if d.ID.Name != "" {
		return filter([]*node{x.byID[d.ID]}, func(target *node) bool { return target != nil })
	}
	candidates := byName[d.Like.Name]
	if hasWildcard(d.Like) {
		candidates = filter(x.objects, func(other *node) bool { return other != n })
	}
	found := filter(candidates, func(other *node) bool { return d.Like.MatchesID(other.ID) })
	// With no namespace given, a namespaced object's target is in its namespace, or is cluster-scoped.
	if d.Like.Namespace == "" && n.ID.Namespace != "" {
		near := filter(found, func(other *node) bool { return other.ID.Namespace == n.ID.Namespace || other.ID.Namespace == "" })
		if len(near) > 0 || d.Annotation == annotations.After {
			found = near
		}
	}
	return found
}

func (b applyBuilder) outsideTargets(n *node, d annotations.Dependency, source object.Source) []*node {
	if d.ID.Name != "" {
		return b.insideOrOutside(n, d.ID, source)
	}
	if kind, ok := b.resolveKind(d.Like); ok && !hasWildcard(d.Like) {
		id := idOf(kind, cmp.Or(d.Like.Namespace, n.ID.Namespace), d.Like.Name)
		if crd := b.definitions[kind]; kinds.ClusterScoped(kind) || crd != nil && crd.text("spec", "scope") == "Cluster" {
			id.Namespace = ""
		}
		return b.insideOrOutside(n, id, source)
	}
	b.warn("selector-matches-nothing", n.ID, source, "%s: %s: nothing matches %s, so it is not waited for", n.ID.Short(), d.Annotation, d.Like)
	return nil
}

func (b applyBuilder) insideOrOutside(n *node, id object.ID, source object.Source) []*node {
	target := b.steps[id]
	switch {
	case target != nil && target.Object != nil:
		return []*node{target}
	case b.omitted[id]:
		b.findings = append(b.findings, Finding{Severity: Note, Code: "dependency-not-run", Object: n.ID, Source: source,
			Message: fmt.Sprintf("%s does not wait for %s, which is not part of this run", n.ID.Short(), id.Short())})
		return nil
	case target == nil:
		b.findings = append(b.findings, Finding{Severity: Note, Code: "outside-dependency", Object: n.ID, Source: source,
			Message: fmt.Sprintf("%s is not in the input, so %s waits for it in the cluster", id.Short(), n.ID.Short())})
	}
	return []*node{b.placeholder(id, ActionAwait)}
}

// resolveKind turns a kind as typed into a group and kind, for a target outside the input.
func (x *index) resolveKind(like selector.Selector) (schema.GroupKind, bool) {
	var known []schema.GroupKind
	known = slices.AppendSeq(known, maps.Keys(x.definitions))
	known = slices.AppendSeq(known, maps.Keys(x.Cluster.Resources))
	slices.SortFunc(known, func(k, l schema.GroupKind) int { return strings.Compare(k.String(), l.String()) })
	for _, kind := range slices.Concat(kinds.Common, known) {
		if selector.KindMatches(like.Kind, idOf(kind, "", "")) && (like.Group == "" || like.Group == kind.Group) {
			return kind, true
		}
	}
	// A kind that an operator has yet to define can be named with its group.
	name, group, _ := strings.Cut(like.Kind, ".")
	kind := schema.GroupKind{Group: cmp.Or(like.Group, group), Kind: name}
	return kind, kind.Group != "" && name != strings.ToLower(name)
}
