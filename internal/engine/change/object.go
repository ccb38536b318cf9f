package change

import (
	"cmp"
	"errors"
	"fmt"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/fieldowner"
	"kdag.dev/kdag/internal/model/guard"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/manifest"
	"kdag.dev/kdag/planner"
)

// A Write is what an apply does to one object.
type Write int

const (
	// Skip leaves an object that is as it should be.
	Skip Write = iota
	// Create makes one that does not exist.
	Create
	// Update sends the manifest, which may prove to change nothing.
	Update
	// Recreate deletes a failed Job, or what is left of a hook's last run, first, if the guard allows that.
	Recreate
	// Relabel adopts a create-only object, and leaves its content alone.
	Relabel
)

// WriteFor decides, for an apply and its preview alike, what to do to an object,
// which may be nil. The digest is that of its Body, and the member is zero if it is none.
func (c *ChangeSet) WriteFor(step *planner.Step, m record.Member, digest func() string, current *live.Object) Write {
	hook := step.Handling.Hook
	applied := hook == nil && m.Digest != "" && m.Digest == digest()
	switch {
	case current == nil && applied && m.Completed && c.sameNamespace(m): // a Job that its TTL has removed
		return Skip
	case current == nil || current.Terminating():
		return Create
	case step.Handling.CreateOnly && c.Adopt && c.Set.Given() && (!c.Set.Owns(m, current) || fieldowner.InstallerOf(current).Name != m.AdoptedFrom):
		return Relabel
	case hook == nil && !step.Handling.CreateOnly && step.ID.GroupKind() == kinds.Job && current.Holds("Failed") && CheckReplaceable(step, current) == nil:
		return Recreate
	case step.Handling.CreateOnly, applied && m.Matches(current) && !c.needsTakeover(step, current) && c.AdoptedFrom(m, current) == m.AdoptedFrom:
		return Skip
	// Whatever its policy, a Job or a pod that has ended would not run, and its old result would pass for a new one.
	case hook != nil && (hook.DeleteBefore || kinds.IsWorkload(step.ID.GroupKind()) && current.Ended()):
		return Recreate
	}
	return Update
}

func (c *ChangeSet) needsTakeover(step *planner.Step, current *live.Object) bool {
	return c.Reclaims(step.ID) || fieldowner.Foreign(current, c.Adopt) && c.intentOf(step).TakeOver(current).Needed
}

// sameNamespace is false once the Namespace in which a Job did its work has gone, and the work with it.
func (c *ChangeSet) sameNamespace(m record.Member) bool {
	id := live.NamespaceID(m.ID.Namespace)
	namespace := c.Cluster.Objects[id]
	return !c.Cluster.Missing[id] && !namespace.Terminating() && (namespace == nil || m.NamespaceUID == "" || m.NamespaceUID == string(namespace.UID))
}

// AdoptedFrom returns the member's field of that name, once the object has been written.
func (c *ChangeSet) AdoptedFrom(m record.Member, written *live.Object) string {
	if !c.Adopt {
		return m.AdoptedFrom
	}
	return fieldowner.InstallerOf(written).Name
}

// CheckReplaceable returns nil if an object is one that is recreated when an immutable field changes.
func CheckReplaceable(step *planner.Step, current *live.Object) error {
	if mark := cmp.Or(annotations.Read(step.Object).KeepOnReplace, annotations.Read(current.Manifest()).KeepOnReplace); mark != "" {
		return fmt.Errorf("it is not recreated, because it is marked %s", mark)
	}
	if !step.Handling.Replace && (step.ID.GroupKind() != kinds.Job || !current.Ended()) {
		return errors.New(`the annotation kdag.dev/replace: "true" lets kdag recreate the object`)
	}
	return nil
}

// PermitToReplace asks the guard about an object that is to be recreated, or a hook
// that has run. The observation must have its cascade. With no permit, it returns the reason.
func (c *ChangeSet) PermitToReplace(id manifest.ID, cluster *live.Observation) (permit guard.Permit, kept string) {
	policy := c.policy
	// The flags are for removals, which are shown and confirmed.
	policy.DeleteData, policy.DeleteForeign, policy.Confirmed = false, false, nil
	verdict := guard.Decide(guard.Request{Policy: policy, Purpose: guard.Replace, Targets: []manifest.ID{id}, Cluster: cluster})
	return verdict.Permits[id], verdict.Kept[id]
}
