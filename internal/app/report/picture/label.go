package picture

import (
	"fmt"
	"slices"
	"strings"

	"kdag.dev/kdag/internal/app/plain"
	"kdag.dev/kdag/planner"
)

const (
	longestName  = 48
	namesInStack = 3
	linesInTip   = 12
)

// XML has no way to write these two characters.
var noncharacters = strings.NewReplacer("\ufffe", `\ufffe`, "\uffff", `\uffff`)

// text makes a user's string one printable line. Each format still has to quote it.
func text(s string) string { return noncharacters.Replace(plain.Line(s)) }

// clip shortens a name in the middle, since like names differ at either end.
func clip(name string) string {
	runes := []rune(text(name))
	if len(runes) <= longestName {
		return string(runes)
	}
	return string(runes[:longestName/2]) + "…" + string(runes[len(runes)-longestName/2+1:])
}

// atMost replaces the end of a long list with a count.
func atMost(limit int, lines []string) []string {
	if len(lines) <= limit {
		return lines
	}
	return append(lines[:limit-1:limit-1], fmt.Sprintf("and %d more", len(lines)-limit+1))
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func countObjects(steps []planner.Step) string {
	objects := 0
	for _, step := range steps {
		if step.Action != planner.ActionGroup {
			objects++
		}
	}
	return count(objects, "object")
}

// title names a delete's picture as one, since it could pass for an install's.
func (o Options) title() string {
	switch {
	case !o.Deleting:
		return text(o.Title)
	case o.Title == "":
		return "Delete order"
	}
	return text(o.Title) + " · delete order"
}

// heading is the first line of a box: what its members have in common.
func (b *box) heading() string {
	if b.whole != nil {
		return b.whole.caption()
	}
	heading := clip(b.kind)
	if b.kind == "" {
		heading = "group"
	}
	if len(b.members) > 1 {
		heading = fmt.Sprintf("%d × %s", len(b.members), heading)
	}
	if b.elsewhere != nil && b.elsewhere.sort == "release" {
		heading += " · release " + clip(b.elsewhere.name)
	} else if b.namespace != "" {
		heading += " · " + clip(b.namespace)
	}
	if !slices.Contains([]planner.Action{planner.ActionApply, planner.ActionDelete, planner.ActionGroup}, b.action) {
		heading += " · " + string(b.action)
	}
	return heading
}

func (b *box) names() []string {
	if b.whole != nil {
		return []string{clip(b.whole.name)}
	}
	return atMost(namesInStack, each(b.members, func(s planner.Step) string { return clip(s.ID.Name) }))
}

func (b *box) lines() []string { return append([]string{b.heading()}, b.names()...) }

func (b *box) tip() string {
	if b.whole != nil {
		return text(b.whole.key())
	}
	var lines []string
	for _, member := range b.members {
		line := member.ID.Short()
		if member.Object != nil {
			line += " (" + member.Object.Source.String() + ")"
		}
		if member.Reason != "" {
			line += ": " + member.Reason
		}
		lines = append(lines, text(line))
	}
	return strings.Join(atMost(linesInTip, lines), "\n")
}

// label gives the arrow's rules, each with the moment that it waits for.
func (a *arrow) label() string {
	if a.from.whole != nil { // between parts there are too many to read
		return ""
	}
	rules := distinct(a.edges, func(e planner.Edge) string {
		if e.Until == planner.Gone { // as every edge of a delete does
			return text(e.Rule)
		}
		return text(e.Rule) + " · " + string(e.Until)
	})
	return strings.Join(rules, ", ")
}

func (a *arrow) tip() string {
	lines := each(a.edges, func(e planner.Edge) string {
		return text(fmt.Sprintf("%s waits for %s: %s", e.From.Short(), e.To.Short(), e.Reason))
	})
	return strings.Join(atMost(linesInTip, lines), "\n")
}

// summary says how much the picture shows, and what it leaves out.
func (d *drawing) summary() string {
	summary := countObjects(d.steps) + ", " + count(len(d.edges), "edge")
	if d.options.Deleting {
		summary += "; level 0 is deleted first"
	}
	if len(d.boxes) < len(d.steps) {
		summary += "; like objects stacked"
	}
	if d.folded > 0 {
		summary += "; " + count(d.folded, "implied edge") + " folded"
	}
	return summary
}
