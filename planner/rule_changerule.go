package planner

import (
	"slices"

	"kdag.dev/kdag/internal/model/annotations"
)

// changeRule follows kapp's change groups, and its rules for apply.
func changeRule(b applyBuilder) {
	b.eachChangeRule(false, func(n *node, r annotations.ChangeRule, members []*node) {
		if len(members) == 0 {
			b.warn("selector-matches-nothing", n.ID, annotations.SourceOf(n.Object, r.Annotation), "%s: %s: no object is in group %s",
				n.ID.Short(), r.Annotation, r.Group)
		}
		b.followChangeRule(n, r, members, b.declare)
	})
}

// changeDeleteRule makes kapp's rules for delete hard, and reverses those for apply where they do not contradict them.
func changeDeleteRule(b deleteBuilder) {
	b.eachChangeRule(true, func(n *node, r annotations.ChangeRule, members []*node) {
		b.followChangeRule(n, r, members, b.declareForDelete)
	})
	b.eachChangeRule(false, func(n *node, r annotations.ChangeRule, members []*node) {
		b.followChangeRule(n, r, members, func(later, earlier *node, e Edge) *link {
			l := b.declare(later, earlier, e)
			l.Hard = false
			return l
		})
	})
}

// eachChangeRule visits the rules for delete, or those for apply, with the members of the group that each names.
func (x *index) eachChangeRule(forDelete bool, visit func(n *node, r annotations.ChangeRule, members []*node)) {
	ruled := filter(x.objects, func(n *node) bool { return len(n.declares.Rules) > 0 })
	if len(ruled) == 0 {
		return
	}
	groups := map[string][]*node{}
	for _, n := range x.objects {
		for _, name := range slices.Concat(n.declares.Groups, annotations.BuiltInGroups(n.Object)) {
			groups[name] = append(groups[name], n)
		}
	}
	for _, n := range ruled {
		for _, r := range n.declares.Rules {
			if r.Delete == forDelete {
				visit(n, r, groups[r.Group])
			}
		}
	}
}

func (b ruleBuilder) followChangeRule(n *node, r annotations.ChangeRule, members []*node, declare func(later, earlier *node, e Edge) *link) {
	e := Edge{Until: Ready, Reason: r.Annotation + ": " + n.text("metadata", "annotations", r.Annotation), Source: annotations.SourceOf(n.Object, r.Annotation)}
	join := func(subject, group *node, e Edge) {
		if r.Before {
			subject, group = group, subject
		}
		declare(subject, group, e)
	}
	// A member of the group it names is ordered against the others alone.
	if slices.Contains(n.declares.Groups, r.Group) || slices.Contains(annotations.BuiltInGroups(n.Object), r.Group) {
		for _, member := range filter(members, func(member *node) bool { return member != n }) {
			join(n, member, e)
		}
		return
	}
	name := "change-group " + r.Group
	if r.Before {
		name = "start of " + name
	}
	if r.Delete {
		name += " (delete)"
	}
	known := len(b.nodes)
	group := b.group(name)
	join(n, group, e)
	if len(b.nodes) > known {
		for _, member := range members {
			join(group, member, Edge{Until: Ready, Reason: member.ID.Short() + " is in change group " + r.Group, Source: member.Object.Source})
		}
	}
}
