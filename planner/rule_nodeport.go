package planner

import (
	"kdag.dev/kdag/internal/model/exclusive"
	"kdag.dev/kdag/internal/model/kinds"
)

// nodePortRule lets one Service give up a port or an address before another takes it.
func nodePortRule(b applyBuilder) {
	givenUp := map[string]*node{}
	for _, service := range b.all(kinds.Service) {
		if current := b.Cluster.Services[service.ID]; current != nil {
			for _, held := range exclusive.Of(current) {
				givenUp[held] = service
			}
			for _, kept := range exclusive.Of(service.Object) {
				if givenUp[kept] == service {
					delete(givenUp, kept)
				}
			}
		}
	}
	for _, service := range b.all(kinds.Service) {
		for _, wanted := range exclusive.Of(service.Object) {
			b.infer(service, givenUp[wanted], Edge{Until: Applied, GiveUp: Never, Reason: "it takes " + wanted + " from this"})
		}
	}
}
