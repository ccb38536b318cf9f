package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// A wait is the edges of one object that differ only in their target.
type wait struct {
	planner.Edge
	targets []object.ID
}

const (
	waitsShown   = 3
	targetsShown = 1
)

// waitsOf merges an object's edges. Those that can take long come first.
func waitsOf(edges []planner.Edge) []wait {
	type key struct {
		holds, until planner.Moment
		reason       string
	}
	var waits []wait
	for _, alike := range groupBy(edges, func(e planner.Edge) key { return key{e.Holds, e.Until, e.Reason} }) {
		w := wait{Edge: alike[0]}
		for _, e := range alike {
			w.targets = append(w.targets, e.To)
		}
		w.targets = withoutImpliedWrites(w.targets)
		waits = append(waits, w)
	}
	slices.SortStableFunc(waits, func(a, b wait) int { return cmp.Compare(a.dullness(), b.dullness()) })
	return waits
}

// withoutImpliedWrites drops the group for the writes of another target. To wait until objects are ready includes waiting for their writes.
func withoutImpliedWrites(targets []object.ID) []object.ID {
	return filter(targets, func(id object.ID) bool {
		written, isWrites := strings.CutPrefix(id.Name, "writes of ")
		return !isGroup(id) || !isWrites || !slices.ContainsFunc(targets, func(other object.ID) bool { return isGroup(other) && other.Name == written })
	})
}

func (w wait) dullness() int {
	switch {
	case w.Until != planner.Applied && w.To.GroupKind() != kinds.CRD:
		return 0
	case w.Until != planner.Applied:
		return 1
	case w.To.GroupKind() != kinds.Namespace:
		return 2
	}
	return 3
}

// phrase gives "after a and b are ready", with each name written by label.
func (w wait) phrase(label func(object.ID) string, expand bool) string {
	shown, hidden := fold(w.targets, targetsShown, expand)
	var names []string
	for _, id := range shown {
		names = append(names, label(id))
	}
	if hidden > 0 {
		names = append(names, fmt.Sprintf("%d more", hidden))
	}
	lead, verb := "after", "is"
	if w.Holds == planner.Ready {
		lead = "ready once"
	}
	if len(w.targets) > 1 {
		verb = "are"
	}
	return fmt.Sprintf("%s %s %s %s", lead, enumerate(names), verb, w.Until)
}

func isGroup(id object.ID) bool { return id.Kind == "" }

// target names either end of an edge, which may be a wave or a group.
func target(id object.ID) string {
	if isGroup(id) {
		return "[" + name(id) + "]"
	}
	return name(id)
}

func edgesFrom(plan *planner.Plan) map[object.ID][]planner.Edge {
	outgoing := make(map[object.ID][]planner.Edge, len(plan.Steps))
	// A step's edges stand together, so they need no copy.
	for rest := plan.Edges; len(rest) > 0; {
		from, end := rest[0].From, 1
		for end < len(rest) && rest[end].From == from {
			end++
		}
		if earlier := outgoing[from]; earlier == nil {
			outgoing[from] = rest[:end:end]
		} else {
			outgoing[from] = append(earlier, rest[:end]...)
		}
		rest = rest[end:]
	}
	return outgoing
}
