package picture

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"kdag.dev/kdag/executor"
	"kdag.dev/kdag/internal/app/plain"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

type timelinePage struct {
	frame
	Summary string
	// Interruption says what an interrupted run left undone. It is empty for any other run.
	Interruption       string
	States             []stateCount
	Warnings           []string
	Ticks              []tick
	Failures           []failure
	Slowest            *timelineRow
	Critical, Everyone []timelineRow
}

type stateCount struct {
	State executor.State
	Count int
}

// A tick is a mark on the time axis, At a percentage of the run.
type tick struct{ At, Label string }

// A span is a part of the run, in percentages.
type span struct{ Start, Length string }

type timelineRow struct {
	Name, Source, Message, Details, Took, Tip string
	Action                                    planner.Action
	State                                     executor.State
	Critical                                  bool
	// Writing and Settling are nil for a stage that was never reached.
	Writing, Settling *span
}

// Timeline writes a run as one self-contained page, with a bar for each object.
func Timeline(w io.Writer, result *executor.Result, title string) error {
	title = cmp.Or(text(title), "kdag run")
	if result.Interrupted {
		title = "Interrupted: " + title
	}
	f, err := newFrame(title, []string{"page.css", "timeline.css"}, nil)
	if err != nil {
		return err
	}
	page := timelinePage{frame: f, Summary: count(len(result.Outcomes), "object") + " in " + brief(result.Elapsed)}
	if !result.Started.IsZero() {
		page.Summary += ", from " + result.Started.Format("2006-01-02 15:04:05 MST")
	}
	page.Warnings = each(result.Warnings, text)
	axis := timeAxis(max(result.Elapsed, time.Millisecond))
	page.Ticks = axis.ticks()

	critical := map[object.ID]bool{}
	for _, link := range result.CriticalPath {
		critical[link.ID] = true
	}
	rows, counts := map[object.ID]timelineRow{}, map[executor.State]int{}
	for _, o := range slices.SortedStableFunc(slices.Values(result.Outcomes), byStart) {
		row := newRow(o, axis)
		row.Critical = critical[o.ID]
		rows[o.ID], page.Everyone = row, append(page.Everyone, row)
		counts[o.State]++
	}
	if result.Interrupted {
		page.Interruption = fmt.Sprintf("The run was interrupted after %s, with %s unfinished and %d not touched.",
			brief(result.Elapsed), count(counts[executor.Unfinished], "object"), counts[executor.Pending]+counts[executor.Skipped])
	}
	page.Failures = failures(result.Outcomes, rows)
	if o, found := slowest(result.Outcomes, axis); found {
		page.Slowest = new(rows[o.ID])
	}
	for _, link := range result.CriticalPath {
		if row, ran := rows[link.ID]; ran {
			row.Took = brief(link.Took)
			page.Critical = append(page.Critical, row)
		}
	}
	for _, state := range distinct(result.Outcomes, func(o executor.Outcome) executor.State { return o.State }) {
		page.States = append(page.States, stateCount{state, counts[state]})
	}
	return render(w, "timeline.html.tmpl", page)
}

func began(o executor.Outcome) bool { return o.Started > 0 || o.Written > 0 }

// slowest finds the object that took longest from its own start. What it waited for is not counted.
func slowest(outcomes []executor.Outcome, axis timeAxis) (executor.Outcome, bool) {
	ran := slices.DeleteFunc(slices.Clone(outcomes), func(o executor.Outcome) bool { return !began(o) })
	if len(ran) == 0 {
		return executor.Outcome{}, false
	}
	return slices.MaxFunc(ran, func(a, b executor.Outcome) int { return cmp.Compare(axis.end(a)-a.Started, axis.end(b)-b.Started) }), true
}

// byStart puts what never began last.
func byStart(a, b executor.Outcome) int {
	switch {
	case began(a) == began(b):
		return cmp.Compare(a.Started, b.Started)
	case began(a):
		return -1
	}
	return 1
}

func newRow(o executor.Outcome, axis timeAxis) timelineRow {
	row := timelineRow{Name: text(o.ID.Short()), Source: place(o.Source), Action: o.Action, State: o.State,
		Message: remark(o), Details: paragraph(strings.Join(o.Details, "\n"))}
	row.Tip = strings.TrimSpace(row.Name + "\n" + row.Source)
	if !began(o) {
		return row
	}
	ended := axis.end(o)
	row.Took = brief(ended - o.Started)
	row.Writing = axis.span(o.Started, cmp.Or(o.Written, ended))
	row.Tip += "\nstarted at " + brief(o.Started)
	if o.Written > 0 {
		row.Settling = axis.span(o.Written, ended)
		row.Tip += "\nwritten at " + brief(o.Written)
	}
	row.Tip += fmt.Sprintf("\n%s at %s", o.State, brief(ended))
	return row
}

const causesInRow = 3

// remark is what a row says beside its state.
func remark(o executor.Outcome) string {
	switch {
	case o.Message == "" && o.Cause != (object.ID{}):
		return "held back by " + text(strings.Join(atMost(causesInRow, each(o.Causes(), object.ID.Short)), ", "))
	case o.State == executor.Ready && strings.HasSuffix(o.Message, " yet"):
		// A note such as "is not bound yet" dates from the write, and the run did not look again.
		return ""
	}
	return paragraph(o.Message)
}

// paragraph is text for a message whose line ends are meant.
func paragraph(message string) string {
	return noncharacters.Replace(plain.Lines(message))
}

func brief(d time.Duration) string {
	if d < time.Second {
		return d.Round(time.Millisecond).String()
	}
	return d.Round(100 * time.Millisecond).String()
}

// A timeAxis is the length of the run.
type timeAxis time.Duration

// end is when a step ended, or else when the run did.
func (a timeAxis) end(o executor.Outcome) time.Duration { return cmp.Or(o.Ended, time.Duration(a)) }

func (a timeAxis) percent(d time.Duration) string {
	return fmt.Sprintf("%.2f%%", 100*float64(d)/float64(a))
}

// span keeps even the briefest stage visible.
func (a timeAxis) span(start, end time.Duration) *span {
	return &span{a.percent(start), a.percent(max(end-start, time.Duration(a)/400))}
}

// ticks marks round times, ten at most.
func (a timeAxis) ticks() []tick {
	const ms, s, m = time.Millisecond, time.Second, time.Minute
	length := time.Duration(a)
	step := (length/10 + time.Hour).Truncate(time.Hour)
	steps := []time.Duration{10 * ms, 50 * ms, 100 * ms, 200 * ms, 500 * ms, s, 2 * s, 5 * s, 10 * s, 30 * s, m, 2 * m, 5 * m, 10 * m, 30 * m}
	if i := slices.IndexFunc(steps, func(step time.Duration) bool { return 10*step >= length }); i >= 0 {
		step = steps[i]
	}
	var ticks []tick
	for at := time.Duration(0); at < length; at += step {
		ticks = append(ticks, tick{a.percent(at), at.String()})
	}
	return ticks
}
