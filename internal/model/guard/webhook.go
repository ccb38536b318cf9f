package guard

import (
	"cmp"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/internal/model/admission"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/pods"
	"kdag.dev/kdag/object"
)

// checkWebhookBackend refuses to replace the Service or workload of a fail-closed
// webhook that would refuse the replacement: nothing could then bring it back.
func checkWebhookBackend(d *decision, id object.ID) reason {
	kind := id.GroupKind()
	if d.Purpose != Replace || !d.targets[id] || d.Cluster.Objects[id] == nil || kind != kinds.Service && !kinds.IsWorkload(kind) || kind == kinds.Job {
		return reason{}
	}
	var refusers []string
	for configuration, current := range d.Cluster.Objects {
		if !kinds.IsWebhooks(configuration.GroupKind()) || current.Content == nil {
			continue
		}
		for _, webhook := range admission.Webhooks(current.Manifest()) {
			if webhook.FailClosed && d.serves(id, webhook.Service) && slices.ContainsFunc(d.recreation(id), webhook.Matches) {
				refusers = append(refusers, webhook.Name+" of "+configuration.Short())
			}
		}
	}
	if len(refusers) == 0 {
		return reason{}
	}
	return because("serves the webhook " + slices.Min(refusers) +
		", which fails closed and would refuse its replacement; delete that configuration first, and apply again")
}

// serves reports whether an object is a Service, or a workload that the Service selects.
func (d *decision) serves(id, service object.ID) bool {
	selector := field.StringMap(d.content(service), "spec", "selector")
	return id == service || id.Namespace == service.Namespace && pods.Selected(pods.Templates(d.Cluster.Objects[id].Manifest()), selector)
}

// recreation lists the writes that must pass admission before a new Service or workload serves.
func (d *decision) recreation(id object.ID) []admission.Request {
	namespace := admission.Labels{Known: map[string]string{corev1.LabelMetadataName: id.Namespace}, Partial: true}
	if current := d.Cluster.Objects[live.NamespaceID(id.Namespace)]; current != nil {
		namespace = admission.Labels{Known: current.Labels}
	}
	create := func(kind schema.GroupKind, resource string, known admission.Labels) admission.Request {
		return admission.Request{Kind: kind.WithVersion("v1"), Resource: resource, Operations: []admission.Operation{admissionv1.Create},
			Namespace: id.Namespace, NamespaceLabels: namespace, Labels: known}
	}
	obj := cmp.Or(d.Manifests[id], d.Cluster.Objects[id].Manifest())
	requests := []admission.Request{
		create(id.GroupKind(), d.Cluster.Resources[id.GroupKind()], admission.Labels{Known: obj.GetLabels()}),
		create(kinds.EndpointSlice, "endpointslices", admission.Labels{Partial: true}),
	}
	for _, template := range pods.Templates(obj) {
		known := admission.Labels{Known: template.Labels()}
		requests = append(requests, create(kinds.Pod, "pods", known), create(kinds.ReplicaSet, "replicasets", known))
	}
	return requests
}
