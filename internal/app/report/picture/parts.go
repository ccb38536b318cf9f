package picture

import (
	"cmp"
	"maps"
	"slices"

	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// The drawing of a part with more objects than this is stacked and folded.
const simplifyPartAbove = 20

// A part is a release, a namespace or a folder of a large graph. Its page opens as its parts.
type part struct {
	partName
	index int
	steps []planner.Step
	// edges are those with an end in the part.
	edges []planner.Edge
}

type partName struct{ sort, namespace, name string }

var (
	// unplaced holds the objects that are in no release, namespace or folder.
	unplaced = partName{name: "cluster-wide"}
	// shared holds the waves and groups whose members are in several parts.
	shared = partName{name: "shared waves"}
)

// key names a part in an address, and in full to a reader.
func (n partName) key() string {
	switch {
	case n.sort == "":
		return n.name
	case n.namespace != "":
		return n.sort + " " + n.namespace + "/" + n.name
	}
	return n.sort + " " + n.name
}

func (p *part) caption() string {
	switch p.partName {
	case unplaced:
		return countObjects(p.steps)
	case shared:
		return count(len(p.steps), "group")
	}
	return p.sort + " · " + countObjects(p.steps)
}

func inRelease(s planner.Step) bool { return s.Object != nil && s.Object.Release != nil }

// partGrouping is the grouping that was asked for, or else release if most objects are in one, or else namespace.
func (d *drawing) partGrouping() string {
	majority := 0
	for _, s := range d.steps {
		if inRelease(s) {
			majority++
		} else if s.Object != nil {
			majority--
		}
	}
	if d.options.Group == "" && majority > 0 {
		return "release"
	}
	return cmp.Or(d.options.Group, "namespace")
}

func partNameOf(s planner.Step, grouping string) partName {
	if s.Action == planner.ActionGroup {
		return shared
	}
	if grouping == "release" {
		if inRelease(s) {
			return partName{grouping, s.Object.Release.Namespace, s.Object.Release.Name}
		}
		grouping = "namespace"
	}
	if grouping == "flux" && s.Object != nil && s.Object.Flux != nil {
		return partName{s.Object.Flux.ID.Kind, s.Object.Flux.ID.Namespace, s.Object.Flux.ID.Name}
	}
	if name := groupings[grouping](s); name != "" {
		return partName{sort: grouping, name: name}
	}
	return unplaced
}

// A division is a drawing's steps, sorted into parts.
type division struct {
	whole  *drawing
	parts  []*part
	partOf map[object.ID]*part
	// position is each step's in the whole.
	position map[object.ID]int
}

// divide gives no parts for a graph that is better seen whole: one that is small, is all one part, or has a cycle to show.
func divide(d *drawing) division {
	v := division{whole: d, partOf: map[object.ID]*part{}, position: make(map[object.ID]int, len(d.steps))}
	names, grouping := make(map[object.ID]partName, len(d.steps)), d.partGrouping()
	for i, s := range d.steps {
		v.position[s.ID], names[s.ID] = i, partNameOf(s, grouping)
	}
	if d.options.AllEdges || len(d.steps) <= stackAbove || len(d.inLoop) > 0 {
		return v
	}
	maps.Copy(names, homesOfGroups(d, names))
	named := map[partName]*part{}
	for _, name := range names {
		named[name] = &part{partName: name}
	}
	if len(named) < 2 {
		return v
	}
	v.parts = slices.SortedFunc(maps.Values(named), func(a, b *part) int { return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.key(), b.key())) })
	for i, p := range v.parts {
		p.index = i
	}
	for _, s := range d.steps {
		p := named[names[s.ID]]
		v.partOf[s.ID], p.steps = p, append(p.steps, s)
	}
	for _, e := range d.edges {
		from, to := v.partOf[e.From], v.partOf[e.To]
		from.edges = append(from.edges, e)
		if to != from {
			to.edges = append(to.edges, e)
		}
	}
	return v
}

// homesOfGroups puts a wave or a group in the part of its members, if they share one.
// It waits for its members; in a delete they wait for it.
func homesOfGroups(d *drawing, names map[object.ID]partName) map[object.ID]partName {
	homes := map[object.ID]partName{}
	for _, e := range d.edges {
		group, member := e.From, e.To
		if d.options.Deleting {
			group, member = member, group
		}
		if group.Kind != "" || member.Kind == "" {
			continue
		}
		if home, seen := homes[group]; !seen {
			homes[group] = names[member]
		} else if home != names[member] {
			homes[group] = shared
		}
	}
	return homes
}

// drawPart draws a part's objects, and those of other parts that they have an edge with.
func (v division) drawPart(p *part) *drawing {
	shown := map[int]bool{}
	for _, s := range p.steps {
		shown[v.position[s.ID]] = true
	}
	for _, e := range p.edges {
		shown[v.position[e.From]], shown[v.position[e.To]] = true, true
	}
	d := &drawing{options: v.whole.options, edges: p.edges}
	for _, i := range slices.Sorted(maps.Keys(shown)) {
		d.steps = append(d.steps, v.whole.steps[i])
	}
	simplify := len(p.steps) > simplifyPartAbove
	d.addBoxes(func(s planner.Step) (likeness, bool) {
		if home := v.partOf[s.ID]; home != p {
			return likeness{elsewhere: home}, true
		}
		return likeness{}, simplify
	})
	d.addArrows(simplify)
	return d
}
