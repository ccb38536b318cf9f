package observe

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/guard"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/object"
)

// A Scope says what is to be deleted.
type Scope struct {
	Purpose guard.Purpose
	Targets []object.ID
	Set     record.Name
	// Manifests stand in for the targets that were not read whole.
	Manifests []*object.Object
	// Orphans is set if what the targets own is to stay, and so need not be looked for.
	Orphans bool
}

// A cascade reads all that would go with some targets.
type cascade struct {
	*observer
	Scope
	manifests map[object.ID]*object.Object
	// present holds the targets that exist.
	present map[object.ID]bool
	// owned holds the Namespaces and CRDs that are no targets, and may go with an owner.
	owned map[object.ID]bool
	// found has what was listed, not all of which proves to bear on the targets.
	found *live.Observation
}

func newCascade(api client.API, cluster *live.Observation, scope Scope) *cascade {
	c := &cascade{observer: newObserver(api, cluster), Scope: scope, manifests: map[object.ID]*object.Object{}, present: map[object.ID]bool{},
		owned: map[object.ID]bool{}, found: live.NewObservation()}
	for _, o := range scope.Manifests {
		if kind := o.ID.GroupKind(); kind == kinds.CRD || kinds.IsWebhooks(kind) {
			c.manifests[o.ID] = o
		}
	}
	return c
}

// Cascade adds to an observation all that the cluster would remove or break along with some targets.
// Any object may own another, so it lists every kind in their namespaces, or for a cluster-scoped target in all.
func Cascade(ctx context.Context, api client.API, cluster *live.Observation, scope Scope) error {
	if len(scope.Targets) == 0 {
		return nil
	}
	ctx = client.WithoutListener(ctx)
	if err := api.Discover(ctx, time.Now().Add(-discoveryAge)); err != nil {
		return err
	}
	c := newCascade(api, cluster, scope)
	unread := slices.DeleteFunc(slices.Clone(scope.Targets), func(id object.ID) bool { return cluster.Presence(id) != live.Unknown || cluster.Errors[id] != nil })
	client.InParallel(unread, func(_ int, id object.ID) { c.read(ctx, id, client.Whole) })
	area := newArea()
	for _, id := range scope.Targets {
		// A StatefulSet's PVCs outlive it.
		c.present[id] = cluster.Objects[id] != nil
		if !scope.Orphans && (c.present[id] || id.GroupKind() == kinds.StatefulSet && !cluster.Missing[live.NamespaceID(id.Namespace)]) {
			area.around(id)
		}
	}
	var work sync.WaitGroup
	work.Go(func() { c.listArea(ctx, area) })
	work.Go(func() { c.listUsers(ctx) })
	work.Go(func() { c.readWebhooks(ctx) })
	work.Wait()
	c.keepRelevant(ctx, area)
	for owned := c.ownedContainers(); !owned.empty(); owned = c.ownedContainers() {
		c.listArea(ctx, owned)
		c.keepRelevant(ctx, owned)
	}
	if c.namesOtherSet(scope.Set) && !cluster.AllSets {
		c.readSets(ctx, c.Set.Namespace)
	}
	return cmp.Or(ctx.Err(), c.failure)
}

// Contents is the last look at what a Namespace or a CRD holds. The scope and
// the earlier observation are those of the whole removal.
func Contents(ctx context.Context, api client.API, container object.ID, scope Scope, earlier *live.Observation) (*live.Observation, error) {
	ctx = client.WithoutListener(ctx)
	if container.GroupKind() == kinds.Namespace {
		if err := api.Discover(ctx, time.Now().Add(-discoveryAge)); err != nil {
			return nil, err
		}
	}
	c, area := newCascade(api, live.NewObservation(), scope), newArea()
	c.known = live.IndexOwners(earlier.Objects)
	if crd := earlier.Objects[container]; crd != nil && crd.Content != nil {
		c.manifests[container] = crd.Manifest()
	}
	area.inside(container)
	c.listArea(ctx, area)
	c.keepRelevant(ctx, area)
	return c.cluster, cmp.Or(ctx.Err(), c.failure)
}

// keepRelevant moves into the observation what was found and bears on the targets, with its owners.
func (c *cascade) keepRelevant(ctx context.Context, a area) {
	c.listVolumes(ctx, a)
	all := c.cluster.With(c.found)
	owners := live.IndexOwners(all.Objects)
	for id, obj := range c.found.Objects {
		ancestors := owners.Ancestors(id)
		if c.cluster.Objects[id] != nil || c.bearsOn(obj, a) || slices.ContainsFunc(ancestors, c.goes) {
			for _, kept := range append(ancestors, id) {
				c.cluster.Set(kept, all.Objects[kept], nil)
			}
		}
	}
	c.found = live.NewObservation()
	c.readOwners(ctx)
}

// bearsOn reports an object that a target holds, defines, is bound to or may be used by.
func (c *cascade) bearsOn(o *live.Object, a area) bool {
	id, near := o.ID(), a.near[o.Namespace]
	if a.namespaces[o.Namespace] || a.crds[c.cluster.CRDID(id.GroupKind())] {
		return true
	}
	switch id.GroupKind() {
	case kinds.PVC:
		return near || c.present[object.ID{Kind: kinds.PV.Kind, Name: field.String(o.Manifest().Object, "spec", "volumeName")}]
	case kinds.PV:
		return a.near[field.String(o.Manifest().Object, "spec", "claimRef", "namespace")]
	case kinds.Secret:
		return near && o.Annotations[corev1.ServiceAccountNameKey] != ""
	case kinds.Pod, kinds.Job, kinds.CronJob, kinds.Deployment, kinds.DaemonSet, kinds.StatefulSet:
		return near && o.Content != nil
	}
	return false
}

// goes reports a target, or an instance of a CRD that may go. What it owns is in the cascade.
func (c *cascade) goes(id object.ID) bool {
	crd := c.cluster.CRDID(id.GroupKind())
	return c.present[id] || c.present[crd] || c.owned[crd]
}

// ownedContainers finds the Namespaces and CRDs that go with an owner, and that no earlier call has found.
func (c *cascade) ownedContainers() area {
	found, owners := newArea(), live.IndexOwners(c.cluster.Objects)
	for id := range c.cluster.Objects {
		kind := id.GroupKind()
		if kind != kinds.Namespace && kind != kinds.CRD || c.present[id] || c.owned[id] || !slices.ContainsFunc(owners.Ancestors(id), c.goes) {
			continue
		}
		c.owned[id] = true
		found.inside(id)
		found.everywhere = found.everywhere || kind == kinds.CRD // its instances may own anything
	}
	return found
}
