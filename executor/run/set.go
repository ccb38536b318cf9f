package run

import (
	"time"

	"kdag.dev/kdag/object"
)

// A Set is what the record of a named set says of the whole.
type Set struct {
	// Name is NAMESPACE/NAME.
	Name string
	Size int
	// Command, Outcome and Time are those of the last run. Command is apply or delete.
	Command string
	Outcome Ending
	Time    time.Time
	// Failed names, as NAMESPACE/NAME, each release whose last change failed.
	Failed []string
	// Releases is filled in by Cluster.Status and Cluster.Releases.
	Releases []Release
	// Problem says why the record cannot be read, or is empty.
	Problem string
}

// A Member is one object of a set, as it is now.
type Member struct {
	ID object.ID
	// Release is NAMESPACE/NAME, or empty.
	Release string
	State   MemberState
	Reason  string
	// Drifted is set when an apply would undo something: a field that was changed, removed, or added by hand.
	Drifted bool
	// Edits are the fields that are known to differ from the manifest.
	Edits []EditedField
}

// An EditedField is one field that differs from the manifest. Its value is not given, since it may be a secret.
type EditedField struct {
	Path string
	// Manager is the field manager that set it. That of a removal is not known.
	Manager string
	// Change is changed, removed, added, or left for one that was added and that an apply leaves.
	Change string
}

// A Revision is one input that was applied to a named set.
type Revision struct {
	// Number counts from 1.
	Number                int
	Time                  time.Time
	Outcome               Ending
	User, Message, Commit string
	// RollbackTo is the revision that this one restored, or 0.
	RollbackTo int
	// Stored is set if its objects were kept, so that it can be restored.
	Stored   bool
	Releases []Release
	// Changes has the releases that it changed.
	Changes []object.ReleaseChange
	// SetRevision is set in the history of one release. It is the set's revision that made this one, or 0 if Helm did.
	SetRevision int
}

// A Release is a Helm release as a revision had it.
type Release struct {
	Name, Namespace, Chart, Version, AppVersion string
	// Outcome is as for the revision, and counts only the release's own objects.
	Outcome Ending
	// Revision is the release's own number, and Time when that revision was made. They are set only in a Set.
	Revision int
	Time     time.Time
}

// An Ending is how a run ended.
type Ending string

// The endings. A run that was killed stays Running.
const (
	EndingRunning     Ending = "running"
	EndingSucceeded   Ending = "succeeded"
	EndingFailed      Ending = "failed"
	EndingInterrupted Ending = "interrupted"
)

// A MemberState is how a member is doing.
type MemberState string

// The states of a member. MemberTaken means that another set or tool owns it now.
const (
	MemberReady      MemberState = "ready"
	MemberUnverified MemberState = "unverified"
	MemberInProgress MemberState = "in progress"
	MemberFailed     MemberState = "failed"
	MemberMissing    MemberState = "missing"
	MemberTaken      MemberState = "taken"
	MemberUnknown    MemberState = "unknown"
)
