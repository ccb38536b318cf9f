package guard

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/object"
)

// A check gives the reason why one object must stay, or the zero reason. The
// object is a target, or is Present and might go with one.
type check struct {
	name     string
	protects func(*decision, object.ID) reason
}

// checks run in this order, and the first reason is the one that is shown.
var checks = []check{
	{"unknown", checkUnknown},
	{"record", checkRecord},
	{"owner", checkOwner},
	{"given", checkGiven},
	{"keep", checkKeep},
	{"remaining", checkRemaining},
	{"data", checkData},
	{"system", checkSystemNamespace},
	{"unlisted", checkUnlisted},
	{"foreign", checkForeign},
	{"other-sets", checkOtherSets},
	{"in-use", checkInUse},
	{"password", checkPassword},
	{"depended-on", checkDependedOn},
	{"webhook", checkWebhookBackend},
	{"confirmed", checkConfirmed},
}

func checkUnknown(d *decision, id object.ID) reason {
	if d.offline || d.Cluster.Presence(id) != live.Unknown {
		return reason{}
	}
	return reason{whyUnreadable(d.Cluster, id), "which could not be read"}
}

// whyUnreadable says why an Unknown object stays.
func whyUnreadable(cluster *live.Observation, id object.ID) string {
	text := "it could not be read, and so is not known to be gone"
	if err := cluster.Errors[id]; err != nil {
		text += ": " + err.Error()
	}
	return text
}

func checkRecord(d *decision, id object.ID) reason {
	if current := d.Cluster.Objects[id]; d.targets[id] && current != nil && record.IsStorage(current, id.GroupKind()) {
		return because("is part of a set's record")
	}
	return reason{}
}

func checkGiven(d *decision, id object.ID) reason {
	if !d.targets[id] {
		return reason{}
	}
	return reason{d.Keep[id], "which stays"}
}

func checkRemaining(d *decision, id object.ID) reason {
	if !d.Remaining[id] || d.targets[id] {
		return reason{}
	}
	return reason{"is in the input", "which is in the input and still needs it"}
}

func checkData(d *decision, id object.ID) reason {
	if d.DeleteData || !d.holdsData(id) {
		return reason{}
	}
	return because("holds data; --delete-data removes it")
}

func (d *decision) holdsData(id object.ID) bool {
	if !kinds.IsData(id.GroupKind()) || d.targets[id] {
		return kinds.IsData(id.GroupKind())
	}
	owners := d.Cluster.Objects[id].OwnerReferences
	if id.GroupKind() == kinds.PV {
		return len(owners) > 0 // otherwise it goes only with its PVC, which is checked itself
	}
	// The PVC of an ephemeral volume is scratch space, and goes with its pod.
	return len(owners) == 0 || slices.ContainsFunc(owners, func(owner metav1.OwnerReference) bool { return owner.Kind != kinds.Pod.Kind })
}

func checkSystemNamespace(_ *decision, id object.ID) reason {
	if id.GroupKind() != kinds.Namespace || !slices.Contains(kinds.SystemNamespaces, id.Name) {
		return reason{}
	}
	return because("is part of the cluster")
}

// checkUnlisted gives way to no flag, since what was not seen may be marked keep.
func checkUnlisted(d *decision, id object.ID) reason {
	if d.Cluster.Unlisted[id] == "" {
		return reason{}
	}
	return because("may hold data or others' objects, and could not be checked (" + d.Cluster.Unlisted[id] + ")")
}

// checkConfirmed stops a run from removing more than the user was shown.
func checkConfirmed(d *decision, id object.ID) reason {
	current := d.Cluster.Objects[id]
	if d.Confirmed == nil || current == nil || d.Confirmed[current.UID] {
		return reason{}
	}
	// A workload that was shown may have made new pods since.
	shownOwner := slices.ContainsFunc(d.Ancestors(id), func(owner object.ID) bool { return d.Confirmed[d.Cluster.Objects[owner].UID] })
	if d.targets[id] || d.holdsData(id) || d.isForeign(id) && !shownOwner {
		return because("was not in the plan that was confirmed")
	}
	return reason{}
}
