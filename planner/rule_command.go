package planner

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/object"
)

// commandKind is that of the steps that run a helmfile's hooks. No object has it.
var commandKind = schema.GroupKind{Group: "kdag.dev", Kind: "Command"}

// commandRule runs a release's presync commands before its objects and after what it needs, and its postsync commands before what needs it.
func commandRule(b applyBuilder) {
	members := byRelease(filter(b.objects, func(n *node) bool {
		return n.runsIn != annotations.OnFailure && n.runsIn != annotations.PreDelete && n.runsIn != annotations.PostDelete
	}))
	for _, name := range slices.Sorted(maps.Keys(members)) {
		release := members[name][0].release()
		if b.Hooks == NoHooks || b.facts.Unchanged[name] {
			continue
		}
		if first, last := b.commands(release, object.PreSync); first != nil {
			b.waitAll(members[name], last, "it is a presync hook of its release")
			for _, needed := range release.Needs {
				b.waitIfPossible(first, b.steps[object.ID{Name: "release " + needed}], "the release "+name+" needs "+needed)
			}
			if id := idOf(kinds.Namespace, "", release.Namespace); slices.Contains(b.facts.LateNamespaces, id.Name) {
				namespace := b.placeholder(id, ActionCreate)
				b.waitAll(members[name], namespace, "its release is in this Namespace")
				b.waitIfPossible(namespace, last, "this hook may create it")
			}
		}
		if first, last := b.commands(release, object.PostSync); first != nil {
			b.waitIfPossible(b.steps[object.ID{Name: "release " + name}], last, "it is a postsync hook of that release")
			// helmfile waits only until the objects are written, unless it is told to, and pods may be waiting for the hook.
			for _, n := range members[name] {
				b.add(&link{from: first, to: n, Edge: Edge{Until: Applied, Hard: true, Reason: "it is in the hook's release"}})
				b.add(&link{from: first, to: n, quiet: true, Edge: Edge{Until: Ready, GiveUp: OnStall, Reason: "it is in the hook's release"}})
			}
		}
	}
}

// runUninstallCommands puts the commands of each release that is removed before and after all of its steps.
// helmfile sync removes a release between its sync hooks too, and helmfile destroy does not.
func (b ruleBuilder) runUninstallCommands(releases []*object.Release, withSyncHooks bool) {
	before, after := []object.Event{object.PreUninstall}, []object.Event{object.PostUninstall}
	if withSyncHooks {
		before, after = []object.Event{object.PreSync, object.PreUninstall}, []object.Event{object.PostUninstall, object.PostSync}
	}
	members := byRelease(filter(b.nodes, func(n *node) bool { return !n.idle() }))
	for _, release := range releases {
		own := members[release.String()]
		if b.Hooks == NoHooks {
			continue
		}
		if !slices.ContainsFunc(own, func(n *node) bool { return n.Action.Removes() }) {
			if slices.Contains(b.facts.DueCommands, release.String()) {
				b.commands(release, after...)
			}
			continue
		}
		delete(members, release.String())
		if first, last := b.commands(release, before...); first != nil {
			b.waitAll(own, last, "it is an uninstall hook of its release")
			b.waitIfPossible(first, b.steps[object.ID{Name: "releases that need " + release.String()}], "those are removed first")
		}
		if first, last := b.commands(release, after...); first != nil {
			for _, n := range own {
				b.waitAll([]*node{first}, n, "it is in the hook's release")
			}
			for _, needed := range own[0].release().Needs {
				b.waitIfPossible(b.steps[object.ID{Name: "releases that need " + needed}], last, "it is an uninstall hook of such a release")
			}
		}
	}
}

// commands adds a step for each command of a release that has one of some events, each after the one before. Both results are nil if there is none.
func (b ruleBuilder) commands(release *object.Release, events ...object.Event) (first, last *node) {
	for _, event := range events {
		for i, c := range filter(release.Commands, func(c object.Command) bool { return c.Event == event }) {
			n := b.placeholder(idOf(commandKind, release.Namespace, fmt.Sprintf("%s-%s-%d", release.Name, event, i+1)), ActionRun)
			n.Command, n.Release, n.Reason, n.Handling.Hook = &c, release.String(), c.String(), &Hook{Phase: string(event), Changed: true}
			if last != nil {
				b.waitAll([]*node{n}, last, "hooks run in the order of the helmfile")
			}
			first, last = cmp.Or(first, n), n
		}
	}
	return first, last
}

func (b ruleBuilder) waitAll(later []*node, earlier *node, reason string) {
	until := Ready
	if earlier.Action.Removes() {
		until = Gone
	}
	for _, n := range later {
		b.add(&link{from: n, to: earlier, Edge: Edge{Until: until, Hard: true, Reason: reason}})
	}
}

// waitIfPossible adds a hard edge, unless either end is nil or it would close a cycle.
func (b ruleBuilder) waitIfPossible(later, earlier *node, reason string) {
	if later != nil && earlier != nil {
		b.add(&link{from: later, to: earlier, yields: true, Edge: Edge{Until: Ready, Hard: true, Reason: reason}})
	}
}

// releasesOf lists the releases of some nodes, each once.
func releasesOf(nodes []*node) (releases []*object.Release) {
	members := byRelease(nodes)
	for _, name := range slices.Sorted(maps.Keys(members)) {
		// A member that has left the input has only the record's form of its release.
		releases = append(releases, slices.MaxFunc(members[name], func(a, b *node) int { return len(a.release().Commands) - len(b.release().Commands) }).release())
	}
	return releases
}
