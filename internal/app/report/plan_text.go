package report

import (
	"fmt"
	"slices"
	"strings"

	"kdag.dev/kdag/internal/app/plain"
	"kdag.dev/kdag/planner"
)

func planText(o outline) *page {
	p := newPage(o.Color)
	lead, counts := o.headline(p.palette)
	p.printf("%s %s", p.paint(bold, lead), counts)
	for _, c := range o.releases {
		p.printf("  %s", plain.Line(describeChange(c)))
	}
	folded := p.removals(o.objects, o.Expand)
	if len(o.findings) > 0 {
		p.gap()
		p.findings(o.findings)
	}
	folded = p.hooks(o, "Hooks that will run:", o.hooks) || folded
	folded = p.hooks(o, "Hooks that will run if it fails:", o.onFail) || folded
	folded = p.lists(o) || folded
	diffs, hidden := o.diffs()
	if folded || hidden > 0 {
		p.heading(faint, "Some of this is folded; --expand shows it all.")
	}
	for _, s := range diffs {
		p.heading(bold, fmt.Sprintf("%s %s", s.Action, name(s.ID)))
		for _, line := range safeLines(s.Diff) {
			p.printf("%s", p.paint(diffInk(line), line))
		}
	}
	return p
}

func (p *page) hooks(o outline, title string, hooks []planner.Step) (folded bool) {
	if len(hooks) > 0 {
		p.heading(bold, title)
	}
	shown, rest := o.foldHooks(hooks)
	for _, s := range shown {
		p.printf("  %s (%s)", name(s.ID), plain.Line(describeHook(s)))
	}
	if rest != "" {
		p.printf("  %s", p.paint(faint, rest))
	}
	return rest != ""
}

func (p *page) lists(o outline) (folded bool) {
	width := 0
	for _, l := range o.lists {
		for _, s := range l.shown {
			width = max(width, len(s.Action))
		}
	}
	for _, l := range o.lists {
		p.gap()
		p.printf("%s %s", p.paint(bold, plain.Line(l.title)+":"), l.size())
		for _, s := range l.shown {
			folded = p.step(o, l, s, width) || folded
		}
		for _, line := range l.folded() {
			p.printf("  %s", p.paint(faint, line))
			folded = true
		}
	}
	return folded
}

// step prints an object and what it waits for, and reports whether that was folded.
func (p *page) step(o outline, l stepList, s planner.Step, width int) bool {
	action := p.paint(wordingOf(s.Action).ink, fmt.Sprintf("%-*s", width, s.Action))
	p.printf("  %s  %s", action, because(name(s.ID), s.Reason))
	margin := strings.Repeat(" ", width+6)
	waits, hidden := o.waits(l, s)
	for _, w := range waits {
		p.printf("%s%s", margin, p.paint(faint, because(w.phrase(target, o.Expand), w.Reason)))
	}
	p.more(margin, hidden)
	return hidden > 0 || slices.ContainsFunc(waits, func(w wait) bool {
		_, unnamed := fold(w.targets, targetsShown, o.Expand)
		return unnamed > 0
	})
}

func diffInk(line string) ink {
	switch {
	case strings.HasPrefix(line, "--- "), strings.HasPrefix(line, "+++ "):
		return faint
	case strings.HasPrefix(line, "@@"):
		return cyan
	case strings.HasPrefix(line, "+"):
		return green
	case strings.HasPrefix(line, "-"):
		return red
	}
	return noInk
}
