package planner

import (
	"maps"
	"slices"

	"kdag.dev/kdag/internal/model/kinds"
)

// operatorCRDRule starts a workload after the CRDs that its RBAC names. Many operators look for their kinds only when they start.
// It is the last rule, so its edges are the first to be dropped on a cycle.
func operatorCRDRule(b applyBuilder) {
	for _, crd := range b.all(kinds.CRD) {
		e := Edge{Until: Ready, Reason: "its account has rights on this kind, and may look for it only at start"}
		if len(servicesOf(crd)) > 0 { // its readiness waits for its conversion webhook
			e.Until = Applied
		}
		for _, namespace := range slices.Sorted(maps.Keys(b.rbac().byNamespace)) {
			watches := right{namespace, crd.text("spec", "group"), crd.text("spec", "names", "plural"), "watch", true}
			for _, binding := range b.access.byNamespace[namespace] {
				if slices.ContainsFunc(b.grantsOf(binding), func(g grant) bool { return g.allows(watches) }) {
					for _, workload := range filter(b.access.users[binding], func(n *node) bool { return !n.runsToEnd() }) {
						b.infer(workload, crd, e).quiet = true
					}
				}
			}
		}
	}
}
