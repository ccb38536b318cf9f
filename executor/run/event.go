package run

import (
	"time"

	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// An Event is one thing that happened in a run.
type Event struct {
	Time time.Time
	Type EventType
	// ID is zero for a warning about no one object.
	ID object.ID
	// Action is the plan's, until the write shows what it came to.
	Action planner.Action
	// State is set on Settled.
	State   State
	Message string
	// Reason is set on Waiting. It is the code for what Message says.
	Reason Reason
	// Details may be set on Waiting, for a pod that fails. Its lines give the
	// cause in the cluster's words, the last warning events and the end of the log.
	Details []string
}

// A Reason is a code for why a step waits. Later releases may add more.
type Reason string

const (
	// ReasonNotReady means that the object's status says so. The message is in its controller's words.
	ReasonNotReady Reason = "not-ready"
	// ReasonNoStatus means that a custom resource has no status yet.
	ReasonNoStatus Reason = "no-status"
	// ReasonPodFailing means that a workload's pod cannot be scheduled, pull its image, or stay up.
	ReasonPodFailing Reason = "pod-failing"
	// ReasonRetrying means that a request met trouble in the network or the server.
	ReasonRetrying Reason = "retrying"
	// ReasonRefused means that admission refused a request, which will be sent again.
	ReasonRefused Reason = "refused"
	// ReasonMissing means that a kind, a namespace or an awaited object does not exist.
	ReasonMissing Reason = "missing"
	// ReasonTerminating means that an object is being deleted, and has not gone.
	ReasonTerminating Reason = "terminating"
	// ReasonBackend means that what a Service or a webhook runs on is not ready.
	ReasonBackend Reason = "backend"
)

// An EventType is a kind of Event. Steps that are groups have no events.
type EventType string

const (
	// Started means that the step's edges are met.
	Started EventType = "started"
	// Written means that the server accepted the apply or the delete, or that none was needed.
	Written EventType = "written"
	// Waiting gives a new reason why the step has not ended.
	Waiting EventType = "waiting"
	// Settled is each step's last event, and comes once, even for one that never started.
	Settled EventType = "settled"
	// Warned carries something that the user should know.
	Warned EventType = "warning"
)

// A State is how a step ended.
type State string

const (
	// Ready is the good end of an apply.
	Ready State = "ready"
	// Unverified means applied, with no status to show whether it works.
	Unverified State = "unverified"
	// Gone is the good end of a delete or a prune.
	Gone State = "gone"
	// Kept means left in the cluster on purpose.
	Kept State = "kept"
	// Failed steps are the root causes of a failed run.
	Failed State = "failed"
	// Skipped means never written, because of a step that failed.
	Skipped State = "skipped"
	// Unfinished means written, and not seen ready or gone: the run was
	// interrupted, or a step that its readiness rests on failed.
	Unfinished State = "unfinished"
	// Pending means never written, because the run was interrupted.
	Pending State = "pending"
)

// OK reports whether the step ended as planned.
func (s State) OK() bool { return s == Ready || s == Unverified || s == Gone || s == Kept }
