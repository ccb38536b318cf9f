package planner

// serviceWorkloadRule holds no write, since pods may need their Service in order
// to start. It says what ready means for a Service that the API server calls.
func serviceWorkloadRule(b applyBuilder) {
	for _, caller := range b.serviceCallers() {
		for _, id := range servicesOf(caller) {
			for _, workload := range b.selectedWorkloads(b.byID[id]) {
				b.infer(b.byID[id], workload, Edge{Holds: Ready, Until: Serving, GiveUp: Never, Reason: "the Service selects this workload's pods"})
			}
		}
	}
}
