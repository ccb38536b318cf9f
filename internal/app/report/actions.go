package report

import (
	"slices"

	"kdag.dev/kdag/executor"
	"kdag.dev/kdag/planner"
)

// A wording is how one action is shown.
type wording struct {
	action        planner.Action
	planned, done string
	ink           ink
}

// actionAdopt stands, in a plan for people, for an update that only makes an object a member of the set.
const actionAdopt planner.Action = "adopt"

// wordings are in the order in which counts are given.
var wordings = []wording{
	{planner.ActionApply, "to apply", "applied", green},
	{planner.ActionCreate, "to create", "created", green},
	{actionAdopt, "to adopt", "adopted", green},
	{planner.ActionUpdate, "to update", "updated", yellow},
	{planner.ActionReplace, "to replace", "replaced", red},
	{planner.ActionPrune, "to prune", "pruned", red},
	{planner.ActionDelete, "to delete", "deleted", red},
	{planner.ActionRun, "to run", "run", green},
	{planner.ActionKeep, "to keep", "kept", cyan},
	{planner.ActionAwait, "to wait for", "waited for", cyan},
	{planner.ActionUnchanged, "unchanged", "unchanged", faint},
}

func wordingOf(action planner.Action) wording {
	if i := slices.IndexFunc(wordings, func(w wording) bool { return w.action == action }); i >= 0 {
		return wordings[i]
	}
	return wording{action: action, planned: string(action), done: string(action)}
}

// untouched reports whether a step that came to this action wrote nothing, and is no news.
func untouched(action planner.Action) bool {
	return action == planner.ActionUnchanged || action == planner.ActionAwait
}

// states are in the order in which counts are given.
var states = []executor.State{
	executor.Ready, executor.Gone, executor.Unverified, executor.Kept,
	executor.Failed, executor.Skipped, executor.Unfinished, executor.Pending,
}

func stateInk(state executor.State) ink {
	switch state {
	case executor.Ready, executor.Gone:
		return green
	case executor.Kept:
		return cyan
	case executor.Failed:
		return red
	}
	return yellow
}
