package planner

// ownerDeleteRule is needed because a controller makes a child again while its owner is there.
func ownerDeleteRule(b deleteBuilder) {
	for _, n := range filter(b.objects, func(n *node) bool { return n.cascaded }) {
		for _, owner := range b.verdict.Ancestors(n.ID) {
			b.infer(n, b.byID[owner], Edge{GiveUp: Never, Reason: "this owns it"})
		}
	}
}
