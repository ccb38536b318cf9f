package planner

import "kdag.dev/kdag/internal/model/kinds"

// inUseDeleteRule deletes what an object uses only after that object, which another rule may keep running.
func inUseDeleteRule(b deleteBuilder) {
	for _, n := range b.objects {
		for _, used := range b.uses(n) {
			b.infer(used, n, Edge{GiveUp: Never, Reason: "this uses it"})
		}
	}
	for _, pvc := range b.byKind[kinds.PVC] {
		b.infer(pvc, b.byID[b.facts.ClaimUsers[pvc.ID]], Edge{GiveUp: Never, Reason: "this uses it"})
	}
	// A parameter that goes before its binding makes the policy refuse everything.
	for _, binding := range b.all(kinds.ValidatingPolicyBinding, kinds.MutatingPolicyBinding) {
		for _, n := range b.parametersOf(binding) {
			b.infer(n, binding, Edge{GiveUp: Never, Reason: "it has the parameters of this binding"})
		}
	}
}
