package report

import (
	"fmt"
	"html"
	"strings"

	"kdag.dev/kdag/internal/app/plain"
	"kdag.dev/kdag/planner"
)

// What a reviewer must not miss comes first.
var (
	anError         = topic{0, "error"}
	aWeightyRemoval = topic{1, "removal"}
	aRelease        = topic{2, "release"}
	aWarning        = topic{2, "warning"}
	aRemoval        = topic{3, "removal"}
	aKeptObject     = topic{4, "kept object"}
	aHook           = topic{5, "hook"}
	anUpdate        = topic{6, "update"}
	aNote           = topic{7, "note"}
	aDiff           = topic{8, "diff"}
	aListLine       = topic{9, "other line"}
	aNewObjectsDiff = topic{10, "diff"}
)

var findingTopics = map[planner.Severity]topic{planner.Error: anError, planner.Warning: aWarning, planner.Note: aNote}

func planMarkdown(o outline) *page {
	lead, counts := o.headline(false)
	c := &comment{title: lead + " " + counts}
	releases := c.chapter("Releases", "")
	for _, change := range o.releases {
		releases.line(aRelease, "- "+prose(describeChange(change)))
	}
	for _, r := range removalsOf(o.objects, true) {
		ch := c.chapter(r.title, "")
		for _, s := range r.shown {
			ch.line(removalTopic(s), "- "+withProse(codeName(s.ID), s.Reason))
		}
	}
	findings := c.chapter("Findings", "")
	for _, f := range o.findings {
		findings.add(findingTopics[f.Severity], func(p *page) { p.markdownFinding(f) })
	}
	c.chapter("Hooks that will run", "").hooks(o, o.hooks)
	c.chapter("Hooks that will run if it fails", "").hooks(o, o.onFail)
	heading := "Changes"
	if o.Levels {
		heading = "Order"
	}
	for _, l := range o.lists {
		c.chapter(heading, html.EscapeString(plain.Line(l.title))+": "+l.size()).steps(o, l)
	}
	diffs, _ := o.diffs()
	for _, s := range diffs {
		about := aDiff
		if whollyNew(s) {
			about = aNewObjectsDiff
		}
		summary := fmt.Sprintf("%s <code>%s</code>", s.Action, html.EscapeString(name(s.ID)))
		c.chapter("Diffs", summary).add(about, func(p *page) { p.block("", "diff", s.Diff) })
	}
	return c.print()
}

func removalTopic(s planner.Step) topic {
	switch {
	case s.Action == planner.ActionKeep:
		return aKeptObject
	case takesMore(s):
		return aWeightyRemoval
	}
	return aRemoval
}

func withProse(phrase, untrusted string) string {
	if untrusted == "" {
		return phrase
	}
	return phrase + ": " + prose(untrusted)
}

func (ch *chapter) hooks(o outline, hooks []planner.Step) {
	shown, rest := o.foldHooks(hooks)
	for _, s := range shown {
		ch.line(aHook, fmt.Sprintf("- %s (%s)", codeName(s.ID), prose(describeHook(s))))
	}
	if rest != "" {
		ch.line(aHook, "- "+markdownEscapes.Replace(rest))
	}
}

func (p *page) markdownFinding(f planner.Finding) {
	label := fmt.Sprintf("**%s** %s", f.Severity, code(f.Code))
	if at := position(f.Source); at != "" {
		label += " at " + code(at)
	}
	first, rest, _ := strings.Cut(f.Message, "\n")
	p.printf("- %s", withProse(label, first))
	if rest != "" {
		p.block("  ", "text", rest)
	}
	if f.Remedy != "" {
		p.printf("  - %s", withProse("Fix", f.Remedy))
	}
}

func (ch *chapter) steps(o outline, l stepList) {
	for _, s := range l.shown {
		about := aListLine
		if alters(s) {
			about = anUpdate
		}
		ch.add(about, func(p *page) {
			p.printf("- **%s** %s", s.Action, withProse(codeName(s.ID), s.Reason))
			waits, hidden := o.waits(l, s)
			for _, w := range waits {
				p.printf("  - %s", withProse(w.phrase(codeName, o.Expand), w.Reason))
			}
			p.more("  - ", hidden)
		})
	}
	for _, line := range l.folded() {
		ch.line(aListLine, "- "+markdownEscapes.Replace(line))
	}
}
