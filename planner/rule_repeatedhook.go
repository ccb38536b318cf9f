package planner

// repeatedHookRule keeps the runs of one hook apart, since they are one object.
func repeatedHookRule(b applyBuilder) {
	for i, n := range b.objects {
		if n.ID.Run > 0 {
			b.add(&link{from: n, to: b.objects[i-1], Edge: Edge{Until: Ready, Hard: true, Reason: "this is the same hook, in an earlier phase"}})
		}
	}
}
