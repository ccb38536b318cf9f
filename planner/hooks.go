package planner

import (
	"cmp"
	"slices"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/kinds"
)

// hooksOf picks the hooks that run in a hook's release. Argo CD's know of no release.
func (o Options) hooksOf(n *node) Hooks {
	release := n.release()
	if release == nil || !n.declares.Hook.Loose {
		return o.Hooks
	}
	byRevision := InstallHooks
	if release.Revision > 1 {
		byRevision = UpgradeHooks
	}
	return cmp.Or(Hooks(o.facts.ReleaseHooks[release.String()]), o.Hooks, byRevision)
}

func (h Hooks) phases() []annotations.Phase {
	switch h {
	case UpgradeHooks:
		return []annotations.Phase{annotations.PreUpgrade, annotations.Sync, annotations.PostUpgrade}
	case RollbackHooks:
		return []annotations.Phase{annotations.PreRollback, annotations.PostRollback}
	case NoHooks:
		return nil
	}
	return []annotations.Phase{annotations.PreInstall, annotations.Sync, annotations.PostInstall}
}

// hooks plans the hooks of some phases on their own.
func (in input) hooks(options Options, phases ...annotations.Phase) builder {
	options.Only, options.Order = nil, ""
	in.findings = nil
	return in.buildApply(options, func(n *node) Action { return n.asHook(phases...) })
}

// asHook gives the node its part in the first of the phases that it has, if any.
func (n *node) asHook(phases ...annotations.Phase) Action {
	hook := n.declares.Hook
	in := hook.In(phases...)
	if len(in) == 0 {
		return ""
	}
	n.phases, n.runsIn, n.Handling.Hook = in, in[0], &Hook{Phase: hook.Name(in[0]), Lasts: hook.Lasts}
	// No policy removes these: charts make them hooks only to have them early, and they hold data.
	kind := n.kind()
	if !kinds.IsData(kind) && kind != kinds.Namespace && kind != kinds.CRD && n.declares.KeepOnDelete == "" {
		n.Handling.Hook.DeleteBefore, n.Handling.Hook.DeleteOnSuccess, n.Handling.Hook.DeleteOnFailure = hook.DeleteBefore, hook.DeleteOnSuccess, hook.DeleteOnFailure
	}
	return ActionApply
}

// restoresOnRollback reports an upgrade hook that a rollback applies, because it lasts: pods may read it as they read an ordinary object.
func (o Options) restoresOnRollback(n *node) bool {
	hook := n.declares.Hook
	wasApplied := !o.Cluster.lacks(n.ID) || len(hook.In(InstallHooks.phases()...)) > 0
	return o.hooksOf(n) == RollbackHooks && hook.Lasts && !hook.DeleteOnSuccess && wasApplied && len(hook.In(RollbackHooks.phases()...)) == 0
}

// stepsOf returns the steps for the objects of one ID that a plan has picked. A hook that runs gets one for each of its phases.
// An ordinary object comes first among them, and then is the only step.
func stepsOf(picked []*node) (steps []*node) {
	if picked[0].Handling.Hook == nil {
		return picked[:1]
	}
	for _, n := range picked {
		for i, phase := range n.phases {
			if i == 0 || !n.Handling.Hook.Lasts && kinds.RunsOnce(n.kind()) {
				again := *n
				again.asHook(phase)
				steps = append(steps, &again)
			}
		}
	}
	slices.SortStableFunc(steps, func(a, b *node) int { return a.phase() - b.phase() })
	for i, n := range steps[1:] {
		n.ID.Run = i + 2
	}
	return steps
}

// neededBeforeHook lists the objects that do not exist yet, and without which the pods of a Helm pre hook cannot do their work.
// Helm would create them after the hook, and so never.
func (x *index) neededBeforeHook(hook *node) (needed []*node) {
	if !hook.isHelmHook() || hook.phase() != beforeMain {
		return nil
	}
	for _, r := range hook.references() {
		if !r.Optional || r.Pull {
			needed = append(needed, x.byID[r.ID])
		}
	}
	for _, binding := range x.bindingsOf(hook) {
		// The rights of an account that is itself a hook are hooks too, if the hook needs them.
		if !slices.ContainsFunc(needed, func(n *node) bool { return n != nil && n.kind() == kinds.ServiceAccount && n.Handling.Hook != nil }) {
			needed = append(needed, binding, x.roleOf(binding))
		}
	}
	return filter(needed, func(n *node) bool {
		return n != nil && (x.Cluster.lacks(n.ID) || !x.Cluster.online() && hook.runsIn == annotations.PreInstall)
	})
}
