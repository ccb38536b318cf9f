// Package change decides all that a run will do. It is pure: a [Request] and an
// Observation go in, a [ChangeSet] comes out, and neither is modified.
package change

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"kdag.dev/kdag/internal/model/guard"
	"kdag.dev/kdag/internal/model/helmrelease"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// A Command is what kind of run a ChangeSet is for. The record stores it.
type Command string

// The commands. A rollback is an apply.
const (
	Apply  Command = "apply"
	Delete Command = "delete"
	Forget Command = "forget"
)

// A ChangeSet is all that a run will do, as plain data that nothing changes once it is decided.
//
// Every object that the run may write or delete has a step in a stage. Two choices are left to the time of
// the write, because they depend on the server's answer: whether an object is created, updated, replaced or
// left as it is (see [Write]), and whether a step that depends on a condition is needed at all.
type ChangeSet struct { //nolint:revive // a set is a named set, and nothing else
	Command Command
	// Set is zero for a run with no name.
	Set record.Name
	// Stages are in the order in which they run. None is empty, but the main one.
	Stages []Stage
	// Plan has the steps of all stages, each object once, and the findings. It is what the user is shown.
	Plan *planner.Plan
	// Writes has an entry for each object that a step applies.
	Writes map[object.ID]*Write
	// Removal has the permits for the steps that remove an object.
	Removal *Removal
	// Orphans is true for each object whose children stay when it is removed.
	Orphans map[object.ID]bool
	// Losses holds the UID of all that the run removes and shows, directly or by cascade.
	Losses map[types.UID]bool
	// Successors gives, for each object that is pruned first, the one that needs its port or address.
	Successors map[object.ID]object.ID
	// Next is the record as it is written before the first stage, and Commit is what is added to it afterwards.
	Next   record.Record
	Commit Commit
	// RunningHooks are those that an earlier run has left at work. Nothing is written until they have ended.
	RunningHooks []*live.Object

	// The rest is what it was decided from. Manifests are the input and the recorded hooks that run, and Leaving the members without one.
	Input, Manifests []*object.Object
	Leaving          []record.Member
	Record           *record.Record
	Cluster          *live.Observation
	Policy           guard.Policy
	Helm             map[string]helmrelease.Records
}

// A StageKind says when a stage runs.
type StageKind int

const (
	// Bootstrap creates the Namespace of the record. It runs before the lock is taken, since the lock is in that Namespace.
	Bootstrap StageKind = iota
	// Repair applies one webhook configuration and its backend ahead of their turn, if that webhook refuses the lock or the record.
	Repair
	// Namespaces creates those that belong to no set.
	Namespaces
	// PruneFirst removes what is in the way: a webhook configuration with no backend, and the holder of a port or an address.
	PruneFirst
	// Main applies, deletes or forgets the objects.
	Main
	// OnFailure runs the hooks for a Main that has failed.
	OnFailure
	// Prune removes what has left the set, if Main has succeeded.
	Prune
	// Reclaim applies a workload again if its autoscaler scaled it between Main and the autoscaler's prune.
	Reclaim
	// RecordNamespace deletes the Namespace that holds the record, if the record is no longer needed.
	RecordNamespace
)

// A Stage is steps that run in parallel, as their edges allow.
type Stage struct {
	Kind StageKind
	*planner.Plan
	// Webhooks is, for Repair, the step of the configuration.
	Webhooks *planner.Step
	// Side holds the writes to other objects that a step may need.
	Side []SideStep
}

// A SideStep is a write that another step makes: it grows a StatefulSet's PVC, or deletes a pod that blocks its rollout.
type SideStep struct {
	planner.Step
	// Of is that other step.
	Of object.ID
	// When, unless it is nil, lists the actions of that step with which this one is made.
	When []planner.Action
}

// Stage returns the first stage of a kind, or one with a nil Plan.
func (c *ChangeSet) Stage(kind StageKind) Stage {
	if i := slices.IndexFunc(c.Stages, func(s Stage) bool { return s.Kind == kind }); i >= 0 {
		return c.Stages[i]
	}
	return Stage{Kind: kind}
}

// Refused returns the first finding that is an error, as a refusal.
func (c *ChangeSet) Refused() error {
	for _, f := range c.Plan.Findings {
		if f.Severity == planner.Error {
			return refuse("%s", object.Fault{Source: f.Source, Message: f.Message + "; " + f.Remedy})
		}
	}
	return nil
}
