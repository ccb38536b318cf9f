package picture

import (
	"cmp"
	"fmt"
	"slices"

	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// A picture of more objects than these is simplified.
const (
	foldAbove  = 40
	stackAbove = 80
)

// A drawing is what every format shows.
type drawing struct {
	options Options
	title   string
	// steps and edges are all that is in focus, drawn by itself or not.
	steps  []planner.Step
	edges  []planner.Edge
	inLoop map[planner.Edge]bool

	boxes   []*box
	boxOf   map[object.ID]*box
	arrows  []*arrow
	arrowOf map[planner.Edge]*arrow // has no entry for a folded edge
	folded  int
	// ofParts is set when each box is a whole part, and a column is no level.
	ofParts bool
}

// A box is one object, or a stack of like ones.
type box struct {
	likeness
	index   int
	members []planner.Step
	focused bool
	inLoop  bool
}

// A likeness is what the members of a box share.
type likeness struct {
	apiGroup, kind, namespace string
	level                     int
	action                    planner.Action
	group                     string
	// alone is the ID of an object that shares its box with no other.
	alone object.ID
	// whole is the part that the box stands for, in an overview.
	whole *part
	// elsewhere is the part that the box is in, in the drawing of another part.
	elsewhere *part
}

// An arrow is all the edges of one stroke from one box to another.
type arrow struct {
	course
	index int
	edges []planner.Edge
}

type course struct {
	from, to *box
	stroke   stroke
}

var groupings = map[string]func(planner.Step) string{
	"": func(planner.Step) string { return "" },
	"namespace": func(s planner.Step) string {
		if s.ID.GroupKind() == kinds.Namespace {
			return s.ID.Name
		}
		return s.ID.Namespace
	},
	"source": func(s planner.Step) string { return sourceOf(s).Base },
	"flux": func(s planner.Step) string {
		if s.Object == nil || s.Object.Flux == nil {
			return ""
		}
		return s.Object.Flux.String()
	},
}

func sourceOf(s planner.Step) object.Source {
	if s.Object == nil {
		return object.Source{}
	}
	return s.Object.Source
}

func draw(plan *planner.Plan, o Options) (*drawing, error) {
	groupOf, known := groupings[o.Group]
	if !known {
		return nil, fmt.Errorf("cannot group by %q: use namespace, source or flux", o.Group)
	}
	d := &drawing{options: o, title: o.title(), steps: plan.Steps, edges: plan.Edges, inLoop: map[planner.Edge]bool{}}
	if o.Focus != (object.ID{}) {
		var err error
		if d.steps, d.edges, err = around(plan, o.Focus); err != nil {
			return nil, err
		}
	}
	for _, e := range slices.Concat(o.Cycles...) {
		d.inLoop[e] = true
	}
	stack := !o.AllEdges && len(d.steps) > stackAbove
	d.addBoxes(func(s planner.Step) (likeness, bool) { return likeness{group: text(groupOf(s))}, stack })
	d.addArrows(!o.AllEdges && len(d.steps) > foldAbove)
	return d, nil
}

// addBoxes asks sort what sets each step apart besides its kind and place, and whether it may be stacked.
func (d *drawing) addBoxes(sort func(planner.Step) (like likeness, stack bool)) {
	focus, looping := d.options.Focus, map[object.ID]bool{}
	for e := range d.inLoop {
		looping[e.From], looping[e.To] = true, true
	}
	// An edge within a level could join two members of one stack, and be lost.
	levelOf, hasPeer := map[object.ID]int{}, map[object.ID]bool{}
	for _, step := range d.steps {
		levelOf[step.ID] = step.Level
	}
	for _, e := range d.edges {
		if levelOf[e.From] == levelOf[e.To] && e.From.Kind == e.To.Kind {
			hasPeer[e.From] = true
		}
	}
	d.boxOf = make(map[object.ID]*box, len(d.steps))
	alike := map[likeness]*box{}
	for _, step := range d.steps {
		id := step.ID
		like, stack := sort(step)
		like.apiGroup, like.kind, like.namespace, like.level, like.action = id.Group, id.Kind, id.Namespace, step.Level, step.Action
		if !stack || id == focus || looping[id] || hasPeer[id] || id.Kind == "" {
			like.alone = id
		}
		b := alike[like]
		if b == nil {
			b = &box{likeness: like, index: len(d.boxes), focused: id == focus, inLoop: looping[id]}
			alike[like], d.boxes = b, append(d.boxes, b)
		}
		b.members, d.boxOf[id] = append(b.members, step), b
	}
}

func (d *drawing) addArrows(fold bool) {
	var redundant map[planner.Edge]bool
	if fold {
		redundant = implied(d.steps, d.edges)
	}
	d.arrowOf = map[planner.Edge]*arrow{}
	along := map[course]*arrow{}
	for _, e := range d.edges {
		if redundant[e] && !d.inLoop[e] {
			d.folded++
			continue
		}
		c := course{d.boxOf[e.From], d.boxOf[e.To], d.strokeOf(e)}
		a := along[c]
		if a == nil {
			a = &arrow{course: c, index: len(d.arrows)}
			along[c], d.arrows = a, append(d.arrows, a)
		}
		a.edges, d.arrowOf[e] = append(a.edges, e), a
	}
}

func (d *drawing) strokeOf(e planner.Edge) stroke {
	if d.inLoop[e] {
		return stroke{loop: true}
	}
	return stroke{soft: !e.Hard, readiness: e.Holds == planner.Ready}
}

// levels lists the levels that have a box, in order.
func (d *drawing) levels() []int {
	return distinct(d.boxes, func(b *box) int { return b.level })
}

// groups lists the groups' titles in order. The empty one is for boxes in no group.
func (d *drawing) groups() []string {
	return distinct(d.boxes, func(b *box) string { return b.group })
}

func distinct[T any, V cmp.Ordered](items []T, value func(T) V) []V {
	values := each(items, value)
	slices.Sort(values)
	return slices.Compact(values)
}
