// Package children judges the workloads that a custom resource owns. It does no I/O.
package children

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/fieldowner"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/readiness"
)

// Kinds are those of the workloads that count. The last three are mostly parts of the first three.
var Kinds = []schema.GroupKind{kinds.Deployment, kinds.StatefulSet, kinds.DaemonSet, kinds.ReplicaSet, kinds.Job, kinds.Pod}

// A Family is the state of all that one custom resource owns.
type Family struct {
	// Count is how many workloads it has. Changed is set if one has been written since the resource's last change.
	Count   int
	Changed bool
	// Pending is a workload that has not rolled out, with its Verdict. It is nil if all have.
	Pending *live.Object
	Verdict readiness.Verdict
	// Busy is a Job, or a pod that runs to its end, that has not ended. It holds the resource back only if it cannot start.
	Busy *live.Object
	// Outdated tells of a workload that lacks a change to the resource.
	Outdated Outdated
	// Signature changes when a workload comes, goes, gets a new spec or changes its state.
	Signature string
}

// Judge sums up the workloads that a resource owns, directly or through other custom resources.
// hasTrouble tells a workload whose pods show a cause.
func Judge(owner *live.Object, change Change, workloads []*live.Object, hasTrouble func(*live.Object) bool) (f Family) {
	since := LastWritten(owner, fieldowner.Manager)
	workloads = slices.SortedFunc(slices.Values(workloads), func(a, b *live.Object) int {
		return cmp.Or(b.CreationTimestamp.Compare(a.CreationTimestamp.Time), a.ID().Compare(b.ID()))
	})
	// An operator may leave the workload of a version that failed, beside that of a later one.
	hasNewerReady := map[string]bool{}
	for _, w := range workloads {
		verdict, isTouched := readiness.Of(w.Content), !LastWritten(w, "").Before(since)
		switch {
		case runsToEnd(w):
			if isTouched && !w.Terminating() && (!w.Ended() || verdict.State == readiness.Failed) && (f.Busy == nil || hasTrouble(w)) {
				f.Busy = w
			}
			continue
		case w.Terminating(), w.Ended(): // such a pod was evicted
		case verdict.State == readiness.Ready:
			hasNewerReady[w.Kind] = hasNewerReady[w.Kind] || isTouched && w.Kind != kinds.Pod.Kind
		case !isTouched && hasNewerReady[w.Kind]:
		case f.Pending == nil || !hasTrouble(f.Pending) && hasTrouble(w):
			f.Pending, f.Verdict = w, verdict
		}
		f.Count, f.Changed = f.Count+1, f.Changed || isTouched
		f.Signature += fmt.Sprint(w.UID, w.Generation, verdict.State, " ")
	}
	f.Outdated = findOutdated(owner, change, workloads, f.Changed)
	return f
}

func runsToEnd(w *live.Object) bool {
	return w.Kind == kinds.Job.Kind || w.Kind == kinds.Pod.Kind && cmp.Or(field.String(w.Content.Object, "spec", "restartPolicy"), "Always") != "Always"
}

// LastWritten returns when a manager, or with "" anyone, last changed more than the status of an object. It is exact to a second.
func LastWritten(o *live.Object, manager string) time.Time {
	last := o.CreationTimestamp.Time
	for _, e := range o.ManagedFields {
		if e.Subresource != "status" && e.Time != nil && e.Time.After(last) && cmp.Or(manager, e.Manager) == e.Manager {
			last = e.Time.Time
		}
	}
	return last
}

// CannotHave reports the kinds that stand for a certificate or a secret. They are often on the critical path, and own no workload that matters.
func CannotHave(kind schema.GroupKind) bool {
	return slices.Contains([]string{kinds.Certificate.Group, "external-secrets.io", "bitnami.com"}, kind.Group)
}
