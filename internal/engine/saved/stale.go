package saved

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"kdag.dev/kdag/internal/model/fieldowner"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// A Basis is what a plan was worked out from.
type Basis struct {
	Server string `json:"server"`
	// Cluster is the UID of the kube-system Namespace, or empty if that may not be read.
	Cluster types.UID `json:"cluster,omitempty"`
	// Record is the UID of the set's record, or empty if there was none.
	Record   types.UID `json:"record,omitempty"`
	Revision int       `json:"revision,omitempty"`
	// Releases has the last revision of each release that the plan is limited to.
	Releases map[string]int `json:"releases,omitempty"`
	// Objects has each that exists, and that the plan has a step for.
	Objects map[object.ID]State `json:"objects,omitempty"`
}

// A State is an object without its status, and without what controllers do to it.
type State struct {
	UID types.UID `json:"uid"`
	// Fields is a digest of kdag's fields and of those that were set by hand.
	Fields          string `json:"fields"`
	ResourceVersion string `json:"resourceVersion"`
}

// StateOf reads the State of a live object.
func StateOf(current *live.Object) State {
	edits := fieldowner.Intent{}.AddedByHand(current)
	return State{current.UID, fieldowner.Digest(fmt.Append(nil, fieldowner.FingerprintOf(current).Fields, edits)), current.ResourceVersion}
}

// Elsewhere says how the cluster or the set differs from the one that the plan was made for, or is empty.
func (p *Plan) Elsewhere(now Basis) string {
	then := p.Basis
	switch byUID := then.Cluster != "" && now.Cluster != ""; {
	case byUID && then.Cluster != now.Cluster, !byUID && then.Server != now.Server:
		return "it was made for another cluster, the one that was at " + then.Server
	case then.Record != "" && then.Record != now.Record:
		return "set " + p.Options.Name + " has been deleted since"
	case p.Options.Selection.OnlyReleases():
		for _, name := range p.Options.Selection.Only {
			if then.Releases[name] != now.Releases[name] {
				return fmt.Sprintf("another apply came between: release %s was at revision %d, and is now at %d", name, then.Releases[name], now.Releases[name])
			}
		}
	case then.Revision != now.Revision || then.Record != now.Record:
		return fmt.Sprintf("another apply came between: set %s was at revision %d, and is now at %d", p.Options.Name, then.Revision, now.Revision)
	}
	return ""
}

// Changes lists what has happened to the objects since, given the same input planned again.
// It passes over the objects that the run itself has written already, in order to take its lock.
func (p *Plan) Changes(now *Plan, written func(object.ID) bool) (changes []string) {
	steps := map[object.ID]Step{}
	for _, s := range now.Steps {
		steps[s.ID] = s
	}
	for _, then := range p.Steps {
		change := describe(then, steps[then.ID], p.Basis.Objects[then.ID], now.Basis.Objects[then.ID])
		if change != "" && !then.Side && !written(then.ID) {
			changes = append(changes, then.ID.Short()+" "+change)
		}
		delete(steps, then.ID)
	}
	for _, s := range now.Steps {
		if _, added := steps[s.ID]; added && acts(s) && (p.HasSideSteps || !s.Side) {
			changes = append(changes, fmt.Sprintf("%s is not in the plan, and now has the action %s", s.ID.Short(), s.Action))
		}
	}
	if changes == nil && slices.ContainsFunc(now.Losses, func(uid types.UID) bool { return !slices.Contains(p.Losses, uid) }) {
		changes = append(changes, "what it removes now holds or owns more than it did")
	}
	return changes
}

func acts(s Step) bool {
	return !slices.Contains([]planner.Action{"", planner.ActionUnchanged, planner.ActionKeep, planner.ActionGroup, planner.ActionAwait}, planner.Action(s.Action))
}

func describe(then, now Step, before, after State) string {
	switch {
	// A hook's object comes and goes, and so does a Job that its TTL removes.
	case then.Hook != "" && now.Hook != "" && (after.UID == "" || after.UID == before.UID):
	case !acts(then) && !acts(now) && after.UID == "" && then.ID.GroupKind() == kinds.Job:
	case then.Action == string(planner.ActionAwait):
	case before.UID == "" && after.UID != "":
		return "has been created"
	case before.UID != "" && after.UID == "":
		return "has been deleted"
	case before.UID != after.UID:
		return "has been recreated"
	case before.Fields != after.Fields, before.ResourceVersion != after.ResourceVersion && !slices.Equal(changedLines(then.Diff), changedLines(now.Diff)),
		// A Secret's diff shows no values, and it has no status that could have moved.
		before.ResourceVersion != after.ResourceVersion && then.ID.GroupKind() == kinds.Secret && acts(then):
		return "has been edited"
	case then.Action != now.Action && (acts(then) || acts(now)):
		return fmt.Sprintf("had the action %s, and now has %s", then.Action, cmp.Or(now.Action, "none"))
	}
	return ""
}

func changedLines(diff string) []string {
	return slices.DeleteFunc(strings.Split(diff, "\n"), func(line string) bool { return !strings.HasPrefix(line, "+") && !strings.HasPrefix(line, "-") })
}
