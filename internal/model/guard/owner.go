package guard

import (
	"slices"
	"strings"

	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/fieldowner"
	"kdag.dev/kdag/internal/model/helmrelease"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/object"
)

// checkOwner leaves a target that someone else has taken.
func checkOwner(d *decision, id object.ID) reason {
	current := d.Cluster.Objects[id]
	if !d.targets[id] || current == nil {
		return reason{}
	}
	if d.Set.Given() && d.Purpose != Replace && d.Purpose != ScaleDown {
		if text := d.NotOwnedReason(current, d.sets); text != "" {
			return because(text)
		}
		return reason{}
	}
	switch owner := d.OtherOwner(current, d.sets); {
	case owner == "" || d.DeleteForeign || d.Adopt && d.Purpose != Delete || d.Purpose == ScaleDown && !fieldowner.Applied(current):
		return reason{}
	case d.Purpose == Delete:
		return because("belongs to " + owner + "; --delete-foreign removes it")
	default:
		return because("belongs to " + owner)
	}
}

// NotOwnedReason says why a live object is not the set's to remove, or is empty.
func (p Policy) NotOwnedReason(current *live.Object, sets record.Sets) string {
	const lost = "is no longer this set's: "
	switch owner := p.OtherOwner(current, sets); {
	case owner != "":
		return lost + "it belongs to " + owner
	case !p.Set.Owns(p.Members[current.ID()], current):
		return lost + "someone else has taken it, or made it anew"
	}
	return ""
}

// OtherOwner names the set or the tool that has an object, or is empty.
func (p Policy) OtherOwner(current *live.Object, sets record.Sets) string {
	id := current.ID()
	member, installer := p.Members[id], fieldowner.InstallerOf(current)
	// A controller copies labels from an owner or a template to what it makes.
	copied := len(current.OwnerReferences) > 0 || member.StatefulSet != ""
	if set := sets.Other(current, p.Set); set != "" && (!copied || fieldowner.Written(current)) {
		return set
	}
	switch {
	case member.Inherited && installer.ID == member.AdoptedFrom:
		return ""
	case installer.Wrote && installer.HelmOrKapp(): // adoption took their fields, so they have written since
	case installer.ID == member.AdoptedFrom, copied && !installer.Wrote:
		return ""
	case !installer.Wrote && HasMark(p.Manifests[id], installer.Key):
		return ""
	}
	return installer.ID.Describe()
}

// HasMark reports whether a manifest, which may be nil, has that label or annotation itself.
func HasMark(obj *object.Object, key string) bool {
	return obj != nil && (field.String(obj.Object, "metadata", "annotations", key) != "" || field.String(obj.Object, "metadata", "labels", key) != "")
}

// checkForeign protects what is someone else's, and so the Namespace or CRD that would take it.
func checkForeign(d *decision, id object.ID) reason {
	if d.DeleteForeign || !d.isForeign(id) {
		return reason{}
	}
	return because("is not part of this; --delete-foreign removes it")
}

// isForeign reports an object that is not the run's: a workload, a custom resource, a set, or whatever a person or another tool has made.
func (d *decision) isForeign(id object.ID) bool {
	current, kind := d.Cluster.Objects[id], id.GroupKind()
	if d.targets[id] || d.isOurs(current) || d.isOwnHelmRecord(current) {
		return false
	}
	if set := current.Labels[record.IDLabel]; set != "" && len(current.OwnerReferences) == 0 {
		return set != d.Set.ID()
	}
	switch {
	case madeByCluster(current), kind == kinds.PV && len(current.OwnerReferences) == 0:
		return false
	// A StatefulSet's PVCs have the labels of its templates, where kapp put its own.
	case d.OtherOwner(current, d.sets) != "" && (kind != kinds.PVC || fieldowner.Applied(current) || fieldowner.InstallerOf(current).Wrote):
		return true
	}
	// A token is of no use without its ServiceAccount, and must not keep access open.
	isToken := kind == kinds.Secret && d.tokenAccount(id) != ""
	deployed := fieldowner.Deployed(current) && !isToken && (!d.Set.Given() || current.Labels[record.PartOfLabel] != d.Set.ID())
	return (kinds.IsWorkload(kind) || !kinds.BuiltIn(kind) || deployed) && !d.Goes(id) && !slices.ContainsFunc(d.Ancestors(id), d.isDeleteHook)
}

// isDeleteHook reports an object of the run's own that nothing wants in the cluster, though it is no target.
func (d *decision) isDeleteHook(id object.ID) bool {
	return d.Purpose == Delete && !d.targets[id] && !d.stays[id] && d.isOurs(d.Cluster.Objects[id])
}

// isOurs reports an object that this input or set made and that is no target, as a delete hook's is.
func (d *decision) isOurs(current *live.Object) bool {
	_, member := d.Members[current.ID()]
	return (member || d.Manifests[current.ID()] != nil) && fieldowner.Applied(current) && current.Labels[record.PartOfLabel] == d.Set.ID()
}

// checkOtherSets keeps a Namespace in which another set's record says that it has members.
func checkOtherSets(d *decision, id object.ID) reason {
	set, found := d.setsIn[id]
	if !found || d.DeleteForeign {
		return reason{}
	}
	return because("holds objects of set " + set.String() + "; --delete-foreign removes them")
}

// namespacesOf lists the Namespaces in which a set's record says that it has members.
func namespacesOf(parent *live.Object) (ids []object.ID) {
	for namespace := range strings.SplitSeq(parent.Annotations[record.NamespacesAnnotation], ",") {
		ids = append(ids, live.NamespaceID(namespace))
	}
	return ids
}

func (d *decision) isOwnHelmRecord(current *live.Object) bool {
	_, own := d.Releases[helmrelease.ReleaseOf(current)]
	return own
}
