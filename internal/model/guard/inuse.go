package guard

import (
	"slices"

	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/pods"
	"kdag.dev/kdag/object"
)

// checkInUse leaves, on a prune, what a live pod or an unfinished Job names. A
// PVC is left on a delete too, where it would only hang until its user had gone.
func checkInUse(d *decision, id object.ID) reason {
	if d.Purpose != Prune && (d.Purpose != Delete || id.GroupKind() != kinds.PVC) {
		return reason{}
	}
	for _, user := range d.users[id] {
		// A StatefulSet's new pods have the PVCs of the old.
		updating := user.GroupKind() != kinds.StatefulSet && slices.ContainsFunc(append(d.Ancestors(user), user), func(workload object.ID) bool {
			return d.Updating[workload] && workload.GroupKind() != kinds.CronJob // which leaves its running Jobs as they are
		})
		if _, goes := d.takenBy(user); !goes && !d.Goes(user) && !updating {
			return because("is in use by " + user.Short())
		}
	}
	return reason{}
}

func (d *decision) indexUsers() map[object.ID][]object.ID {
	users := map[object.ID][]object.ID{}
	statefulSets, pvcs := map[string][]object.ID{}, []object.ID{}
	for id, current := range d.Cluster.Objects {
		switch kind := id.GroupKind(); {
		case kind == kinds.PVC:
			pvcs = append(pvcs, id)
		case current.Content == nil:
		case kind == kinds.StatefulSet:
			statefulSets[id.Namespace] = append(statefulSets[id.Namespace], id)
		case (kind == kinds.Pod || kind == kinds.Job) && !current.Ended():
			for _, template := range pods.Templates(current.Manifest()) {
				for _, reference := range template.References(id.Namespace) {
					// A pod that is shutting down has read its configuration, and may still be writing its data.
					if !current.Terminating() || kind != kinds.Pod || reference.ID.GroupKind() == kinds.PVC {
						users[reference.ID] = append(users[reference.ID], id)
					}
				}
			}
		}
	}
	for _, pvc := range pvcs {
		for _, id := range statefulSets[pvc.Namespace] {
			if _, made := pods.PVCOrdinal(d.content(id), pvc.Name); made {
				users[pvc] = append(users[pvc], id)
			}
		}
	}
	for _, ids := range users {
		slices.SortFunc(ids, object.ID.Compare)
	}
	return users
}
