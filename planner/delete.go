package planner

import (
	"slices"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/guard"
	"kdag.dev/kdag/internal/model/rules"
	"kdag.dev/kdag/object"
)

// A deleteRule adds the edges of one name to a delete or a prune.
type deleteRule struct {
	name string
	add  func(deleteBuilder)
}

// deleteRules run in this order, and on a cycle the latest edge is dropped.
var deleteRules = []deleteRule{
	{rules.DependsOn, dependsOnDeleteRule},
	{rules.CRD, crdDeleteRule},
	{rules.Namespace, namespaceDeleteRule},
	{rules.APIService, apiServiceDeleteRule},
	{"owner", ownerDeleteRule},
	{"config", configDeleteRule},
	{"change-rule", changeDeleteRule},
	{rules.Needs, needsDeleteRule},
	{"wave", waveDeleteRule},
	{"order", orderDeleteRule},
	{rules.Operator, operatorDeleteRule},
	{rules.WebhookBackend, webhookBackendDeleteRule},
	{"in-use", inUseDeleteRule},
	{rules.Admission, admissionDeleteRule},
}

// Delete plans the removal of objects, with their delete hooks. What must stay
// is a step with [ActionKeep] and a reason; what is gone already has [ActionUnchanged].
// Errors are as for [Apply].
func Delete(objects []*object.Object, options Options) (*Plan, error) {
	in := read(objects)
	phases := []annotations.Phase{annotations.PreDelete, annotations.PostDelete}
	if options.Hooks == NoHooks {
		phases = nil
	}
	d := in.removing(options, ActionDelete, func(n *node) bool { return len(n.declares.Hook.In(phases...)) == 0 })
	d.settleWhatStays(nil)
	b := d.runRules()
	ruleBuilder{b, "hook"}.runDeleteHooks(in.hooks(options, phases...))
	ruleBuilder{b, "helmfile-hook"}.runUninstallCommands(slices.Concat(options.facts.Uninstalled, releasesOf(in.nodes)), false)
	return b.finishDelete()
}

// Prune plans the removal of objects that have left a set, in which others
// remain. What those still need stays. Only the delete hooks of the releases that leave run.
func Prune(leaving, remaining []*object.Object, options Options) (*Plan, error) {
	in, rest := read(leaving), read(remaining)
	in.config = rest.config
	d := in.removing(options, ActionPrune, func(*node) bool { return true })
	d.whole = input{config: rest.config, nodes: slices.Concat(rest.nodes, in.nodes)}.index(options, func(*node) Action { return ActionApply })
	d.settleWhatStays(stillNeeded(in, d.whole, options))
	b := d.runRules()
	pruned := byRelease(filter(b.objects, func(n *node) bool { return n.Action.Removes() }))
	isDue := func(o *object.Object) bool {
		return o.Release != nil && pruned[o.Release.String()] != nil || slices.Contains(options.facts.DueHooks, o.ID)
	}
	if due := filter(options.facts.DeleteHooks, isDue); len(due) > 0 {
		hooks := read(due)
		hooks.config = rest.config
		ruleBuilder{b, "hook"}.runDeleteHooks(hooks.hooks(options, annotations.PreDelete, annotations.PostDelete))
	}
	ruleBuilder{b, "helmfile-hook"}.runUninstallCommands(options.facts.Uninstalled, !options.facts.Destroys)
	return b.finishDelete()
}

// A deletion is a delete or a prune before it has edges.
type deletion struct {
	*index
	// whole has the objects that remain after a prune too.
	whole   *index
	removal Action // ActionDelete or ActionPrune
	faults  object.Faults
	verdict guard.Verdict // set by settleWhatStays
}

func (in input) removing(options Options, action Action, pick func(*node) bool) *deletion {
	// An object read back from the cluster has no line to correct, and must stay deletable.
	faults := filter(in.faults, func(f object.Fault) bool { return f.Source.Line > 0 })
	x := in.index(options, func(n *node) Action {
		switch absent := options.Cluster.lacks(n.ID); {
		case !pick(n) || n.declares.Exists || absent && n.declares.Hook != nil:
			return ""
		case absent:
			n.Reason = "already gone"
			return ActionUnchanged
		}
		return action
	})
	return &deletion{index: x, whole: x, removal: action, faults: faults}
}

func (b *deletion) runRules() builder {
	built := builder{b.index, newSink(b.index, reverse, nil, b.faults)}
	for _, r := range deleteRules {
		r.add(deleteBuilder{ruleBuilder{built, r.name}, b.verdict})
	}
	return built
}
