package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/internal/app/plain"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/planner"
)

// Removals lists what a plan takes away and what it leaves, for someone who
// is about to confirm it. It prints nothing for a plan that does neither.
func Removals(w io.Writer, plan *planner.Plan) {
	p := newPage(false)
	p.removals(plan.Steps, false)
	for _, f := range plan.Findings {
		if f.Code == "scale-down" || f.Code == "secret-goes" {
			p.printf("%s", plain.Line(f.Message))
		}
	}
	p.show(w)
}

// A removal is the steps of one action that a reviewer must know of.
type removal struct {
	title  string
	ink    ink
	shown  []planner.Step
	hidden []planner.Step
}

// removalsOf lists the weighty steps first, and the rest by release or namespace.
func removalsOf(steps []planner.Step, expand bool) []removal {
	var removals []removal
	for _, action := range []planner.Action{planner.ActionReplace, planner.ActionPrune, planner.ActionDelete, planner.ActionKeep} {
		// Making room for a hook loses nothing.
		all := filter(steps, func(s planner.Step) bool { return s.Action == action && !runsAsHook(s) })
		if len(all) == 0 {
			continue
		}
		words := wordingOf(action)
		r := removal{title: count(len(all), "object") + " " + words.planned, ink: words.ink, shown: slices.Clone(filter(all, weighty))}
		rest := filter(all, func(s planner.Step) bool { return !weighty(s) })
		slices.SortStableFunc(r.shown, gravestFirst)
		shown, hidden := sample(rest, stepsShown, expand)
		r.shown, r.hidden = slices.Concat(r.shown, slices.Concat(bySection(shown)...)), hidden
		removals = append(removals, r)
	}
	return removals
}

func gravestFirst(a, b planner.Step) int {
	switch {
	case takesMore(a) && takesMore(b):
		return cmp.Compare(a.ID.Kind, b.ID.Kind)
	case takesMore(a):
		return -1
	case takesMore(b):
		return 1
	}
	return sectionOf(a).Compare(sectionOf(b))
}

// weighty steps take more with them than themselves, or may come as a surprise.
func weighty(s planner.Step) bool {
	return takesMore(s) || s.Reason != "" || s.Action != planner.ActionDelete
}

func takesMore(s planner.Step) bool {
	return slices.Contains([]schema.GroupKind{kinds.Namespace, kinds.CRD, kinds.PVC, kinds.PV}, s.ID.GroupKind())
}

// folded describes the hidden steps, with a line for each release or namespace.
func (r removal) folded() []string {
	var lines []string
	sections := bySection(r.hidden)
	shown, hidden := fold(sections, 2*stepsShown, false)
	for _, steps := range shown {
		lines = append(lines, fmt.Sprintf("… %d more, %s: %s", len(steps), plain.Line(sectionOf(steps[0]).String()), commonKinds(idsOf(steps))))
	}
	if rest := slices.Concat(sections[len(shown):]...); hidden > 0 {
		lines = append(lines, fmt.Sprintf("… %d more, elsewhere: %s", len(rest), commonKinds(idsOf(rest))))
	}
	return lines
}

func (p *page) removals(steps []planner.Step, expand bool) (folded bool) {
	for _, r := range removalsOf(steps, expand) {
		p.heading(r.ink, r.title+":")
		for _, s := range r.shown {
			p.printf("  %s  %s", p.paint(r.ink, string(s.Action)), because(name(s.ID), s.Reason))
		}
		for _, line := range r.folded() {
			p.printf("  %s", p.paint(faint, line))
			folded = true
		}
	}
	return folded
}
