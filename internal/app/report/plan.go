package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// PlanOptions say how to show a plan. The zero value shows what changes, as text.
type PlanOptions struct {
	// Format is text, json or markdown. Empty means text.
	Format string
	// Levels shows every object by level, with its edges, and not the changes by release or namespace.
	Levels bool
	// Expand shows all of every list that would be folded.
	Expand bool
	// Color paints the text format.
	Color bool
}

// Plan writes what a plan will do.
func Plan(w io.Writer, plan *planner.Plan, o PlanOptions) error {
	switch o.Format {
	case "", "text":
		return planText(outlineOf(plan, o)).writeTo(w)
	case "markdown":
		return planMarkdown(outlineOf(plan, o)).writeTo(w)
	case "json":
		return writeDocument(w, planDocumentOf(plan))
	}
	return fmt.Errorf("unknown format %q: use text, json or markdown", o.Format)
}

// Changes reports whether a plan changes anything. A hook that runs on every apply does not count.
func Changes(plan *planner.Plan) bool {
	return len(plan.Releases) > 0 || slices.ContainsFunc(plan.Steps, func(s planner.Step) bool {
		return s.Handling.Hook == nil && writes(s) || s.Handling.Hook != nil && s.Handling.Hook.Changed
	})
}

func writes(s planner.Step) bool {
	return !slices.Contains([]planner.Action{planner.ActionUnchanged, planner.ActionKeep, planner.ActionAwait, planner.ActionGroup}, s.Action)
}

// An outline is a plan arranged for people, in no format yet.
type outline struct {
	PlanOptions
	releases []object.ReleaseChange
	changes  bool
	objects  []planner.Step
	hooks    []planner.Step
	onFail   []planner.Step
	// lists are the levels, or else the sections that change.
	lists    []stepList
	findings []planner.Finding
	// outgoing is nil unless the levels are shown.
	outgoing map[object.ID][]planner.Edge
}

// A stepList is the steps of a level or of a section. Kept objects are in none.
type stepList struct {
	// title is untrusted text.
	title         string
	shown, hidden []planner.Step
}

const (
	// stepsShown is the length past which a list is folded.
	stepsShown = 10
	// sampleShown is how many routine steps stand for a folded list.
	sampleShown = 5
)

func outlineOf(plan *planner.Plan, options PlanOptions) outline {
	o := outline{PlanOptions: options, objects: withAdoptions(objectsOf(plan)), findings: plan.Findings, releases: plan.Releases, changes: Changes(plan)}
	o.hooks = filter(o.objects, runsAsHook)
	if plan.OnFailure != nil && (o.Levels || slices.ContainsFunc(o.objects, writes)) {
		o.onFail = filter(objectsOf(plan.OnFailure), runsAsHook)
	}
	if !o.Levels {
		// Removals and hooks have lists of their own.
		changed := filter(o.objects, func(s planner.Step) bool {
			return writes(s) && !s.Action.Removes() && s.Action != planner.ActionReplace && !runsAsHook(s)
		})
		for _, steps := range bySection(changed) {
			o.lists = append(o.lists, o.foldList(capitalized(sectionOf(steps[0]).String()), steps))
		}
		return o
	}
	o.outgoing = edgesFrom(plan)
	moving := filter(o.objects, func(s planner.Step) bool { return s.Action != planner.ActionKeep })
	for _, steps := range groupBy(moving, func(s planner.Step) int { return s.Level }) {
		o.lists = append(o.lists, o.foldList(fmt.Sprintf("Level %d", steps[0].Level), steps))
	}
	return o
}

// withAdoptions returns a copy of the steps in which adoptions have their own action, so that they are counted and folded apart from updates.
func withAdoptions(steps []planner.Step) []planner.Step {
	steps = slices.Clone(steps)
	for i := range steps {
		if steps[i].Adopts {
			steps[i].Action = actionAdopt
		}
	}
	return steps
}

func bySection(steps []planner.Step) [][]planner.Step {
	sections := groupBy(steps, sectionOf)
	slices.SortFunc(sections, func(a, b []planner.Step) int { return sectionOf(a[0]).Compare(sectionOf(b[0])) })
	return sections
}

// foldList shows the steps that most need a reviewer's eye. Those that alter
// an object that exists are never folded.
func (o outline) foldList(title string, steps []planner.Step) stepList {
	l := stepList{title: title}
	alterations := filter(steps, alters)
	same := withAction(steps, planner.ActionUnchanged)
	others := filter(steps, func(s planner.Step) bool { return !alters(s) && s.Action != planner.ActionUnchanged })
	if _, hidden := fold(steps, stepsShown, o.Expand); hidden == 0 {
		l.shown = slices.Concat(alterations, others, same)
		return l
	}
	shown, hidden := sample(others, sampleShown, false)
	l.shown, l.hidden = slices.Concat(alterations, shown), slices.Concat(hidden, same)
	return l
}

func alters(s planner.Step) bool {
	return s.Action == planner.ActionUpdate || s.Action == planner.ActionReplace
}

// sample folds steps to a few of different kinds, workloads first, which say
// more of the whole than the first few in the alphabet.
func sample(steps []planner.Step, limit int, expand bool) (shown, hidden []planner.Step) {
	if _, rest := fold(steps, limit, expand); rest == 0 {
		return steps, nil
	}
	// Positions are grouped, since a step is large.
	positions := make([]int, len(steps))
	for i := range positions {
		positions[i] = i
	}
	byKind := groupBy(positions, func(i int) string { return steps[i].ID.Kind })
	weight := func(alike []int) int {
		if kinds.IsWorkload(steps[alike[0]].ID.GroupKind()) {
			return len(steps) + len(alike)
		}
		return len(alike)
	}
	slices.SortStableFunc(byKind, func(a, b []int) int { return cmp.Compare(weight(b), weight(a)) })
	hidden = make([]planner.Step, 0, len(steps))
	taken := make([]int, len(byKind))
	for i := 0; limit > 0; i = (i + 1) % len(byKind) {
		if taken[i] < len(byKind[i]) {
			taken[i]++
			limit--
		}
	}
	for kind, alike := range byKind {
		for n, i := range alike {
			if n < taken[kind] {
				shown = append(shown, steps[i])
			} else {
				hidden = append(hidden, steps[i])
			}
		}
	}
	return shown, hidden
}

// waits says what a step waits for, as much of it as its list has room for.
func (o outline) waits(l stepList, s planner.Step) (shown []wait, hidden int) {
	if len(l.shown)+len(l.hidden) > sampleShown {
		return fold(waitsOf(o.outgoing[s.ID]), 1, o.Expand)
	}
	return fold(waitsOf(o.outgoing[s.ID]), waitsShown, o.Expand)
}

func (l stepList) size() string { return count(len(l.shown)+len(l.hidden), "object") }

// folded describes the hidden steps, with a line for each action.
func (l stepList) folded() []string {
	var lines []string
	for _, alike := range groupBy(l.hidden, func(s planner.Step) planner.Action { return s.Action }) {
		more := ""
		if slices.ContainsFunc(l.shown, func(s planner.Step) bool { return s.Action == alike[0].Action }) {
			more = "more "
		}
		lines = append(lines, fmt.Sprintf("… %d %s%s: %s", len(alike), more, wordingOf(alike[0].Action).planned, commonKinds(idsOf(alike))))
	}
	return lines
}

// headline counts the steps by action, after a lead that says whether anything changes.
func (o outline) headline(p palette) (lead, counts string) {
	lead, counted := "Plan:", o.objects
	var parts []string
	if !o.Levels && len(o.hooks) > 0 {
		counted = filter(counted, func(s planner.Step) bool { return !runsAsHook(s) })
	}
	if !o.changes && !slices.ContainsFunc(counted, writes) {
		lead = "No changes:"
	}
	for _, w := range wordings {
		if n := len(withAction(counted, w.action)); n > 0 {
			parts = append(parts, p.paint(w.ink, fmt.Sprintf("%d %s", n, w.planned)))
		}
	}
	if hooks := len(o.objects) - len(counted); hooks > 0 {
		parts = append(parts, count(hooks, "hook")+" to run")
	}
	if o.Levels && len(o.lists) > 0 {
		parts = append(parts, "in "+count(len(o.lists), "level"))
	}
	return lead, cmp.Or(strings.Join(parts, ", "), "nothing to do")
}

// diffs gives the changes to what exists before the new objects. A hook is made anew
// for each run, so its diff is all of it, and is shown only on request.
func (o outline) diffs() (shown []planner.Step, hidden int) {
	all := filter(o.objects, func(s planner.Step) bool { return s.Diff != "" })
	wanted := filter(all, func(s planner.Step) bool { return o.Expand || !runsAsHook(s) || !whollyNew(s) })
	return slices.Concat(filter(wanted, func(s planner.Step) bool { return !whollyNew(s) }), filter(wanted, whollyNew)), len(all) - len(wanted)
}

func whollyNew(s planner.Step) bool { return strings.Contains(s.Diff, "\n@@ -0,0 ") }

// foldHooks keeps the hooks that run code. The rest are mostly their accounts and rights.
func (o outline) foldHooks(hooks []planner.Step) (shown []planner.Step, rest string) {
	runsCode := func(s planner.Step) bool { return kinds.IsWorkload(s.ID.GroupKind()) || s.Command != nil }
	others := filter(hooks, func(s planner.Step) bool { return !runsCode(s) })
	if _, hidden := fold(others, 2, o.Expand); hidden == 0 {
		return hooks, ""
	}
	if len(others) == len(hooks) {
		return nil, commonKinds(idsOf(others))
	}
	return filter(hooks, runsCode), fmt.Sprintf("… and %d more: %s", len(others), commonKinds(idsOf(others)))
}

func objectsOf(plan *planner.Plan) []planner.Step {
	return filter(plan.Steps, func(s planner.Step) bool { return s.Action != planner.ActionGroup })
}

func withAction(steps []planner.Step, action planner.Action) []planner.Step {
	return filter(steps, func(s planner.Step) bool { return s.Action == action })
}

func runsAsHook(s planner.Step) bool {
	return s.Handling.Hook != nil && s.Action != planner.ActionUnchanged && s.Action != planner.ActionKeep && !s.Action.Removes()
}

func idsOf(steps []planner.Step) []object.ID {
	ids := make([]object.ID, len(steps))
	for i, s := range steps {
		ids[i] = s.ID
	}
	return ids
}

// describeHook gives untrusted text: a hook's phase, and its command if it has one.
func describeHook(s planner.Step) string {
	if s.Command != nil {
		return s.Handling.Hook.Phase + ": " + s.Reason
	}
	return s.Handling.Hook.Phase
}
