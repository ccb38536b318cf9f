package guard

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/object"
)

// WouldKeep returns those of some objects that a delete with no flags would keep, once all of them are in the cluster.
// It goes by the objects alone, and by the keep marks of the policy.
func WouldKeep(objects []*object.Object, policy Policy) map[object.ID]string {
	r := Request{Policy: Policy{Members: map[object.ID]record.Member{}, Manifests: map[object.ID]*object.Object{}, Selectors: policy.Selectors},
		Purpose: Delete, Cluster: live.NewObservation()}
	add := func(id object.ID, current *live.Object) {
		current.SetGroupVersionKind(id.GroupKind().WithVersion("v1"))
		current.Namespace, current.Name, current.UID = id.Namespace, id.Name, types.UID(id.String())
		r.Cluster.Set(id, current, nil)
		r.Targets = append(r.Targets, id)
	}
	for _, o := range objects {
		r.Manifests[o.ID], r.Members[o.ID] = o, record.Member{ID: o.ID, Release: record.ReleaseRef{To: o.Release}, Keep: policy.Members[o.ID].Keep}
		add(o.ID, &live.Object{Content: &o.Unstructured})
		if o.ID.GroupKind() != kinds.StatefulSet {
			continue
		}
		for _, template := range field.Maps(o.Object, "spec", "volumeClaimTemplates") {
			claim := &live.Object{}
			if field.String(o.Object, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted") == "Delete" {
				claim.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: o.ID.Kind, Name: o.ID.Name, UID: types.UID(o.ID.String())}}
			}
			add(object.ID{Kind: kinds.PVC.Kind, Namespace: o.ID.Namespace, Name: field.String(template, "metadata", "name") + "-" + o.ID.Name + "-0"}, claim)
		}
	}
	return Decide(r).Kept
}
