package run

import (
	"errors"
	"time"

	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// ErrFailed is the error of a run in which some step failed or timed out. Its Result says which.
var ErrFailed = errors.New("some objects did not become ready, or were not deleted")

// A Result is what a run did. No Secret value is in it.
type Result struct {
	// Outcomes has an entry for each step but the groups, in the plan's order.
	Outcomes []Outcome
	// Warnings repeats the messages of the Warned events.
	Warnings []string
	// CriticalPath is the chain of steps that set the run's length, first to last.
	CriticalPath []Link
	Started      time.Time
	Elapsed      time.Duration
	// Interrupted is set if the run's context was cancelled before every step had ended well.
	Interrupted bool
	// Notes has those of the releases that an apply has installed or changed.
	Notes []Notes
	// Rollback is set if Options.RollbackOnFailure led to one.
	Rollback *Rollback
}

// A Rollback is how the restoring of a revision went, after a failed apply. Result and Err are as from Cluster.Rollback.
type Rollback struct {
	// Revision is the set's. It is 0 if the releases that were rolled back had none, as after a first install.
	Revision int
	// Releases is set if only those were rolled back, each to its own last good revision.
	Releases []string
	Result   *Result
	Err      error
}

// Notes are a Helm release's rendered NOTES.txt. Release is NAMESPACE/NAME.
type Notes struct {
	Release, Text string
	// Repeated is set if the last apply that changed the release gave the same text.
	Repeated bool
}

// An Outcome is how one step went.
type Outcome struct {
	ID     object.ID
	Source object.Source
	Level  int
	Action planner.Action
	State  State
	// Hook is the phase in which the object ran, if it is a hook.
	Hook string
	// Message is the cause of a failure, the reason for a keep, or a note.
	Message string
	// Details back a failure up: warning events, or the end of a log.
	Details []string
	// Cause is the failed step that held this one back.
	Cause object.ID
	// OtherCauses are the other failed steps that it waits for, [MaxOtherCauses] at most. They must be fixed too.
	OtherCauses []object.ID
	// These count from the start of the run, and are zero if never reached.
	Started, Written, Ended time.Duration
}

// MaxOtherCauses keeps a Result small when thousands of steps wait for thousands that failed.
const MaxOtherCauses = 20

// Causes lists Cause and then OtherCauses. It is empty for a step that no other held back.
func (o Outcome) Causes() []object.ID {
	if o.Cause == (object.ID{}) {
		return nil
	}
	return append([]object.ID{o.Cause}, o.OtherCauses...)
}

// A Link is one step's share of the critical path.
type Link struct {
	ID   object.ID
	Took time.Duration
}
