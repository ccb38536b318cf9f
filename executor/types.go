package executor

import "kdag.dev/kdag/executor/run"

// The types of package run, where each is documented.
//
//nolint:revive // one comment serves all the aliases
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
	Eager  = run.Eager
	Levels = run.Levels

	Started = run.Started
	Written = run.Written
	Waiting = run.Waiting
	Settled = run.Settled
	Warned  = run.Warned

	Ready      = run.Ready
	Unverified = run.Unverified
	Gone       = run.Gone
	Kept       = run.Kept
	Failed     = run.Failed
	Skipped    = run.Skipped
	Unfinished = run.Unfinished
	Pending    = run.Pending
)
