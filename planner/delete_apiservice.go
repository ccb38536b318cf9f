package planner

// apiServiceDeleteRule is needed because only the APIService can take the request to delete.
func apiServiceDeleteRule(b deleteBuilder) {
	for _, n := range b.objects {
		b.infer(b.apiServiceOf(n), n, Edge{Hard: true, Reason: "it serves this object's API group"})
	}
}
