package observe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"kdag.dev/kdag/internal/kube/apierr"
	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/kube/watch"
	"kdag.dev/kdag/internal/model/guard"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/readiness"
)

// An area is the part of a cluster to list.
type area struct {
	// namespaces and crds go, and take all that is in them.
	namespaces map[string]bool
	crds       map[object.ID]bool
	// near holds those namespaces too, and each in which a target may own something.
	near map[string]bool
	// everywhere is set for a cluster-scoped target, which may own anything anywhere.
	everywhere bool
}

func newArea() area {
	return area{namespaces: map[string]bool{}, crds: map[object.ID]bool{}, near: map[string]bool{}}
}

func (a *area) empty() bool { return len(a.near) == 0 && len(a.crds) == 0 && !a.everywhere }

// inside adds the contents of an object, if it is a Namespace or a CRD.
func (a *area) inside(id object.ID) {
	switch id.GroupKind() {
	case kinds.Namespace:
		a.namespaces[id.Name], a.near[id.Name] = true, true
	case kinds.CRD:
		a.crds[id] = true
	}
}

// around adds the contents of an object, and all that it may own.
func (a *area) around(id object.ID) {
	a.inside(id)
	if id.Namespace == "" {
		a.everywhere = true
	} else {
		a.near[id.Namespace] = true
	}
}

// listArea lists, by metadata, each kind that the cluster would delete from an area.
func (c *cascade) listArea(ctx context.Context, a area) {
	var work sync.WaitGroup
	defer work.Wait()
	for crd := range a.crds {
		work.Go(func() {
			if err := c.listInstances(ctx, crd); err != nil {
				c.markUnlisted(crd, err)
			}
		})
	}
	if len(a.namespaces) > 0 || c.Purpose == guard.Prune {
		// A record names the namespaces of its members and what it depends on, wherever it is itself.
		work.Go(func() { c.readSets(ctx, c.Set.Namespace) })
	}
	resources, down := c.api.Stored()
	for _, group := range down {
		for namespace := range a.namespaces {
			if !c.removesAPI(group) {
				c.markUnlisted(live.NamespaceID(namespace), fmt.Errorf("API group %s %w", group, client.ErrGroupDown))
			}
		}
	}
	for _, resource := range resources {
		kind := resource.GroupKind()
		if slices.Contains(kinds.Ephemeral, kind) || kind == kinds.PV || a.crds[c.cluster.CRDID(kind)] || !resource.Namespaced && !a.everywhere {
			continue
		}
		q := client.Query{Resource: resource}
		if kind == kinds.PVC || kind == kinds.StatefulSet {
			q.Depth = client.Whole
		}
		work.Go(func() { c.listIn(ctx, q, a) })
	}
}

// listIn lists one kind in an area.
func (c *cascade) listIn(ctx context.Context, q client.Query, a area) {
	if a.everywhere || len(a.near) > watch.FewNamespaces {
		objects, err := c.list(ctx, q, func(o *live.Object) bool {
			return a.near[o.Namespace] || a.everywhere && (len(o.OwnerReferences) > 0 || q.GroupKind() == kinds.PVC)
		})
		c.collect(objects)
		if err != nil && a.everywhere {
			c.listFailed(q, a, err)
		}
		if err == nil || !q.Namespaced || apierr.NoRoute(err) {
			return
		}
	}
	client.InParallel(slices.Collect(maps.Keys(a.near)), func(_ int, namespace string) {
		q := q
		q.Namespace = namespace
		objects, err := c.list(ctx, q, everything)
		c.collect(objects)
		if err != nil {
			c.listFailed(q, a, err)
		}
	})
}

func (c *cascade) collect(objects []*live.Object) {
	c.locked(func() {
		for _, o := range objects {
			c.found.Set(o.ID(), o, nil)
		}
	})
}

// listFailed marks the targets that may hold or own what a list would have shown.
// A lack of rights marks few, or a user with rights to some kinds could delete nothing.
func (c *cascade) listFailed(q client.Query, a area, err error) {
	kind, forbidden := q.GroupKind(), apierrors.IsForbidden(err)
	switch {
	case apierr.NoRoute(err), apierrors.IsMethodNotSupported(err), c.removesAPI(kind.Group):
		return
	case !forbidden && kinds.BuiltIn(kind):
		c.locked(func() { c.failure = cmp.Or(c.failure, fmt.Errorf("list %s: %w", q.Plural, err)) })
	case a.namespaces[q.Namespace]:
		c.markUnlisted(live.NamespaceID(q.Namespace), err)
	}
	for id, present := range c.present {
		makesPVCs := id.GroupKind() == kinds.StatefulSet || !kinds.BuiltIn(id.GroupKind())
		if present && id.Namespace == q.Namespace && (kind == kinds.PVC && makesPVCs || !forbidden && id.Group == kind.Group) {
			c.markUnlisted(id, err)
		}
	}
}

func (c *cascade) markUnlisted(id object.ID, err error) {
	c.locked(func() {
		// The text that sorts first is kept, so that the reason is the same on every run.
		if have := c.cluster.Unlisted[id]; have == "" || err.Error() < have {
			c.cluster.Unlisted[id] = err.Error()
		}
	})
}

// removesAPI reports whether a target is an APIService of that group, which then no Namespace waits for.
func (c *cascade) removesAPI(group string) bool {
	return slices.ContainsFunc(c.Targets, func(id object.ID) bool {
		_, served, _ := strings.Cut(id.Name, ".")
		return id.GroupKind() == kinds.APIService && served == group
	})
}

// listInstances lists by what is known of a CRD, or if that is not what is served, by the live one.
func (c *cascade) listInstances(ctx context.Context, id object.ID) error {
	if versions := client.Defined(c.content(id)); len(versions) > 0 {
		if instances, err := c.list(ctx, client.Query{Resource: versions[0]}, everything); !apierr.NoRoute(err) {
			c.collectInstances(versions[0], instances)
			return err
		}
	}
	crd, err := c.api.Get(ctx, client.CRDs.At("", id.Name), client.Whole)
	if err != nil || crd == nil {
		return err
	}
	versions := client.Defined(crd.Content.Object)
	if len(versions) == 0 {
		return errors.New("it serves no version, so its instances cannot be listed")
	}
	instances, err := c.list(ctx, client.Query{Resource: versions[0]}, everything)
	c.collectInstances(versions[0], instances)
	if apierr.NoRoute(err) && readiness.Of(crd.Content).State != readiness.Ready {
		return nil // never Established, so it has never had an instance
	}
	return err
}

func (c *cascade) collectInstances(resource client.Resource, instances []*live.Object) {
	c.collect(instances)
	c.locked(func() { c.found.Resources[resource.GroupKind()] = resource.Plural })
}

// content returns a target as it was read whole, or else its manifest, or nil.
func (c *cascade) content(id object.ID) (content map[string]any) {
	c.locked(func() {
		if current := c.cluster.Objects[id]; current != nil && current.Content != nil {
			content = current.Content.Object
		} else if obj := c.manifests[id]; obj != nil {
			content = obj.Object
		}
	})
	return content
}
