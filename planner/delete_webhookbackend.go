package planner

// webhookBackendDeleteRule keeps a backend until the API server has stopped
// calling it: with no backend, a webhook refuses writes, and an APIService hangs every namespace's deletion.
func webhookBackendDeleteRule(b deleteBuilder) {
	for _, w := range b.webhookConfigs() {
		for _, part := range w.backend {
			b.infer(part, w.node, Edge{GiveUp: Never, Reason: "it serves this"})
		}
	}
	converters := map[*node][]*node{}
	for _, crd := range b.definitions {
		converters[crd] = b.backendsOf(crd)
	}
	for _, n := range b.objects {
		for _, part := range converters[b.definitions[n.kind()]] {
			b.infer(part, n, Edge{GiveUp: Never, Reason: "it converts this between versions"})
		}
	}
}
