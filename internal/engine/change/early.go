package change

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/rules"

	"kdag.dev/kdag/internal/model/admission"
	"kdag.dev/kdag/internal/model/exclusive"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
	"kdag.dev/kdag/readiness"
)

// pruneEarly divides a prune into what is in the way of the apply, and the rest.
func (d *decider) pruneEarly(prune *planner.Plan) error {
	wanted, reasons := d.wantedExclusively(), map[object.ID]string{}
	d.Successors = map[object.ID]object.ID{}
	for _, step := range prune.Steps {
		if !step.Action.Removes() || step.Object == nil {
			continue
		}
		if d.isDeadWebhook(step) {
			reasons[step.ID] = "goes first, because it has no backend and may refuse the rest"
		}
		for _, held := range exclusive.Of(step.Object) {
			if i := slices.IndexFunc(wanted[held], func(o *object.Object) bool { return !exclusive.Apart(o, step.Object) }); i >= 0 && reasons[step.ID] == "" {
				d.Successors[step.ID] = wanted[held][i].ID
				reasons[step.ID] = fmt.Sprintf("goes first, because it holds %s, which %s needs", held, wanted[held][i].ID.Short())
			}
		}
	}
	if err := d.checkPreDeleteHooks(prune, reasons); err != nil {
		return err
	}
	d.Early, d.Prune = split(prune, func(step planner.Step) bool { return reasons[step.ID] != "" })
	for i, step := range stepsOf(d.Early) {
		d.Early.Steps[i].Level, d.Early.Steps[i].Reason = 0, strings.TrimSuffix(reasons[step.ID]+"; "+step.Reason, "; ")
	}
	return nil
}

// checkPreDeleteHooks refuses to prune a part of a release ahead of the hook that may be its backup.
func (d *decider) checkPreDeleteHooks(prune *planner.Plan, reasons map[object.ID]string) error {
	hooks := map[string]object.ID{}
	for _, step := range prune.Steps {
		if step.Action == planner.ActionApply && len(annotations.Read(step.Object).Hook.In(annotations.PreDelete)) > 0 {
			hooks[step.Object.Release.String()] = step.ID
		}
	}
	for _, id := range slices.SortedFunc(maps.Keys(d.Successors), object.ID.Compare) {
		release := d.policy.Members[id].Release.String()
		if hook, found := hooks[release]; found {
			return refuse("%s %s, yet the pre-delete hook %s must run while it is there: remove release %s in an apply of its own, or pass --hooks none",
				id.Short(), reasons[id], hook.Short(), release)
		}
	}
	return nil
}

// wantedExclusively indexes the objects to apply by the ports and addresses that they ask for, and do not have yet.
func (d *decider) wantedExclusively() map[string][]*object.Object {
	wanted := map[string][]*object.Object{}
	for _, step := range d.Main.Steps {
		current := d.Cluster.Objects[step.ID]
		if step.Action != planner.ActionApply || step.Handling.Hook != nil || current != nil && step.Handling.CreateOnly {
			continue
		}
		for _, name := range exclusive.Of(step.Object) {
			// A workload is accepted with a host port that is taken, and only its pods wait.
			if current == nil || !slices.Contains(exclusive.Of(current.Manifest()), name) ||
				kinds.IsWorkload(step.ID.GroupKind()) && readiness.Of(current.Content).State != readiness.Ready {
				wanted[name] = append(wanted[name], step.Object)
			}
		}
	}
	return wanted
}

// isDeadWebhook reports a configuration with a webhook that fails closed and has no backend.
func (d *decider) isDeadWebhook(step planner.Step) bool {
	return kinds.IsWebhooks(step.ID.GroupKind()) &&
		slices.ContainsFunc(admission.Webhooks(step.Object), func(w admission.Webhook) bool { return w.FailClosed && d.Cluster.Down[w.Service] })
}

// markFreed notes the objects for which the run frees a port or an address before it applies them.
func (d *decider) markFreed() {
	for _, id := range d.Successors {
		d.write(id).Freed = true
	}
	for _, e := range d.Main.Edges {
		if e.Rule == rules.NodePort {
			d.write(e.From).Freed = true
		}
	}
}
