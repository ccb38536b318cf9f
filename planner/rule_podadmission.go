package planner

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/internal/model/admission"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
)

// podAdmissionRule waits only for writes, which need no pod. Each of these acts
// on a pod once, as it is created, so a pod that came first would escape it for good.
func podAdmissionRule(b applyBuilder) {
	for _, limit := range b.all(kinds.LimitRange, kinds.ResourceQuota) {
		for _, n := range b.workloads[limit.ID.Namespace] {
			b.infer(n, limit, Edge{Until: Applied, Reason: "this limits the pods of its namespace"})
		}
	}
	workloads := filter(b.objects, func(n *node) bool { return len(n.pods) > 0 })
	for _, class := range b.byKind[kinds.PriorityClass] {
		if field.Bool(class.Object.Object, "globalDefault") {
			for _, n := range workloads {
				b.infer(n, class, Edge{Until: Applied, Reason: "this is the default priority of pods"})
			}
		}
	}
	for _, binding := range b.all(kinds.ValidatingPolicyBinding, kinds.MutatingPolicyBinding) {
		if policy := b.policyOf(binding); policy != nil {
			b.awaitPolicy(workloads, binding, policy)
		}
	}
}

func (b applyBuilder) awaitPolicy(workloads []*node, binding, policy *node) {
	b.infer(binding, policy, Edge{Until: Applied, Reason: "it binds this policy"})
	// A binding that comes before its parameters can refuse those very parameters.
	for _, n := range b.parametersOf(binding) {
		b.infer(binding, n, Edge{Until: Applied, GiveUp: Never, Reason: "this holds its parameters"})
	}
	matcher := admission.Policy(policy.Object)
	for _, n := range workloads {
		if matcher.Matches(b.ownRequest(n)) || slices.ContainsFunc(b.podRequests(n), matcher.Matches) {
			b.infer(n, binding, Edge{Until: Applied, Reason: "the admission policy that this binds applies to it"})
		}
	}
}

func (x *index) policyOf(binding *node) *node {
	kind := kinds.ValidatingPolicy
	if binding.kind() == kinds.MutatingPolicyBinding {
		kind = kinds.MutatingPolicy
	}
	return x.find(kind, "", binding.text("spec", "policyName"))
}

func (x *index) parametersOf(binding *node) []*node {
	policy := x.policyOf(binding)
	if policy == nil {
		return nil
	}
	kind := schema.FromAPIVersionAndKind(policy.text("spec", "paramKind", "apiVersion"), policy.text("spec", "paramKind", "kind"))
	return filter(x.byKind[kind.GroupKind()], func(n *node) bool {
		return n.ID.Name == binding.text("spec", "paramRef", "name") && n.ID.Namespace == cmp.Or(binding.text("spec", "paramRef", "namespace"), n.ID.Namespace)
	})
}
