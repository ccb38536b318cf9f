package planner

import (
	"cmp"
	"maps"
	"slices"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/guard"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/object"
)

// settleWhatStays asks the guard which removals must become keeps, before any edge is made.
func (b *deletion) settleWhatStays(needed []guard.Need) {
	request := b.guardRequest(needed)
	b.verdict = guard.Decide(request)
	for _, n := range b.objects {
		if reason, kept := b.verdict.Kept[n.ID]; kept {
			n.Action, n.Reason = ActionKeep, reason
		}
	}
	if request.Cluster != nil {
		b.index = b.with(b.cascadedResources(request.Cluster))
	}
}

func (b *deletion) guardRequest(needed []guard.Need) guard.Request {
	r := guard.Request{Keep: b.facts.Keep, Needed: needed, Needs: b.neededBy, Policy: guard.Policy{
		Manifests: map[object.ID]*object.Object{}, Selectors: b.config.KeepSelectors(), DeleteData: b.DeleteData, DeleteForeign: b.DeleteForeign}}
	if b.removal == ActionPrune {
		r.Purpose = guard.Prune
	}
	for _, n := range b.objects {
		r.Manifests[n.ID] = n.Object
		if n.Action.Removes() {
			r.Targets = append(r.Targets, n.ID)
		}
	}
	for _, id := range slices.SortedFunc(maps.Keys(b.facts.Keep), object.ID.Compare) {
		if b.byID[id] == nil && b.Cluster.Live[id] != nil {
			r.Needed = append(r.Needed, guard.Need{ID: id, Reason: b.facts.Keep[id]})
		}
	}
	if b.Cluster.online() {
		r.Cluster = b.Cluster.observation()
	} else if !b.DeleteData {
		for _, n := range filter(b.byKind[kinds.StatefulSet], hasClaimTemplates) {
			r.Needed = append(r.Needed, guard.Need{ID: live.NamespaceID(n.ID.Namespace), Reason: "holds the claims of " + n.ID.Short() + "; --delete-data removes them"})
			for _, used := range n.references() {
				if used.ID.GroupKind() == kinds.Secret && !used.Pull {
					r.Needed = append(r.Needed, guard.Need{ID: used.ID, Reason: "may hold the password to the claims of " + n.ID.Short()})
				}
			}
		}
	}
	return r
}

func hasClaimTemplates(n *node) bool {
	return len(field.Maps(n.Object.Object, "spec", "volumeClaimTemplates")) > 0
}

// observation converts a snapshot for the guard.
func (s Snapshot) observation() *live.Observation {
	cluster := &live.Observation{Objects: make(map[object.ID]*live.Object, len(s.Live)), Unlisted: s.Unchecked, Resources: s.Resources, AllSets: true}
	for id, metadata := range s.Live {
		obj := &live.Object{PartialObjectMetadata: *metadata}
		obj.SetGroupVersionKind(id.GroupKind().WithVersion(cmp.Or(metadata.GroupVersionKind().Version, "v1")))
		obj.Namespace, obj.Name = id.Namespace, id.Name
		cluster.Objects[id] = obj
	}
	return cluster
}

// cascadedResources gives a step to each custom resource that goes with the input
// and needs its operator to do so, or that the user would not expect to lose.
// It gives one to a StatefulSet whose claims are removed too: they wait for its pods,
// and the garbage collector may take a minute to notice a new kind of owner.
func (b *deletion) cascadedResources(cluster *live.Observation) (nodes []*node) {
	removed := func(n *node) bool { return n != nil && n.Action.Removes() }
	holdsClaim := map[object.ID]bool{}
	for pvc, statefulSet := range b.facts.ClaimUsers {
		holdsClaim[statefulSet] = holdsClaim[statefulSet] || removed(b.byID[pvc])
	}
	for _, id := range slices.SortedFunc(maps.Keys(cluster.Objects), object.ID.Compare) {
		crd, current := b.definitions[id.GroupKind()], cluster.Objects[id]
		if crd == nil && !holdsClaim[id] || b.byID[id] != nil || b.verdict.Stays(id) {
			continue
		}
		var reason string
		switch goes := b.verdict.Goes(id); {
		case goes && (len(current.Finalizers) > 0 || holdsClaim[id]):
			reason = "goes with its owner"
		case !goes && crd != nil && (removed(crd) || removed(b.find(kinds.Namespace, "", id.Namespace))):
			reason = "is not part of this, and goes by --delete-foreign"
		default:
			continue
		}
		obj := current.Manifest()
		obj.SetAnnotations(nil)
		nodes = append(nodes, &node{Step: Step{ID: id, Object: obj, Action: b.removal, Reason: reason}, declares: annotations.Read(obj), cascaded: true})
	}
	return nodes
}
