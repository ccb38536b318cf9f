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
	"kdag.dev/kdag/manifest"
	"kdag.dev/kdag/planner"
	"kdag.dev/kdag/readiness"
)

// pruneEarly divides a prune into what is in the way of the apply, and the rest.
func (c *ChangeSet) pruneEarly(prune *planner.Plan) error {
	wanted, reasons := c.wantedExclusively(), map[manifest.ID]string{}
	c.Successors = map[manifest.ID]manifest.ID{}
	for _, step := range prune.Steps {
		if !step.Action.Removes() || step.Object == nil {
			continue
		}
		if c.isDeadWebhook(step) {
			reasons[step.ID] = "goes first, because it has no backend and may refuse the rest"
		}
		for _, held := range exclusive.Of(step.Object) {
			if i := slices.IndexFunc(wanted[held], func(o *manifest.Object) bool { return !exclusive.Apart(o, step.Object) }); i >= 0 && reasons[step.ID] == "" {
				c.Successors[step.ID] = wanted[held][i].ID
				reasons[step.ID] = fmt.Sprintf("goes first, because it holds %s, which %s needs", held, wanted[held][i].ID.Short())
			}
		}
	}
	if err := c.checkPreDeleteHooks(prune, reasons); err != nil {
		return err
	}
	c.Early, c.Prune = split(prune, func(step planner.Step) bool { return reasons[step.ID] != "" })
	for i, step := range stepsOf(c.Early) {
		c.Early.Steps[i].Level, c.Early.Steps[i].Reason = 0, strings.TrimSuffix(reasons[step.ID]+"; "+step.Reason, "; ")
	}
	offsetLevels(c.Early, c.Main, c.Prune)
	return nil
}

// checkPreDeleteHooks refuses to prune a part of a release ahead of the hook that may be its backup.
func (c *ChangeSet) checkPreDeleteHooks(prune *planner.Plan, reasons map[manifest.ID]string) error {
	hooks := map[string]manifest.ID{}
	for _, step := range prune.Steps {
		if step.Action == planner.ActionApply && len(annotations.Read(step.Object).Hook.In(annotations.PreDelete)) > 0 {
			hooks[step.Object.Release.String()] = step.ID
		}
	}
	for _, id := range slices.SortedFunc(maps.Keys(c.Successors), manifest.ID.Compare) {
		release := c.policy.Members[id].Release.String()
		if hook, found := hooks[release]; found {
			return refuse("%s %s, yet the pre-delete hook %s must run while it is there: remove release %s in an apply of its own, or pass --hooks none",
				id.Short(), reasons[id], hook.Short(), release)
		}
	}
	return nil
}

// wantedExclusively indexes the objects to apply by the ports and addresses that they ask for, and do not have yet.
func (c *ChangeSet) wantedExclusively() map[string][]*manifest.Object {
	wanted := map[string][]*manifest.Object{}
	for _, step := range c.Main.Steps {
		current := c.Cluster.Objects[step.ID]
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
func (c *ChangeSet) isDeadWebhook(step planner.Step) bool {
	return kinds.IsWebhooks(step.ID.GroupKind()) &&
		slices.ContainsFunc(admission.Webhooks(step.Object), func(w admission.Webhook) bool { return w.FailClosed && c.Cluster.Down[w.Service] })
}

// FreesFor reports whether the run frees a port or an address for an object, before it applies that.
func (c *ChangeSet) FreesFor(id manifest.ID) bool {
	return slices.Contains(slices.Collect(maps.Values(c.Successors)), id) ||
		slices.ContainsFunc(c.Main.Edges, func(e planner.Edge) bool { return e.From == id && e.Rule == rules.NodePort })
}
