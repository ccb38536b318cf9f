package executor

import (
	"kdag.dev/kdag/executor/run"
)

// The types of package run, where each is documented.
type (
	Options      = run.Options
	Event        = run.Event
	Result       = run.Result
	Outcome      = run.Outcome
	State        = run.State
	RefusedError = run.RefusedError
	Set          = run.Set
	Member       = run.Member
	EventType    = run.EventType
	Reason       = run.Reason
	Schedule     = run.Schedule
	Link         = run.Link
	Revision     = run.Revision
)

// ErrFailed is the error of a run in which some step failed or timed out. Its Result says which.
var ErrFailed = run.ErrFailed

// The values of [run.Schedule], [run.EventType] and [run.State].
const (
	Eager, Levels                              = run.Eager, run.Levels
	Started, Written, Waiting, Settled, Warned = run.Started, run.Written, run.Waiting, run.Settled, run.Warned
	Ready, Unverified, Gone, Kept              = run.Ready, run.Unverified, run.Gone, run.Kept
	Failed, Skipped, Unfinished, Pending       = run.Failed, run.Skipped, run.Unfinished, run.Pending
)
