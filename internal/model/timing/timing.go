// Package timing holds the waits that the engine spends in real time, so that tests can shorten them.
// Limits on how long a server may take to answer are not here, because tests do not make a server faster.
package timing

import "time"

// Timings are the engine's waits.
type Timings struct {
	// StatusGrace is how long a custom resource has to report a status before it counts as unverified.
	// It and the next three count from when both the resource and its operators are in place.
	StatusGrace time.Duration
	// RecoveryGrace is how long a bad status from before the write has to change before it counts as a failure.
	// An operator has as long to change a workload that still has a value which the write replaced.
	RecoveryGrace time.Duration
	// DeclaredGrace is how long a declared dependant waits for a status that only the CRD's schema suggests.
	DeclaredGrace time.Duration
	// SilenceLimit is how long a kind that is known to report may have no status, while its operator is ready.
	SilenceLimit time.Duration
	// Quiet is how long a changed custom resource, and what it owns, must stay ready and unchanged.
	Quiet time.Duration
	// FailFastAfter is how long a failure may last under --fail-fast. A kubelet tries a pull again after 10 s.
	FailFastAfter time.Duration
	// DeadlineSettles replaces FailFastAfter for a workload that has passed its progress deadline.
	DeadlineSettles time.Duration
	// StuckPodAfter is how long a StatefulSet's pod that was ready when the wait began has to become ready again.
	StuckPodAfter time.Duration
	// StallAfter is how long a run may make no progress before the scheduler gives up soft edges.
	StallAfter time.Duration
	// ParkGrace is how long a task waits for a missing object once no other task could create it.
	ParkGrace time.Duration
	// StuckGrace is how long a stuck task has to recover after the last thing that the run did.
	StuckGrace time.Duration
	// LeaseSpan is how long a set's lock lasts, in whole seconds, and LeaseRenewal how often its holder renews it.
	LeaseSpan, LeaseRenewal time.Duration
}

const s = time.Second

var (
	// Real are the timings that users get.
	Real = Timings{StatusGrace: 5 * s, RecoveryGrace: 30 * s, DeclaredGrace: 60 * s, SilenceLimit: 60 * s, Quiet: 2 * s,
		FailFastAfter: 15 * s, DeadlineSettles: 5 * s,
		StuckPodAfter: 30 * s, StallAfter: 60 * s, ParkGrace: 10 * s, StuckGrace: 10 * s, LeaseSpan: 25 * s, LeaseRenewal: 3 * s}
	// Short are the timings of the binary that the end-to-end tests run. They leave room for a busy machine.
	Short = Timings{StatusGrace: 3 * s, RecoveryGrace: 10 * s, DeclaredGrace: 40 * s, SilenceLimit: 20 * s, Quiet: 2 * s,
		FailFastAfter: 8 * s, DeadlineSettles: 2 * s,
		StuckPodAfter: 8 * s, StallAfter: 40 * s, ParkGrace: 3 * s, StuckGrace: 5 * s, LeaseSpan: 22 * s, LeaseRenewal: 3 * s}
	// Current are the timings of this program.
	Current = map[string]Timings{"real": Real, "short": Short}[profile]
)

// profile can be changed only by the linker: -ldflags '-X kdag.dev/kdag/internal/model/timing.profile=short'.
var profile = "real"
