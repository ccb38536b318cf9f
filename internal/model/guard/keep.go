package guard

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/fieldowner"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/internal/model/selector"
	"kdag.dev/kdag/object"
)

// KeepOf reads an object's own keep marks, and the keep selectors of Configs.
func KeepOf(obj *object.Object, selectors []selector.Selector) record.Keep {
	declared := annotations.Read(obj)
	keep := record.Keep{OnDelete: declared.KeepOnDelete, OnPrune: declared.KeepOnPrune}
	if Selects(selectors, obj) {
		return keep.Or(record.Keep{OnDelete: annotations.InConfig, OnPrune: annotations.InConfig})
	}
	return keep
}

// Selects reports whether any of some selectors matches an object.
func Selects(selectors []selector.Selector, obj *object.Object) bool {
	return slices.ContainsFunc(selectors, func(s selector.Selector) bool { return s.Matches(obj) })
}

// checkKeep gives way to no flag. A mark counts in the manifest, in the record and on the live object.
func checkKeep(d *decision, id object.ID) reason {
	member, isMember := d.Members[id]
	keep := member.Keep
	if obj := d.Manifests[id]; obj != nil {
		keep = KeepOf(obj, d.Selectors).Or(keep)
	}
	if current := d.Cluster.Objects[id]; current != nil && (d.targets[id] || !madeByCluster(current)) {
		selectors := d.Selectors
		if !isMember || member.Inherited {
			selectors = slices.Concat(selectors, d.FormerSelectors)
		}
		keep = keep.Or(liveKeep(current, member.Source(), selectors, d.targets[id]))
	}
	mark := keep.OnDelete
	if d.Purpose == Prune || d.Purpose == ScaleDown {
		mark = keep.OnPrune
	}
	if d.Uninstalls && d.Purpose == Prune {
		mark = cmp.Or(keep.OnDelete, mark)
	}
	if mark == annotations.InConfig {
		return reason{mark.Reason(), "which the Config keeps"}
	}
	return reason{mark.Reason(), "which is " + mark.Reason()}
}

// copiedKinds are those whose labels and annotations a built-in controller copies from their owner.
var copiedKinds = []schema.GroupKind{kinds.ReplicaSet, kinds.Pod, kinds.Job, {Group: "apps", Kind: "ControllerRevision"}}

func liveKeep(current *live.Object, source object.Source, selectors []selector.Selector, target bool) record.Keep {
	obj := current.Manifest()
	obj.Source = source
	if target || metav1.GetControllerOfNoCopy(current) == nil || !slices.Contains(copiedKinds, obj.ID.GroupKind()) {
		return KeepOf(obj, selectors)
	}
	// A copy outlives the owner's own mark, so on these only one that was added later counts.
	keep := KeepOf(obj, nil)
	key := cmp.Or(keep.OnDelete, keep.OnPrune).Key()
	if key == "" || !fieldowner.SetOutsideKubernetes(current, key) {
		return record.Keep{}
	}
	return keep
}

// madeByCluster reports an object that every namespace gets by itself, or that is kdag's own storage.
func madeByCluster(current *live.Object) bool {
	switch kind := current.ID().GroupKind(); kind {
	case kinds.ServiceAccount:
		return current.Name == "default"
	case kinds.ConfigMap:
		return current.Name == "kube-root-ca.crt"
	default:
		return slices.Contains(kinds.Ephemeral, kind) || record.IsStorage(current, kind)
	}
}
