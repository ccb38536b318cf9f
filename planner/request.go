package planner

import (
	"maps"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/internal/model/admission"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
)

var (
	creating = []admission.Operation{admissionv1.Create}
	updating = []admission.Operation{admissionv1.Update}
	writing  = []admission.Operation{admissionv1.Create, admissionv1.Update}
	// Removing a finalizer is an update.
	removing = []admission.Operation{admissionv1.Delete, admissionv1.Update}
)

// ownRequest is an apply's write of the object, as admission would see it.
func (x *index) ownRequest(n *node) admission.Request {
	r := admission.Request{
		Kind: n.Object.GroupVersionKind(), Resource: x.resourceOf(n.kind()), Operations: writing, Object: n.Object.Object,
		Namespace: n.ID.Namespace, NamespaceLabels: x.namespaceLabels(n.ID.Namespace),
		Labels: admission.Labels{Known: field.StringMap(n.Object.Object, "metadata", "labels")},
	}
	if n.kind() == kinds.Namespace {
		r.NamespaceLabels = x.namespaceLabels(n.ID.Name)
		r.Labels = r.NamespaceLabels
	}
	switch {
	case x.Cluster.lacks(n.ID):
		r.Operations = creating
	case x.Cluster.online() && n.Handling.Hook == nil:
		r.Operations = updating
	}
	return r
}

// podRequests are the creations of an object's pods, one for each template.
func (x *index) podRequests(n *node) []admission.Request {
	var requests []admission.Request
	for _, template := range n.pods {
		r := x.requestIn(n.ID.Namespace, kinds.Pod, "pods", creating)
		r.Labels, r.Object = admission.Labels{Known: template.Labels(), Partial: template.Partial}, template.Pod(n.ID.Namespace)
		requests = append(requests, r)
	}
	return requests
}

// startupRequests are the writes by which the control plane brings a workload
// into service. Refuse any one of them, and it never serves.
func (b builder) startupRequests(n *node) []admission.Request {
	var requests []admission.Request
	for _, pod := range b.podRequests(n) {
		like := func(kind schema.GroupKind, resource string, operations []admission.Operation) admission.Request {
			r := b.requestIn(n.ID.Namespace, kind, resource, operations)
			r.Labels = pod.Labels
			return r
		}
		requests = append(requests, pod, like(kinds.Pod, "pods/binding", creating), like(kinds.Pod, "pods/status", updating),
			like(kinds.EndpointSlice, "endpointslices", writing))
		switch n.kind() {
		case kinds.Deployment:
			requests = append(requests, like(kinds.ReplicaSet, "replicasets", writing))
		case kinds.StatefulSet, kinds.DaemonSet:
			requests = append(requests, like(schema.GroupKind{Group: "apps", Kind: "ControllerRevision"}, "controllerrevisions", creating))
		}
	}
	for _, r := range n.references() {
		switch made := b.steps[r.ID] == nil && !r.Optional; {
		case r.ID.GroupKind() == kinds.PVC:
			requests = append(requests, b.requestIn(n.ID.Namespace, kinds.PVC, b.resourceOf(kinds.PVC), updating))
		case made && r.ID.Namespace != "": // at run time, as the default ServiceAccount is
			requests = append(requests, b.requestIn(n.ID.Namespace, r.ID.GroupKind(), b.resourceOf(r.ID.GroupKind()), creating))
		}
	}
	if hasClaimTemplates(n) {
		requests = append(requests, b.requestIn(n.ID.Namespace, kinds.PVC, b.resourceOf(kinds.PVC), writing))
	}
	return requests
}

func (x *index) requestIn(namespace string, kind schema.GroupKind, resource string, operations []admission.Operation) admission.Request {
	return admission.Request{Kind: kind.WithVersion("v1"), Resource: resource, Operations: operations,
		Namespace: namespace, NamespaceLabels: x.namespaceLabels(namespace)}
}

// namespaceLabels merges the cluster's labels and the input's. Of a namespace
// that is in neither, only the name is known.
func (x *index) namespaceLabels(name string) admission.Labels {
	if labels, ok := x.labelled[name]; ok {
		return labels
	}
	id := idOf(kinds.Namespace, "", name)
	labels := admission.Labels{Known: map[string]string{corev1.LabelMetadataName: name}, Partial: true}
	if live := x.Cluster.Live[id]; live != nil {
		maps.Copy(labels.Known, live.Labels)
		labels.Partial = false
	}
	if n := x.byID[id]; n != nil && n.Action != ActionAwait {
		maps.Copy(labels.Known, n.Object.GetLabels())
		labels.Partial = false
	}
	x.labelled[name] = labels
	return labels
}
