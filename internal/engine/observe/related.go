package observe

import (
	"context"
	"maps"
	"slices"

	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/admission"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/guard"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/object"
)

// listVolumes lists the PVs, if a target may own one or a PVC was found.
func (c *cascade) listVolumes(ctx context.Context, a area) {
	maps.Copy(c.cluster.Resources, c.found.Resources)
	needed := a.everywhere
	for id := range c.found.Objects {
		needed = needed || id.GroupKind() == kinds.PVC
	}
	if resource, err := c.api.ResolveNear(kinds.PV.WithVersion("v1")); needed && err == nil {
		q := client.Query{Resource: resource, Depth: client.Whole}
		volumes, err := c.list(ctx, q, everything)
		c.collect(volumes)
		if err != nil {
			c.listFailed(q, a, err)
		}
	}
}

// listUsers reads whole the pods and Jobs that may name a target: any, on a prune, and otherwise a PVC.
func (c *cascade) listUsers(ctx context.Context) {
	a := newArea()
	for id, present := range c.present {
		switch kind := id.GroupKind(); {
		case c.Purpose != guard.Delete && c.Purpose != guard.Prune:
		case kind == kinds.StatefulSet, present && kind == kinds.PVC,
			present && c.Purpose == guard.Prune && (kind == kinds.Secret || kind == kinds.ConfigMap || kind == kinds.ServiceAccount):
			a.near[id.Namespace] = true
		}
	}
	client.InParallel([]schema.GroupKind{kinds.Pod, kinds.Job}, func(_ int, kind schema.GroupKind) {
		if resource, err := c.api.ResolveNear(kind.WithVersion("v1")); err == nil {
			c.listIn(ctx, client.Query{Resource: resource, Depth: client.Whole}, a)
		}
	})
}

// readWebhooks notes which targets' webhooks have no backend, and for a replacement, which webhooks it may serve.
func (c *cascade) readWebhooks(ctx context.Context) {
	services := map[object.ID]bool{}
	for id, present := range c.present {
		switch kind := id.GroupKind(); {
		case present && kinds.IsWebhooks(kind):
			for _, webhook := range admission.Webhooks(&object.Object{ID: id, Unstructured: unstructured.Unstructured{Object: c.content(id)}}) {
				services[webhook.Service] = true
			}
		case present && c.Purpose == guard.Replace && (kind == kinds.Service || kinds.IsWorkload(kind) && kind != kinds.Job):
			c.readWebhooksServedFrom(ctx, id.Namespace)
		}
	}
	delete(services, object.ID{})
	client.InParallel(slices.Collect(maps.Keys(services)), func(_ int, service object.ID) {
		found, err := c.list(ctx, client.Query{Resource: client.EndpointSlices, Namespace: service.Namespace,
			Labels: discoveryv1.LabelServiceName + "=" + service.Name, Depth: client.Whole}, everything)
		up := slices.ContainsFunc(found, func(slice *live.Object) bool {
			return slices.ContainsFunc(field.Maps(slice.Content.Object, "endpoints"), func(e map[string]any) bool { return field.Bool(e, "conditions", "ready") })
		})
		c.locked(func() { c.cluster.Down[service] = err == nil && !up })
	})
}

func (c *cascade) readWebhooksServedFrom(ctx context.Context, namespace string) {
	for kind, resource := range c.api.Served() {
		if !kinds.IsWebhooks(kind) {
			continue
		}
		q := client.Query{Resource: resource, Depth: client.Whole}
		configurations, err := c.list(ctx, q, everything)
		if err != nil {
			c.listFailed(q, area{}, err)
		}
		for _, configuration := range configurations {
			for _, webhook := range admission.Webhooks(configuration.Manifest()) {
				if webhook.Service.Namespace == namespace {
					c.set(configuration.ID(), configuration, nil)
					c.read(ctx, webhook.Service, client.Whole)
					c.read(ctx, live.NamespaceID(namespace), client.Metadata)
				}
			}
		}
	}
}
