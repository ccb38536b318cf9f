package planner

import (
	"time"

	"kdag.dev/kdag/object"
	"kdag.dev/kdag/readiness"
)

// A Plan is a set of steps and the edges between them.
type Plan struct {
	// Steps are sorted by level, then by ID.
	Steps    []Step
	Edges    []Edge
	Findings []Finding
	// Releases has each that the run changes. Only a plan for a cluster has any.
	Releases []object.ReleaseChange
	// Timeout is the one that a Config or a helmfile sets for the run, or zero.
	Timeout time.Duration
	// Deadline is when the run will time out. It is zero until the run has begun.
	Deadline time.Time
	// OnFailure holds the hooks to run if this plan fails, or is nil.
	OnFailure *Plan
}

// A Step is one node of a plan.
type Step struct {
	ID object.ID
	// Object is nil for a group, for a command, and for something outside the input.
	Object *object.Object
	// Command is set on a step with [ActionRun].
	Command *object.Command
	// Release is that of its Command.
	Release string
	// Level is the number of writes that must come before this one.
	Level  int
	Action Action
	// Reason explains an action that is not obvious, such as Keep.
	Reason string
	// Adopts is set, by a preview, on an update that only makes the object a member of the set.
	Adopts bool
	// Diff is what the server would change, where a preview asked for it.
	Diff     string
	Handling Handling
}

// An Action is what a step does.
type Action string

// The actions. A planner gives ActionApply; only a look at the cluster can
// refine that to a create, an update, a replacement or no change.
const (
	ActionApply     Action = "apply"
	ActionCreate    Action = "create"
	ActionUpdate    Action = "update"
	ActionUnchanged Action = "unchanged"
	ActionReplace   Action = "replace"
	ActionPrune     Action = "prune"
	ActionDelete    Action = "delete"
	ActionKeep      Action = "keep"
	// ActionRun runs a hook of a helmfile, on the user's machine.
	ActionRun Action = "run"
	// ActionAwait waits for an object that someone else makes.
	ActionAwait Action = "await"
	// ActionGroup stands for a wave or a group, so that it costs an edge for each member.
	ActionGroup Action = "group"
)

// Removes reports whether the action takes an object away for good.
func (a Action) Removes() bool { return a == ActionDelete || a == ActionPrune }

// Handling is how a step departs from "apply it, and wait until it is ready".
type Handling struct {
	// Hook is set when the object runs as a hook.
	Hook *Hook
	// Ready replaces the built-in verdict.
	Ready *readiness.Rule
	// NoWait makes the object ready once it is applied.
	NoWait bool
	// CreateOnly leaves an object that exists as it is.
	CreateOnly bool
	// Replace recreates the object when an immutable field has changed.
	Replace bool
	// Timeout bounds the step, if it is not zero.
	Timeout time.Duration
	// Yield holds paths to leave out once any other manager owns them.
	Yield [][]string
	// Autoscaler is the HorizontalPodAutoscaler of a Deployment or a StatefulSet, and MinReplicas its minimum.
	Autoscaler  object.ID
	MinReplicas int64
	// Operators are the workloads that will give a custom resource its status.
	Operators []object.ID
}

// A Hook is an object's part in one phase of a run.
type Hook struct {
	Phase string
	// These say when the hook's object is removed.
	DeleteBefore, DeleteOnSuccess, DeleteOnFailure bool
	// Lasts is set on a Helm hook that runs nothing. It is updated in place, whatever DeleteBefore says.
	Lasts bool
	// Changed is set if it runs because the set's input has changed, and not because it runs on every apply.
	Changed bool
}

// A Moment is a point in the life of a step.
type Moment string

// An edge holds the moments Start, Remove or Ready, until Applied, Serving, Ready or Gone.
const (
	Start   Moment = "apply"
	Remove  Moment = "delete"
	Applied Moment = "applied"
	// Serving is reached with a workload's first available pod, or if this run
	// changed the workload, with its rollout.
	Serving Moment = "available"
	Ready   Moment = "ready"
	Gone    Moment = "gone"
)

// An Edge holds one moment of From until one moment of To.
type Edge struct {
	From, To     object.ID
	Holds, Until Moment
	Rule         string
	// Hard edges were declared, or are needed for the request to succeed.
	Hard bool
	// GiveUp says when a soft edge may be given up.
	GiveUp GiveUp
	// Reason is a phrase about From, such as "its pods mount it".
	Reason string
	// Source is where the cause of the edge is written.
	Source object.Source
}

// A GiveUp says when a run may stop waiting on a soft edge.
type GiveUp int

const (
	// OnFailure gives the edge up when its target fails, or the run stalls.
	OnFailure GiveUp = iota
	// OnStall gives it up only when the run stalls.
	OnStall
	// Never keeps it: going ahead could lock the cluster or strand an object.
	Never
)

// A Finding is something that the user should know.
type Finding struct {
	Severity Severity
	// Code is a stable name for the kind of finding.
	Code    string
	Object  object.ID // zero when it is about no one object
	Source  object.Source
	Message string
	Remedy  string
}

// A Severity is how much a finding matters.
type Severity string

// A plan with an Error finding can be shown, and is not run.
const (
	Note    Severity = "note"
	Warning Severity = "warning"
	Error   Severity = "error"
)
