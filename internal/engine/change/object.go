package change

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/fieldowner"
	"kdag.dev/kdag/internal/model/guard"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// A Write is all that was decided about how one object is applied. Its methods combine that with the object's state at the time of the write.
type Write struct {
	Set   record.Name
	Adopt bool
	// TakesFields takes over the fields that Helm has written. Helm creates a hook's object anew each time, and leaves no mark on it.
	TakesFields bool
	// Resumes is the UID of a hook's Job or Pod that the step waits for, and does not create again.
	Resumes types.UID
	// Digest is that of the object's Body. It is empty if it must be computed from what is sent.
	Digest string
	// Former is the stored manifest that the object replaces, or nil.
	Former map[string]any
	// Spec, unless it is nil, is sent in place of the manifest's, to keep a volume or its size.
	Spec     map[string]any
	Replicas Scaling
	// SameNamespace is false once the Namespace in which a Job did its work has been deleted, and the work with it.
	SameNamespace bool
	// Sets are those that existed when the object had the set label SeenLabel.
	Sets      record.Sets
	SeenLabel string
	// Replaces is the leaving ConfigMap or Secret whose name differs only in its hash, or nil.
	Replaces *live.Object
	// Freed is set if the run frees a port or an address for the object before it applies it.
	Freed bool
	// Claims are the PVCs to grow if a StatefulSet is replaced, and Pods those that may be deleted if they block its rollout.
	Claims []ClaimChange
	Pods   []types.UID
}

func (d *decider) write(id object.ID) *Write {
	if d.writes[id] == nil {
		d.writes[id] = &Write{Set: d.Set, Adopt: d.Adopt, SameNamespace: d.sameNamespace(d.policy.Members[id])}
		if seen := d.Cluster.Objects[id]; seen != nil {
			d.writes[id].Sets, d.writes[id].SeenLabel = d.sets, seen.Labels[record.PartOfLabel]
			if o := d.policy.Manifests[id]; o != nil && o.Release != nil && !o.FromCRDs {
				d.writes[id].TakesFields = o.HasAnnotation(annotations.HelmHook)
				d.writes[id].Adopt = d.Adopt || d.hasTakenOver(o.Release) && d.isHelms(seen, o.Release)
			}
		}
	}
	return d.writes[id]
}

func (d *decider) allWrites(stages []Stage) map[object.ID]*Write {
	for _, stage := range stages {
		for _, step := range stage.Steps {
			if step.Action != planner.ActionApply {
				continue
			}
			w := d.write(step.ID)
			w.Resumes = d.resumedHook(step)
			if w.Spec == nil && d.Set.Given() && !d.Deleting {
				w.Digest = d.Revision.ObjectDigest(step.ID)
			}
		}
	}
	return d.writes
}

// A Choice is what an apply does to an object, given its state at the time.
type Choice int

const (
	// Skip leaves an object that is as it should be.
	Skip Choice = iota
	// Create makes one that does not exist.
	Create
	// Update sends the manifest, which may prove to change nothing.
	Update
	// Recreate deletes a failed Job, or what is left of a hook's last run, first, if the guard allows that.
	Recreate
	// Relabel adopts a create-only object, and leaves its content alone.
	Relabel
)

// Choose decides, for an apply and its preview alike, what to do to an object,
// which may be nil. The digest is that of its Body, and the member is zero if it is none.
func (w *Write) Choose(step *planner.Step, m record.Member, digest func() string, current *live.Object) Choice {
	hook := step.Handling.Hook
	applied := hook == nil && m.Digest != "" && m.Digest == digest()
	switch {
	case current == nil && applied && m.Completed && w.SameNamespace: // a Job that its TTL has removed
		return Skip
	case current == nil || current.Terminating():
		return Create
	case current.UID == w.Resumes && w.Resumes != "":
		return Skip
	case step.Handling.CreateOnly && w.Adopt && w.Set.Given() && (!w.Set.Owns(m, current) || fieldowner.InstallerOf(current).ID != m.AdoptedFrom):
		return Relabel
	case hook == nil && !step.Handling.CreateOnly && step.ID.GroupKind() == kinds.Job && current.Holds("Failed") && CheckReplaceable(step, current) == nil:
		return Recreate
	case step.Handling.CreateOnly, applied && m.Matches(current) && !w.needsTakeover(step, current) && w.AdoptedFrom(m, current) == m.AdoptedFrom:
		return Skip
	// Whatever its policy, a Job or a pod that has ended would not run, and its old result would pass for a new one.
	case hook != nil && (hook.DeleteBefore && !hook.Lasts || kinds.IsWorkload(step.ID.GroupKind()) && current.Ended()):
		return Recreate
	}
	return Update
}

func (w *Write) needsTakeover(step *planner.Step, current *live.Object) bool {
	return w.Replicas == Reclaimed || fieldowner.Foreign(current, w.Adopt) && w.intentOf(step).TakeOver(current).Needed
}

func (d *decider) sameNamespace(m record.Member) bool {
	id := live.NamespaceID(m.ID.Namespace)
	namespace := d.Cluster.Objects[id]
	return !d.Cluster.Missing[id] && !namespace.Terminating() && (namespace == nil || m.NamespaceUID == "" || m.NamespaceUID == string(namespace.UID))
}

// AdoptedFrom returns the member's field of that name, once the object has been written.
func (w *Write) AdoptedFrom(m record.Member, written *live.Object) fieldowner.InstallerID {
	if !w.Adopt {
		return m.AdoptedFrom
	}
	return fieldowner.InstallerOf(written).ID
}

// ErrNotMarkedReplace is the error for an object that only lacks the permission to be recreated.
var ErrNotMarkedReplace = errors.New(`the annotation kdag.dev/replace: "true", or replace in a Config, lets kdag recreate the object`)

// NeverStarted reports a Pod, or a Job, none of whose pods has started a container, as when its image cannot be pulled. To recreate it interrupts no work.
func NeverStarted(job *live.Object, pods []*live.Object) bool {
	return field.Int(job.Content.Object, 0, "status", "succeeded") == 0 && !slices.ContainsFunc(pods, func(pod *live.Object) bool {
		status := field.Map(pod.Content.Object, "status")
		runs := func(container map[string]any) bool { return field.Map(container, "state", "running") != nil }
		waits := field.String(status, "phase") == "Pending" &&
			!slices.ContainsFunc(slices.Concat(field.Maps(status, "initContainerStatuses"), field.Maps(status, "containerStatuses")), runs)
		return (metav1.IsControlledBy(pod, job) || pod.UID == job.UID) && !pod.Ended() && !waits
	})
}

// CheckReplaceable returns nil if an object is one that is recreated when an immutable field changes.
func CheckReplaceable(step *planner.Step, current *live.Object) error {
	if mark := cmp.Or(annotations.Read(step.Object).KeepOnReplace, annotations.Read(current.Manifest()).KeepOnReplace); mark != "" {
		return fmt.Errorf("it is not recreated, because it is %s", mark.Reason())
	}
	if !step.Handling.Replace && (step.ID.GroupKind() != kinds.Job || !current.Ended()) {
		return ErrNotMarkedReplace
	}
	return nil
}

// PermitToReplace asks the guard about an object that is to be recreated, or a hook
// that has run. The observation must have its cascade. With no permit, it returns the reason.
func PermitToReplace(policy guard.Policy, id object.ID, cluster *live.Observation) (permit guard.Permit, kept string) {
	// The flags are for removals, which are shown and confirmed.
	policy.DeleteData, policy.DeleteForeign, policy.Confirmed = false, false, nil
	verdict := guard.Decide(guard.Request{Policy: policy, Purpose: guard.Replace, Targets: []object.ID{id}, Cluster: cluster})
	return verdict.Permits[id], verdict.Kept[id]
}

// OrphansDependents reports a cluster-scoped hook, such as a ClusterRole, that is deleted without what it owns.
// Only a list of the whole cluster could show what that is. A Namespace, a CRD and a PV take other objects with them in any case.
func OrphansDependents(current *live.Object) bool {
	kind := current.ID().GroupKind()
	return current.Namespace == "" && kinds.BuiltIn(kind) && kind != kinds.Namespace && kind != kinds.CRD && kind != kinds.PV &&
		annotations.IsHook(current.Manifest())
}

// OwnedByJob returns the pods of an object that is a Job, and reports whether it owns anything else. That is the result of its
// work, such as a Secret with a key, and must outlive it. The observation must have the object's cascade.
func OwnedByJob(job *live.Object, cluster *live.Observation) (pods []*live.Object, ownsMore bool) {
	for id, current := range cluster.Objects {
		owned := slices.ContainsFunc(current.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.UID == job.UID })
		if owned && id.GroupKind() == kinds.Pod {
			pods = append(pods, current)
		} else if owned {
			ownsMore = job.ID().GroupKind() == kinds.Job
		}
	}
	return pods, ownsMore
}
