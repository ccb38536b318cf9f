package planner

import (
	"slices"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/kinds"
)

// runDeleteHooks merges in the plan of the delete hooks: nothing is deleted
// until the pre-delete hooks are done, and the post-delete hooks wait until all is gone.
func (b ruleBuilder) runDeleteHooks(hooks builder) {
	deleteTargets := filter(b.objects, func(n *node) bool { return n.Action.Removes() })
	if len(hooks.objects) == 0 || len(deleteTargets) == 0 && len(b.DueHooks) == 0 {
		return
	}
	// A run that is finishing an earlier one may find a hook's namespace gone.
	for _, n := range hooks.objects {
		live := b.Cluster.Live[idOf(kinds.Namespace, "", n.ID.Namespace)]
		if namespace := b.namespaceOf(n); namespace != nil && namespace.Action == ActionUnchanged || live != nil && live.DeletionTimestamp != nil {
			n.Action, n.Reason = ActionUnchanged, "not run, because its namespace is gone or going"
		}
	}
	b.findings = append(b.findings, filter(hooks.findings, func(f Finding) bool { return f.Severity != Note })...)
	for _, n := range hooks.nodes {
		// A target that is being deleted is there already, and needs no second step.
		b.addStep(n)
	}
	b.links = slices.Concat(filter(hooks.links, func(l *link) bool { return b.steps[l.From] == l.from && b.steps[l.To] == l.to }), b.links)

	before := filter(hooks.objects, func(n *node) bool { return n.phase() == beforeMain && !n.idle() })
	after := filter(hooks.objects, func(n *node) bool { return n.phase() == afterMain && !n.idle() })
	for _, n := range hooks.objects {
		// As an install hook too, it was made by an apply, and so goes with the rest.
		if hook := n.Handling.Hook; len(n.declares.Hook.In(annotations.PreInstall, annotations.PreUpgrade, annotations.PostInstall, annotations.PostUpgrade)) > 0 {
			hook.DeleteOnSuccess = hook.DeleteOnSuccess || hook.DeleteBefore
		}
	}
	b.barrier(annotations.PreDeleteGroup, before, deleteTargets, Edge{Until: Ready, Reason: "pre-delete hooks run before anything is deleted"})
	if len(after) > 0 {
		b.barrier("everything deleted", b.holdForHooks(b.alsoFinding(hooks.objects), after, deleteTargets), after, Edge{Until: Gone, Reason: "post-delete hooks run when all else is gone"})
	}
}

// holdForHooks keeps what the hooks need until they have run, with all that
// waits for it, and returns the rest.
func (b ruleBuilder) holdForHooks(withHooks *index, hooks, deleteTargets []*node) []*node {
	waiting := map[*node][]*node{}
	for _, l := range b.links {
		waiting[l.to] = append(waiting[l.to], l.from)
	}
	var needed []*node
	for _, hook := range hooks {
		for _, n := range append(withHooks.transitiveUses([]*node{hook}), b.namespaceOf(hook), b.definitions[hook.kind()]) {
			if n != nil && n.Action.Removes() {
				b.add(&link{from: n, to: hook, Edge: Edge{Until: Ready, Hard: true, Reason: "this post-delete hook needs it"}})
				needed = append(needed, n)
			}
		}
	}
	late := map[*node]bool{}
	for _, n := range closure(needed, func(n *node) []*node { return waiting[n] }) {
		late[n] = true
	}
	return filter(deleteTargets, func(n *node) bool { return !late[n] })
}

func (b ruleBuilder) barrier(name string, earlier, later []*node, e Edge) {
	if len(earlier) == 0 {
		return
	}
	e.Hard = true
	group := b.group(name)
	for _, n := range earlier {
		b.add(&link{Edge: e, from: group, to: n})
	}
	for _, n := range later {
		b.add(&link{Edge: e, from: n, to: group})
	}
}
