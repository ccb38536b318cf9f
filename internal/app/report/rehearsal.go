package report

import (
	"fmt"
	"io"
	"strings"

	"kdag.dev/kdag/internal/app/plain"
	"kdag.dev/kdag/internal/app/rehearsal"
	"kdag.dev/kdag/object"
)

// cannotKnow closes every rehearsal's report.
const cannotKnow = "No container ran. A rehearsal shows what the API server and Kubernetes' own controllers make of the upgrade, and not whether " +
	"images exist, programs start, migrations succeed, or what your webhooks and operators would do. Nor does it see edits made by hand."

type rehearsalDocument struct {
	OK           bool            `json:"ok"`
	From         string          `json:"from"`
	Kubernetes   string          `json:"kubernetes"`
	Seconds      float64         `json:"seconds"`
	Created      int             `json:"created"`
	Updated      int             `json:"updated"`
	Unchanged    int             `json:"unchanged"`
	Skipped      int             `json:"skipped"`
	Failures     []rehearsalItem `json:"failures"`
	Replaced     []rehearsalItem `json:"replaced"`
	Restarted    []rehearsalItem `json:"restarted"`
	Removed      []rehearsalItem `json:"removed"`
	Kept         []rehearsalItem `json:"kept"`
	Hooks        []rehearsalItem `json:"hooks"`
	NeedOperator []rehearsalItem `json:"needOperator"`
	NotInstalled []rehearsalItem `json:"notInstalled"`
	Copied       []rehearsalItem `json:"copied"`
	Warnings     []string        `json:"warnings"`
	Limits       string          `json:"limits"`
}

type rehearsalItem struct {
	ID      string `json:"id,omitempty"`
	Source  string `json:"source,omitempty"`
	Message string `json:"message,omitempty"`
}

func itemsOf(entries []rehearsal.Entry) []rehearsalItem {
	items := make([]rehearsalItem, len(entries))
	for i, e := range entries {
		items[i] = rehearsalItem{optionalID(e.ID), position(e.Source), e.Message}
	}
	return items
}

// A rehearsalList is one section of the report. Only one that is background is folded.
type rehearsalList struct {
	title      string
	ink        ink
	entries    []rehearsal.Entry
	background bool
}

func listsOf(r *rehearsal.Report) []rehearsalList {
	var warnings []rehearsal.Entry
	for _, text := range r.Warnings {
		warnings = append(warnings, rehearsal.Entry{Message: text})
	}
	return filter([]rehearsalList{
		{"Fails", red, r.Failures, false}, {"Removes", red, r.Removed, false}, {"Replaces", yellow, r.Replaced, false},
		{"Restarts", yellow, r.Restarted, false}, {"Keeps", cyan, r.Kept, false}, {"Runs these hooks", bold, r.Hooks, false},
		{"Warnings", yellow, warnings, false}, {"Needs its operator, whose code did not run", bold, r.NeedOperator, true},
		{"Could not be set up in the sandbox, so its upgrade is not proved", yellow, r.NotInstalled, false},
		{"Put into the sandbox for the set's sake", faint, r.Copied, true},
	}, func(l rehearsalList) bool { return len(l.entries) > 0 })
}

func verdictOf(r *rehearsal.Report) (lead, counts string) {
	lead = map[bool]string{true: "The rehearsal passed", false: "The rehearsal failed"}[r.OK()]
	counts = fmt.Sprintf("from %s, on Kubernetes %s, in %s: %d created, %d updated, %d unchanged",
		r.From, r.Kubernetes, Duration(r.Elapsed), r.Created, r.Updated, r.Unchanged)
	if r.Skipped > 0 {
		counts += fmt.Sprintf(", %d held back", r.Skipped)
	}
	return lead, counts
}

// Rehearsal prints one's report as text, markdown or json.
func Rehearsal(w io.Writer, r *rehearsal.Report, o PlanOptions) error {
	switch o.Format {
	case "json":
		return writeDocument(w, rehearsalDocument{r.OK(), r.From, r.Kubernetes, seconds(r.Elapsed), r.Created, r.Updated, r.Unchanged, r.Skipped,
			itemsOf(r.Failures), itemsOf(r.Replaced), itemsOf(r.Restarted), itemsOf(r.Removed), itemsOf(r.Kept), itemsOf(r.Hooks),
			itemsOf(r.NeedOperator), itemsOf(r.NotInstalled), itemsOf(r.Copied), append([]string{}, r.Warnings...), cannotKnow})
	case "markdown":
		return rehearsalMarkdown(r).writeTo(w)
	}
	p := newPage(o.Color)
	lead, counts := verdictOf(r)
	p.printf("%s, %s", p.paint(bold+";"+map[bool]ink{true: green, false: red}[r.OK()], lead), plain.Line(counts))
	for _, l := range listsOf(r) {
		p.heading(l.ink, l.title+":")
		shown, hidden := fold(l.entries, stepsShown, o.Expand || !l.background)
		for _, e := range shown {
			if e.ID == (object.ID{}) {
				p.quote("  ", e.Message)
			} else {
				p.printf("  %s", because(name(e.ID), e.Message))
			}
		}
		p.more("  ", hidden)
	}
	p.gap()
	p.printf("%s", p.paint(faint, cannotKnow))
	return p.writeTo(w)
}

// These keep a report within what a pull request's comment may hold.
const (
	sectionBytes = 5500
	messageRunes = 400
)

func rehearsalMarkdown(r *rehearsal.Report) *page {
	p := newPage(false)
	lead, counts := verdictOf(r)
	p.printf("**%s**, %s", lead, prose(counts))
	for _, l := range listsOf(r) {
		p.printf("\n#### %s\n", l.title)
		size := 0
		for i, e := range l.entries {
			message := []rune(e.Message)
			line := prose(string(message[:min(len(message), messageRunes)]))
			if e.ID != (object.ID{}) {
				line = strings.TrimSuffix(codeName(e.ID)+": "+line, ": ")
			}
			size += len(line) + len("- \n")
			if size > sectionBytes {
				p.printf("- … and %d more", len(l.entries)-i)
				break
			}
			p.printf("- %s", line)
		}
	}
	p.printf("\n%s", cannotKnow)
	return p
}
