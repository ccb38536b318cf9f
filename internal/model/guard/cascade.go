package guard

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/object"
)

// A cascade is what the cluster removes along with the targets, less what stays.
type cascade struct {
	cluster   *live.Observation
	manifests map[object.ID]*object.Object
	needs     func(object.ID) []Need
	owners    live.Owners
	// crds gives the CRD of each kind that the manifests define.
	crds map[schema.GroupKind]object.ID

	targets map[object.ID]bool
	// stays holds every protected object, and kept the reasons of the targets among them.
	stays map[object.ID]bool
	kept  map[object.ID]string
}

func newCascade(r Request) *cascade {
	c := &cascade{cluster: r.Cluster, manifests: r.Manifests, needs: r.Needs, owners: live.IndexOwners(r.Cluster.Objects),
		crds: map[schema.GroupKind]object.ID{}, targets: map[object.ID]bool{}, stays: map[object.ID]bool{}, kept: map[object.ID]string{}}
	for _, id := range r.Targets {
		c.targets[id] = true
		if id.GroupKind() == kinds.CRD {
			c.crds[kinds.DefinedBy(c.content(id))] = id
		}
	}
	return c
}

// content returns an object as the cluster has it, or else as its manifest does, or nil.
func (c *cascade) content(id object.ID) map[string]any {
	if current := c.cluster.Objects[id]; current != nil && current.Content != nil {
		return current.Content.Object
	}
	if obj := c.manifests[id]; obj != nil {
		return obj.Object
	}
	return nil
}

func (c *cascade) removed(id object.ID) bool { return c.targets[id] && c.kept[id] == "" }

// Stays reports whether an object, a target or not, is protected.
func (c *cascade) Stays(id object.ID) bool { return c.stays[id] }

// Ancestors lists an object's owners, and theirs.
func (c *cascade) Ancestors(id object.ID) []object.ID { return c.owners.Ancestors(id) }

// ownerDepth stops a loop of owner references.
const ownerDepth = 32

// Goes reports whether an object is deleted, or is garbage collected once its owners are.
func (c *cascade) Goes(id object.ID) bool { return c.goes(id, 0) }

func (c *cascade) goes(id object.ID, depth int) bool {
	current := c.cluster.Objects[id]
	switch {
	case c.removed(id), current.Terminating():
		return true
	case current == nil || depth == ownerDepth || len(current.OwnerReferences) == 0:
		return false
	}
	return !slices.ContainsFunc(c.owners.Of(id), func(owner object.ID) bool { return !c.goes(owner, depth+1) })
}

// dependsOn lists the objects whose deletion removes or breaks an object.
func (c *cascade) dependsOn(id object.ID) []Need {
	kind := id.GroupKind()
	needs := []Need{{live.NamespaceID(id.Namespace), "holds"}, {cmp.Or(c.crds[kind], c.cluster.CRDID(kind)), "defines"}}
	// The garbage collector spares an object while any one of its owners is there.
	owners := c.owners.Of(id)
	if i := slices.IndexFunc(owners, func(owner object.ID) bool { return !c.Goes(owner) }); i >= 0 {
		owners = owners[i : i+1]
	}
	for _, owner := range owners {
		needs = append(needs, Need{owner, "owns"})
	}
	switch spec := field.Map(c.content(id), "spec"); kind {
	case kinds.Secret:
		needs = append(needs, Need{object.ID{Kind: kinds.ServiceAccount.Kind, Namespace: id.Namespace, Name: c.tokenAccount(id)}, "has the token"})
	case kinds.PVC:
		needs = append(needs, Need{object.ID{Kind: kinds.PV.Kind, Name: field.String(spec, "volumeName")}, "is bound to"})
	case kinds.PV:
		// The volume is destroyed when its claim goes, unless it is retained.
		if policy := field.String(spec, "persistentVolumeReclaimPolicy"); policy != "" && policy != "Retain" {
			pvc := object.ID{Kind: kinds.PVC.Kind, Namespace: field.String(spec, "claimRef", "namespace"), Name: field.String(spec, "claimRef", "name")}
			needs = append(needs, Need{pvc, "is bound to"})
		}
	}
	return slices.DeleteFunc(needs, func(need Need) bool { return need.ID.Name == "" })
}

// tokenAccount names the ServiceAccount whose deletion makes the token controller delete a Secret.
func (c *cascade) tokenAccount(secret object.ID) string {
	if current := c.cluster.Objects[secret]; current != nil {
		return current.Annotations[corev1.ServiceAccountNameKey]
	}
	return field.String(c.content(secret), "metadata", "annotations", corev1.ServiceAccountNameKey)
}

// A reason says why an object stays: as text after its name, and as a clause in a sentence about another.
type reason struct{ text, clause string }

// because makes a reason of a phrase that starts with a verb.
func because(phrase string) reason { return reason{phrase, "which " + phrase} }

type protection struct {
	id object.ID
	reason
}

// protect keeps an object, and all that it depends on or needs.
func (c *cascade) protect(p protection) {
	subject := p.id.Short() + ", " + p.clause
	if c.kept[p.id] != "" {
		subject = p.id.Short() + ", which stays"
	}
	for queue := []Need{{p.id, p.text}}; len(queue) > 0; queue = queue[1:] {
		next := queue[0]
		if c.stays[next.ID] {
			continue
		}
		c.stays[next.ID] = true
		if c.removed(next.ID) {
			c.kept[next.ID] = next.Reason
		}
		it := subject
		if next.ID != p.id {
			it = next.ID.Short() + ", kept for " + subject
		}
		needs := c.dependsOn(next.ID)
		if c.needs != nil {
			needs = append(needs, c.needs(next.ID)...)
		}
		for _, need := range needs {
			queue = append(queue, Need{need.ID, need.Reason + " " + it})
		}
	}
}

// takenBy finds the target whose deletion removes an object.
func (c *cascade) takenBy(id object.ID) (target object.ID, found bool) {
	seen := map[object.ID]bool{}
	for queue := []object.ID{id}; len(queue) > 0; queue = queue[1:] {
		if c.removed(queue[0]) {
			return queue[0], true
		}
		for _, need := range c.dependsOn(queue[0]) {
			if !seen[need.ID] {
				seen[need.ID], queue = true, append(queue, need.ID)
			}
		}
	}
	return object.ID{}, false
}
