package run

import (
	"time"

	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// Options tune a run. The zero value works.
type Options struct {
	// Parallel bounds the requests in flight, never the objects that are waiting. Zero means 32.
	Parallel int
	// Schedule is Eager if empty.
	Schedule Schedule
	// Timeout bounds the whole run. Zero means a Config's timeout, or else 10 minutes.
	Timeout time.Duration
	// FailFast ends an apply at its first failure, and counts a crash loop, a pull error or a passed deadline as one.
	FailFast bool
	// Namespace is the run's default. Empty means "default".
	Namespace string
	// CreateNamespace makes each namespace that is used, missing and not in the input.
	CreateNamespace bool
	// ForceConflicts takes fields from any other manager.
	ForceConflicts bool

	// Name makes the objects a named set: NAME, or NAMESPACE/NAME to say where its record is.
	Name string
	// NoPrune leaves what has left the set. It stays in the record.
	NoPrune bool
	// MaxPrune is the most that may be pruned. If nil, that is 10 objects or half the set, whichever is more,
	// and none for an input that shares nothing with the set, or that moves a release to another namespace.
	MaxPrune *int
	// ChangeEnvironment lets a set that was made from one environment of a helmfile take another.
	ChangeEnvironment bool
	// SkipDryRun starts an upgrade without first trying its writes as dry runs.
	SkipDryRun bool
	// Adopt takes objects from another set, from Helm or from kapp.
	Adopt bool
	// ResetValues lets Adopt take a release whose values are in Helm's record, though the input gives none.
	ResetValues bool
	// Release limits Rollback, History, Objects and Status to one release of the set, as NAME or NAMESPACE/NAME. A revision is then that release's own.
	Release string
	// Selection limits a run to some releases. The run takes it from its input, so it need be given only with no objects.
	Selection *object.Selection
	// History is the most revisions that the set and each of its releases keep. The set remembers it, and starts with 10. With 0 it stores no Secret value.
	History *int
	// LockTimeout is how long to wait for another run of the same set.
	LockTimeout time.Duration

	// These are as in [planner.Options]. If Hooks is empty, what is
	// installed or running gets the upgrade hooks.
	Hooks                     planner.Hooks
	Order                     planner.Order
	Only                      []string
	DeleteData, DeleteForeign bool

	// Message and Commit go into the revision that the run makes. So does User, if the cluster does not name the caller.
	Message, Commit, User string
	// RollbackOnFailure makes Apply try each write as a dry run first, and restore the last good revision
	// if a step fails. It needs a Name. A first install, an interrupt and a lost lock are never undone.
	RollbackOnFailure bool

	// Diff makes PlanApply fill in each step's Diff.
	Diff bool
	// Hidden are values to keep out of messages, as those of Secrets are.
	Hidden []string

	// Load says how ApplyInputs, DeleteInputs and Load read their inputs.
	// The run sets its Namespace and Scope, and renders for its own cluster whatever Helm.Cluster is.
	Load object.LoadOptions

	// OnInput gets the input when it has been rendered and checked, before anything is written. An error ends the run.
	OnInput func(*object.Bundle) error
	// Review gets the plan with its diffs, before anything is written. An error ends the run. If it returns true,
	// the run does exactly that plan, or is refused if the cluster has changed since, and Confirm is not asked.
	Review func(*planner.Plan) (approved bool, err error)
	// Confirm is asked before a run that removes something. An error ends the
	// run with nothing written. Nil means yes. The run then removes no more than it showed.
	Confirm func(*planner.Plan) error
	// OnPlan gets the plan, just before its first step starts.
	OnPlan func(*planner.Plan)
	// OnEvent gets each event, one call at a time. The run waits for it.
	OnEvent func(Event)
	// OnRollback gets a failed apply's result, just before that revision is restored. OnPlan and OnEvent then serve the rollback.
	OnRollback func(failed *Result, revision int)
}

// A Schedule says when a step whose edges are met may start.
type Schedule string

const (
	// Eager starts it at once.
	Eager Schedule = "eager"
	// Levels starts a level when the one before is written, and every edge into it is met.
	Levels Schedule = "levels"
)

// A RefusedError says that a run was not started, because it looks like a mistake or needs an option that was not given.
// Nothing was written, unless the refusal came from a second look at the cluster after the set's lock was taken.
// Then the writes that the lock needs may have been made: the record's Namespace, and the repair of a dead webhook.
type RefusedError struct{ Reason string }

func (e *RefusedError) Error() string { return e.Reason }
