package change

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/fieldowner"
	"kdag.dev/kdag/internal/model/guard"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/pods"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/object"
)

// scaleDown is the code of the finding that names the PVCs which a scale-down deletes.
const scaleDown = "scale-down"

// pvcsOf returns, as members, the PVCs that are not listed themselves, and were made by a StatefulSet that is listed or that a listed custom resource owns.
func pvcsOf(objects []*object.Object, cluster *live.Observation) (pvcs []record.Member) {
	listed, statefulSets := map[object.ID]bool{}, map[string][]*object.Object{}
	for _, o := range objects {
		listed[o.ID] = true
		if o.ID.GroupKind() == kinds.StatefulSet && !annotations.Read(o).Exists && !annotations.Read(o).Skip {
			statefulSets[o.ID.Namespace] = append(statefulSets[o.ID.Namespace], o)
		}
	}
	ownerOf := ownedStatefulSets(objects, cluster)
	for _, id := range slices.SortedFunc(maps.Keys(ownerOf), object.ID.Compare) {
		statefulSets[id.Namespace] = append(statefulSets[id.Namespace], cluster.Objects[id].Manifest())
	}
	for id, pvc := range cluster.Objects {
		if id.GroupKind() != kinds.PVC || listed[id] {
			continue
		}
		if i := slices.IndexFunc(statefulSets[id.Namespace], func(o *object.Object) bool { return made(o, cluster.Objects[o.ID], pvc) }); i >= 0 {
			statefulSet := statefulSets[id.Namespace][i]
			m := record.Member{ID: id, StatefulSet: statefulSet.ID.Name, Fingerprint: fieldowner.Fingerprint{UID: string(pvc.UID)}}
			m.Origin, m.Release.To = record.OriginOf(statefulSet.Source), statefulSet.Release
			if owner := ownerOf[statefulSet.ID]; owner != nil {
				m.Owner, m.Origin, m.Release.To = owner.ID, record.OriginOf(owner.Source), owner.Release
			}
			if m.Owner.Name == "" || len(pvc.OwnerReferences) == 0 { // one with an owner goes with that
				pvcs = append(pvcs, m)
			}
		}
	}
	slices.SortFunc(pvcs, func(a, b record.Member) int { return a.ID.Compare(b.ID) })
	return pvcs
}

// ownedStatefulSets gives, for each live StatefulSet that is not among some objects, the custom resource among them that owns it.
func ownedStatefulSets(objects []*object.Object, cluster *live.Observation) map[object.ID]*object.Object {
	listed, owners, ownerOf := map[object.ID]*object.Object{}, live.IndexOwners(cluster.Objects), map[object.ID]*object.Object{}
	for _, o := range objects {
		listed[o.ID] = o
	}
	for id, current := range cluster.Objects {
		if !isStatefulSet(current) || listed[id] != nil {
			continue
		}
		for _, ancestor := range owners.Ancestors(id) {
			if o := listed[ancestor]; o != nil && !kinds.BuiltIn(ancestor.GroupKind()) && !annotations.Read(o).Exists && !annotations.Read(o).Skip {
				ownerOf[id] = cmp.Or(ownerOf[id], o)
			}
		}
	}
	return ownerOf
}

// made reports a PVC with the name that a StatefulSet gives, and the labels of its selector, which its controller adds.
func made(statefulSet *object.Object, current, pvc *live.Object) bool {
	content := statefulSet.Object
	if current != nil && current.Content != nil {
		content = current.Content.Object
	}
	_, named := pods.PVCOrdinal(content, pvc.Name)
	return named && labels.ValidatedSetSelector(field.StringMap(content, "spec", "selector", "matchLabels")).Matches(labels.Set(pvc.Labels))
}

// scaledDownPVCs lists the PVCs that a StatefulSet's controller deletes once a manifest is applied.
// The live object must have been read whole, and be as the takeover leaves it.
func scaledDownPVCs(sent map[string]any, current *live.Object) (pvcs []object.ID) {
	now, wanted := field.Map(current.Content.Object, "spec"), field.Map(sent, "spec")
	const policy = "persistentVolumeClaimRetentionPolicy"
	// A field that the manifest leaves out goes back to its default only if it was kdag's.
	if cmp.Or(field.String(wanted, policy, "whenScaled"), field.String(now, policy, "whenScaled")) != "Delete" ||
		field.String(wanted, policy, "whenScaled") == "" && fieldowner.OnlyOurs(current, "whenScaled") {
		return nil
	}
	after := func(fallback int64, path ...string) int64 {
		if !fieldowner.OnlyOurs(current, path[len(path)-1]) {
			fallback = field.Int(now, fallback, path...)
		}
		return field.Int(wanted, fallback, path...)
	}
	first, start, replicas := field.Int(now, 0, "ordinals", "start"), after(0, "ordinals", "start"), after(1, "replicas")
	for ordinal := first; ordinal < first+field.Int(now, 1, "replicas"); ordinal++ {
		for _, template := range field.Maps(now, "volumeClaimTemplates") {
			if ordinal < start || ordinal >= start+replicas {
				name := fmt.Sprintf("%s-%s-%d", field.String(template, "metadata", "name"), current.Name, ordinal)
				pvcs = append(pvcs, object.ID{Kind: kinds.PVC.Kind, Namespace: current.Namespace, Name: name})
			}
		}
	}
	return pvcs
}

// checkScaleDowns refuses an apply that would make a StatefulSet's controller delete a PVC that must stay.
func (d *decider) checkScaleDowns() error {
	d.scaledDown = map[object.ID]guard.Permit{}
	for step, current := range d.updates {
		if !isStatefulSet(current) {
			continue
		}
		intent := d.write(step.ID).intentOf(step)
		takeover := intent.TakeOver(current)
		sent := d.write(step.ID).Outgoing(step, intent.Body, takeover)
		pvcs := slices.DeleteFunc(scaledDownPVCs(sent, takeover.After()), func(id object.ID) bool { return d.Cluster.Missing[id] })
		if len(pvcs) == 0 {
			continue
		}
		verdict := guard.Decide(guard.Request{Policy: d.policy, Purpose: guard.ScaleDown, Targets: pvcs, Cluster: d.Cluster})
		for _, id := range pvcs {
			if reason := verdict.Kept[id]; reason != "" {
				return refuse("%s: scaling %s down would delete %s, by its whenScaled: Delete, and that must stay (%s)",
					step.Object.Source, step.ID.Short(), id.Short(), reason)
			}
		}
		maps.Copy(d.scaledDown, verdict.Permits)
		d.warn(scaleDown, step.ID, "scaling %s down deletes %s", step.ID.Short(), listOf(pvcs))
	}
	return nil
}

// isStatefulSet reports one, which may be nil, that was read whole.
func isStatefulSet(current *live.Object) bool {
	return current != nil && current.Content != nil && current.ID().GroupKind() == kinds.StatefulSet
}
