package planner

import (
	"maps"
	"slices"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/kinds"
)

// runDeleteHooks merges in the plan of the delete hooks: nothing is deleted
// until the pre-delete hooks are done, and the post-delete hooks wait until all is gone.
func (b ruleBuilder) runDeleteHooks(hooks builder) {
	deleteTargets := filter(b.objects, func(n *node) bool { return n.Action.Removes() })
	if len(hooks.objects) == 0 || len(deleteTargets) == 0 && len(b.facts.DueHooks) == 0 {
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
	needs := map[string][]string{}
	for name, members := range byRelease(slices.Concat(b.objects, hooks.objects)) {
		needs[name] = members[0].release().Needs
	}
	b.reverseNeeds(before, needs)
	b.reverseNeeds(after, needs)
	if len(after) > 0 {
		b.runPostDeleteHooks(b.alsoFinding(hooks.objects), after, deleteTargets, needs)
	}
}

// reverseNeeds runs, of the hooks of one phase, a release's before those of the releases that it needs.
func (b ruleBuilder) reverseNeeds(hooks []*node, needs map[string][]string) {
	hooksOf := byRelease(hooks)
	throughHookless := func(name string) []string {
		if hooksOf[name] != nil {
			return nil
		}
		return needs[name]
	}
	for _, name := range slices.Sorted(maps.Keys(hooksOf)) {
		var later []*node
		for _, needed := range closure(needs[name], throughHookless) {
			later = append(later, hooksOf[needed]...)
		}
		b.afterHooks(hooksOf[name], later, "the release "+name+" needs its release, and so goes first")
	}
}

// runPostDeleteHooks runs them when all is gone but what some hook needs: its own ServiceAccount, say, or
// the database of a release that its own needs. What was held for another release's hooks must be gone too.
func (b ruleBuilder) runPostDeleteHooks(withHooks *index, hooks, deleteTargets []*node, needs map[string][]string) {
	waiting := map[*node][]*node{}
	for _, l := range b.links {
		waiting[l.to] = append(waiting[l.to], l.from)
	}
	hooksOf, targetsOf := byRelease(hooks), byRelease(deleteTargets)
	hooksOf[""] = filter(hooks, func(n *node) bool { return n.release() == nil })
	names := slices.Sorted(maps.Keys(hooksOf))
	held, heldFor := map[*node]bool{}, map[string]map[*node]bool{}
	for _, name := range names {
		var ofNeeded []*node
		for _, needed := range needs[name] {
			ofNeeded = append(ofNeeded, targetsOf[needed]...)
		}
		b.afterHooks(hooksOf[name], ofNeeded, "the hooks of "+name+" may need it")
		heldFor[name] = map[*node]bool{}
		for _, n := range closure(append(b.holdForHooks(withHooks, hooksOf[name]), ofNeeded...), func(n *node) []*node { return waiting[n] }) {
			held[n], heldFor[name][n] = true, true
		}
	}
	gone := Edge{Until: Gone, Reason: "post-delete hooks run when all else is gone"}
	b.barrier("everything deleted", filter(deleteTargets, func(n *node) bool { return !held[n] }), hooks, gone)
	for _, name := range names {
		b.barrier("release "+name+" deleted", filter(targetsOf[name], func(n *node) bool { return held[n] && !heldFor[name][n] }), hooksOf[name], gone)
	}
}

// afterHooks holds some steps until a release's hooks of one phase have run.
func (b ruleBuilder) afterHooks(hooks, later []*node, reason string) {
	if len(later) > 0 {
		b.barrier(hooks[0].Handling.Hook.Phase+" hooks of "+hooks[0].release().String(), hooks, later, Edge{Until: Ready, Reason: reason})
	}
}

// holdForHooks keeps what the hooks use until they have run, and returns that.
func (b ruleBuilder) holdForHooks(withHooks *index, hooks []*node) (used []*node) {
	for _, hook := range hooks {
		for _, n := range append(withHooks.transitiveUses([]*node{hook}), b.namespaceOf(hook), b.definitions[hook.kind()]) {
			if n != nil && n.Action.Removes() {
				b.add(&link{from: n, to: hook, Edge: Edge{Until: Ready, Hard: true, Reason: "this post-delete hook needs it"}})
				used = append(used, n)
			}
		}
	}
	return used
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
