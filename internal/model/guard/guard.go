// Package guard answers "may this be deleted?" for every delete of a user's
// object. It is pure, and the only source of a Permit.
//
// [Decide] runs each check over the objects to delete and over all that the
// cluster would remove along with them. What a check protects stays, and so
// does everything whose deletion would take it.
package guard

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/internal/model/selector"
	"kdag.dev/kdag/object"
)

// A Purpose is why objects are to be deleted.
type Purpose int

const (
	// Delete removes an input or a set.
	Delete Purpose = iota
	// Prune removes what has left a set.
	Prune
	// Replace removes an object in order to create it again, or a hook that has run.
	Replace
	// ScaleDown is for the PVCs that a StatefulSet's controller deletes when its replicas drop.
	ScaleDown
)

// A Policy is what holds for every delete of a run.
type Policy struct {
	// Set is zero for a run with no name, which has no Members.
	Set     record.Name
	Members map[object.ID]record.Member
	// Manifests are the objects of the input, and the recorded hooks of a delete.
	Manifests map[object.ID]*object.Object
	// Remaining holds the objects that an apply wants in the cluster.
	Remaining map[object.ID]bool
	// Selectors are the keep entries of the input's Configs and of the recorded ones.
	Selectors []selector.Selector
	// FormerSelectors are those of earlier Configs. They do not apply to members.
	FormerSelectors []selector.Selector

	// Releases holds those of the set, as NAMESPACE/NAME. Helm's records of them are the set's own. The value is true for one that stays.
	Releases map[string]bool

	DeleteData, DeleteForeign, Adopt bool
	// Uninstalls is set on a prune that the user asked for as a delete. The keep marks of both then count.
	Uninstalls bool
	// Confirmed, unless it is nil, holds all that the user agreed to lose. Nothing else may go.
	Confirmed map[types.UID]bool
}

// A Request is one question to the guard.
type Request struct {
	Policy
	Purpose Purpose
	Targets []object.ID
	// Cluster must have the cascade of the targets. It is nil for an offline plan, which gives no Permit.
	Cluster *live.Observation
	// Keep gives more targets to leave, each with its reason.
	Keep map[object.ID]string
	// Needed are objects that must stay for the sake of others.
	Needed []Need
	// Needs, which may be nil, lists what an object that stays needs in order to work.
	Needs func(object.ID) []Need
	// Updating holds the workloads that will have new pods before any target goes.
	Updating map[object.ID]bool
}

// A Need is an object that must stay. In Needed its reason is a whole phrase,
// and from Needs the start of one, such as "is needed to serve".
type Need struct {
	ID     object.ID
	Reason string
}

// A Permit allows the deletion of one object, as it was when the guard saw it.
// The zero value allows nothing.
type Permit struct{ object *live.Object }

// Object returns what may be deleted, or nil.
func (p Permit) Object() *live.Object { return p.object }

// Covers reports whether a later state of the object has all that the guard went by unchanged.
func (p Permit) Covers(current *live.Object) bool { return p.object.SameMarks(current) }

// A Verdict is the guard's answer.
type Verdict struct {
	// Kept gives the reason for each target that stays.
	Kept map[object.ID]string
	// Permits has one for each other target that is Present.
	Permits map[object.ID]Permit
	// Takes lists, for a target, the data and the objects of others that a flag lets go with it.
	Takes map[object.ID][]object.ID
	// Secrets lists, for a Namespace that goes, the Secrets that go with it and are no targets.
	Secrets map[object.ID][]object.ID
	// Claims lists, for a Secret, the PVCs whose data it may open.
	Claims map[object.ID][]object.ID

	*cascade
}

// PermitInCascade allows the deletion of an object that is no target, and that would go with the targets anyway.
func (v Verdict) PermitInCascade(id object.ID) (Permit, bool) {
	_, taken := v.takenBy(id)
	if current := v.cluster.Objects[id]; current != nil && !v.stays[id] && (taken || v.Goes(id)) {
		return Permit{current}, true
	}
	return Permit{}, false
}

// Decide says which targets may be deleted.
func Decide(r Request) Verdict {
	d := newDecision(r)
	// An object's own reason is more use than one that it inherits, so all own reasons are given first.
	own := d.findProtected(d.Targets)
	for _, p := range own {
		d.kept[p.id] = p.text
	}
	for _, p := range own {
		d.protect(p)
	}
	for _, need := range r.Needed {
		d.protect(protection{need.ID, reason{need.Reason, "which is still needed"}})
	}
	// To keep an owner is to keep its children, which may then hold a Namespace or use a target.
	all := slices.SortedFunc(maps.Keys(d.Cluster.Objects), object.ID.Compare)
	if d.offline {
		all = d.Targets
	}
	for before := -1; before != len(d.stays); {
		before = len(d.stays)
		for _, p := range d.findProtected(all) {
			d.protect(p)
		}
	}
	return d.verdict()
}

// A decision is a Request while it is answered.
type decision struct {
	Request
	*cascade
	offline bool
	sets    record.Sets
	// users gives the workloads that name each object, templateClaims the PVCs of each StatefulSet, and claimsOf those that go with each Secret.
	users, templateClaims, claimsOf map[object.ID][]object.ID
	// dependants gives another set that depends on each object.
	dependants map[object.ID]record.Name
	// setsIn gives another set that has members in each Namespace.
	setsIn map[object.ID]record.Name
}

func newDecision(r Request) *decision {
	d := &decision{Request: r, offline: r.Cluster == nil}
	if d.offline {
		d.Cluster = live.NewObservation()
	}
	d.cascade, d.sets = newCascade(d.Request), record.SetsIn(d.Cluster)
	d.templateClaims = d.indexTemplateClaims()
	d.users, d.claimsOf = d.indexUsers(), d.indexClaims()
	d.setsIn, d.dependants = record.IndexOthers(d.Cluster, d.Set, namespacesOf), record.NeededByOthers(d.Cluster, d.Set)
	return d
}

// findProtected gives the first check's reason for each object that has one and does not stay yet.
func (d *decision) findProtected(ids []object.ID) []protection {
	var found []protection
	for _, id := range ids {
		if d.stays[id] || !d.targets[id] && d.Cluster.Objects[id].Terminating() {
			continue
		}
		for _, c := range checks {
			if why := c.protects(d, id); why.text != "" {
				found = append(found, protection{id, why})
				break
			}
		}
	}
	return found
}

func (d *decision) verdict() Verdict {
	v := Verdict{Kept: d.kept, Permits: map[object.ID]Permit{}, Takes: map[object.ID][]object.ID{}, cascade: d.cascade}
	v.Claims, v.Secrets = d.claimsOf, map[object.ID][]object.ID{}
	for _, id := range slices.SortedFunc(maps.Keys(d.Cluster.Objects), object.ID.Compare) {
		switch current := d.Cluster.Objects[id]; {
		case d.removed(id):
			v.Permits[id] = Permit{current}
		case !d.stays[id] && !current.Terminating() && (d.holdsData(id) || d.isForeign(id)):
			if target, taken := d.takenBy(id); taken {
				v.Takes[target] = append(v.Takes[target], id)
			}
		}
		if namespace := live.NamespaceID(id.Namespace); d.removed(namespace) && d.isUnlistedSecret(id) {
			v.Secrets[namespace] = append(v.Secrets[namespace], id)
		}
	}
	return v
}

func (d *decision) isUnlistedSecret(id object.ID) bool {
	return id.GroupKind() == kinds.Secret && !d.targets[id] && !madeByCluster(d.Cluster.Objects[id]) && d.tokenAccount(id) == "" &&
		!d.isOwnHelmRecord(d.Cluster.Objects[id])
}
