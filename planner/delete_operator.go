package planner

import (
	"slices"
	"strings"

	"kdag.dev/kdag/internal/model/kinds"
)

// operatorDeleteRule keeps an operator running until its resources are gone,
// since only it will remove their finalizers. Where RBAC shows no operator, any
// workload might be one; that wait is given up if the delete stalls.
func operatorDeleteRule(b deleteBuilder) {
	var noOperator []*node
	for _, n := range b.objects {
		if !isCustom(n) && !b.hasAddOnFinalizer(n) {
			continue
		}
		operators := slices.Concat(b.writers(n, "", false), b.writers(n, "/finalizers", false), b.writers(n, "/status", false))
		named := slices.Concat(b.writers(n, "", true), b.writers(n, "/finalizers", true), b.writers(n, "/status", true))
		live := b.Cluster.Live[n.ID]
		for _, operator := range operators {
			l := b.infer(operator, n, Edge{GiveUp: Never, Reason: "it may have to lift a finalizer from this"})
			// A workload that may write every kind, as Argo CD may, is seldom the operator. It is worth a warning only where a finalizer is seen.
			l.quiet = !slices.Contains(named, operator) && (live == nil || len(live.Finalizers) == 0)
		}
		if len(b.reconcilers(n)) == 0 && isCustom(n) && n.Action.Removes() {
			noOperator = append(noOperator, n)
		}
	}
	workloads := filter(b.all(kinds.Workloads...), func(n *node) bool { return !n.runsToEnd() && n.Action.Removes() })
	if len(noOperator) == 0 || len(workloads) == 0 {
		return
	}
	group := b.group("custom resources with no known operator")
	for _, n := range noOperator {
		b.infer(group, n, Edge{Reason: "RBAC does not show who operates this"})
	}
	for _, workload := range workloads {
		b.infer(workload, group, Edge{Reason: "it may be the operator of these"})
	}
}

// hasAddOnFinalizer finds a built-in object that an add-on holds, as a load balancer's controller holds an Ingress.
func (x *index) hasAddOnFinalizer(n *node) bool {
	live := x.Cluster.Live[n.ID]
	return live != nil && n.kind() != kinds.Namespace && n.kind() != kinds.CRD && slices.ContainsFunc(live.Finalizers, func(name string) bool {
		return strings.Contains(name, ".") && !strings.Contains(name, "kubernetes.io/")
	})
}
