package change

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/internal/model/fieldowner"
	"kdag.dev/kdag/internal/model/guard"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/object"
)

// Manifests lists the objects that the run has a manifest for: the input, and the recorded hooks of a delete or of a leaving release.
func (r Request) Manifests() []*object.Object {
	objects := slices.Concat(r.Revision.Objects, r.leavingHooks())
	if r.Deleting {
		objects, _ = r.deleteInput()
	}
	return slices.DeleteFunc(slices.Clone(objects), func(o *object.Object) bool { return o.ID.GroupKind() == kinds.Config })
}

// Candidates lists the objects whose cascade must be observed before [Decide].
// It is empty if all that might be removed stays for a reason of its own.
func (r Request) Candidates(cluster *live.Observation) (ids []object.ID) {
	for _, m := range r.Absentees() {
		ids = append(ids, m.ID)
	}
	if r.Deleting {
		for _, o := range r.Manifests() {
			ids = append(ids, o.ID)
		}
		return ids
	}
	if r.NoPrune || !r.anyMayGo(ids, cluster) {
		ids = nil
	}
	for _, o := range r.Revision.Objects {
		// Whose the replicas are is not settled yet, so this takes the manifest's.
		if current := cluster.Objects[o.ID]; isStatefulSet(current) {
			ids = append(ids, scaledDownPVCs(o.Object, fieldowner.Intent{Body: o.Object, Adopt: r.Adopt, TakeReplicas: true}.TakeOver(current).After())...)
		}
	}
	return ids
}

// anyMayGo asks the guard about each object alone. What it keeps then, it keeps whatever else is seen.
func (r Request) anyMayGo(ids []object.ID, cluster *live.Observation) bool {
	if len(ids) == 0 {
		return false
	}
	policy := r.policy(cluster)
	policy.Confirmed = nil // a second decision must see all that the first one saw, or a saved plan would seem stale
	return slices.ContainsFunc(ids, func(id object.ID) bool {
		alone := live.NewObservation()
		alone.Set(id, cluster.Objects[id], nil)
		return len(guard.Decide(guard.Request{Policy: policy, Purpose: guard.Prune, Targets: []object.ID{id}, Cluster: alone}).Permits) > 0
	})
}

// SecretsToOverwrite lists the live Secrets that the apply may change, so that their values can be read first.
func (r Request) SecretsToOverwrite(cluster *live.Observation) []object.ID {
	return r.toOverwrite(kinds.Secret, cluster)
}

func (r Request) toOverwrite(kind schema.GroupKind, cluster *live.Observation) (ids []object.ID) {
	members := r.Record.ByID()
	for id := range r.Revision.byID {
		current, m := cluster.Objects[id], members[id]
		if id.GroupKind() == kind && current != nil && (m.Digest == "" || m.Digest != r.Revision.ObjectDigest(id) || !m.Matches(current)) {
			ids = append(ids, id)
		}
	}
	return ids
}

// StatefulSetNamespaces lists the namespaces whose pods, and those whose PVCs, the decision needs.
func (r Request) StatefulSetNamespaces(cluster *live.Observation) (pods, claims []string) {
	for _, o := range r.Revision.Objects {
		current := cluster.Objects[o.ID]
		if !isStatefulSet(current) {
			continue
		}
		if mayBeStuck(o, current) && !slices.Contains(pods, o.ID.Namespace) {
			pods = append(pods, o.ID.Namespace)
		}
		if changesClaims(o, current) && !slices.Contains(claims, o.ID.Namespace) {
			claims = append(claims, o.ID.Namespace)
		}
	}
	return pods, claims
}
