package observe

import (
	"context"
	"maps"
	"slices"

	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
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

// listUsers reads whole the workloads that may name a target, and those of a custom resource that may stay.
func (c *cascade) listUsers(ctx context.Context) {
	a := newArea()
	for id, present := range c.present {
		switch kind := id.GroupKind(); {
		case c.Purpose != guard.Delete && c.Purpose != guard.Prune:
		case kind == kinds.StatefulSet, present && (kind == kinds.PVC || slices.Contains(kinds.Servers, kind) || !kinds.BuiltIn(kind) && id.Namespace != ""),
			present && c.Purpose == guard.Prune && (kind == kinds.Secret || kind == kinds.ConfigMap || kind == kinds.ServiceAccount):
			a.near[id.Namespace] = true
		}
	}
	client.InParallel([]schema.GroupKind{kinds.Pod, kinds.Job, kinds.CronJob, kinds.Deployment, kinds.DaemonSet}, func(_ int, kind schema.GroupKind) {
		if resource, err := c.api.ResolveNear(kind.WithVersion("v1")); err == nil {
			c.listIn(ctx, client.Query{Resource: resource, Depth: client.Whole}, a)
		}
	})
}

// readWebhooks notes which targets' webhooks have no backend, and for a replacement, which webhooks it may serve.
func (c *cascade) readWebhooks(ctx context.Context) {
	services := c.readCallers(ctx)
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

// readCallers adds the webhook configurations and APIServices that call a namespace from which a Service or a workload is to be removed,
// and their Services there. It returns those Services.
func (c *cascade) readCallers(ctx context.Context) map[object.ID]bool {
	called, namespaces := map[object.ID]bool{}, map[string]bool{}
	for id, present := range c.present {
		if kind := id.GroupKind(); present && (kind == kinds.Service || slices.Contains(kinds.Servers, kind)) {
			namespaces[id.Namespace] = true
		}
	}
	if c.Purpose != guard.Delete && c.Purpose != guard.Prune || len(namespaces) == 0 {
		return called
	}
	isNear := func(service object.ID) bool { return namespaces[service.Namespace] }
	client.InParallel(admission.CallerKinds, func(_ int, kind schema.GroupKind) {
		resource, err := c.api.ResolveNear(kind.WithVersion("v1"))
		if err != nil {
			return
		}
		q := client.Query{Resource: resource, Depth: client.Whole}
		callers, err := c.list(ctx, q, func(o *live.Object) bool { return slices.ContainsFunc(admission.ServicesOf(o.Manifest()), isNear) })
		if err != nil && !apierrors.IsForbidden(err) {
			c.listFailed(q, area{}, err)
		}
		c.add(callers)
		c.locked(func() {
			for _, caller := range callers {
				for _, service := range admission.ServicesOf(caller.Manifest()) {
					called[service] = true
				}
			}
		})
	})
	client.InParallel(slices.Collect(maps.Keys(called)), func(_ int, service object.ID) {
		if isNear(service) {
			c.read(ctx, service, client.Whole)
		}
	})
	return called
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
