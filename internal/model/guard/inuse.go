package guard

import (
	"slices"

	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/pods"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/object"
)

// checkInUse leaves, on a prune, what any pod, unfinished Job or pod template names. A delete leaves what the pods of
// a kept target name, and any PVC in use, which would only hang until its user had gone.
func checkInUse(d *decision, id object.ID) reason {
	if d.Purpose != Prune && d.Purpose != Delete {
		return reason{}
	}
	for _, user := range d.users[id] {
		family := append(d.Ancestors(user), user)
		if d.Purpose == Delete && id.GroupKind() != kinds.PVC && !slices.ContainsFunc(family, func(o object.ID) bool { return d.kept[o] != "" }) {
			continue
		}
		// A StatefulSet's new pods have the PVCs of the old, and a CronJob leaves its running Jobs as they are.
		updating := !slices.Contains(d.templateClaims[user], id) && slices.ContainsFunc(family, func(workload object.ID) bool {
			return d.Updating[workload] && (workload.GroupKind() != kinds.CronJob || workload == user)
		})
		if _, goes := d.takenBy(user); !goes && !d.Goes(user) && !updating {
			return because("is in use by " + user.Short())
		}
	}
	return reason{}
}

func (d *decision) indexUsers() map[object.ID][]object.ID {
	users := map[object.ID][]object.ID{}
	for id, current := range d.Cluster.Objects {
		kind := id.GroupKind()
		// A Deployment keeps old ReplicaSets that run nothing.
		if !kinds.IsWorkload(kind) || current.Content == nil || current.Ended() || kind == kinds.ReplicaSet && len(current.OwnerReferences) > 0 {
			continue
		}
		for _, pvc := range d.templateClaims[id] {
			users[pvc] = append(users[pvc], id)
		}
		for _, template := range pods.Templates(current.Manifest()) {
			for _, reference := range template.References(id.Namespace) {
				// A pod that is shutting down has read its configuration, and may still be writing its data.
				if !current.Terminating() || kind != kinds.Pod || reference.ID.GroupKind() == kinds.PVC {
					users[reference.ID] = append(users[reference.ID], id)
				}
			}
		}
	}
	for _, ids := range users {
		slices.SortFunc(ids, object.ID.Compare)
	}
	return users
}

// indexTemplateClaims gives the PVCs that each StatefulSet's claim templates name.
func (d *decision) indexTemplateClaims() map[object.ID][]object.ID {
	statefulSets, claims := map[string][]object.ID{}, map[object.ID][]object.ID{}
	for id := range d.Cluster.Objects {
		if id.GroupKind() == kinds.StatefulSet {
			statefulSets[id.Namespace] = append(statefulSets[id.Namespace], id)
		}
	}
	for pvc := range d.Cluster.Objects {
		if pvc.GroupKind() != kinds.PVC {
			continue
		}
		for _, id := range statefulSets[pvc.Namespace] {
			if _, made := pods.PVCOrdinal(d.content(id), pvc.Name); made {
				claims[id] = append(claims[id], pvc)
			}
		}
	}
	return claims
}

// checkDependedOn leaves, on a prune, what another set has declared that it depends on, and all of a release that another set needs.
func checkDependedOn(d *decision, id object.ID) reason {
	set, found := d.dependants[id]
	if release := d.Members[id].Release; !found && release.To != nil && !d.Releases[release.String()] {
		set, found = d.dependants[record.ReleaseID(release.String())]
	}
	if !found || d.Purpose != Prune || d.DeleteForeign {
		return reason{}
	}
	return because("is a dependency of set " + set.String() + "; --delete-foreign removes it")
}
