package planner

import (
	"slices"

	"kdag.dev/kdag/internal/model/admission"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/object"
)

// admissionDeleteRule lets a working webhook see the deletes that it asked to see.
// One whose backend is down could only refuse them, so it goes first.
// Namespaces and CRDs are left out: each takes seconds to go, and the backend's own would have to wait for them.
func admissionDeleteRule(b deleteBuilder) {
	configs := filter(b.webhookConfigs(), func(w *webhookConfig) bool { return len(w.webhooks) > 0 })
	if len(configs) == 0 {
		return
	}
	for _, n := range b.objects {
		request := b.ownRequest(n)
		request.Operations = removing
		for _, w := range configs {
			i := slices.IndexFunc(w.webhooks, func(h admission.Webhook) bool { return h.Matches(request) })
			switch {
			case i < 0:
			case b.backendDown(w):
				b.infer(n, w.node, Edge{Reason: w.webhooks[i].Name + " would intercept its deletion, and has no backend"})
			case n.kind() != kinds.Namespace && n.kind() != kinds.CRD:
				b.infer(w.node, n, Edge{Reason: w.webhooks[i].Name + " intercepts the deletion of this object"})
			}
		}
	}
}

func (x *index) backendDown(w *webhookConfig) bool {
	return slices.ContainsFunc(servicesOf(w.node), func(id object.ID) bool { return x.Cluster.Down[id] })
}
