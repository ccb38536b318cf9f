package planner

import (
	"fmt"

	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
)

func checkBackends(c checker) {
	for _, n := range c.serviceCallers() {
		for _, id := range servicesOf(n) {
			service := c.find(kinds.Service, id.Namespace, id.Name)
			switch {
			case service == nil:
				c.missing("missing-backend", n, id, "calls "+id.Short(), c.creators(id))
			case len(c.selectedWorkloads(service)) == 0 && hasSelector(service) && !c.reported[id]:
				c.reported[id] = true
				f := Finding{Error, "missing-backend", n.ID, service.Object.SourceOf("spec", "selector"),
					fmt.Sprintf("%s calls %s, which selects no workload in the input", n.ID.Short(), id.Short()), "correct the selector, or add the workload"}
				if len(c.creators(idOf(kinds.Deployment, id.Namespace, ""))) > 0 {
					f.Severity = Warning
				}
				c.findings = append(c.findings, f)
			}
		}
	}
}

func hasSelector(service *node) bool {
	return len(field.Map(service.Object.Object, "spec", "selector")) > 0
}

// checkWebhookLocks finds a webhook that installs well, and locks the cluster the day that its pods all stop.
func checkWebhookLocks(c checker) {
	for _, w := range c.webhookConfigs() {
		for _, part := range w.backend {
			if webhook := w.refuser(c.podRequests(part)...); webhook != "" && !c.reported[w.ID] {
				c.reported[w.ID] = true
				c.findings = append(c.findings, Finding{Warning, "webhook-lock", w.ID, w.Object.Source,
					fmt.Sprintf("%s fails closed and intercepts the pods of its own backend, %s: if they all stop, none can start again", webhook, part.ID.Short()),
					"exempt the backend's namespace with a namespaceSelector"})
			}
		}
	}
}
