package change

import (
	"slices"

	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/internal/model/rules"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// stages lists those that have steps, in order.
func (d *decider) stages() []Stage {
	namespaces, reclaim := &planner.Plan{}, &planner.Plan{}
	for _, name := range d.namespaces {
		namespaces.Steps = append(namespaces.Steps, createNamespace(name))
	}
	if !d.Deleting {
		offsetLevels(namespaces, d.Early, d.Main, d.Prune)
	}
	for _, step := range d.Main.Steps {
		if w := d.writes[step.ID]; w != nil && w.Replicas == Reclaimed && d.Prune != nil {
			reclaim.Steps = append(reclaim.Steps, step)
		}
	}
	stages := slices.Concat([]Stage{{Kind: Bootstrap, Plan: d.bootstrap()}}, d.repairs(), []Stage{
		{Kind: Namespaces, Plan: namespaces},
		{Kind: PruneFirst, Plan: d.Early},
		{Kind: Main, Plan: d.Main, Side: d.side},
		{Kind: OnFailure, Plan: d.Main.OnFailure},
		{Kind: Prune, Plan: d.Prune},
		{Kind: Reclaim, Plan: reclaim},
		{Kind: RecordNamespace, Plan: d.RecordNamespace},
	})
	return slices.DeleteFunc(stages, func(s Stage) bool { return s.Kind != Main && len(stepsOf(s.Plan)) == 0 })
}

// shownPlan joins the stages. The steps of Bootstrap, Repair and Reclaim are not repeated: a later or earlier stage has each of them too.
func (d *decider) shownPlan(stages []Stage) *planner.Plan {
	whole := *d.Main
	whole.Steps, whole.Edges = nil, nil
	if d.Deleting { // this plan still has the edges to the record's Namespace
		stages = []Stage{{Kind: Main, Plan: d.Removal.Plan}}
	}
	for _, stage := range stages {
		if slices.Contains([]StageKind{Namespaces, PruneFirst, Main, Prune}, stage.Kind) {
			whole.Steps, whole.Edges = append(whole.Steps, stage.Steps...), append(whole.Edges, stage.Edges...)
		}
		for _, side := range stage.Side {
			side.Level = stage.Steps[slices.IndexFunc(stage.Steps, func(s planner.Step) bool { return s.ID == side.Of })].Level
			whole.Steps = append(whole.Steps, side.Step)
		}
	}
	slices.SortStableFunc(whole.Steps, func(a, b planner.Step) int { return a.Level - b.Level })
	for i, step := range whole.Steps {
		if hook := step.Handling.Hook; hook != nil && step.Action == planner.ActionApply && step.Reason == "" {
			whole.Steps[i].Reason = cleanUpReasons[[2]bool{hook.DeleteOnSuccess, hook.DeleteOnFailure}]
		}
	}
	return &whole
}

// cleanUpReasons shows a hook's delete policy, by whether it is deleted on success and on failure.
var cleanUpReasons = map[[2]bool]string{
	{true, false}: "is deleted after it has succeeded",
	{false, true}: "is deleted if it fails",
	{true, true}:  "is deleted after it has run",
}

func createNamespace(name string) planner.Step {
	return planner.Step{ID: live.NamespaceID(name), Action: planner.ActionCreate, Reason: "belongs to no set, so no delete removes it"}
}

// RecordNamespaceGone reports whether the Namespace of a set's record is missing, or is being deleted.
func RecordNamespaceGone(set record.Name, cluster *live.Observation) bool {
	id := live.NamespaceID(set.Namespace)
	return set.Given() && (cluster.Missing[id] || cluster.Objects[id].Terminating())
}

// bootstrap returns the step that makes the record's Namespace, or nil if none is needed or the run may not make it.
func (d *decider) bootstrap() *planner.Plan {
	if d.Deleting || !RecordNamespaceGone(d.Set, d.Cluster) {
		return nil
	}
	isIt := func(s planner.Step) bool {
		return s.ID == live.NamespaceID(d.Set.Namespace) && s.Action == planner.ActionApply
	}
	if i := slices.IndexFunc(d.Main.Steps, isIt); i >= 0 {
		return &planner.Plan{Steps: d.Main.Steps[i : i+1]}
	}
	if slices.Contains(d.namespaces, d.Set.Namespace) {
		return &planner.Plan{Steps: []planner.Step{createNamespace(d.Set.Namespace)}}
	}
	return nil
}

// backendRules are the edges from a webhook configuration to all that its backend needs.
var backendRules = []string{rules.WebhookBackend, rules.PodReference, rules.RBAC, rules.Namespace}

// repairs returns a stage for each webhook configuration that is both in the input and in the cluster.
// The stage lets a run repair a webhook that refuses its writes.
func (d *decider) repairs() (stages []Stage) {
	for i, step := range d.Main.Steps {
		if !d.Set.Given() || step.Action != planner.ActionApply || !kinds.IsWebhooks(step.ID.GroupKind()) || d.Cluster.Objects[step.ID] == nil {
			continue
		}
		needs, waitsForBackend := map[object.ID]bool{step.ID: true}, false
		// Edges are sorted by level, so in reverse each dependant is seen before what it needs.
		for _, e := range slices.Backward(d.Main.Edges) {
			needs[e.To] = needs[e.To] || needs[e.From] && e.Holds != planner.Ready && slices.Contains(backendRules, e.Rule)
			waitsForBackend = waitsForBackend || e.From == step.ID && e.Rule == rules.WebhookBackend && e.Until == planner.Ready
		}
		repair := &planner.Plan{}
		// A configuration that would stop its own backend from starting is no fix, and is applied in its turn.
		if !waitsForBackend {
			repair.Steps = append(repair.Steps, step)
		}
		for _, s := range d.Main.Steps {
			if needs[s.ID] && s.Action == planner.ActionApply && s.Handling.Hook == nil && !kinds.IsWebhooks(s.ID.GroupKind()) {
				repair.Steps = append(repair.Steps, s)
			}
		}
		stages = append(stages, Stage{Kind: Repair, Plan: repair, Webhooks: &d.Main.Steps[i]})
	}
	return stages
}
