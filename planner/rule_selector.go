package planner

import (
	"maps"

	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
)

// selectorRule keeps a Service on its old pods until the workload that it will select has been accepted.
func selectorRule(b applyBuilder) {
	for _, service := range b.all(kinds.Service) {
		current := b.Cluster.Services[service.ID]
		if current == nil || maps.Equal(field.StringMap(current.Object, "spec", "selector"), field.StringMap(service.Object.Object, "spec", "selector")) {
			continue
		}
		for _, workload := range b.selectedWorkloads(service) {
			b.infer(service, workload, Edge{Until: Applied, GiveUp: Never, Reason: "its new selector selects this workload's pods"})
		}
	}
}
