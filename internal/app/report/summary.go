package report

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"kdag.dev/kdag/executor"
	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/app/plain"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// Summary closes a run: what it did, why any of it failed, what made it slow,
// and what to run next.
func Summary(w io.Writer, result *executor.Result, info RunInfo) {
	s := summary{page: newPage(info.Color), Result: result, info: info}
	ok := succeeded(result, info)
	if ok && info.Quiet {
		return
	}
	s.headline(ok)
	switch {
	case info.Quiet:
	case ok && !info.Verbose && !slices.ContainsFunc(s.Outcomes, touched):
		s.kept()
	default:
		s.notes()
		s.kept()
		s.criticalPath()
		s.releaseNotes()
	}
	// What went wrong comes last, where it is still on the screen.
	if !ok {
		s.failures()
		s.leftovers()
		s.next()
	}
	s.show(w)
}

type summary struct {
	*page
	*executor.Result
	info RunInfo
}

func succeeded(result *executor.Result, info RunInfo) bool {
	if slices.ContainsFunc(result.Outcomes, func(o executor.Outcome) bool { return !o.State.OK() }) {
		return false
	}
	// An interrupt that came after the last step changed nothing.
	return !info.Interrupted || len(result.Outcomes) > 0
}

func touched(o executor.Outcome) bool { return !untouched(o.Action) && o.State != executor.Kept }

func (s summary) inState(state executor.State) []executor.Outcome {
	return filter(s.Outcomes, func(o executor.Outcome) bool { return o.State == state })
}

// A tally counts outcomes by state, and by action those that were carried out.
type tally struct {
	states  map[executor.State]int
	actions map[planner.Action]int
}

func tallyOf(result *executor.Result) tally {
	t := tally{states: map[executor.State]int{}, actions: map[planner.Action]int{}}
	for _, o := range result.Outcomes {
		t.states[o.State]++
		if o.State.OK() || o.Written > 0 && !o.Action.Removes() && o.Action != planner.ActionAwait {
			t.actions[o.Action]++
		}
	}
	return t
}

func (s summary) headline(ok bool) {
	verdict, with := "failed after", red
	switch {
	case ok:
		verdict, with = "finished in", green
	case s.info.Interrupted:
		verdict, with = "interrupted after", yellow
	}
	t := tallyOf(s.Result)
	var ended, did []string
	for _, state := range states {
		if n := t.states[state]; n > 0 {
			ended = append(ended, fmt.Sprintf("%d %s", n, state))
		}
	}
	for _, w := range wordings {
		if n := t.actions[w.action]; n > 0 && w.action != planner.ActionKeep {
			did = append(did, fmt.Sprintf("%d %s", n, w.done))
		}
	}
	line := s.paint(bold+";"+with, fmt.Sprintf("%s %s %s:", s.info.title(), verdict, Duration(s.Elapsed))) + " " + strings.Join(ended, ", ")
	if len(ended) == 0 {
		line += "nothing to do"
	}
	if len(did) > 0 {
		line += " (" + strings.Join(did, ", ") + ")"
	}
	s.printf("%s", line)
}

const notesShown = 5

func (s summary) notes() {
	noted := filter(s.Outcomes, func(o executor.Outcome) bool {
		return o.Message != "" && (o.State == executor.Ready || o.State == executor.Gone) && (touched(o) || s.info.Verbose)
	})
	s.list(bold, "Notes:", noted, notesShown)
	unverified := filter(s.inState(executor.Unverified), func(o executor.Outcome) bool { return touched(o) || s.info.Verbose })
	s.list(yellow, "Unverified (applied, with no status to show that they work):", unverified, stepsShown)
}

func (s summary) kept() {
	kept := s.inState(executor.Kept)
	s.list(cyan, "Kept:", kept, len(kept))
}

// list prints outcomes with their messages, under a title if there are any.
func (s summary) list(with ink, title string, outcomes []executor.Outcome, limit int) {
	if len(outcomes) == 0 {
		return
	}
	s.heading(with, title)
	shown, hidden := fold(outcomes, limit, s.info.Verbose)
	for _, o := range shown {
		s.printf("  %s", because(name(o.ID), o.Message))
	}
	s.more("  ", hidden)
}

const (
	linksShown = 20
	barWidth   = 12
	// shortRun is the time below which nobody needs to know what made a run slow.
	shortRun = time.Second
)

func (s summary) criticalPath() {
	if len(s.Outcomes) < 2 || s.Elapsed < shortRun && !s.info.Verbose {
		return
	}
	idle := map[object.ID]bool{}
	for _, o := range s.Outcomes {
		idle[o.ID] = !touched(o) && o.State.OK() && !s.info.Verbose
	}
	path := filter(s.CriticalPath, func(link run.Link) bool { return !idle[link.ID] || link.Took >= time.Second })
	if len(path) == 0 {
		return
	}
	s.heading(bold, "Critical path:")
	shown, hidden := fold(path, linksShown, s.info.Verbose)
	for _, link := range shown {
		cells := 0
		if s.Elapsed > 0 {
			cells = min(max(int((link.Took*barWidth+s.Elapsed/2)/s.Elapsed), 0), barWidth)
		}
		bar := s.paint(cyan, strings.Repeat("━", cells)) + strings.Repeat(" ", barWidth-cells)
		s.printf("  %6s %s %s", Duration(link.Took), bar, target(link.ID))
	}
	s.more("  ", hidden)
}

// releasesShown is how many releases' notes are printed. Each is often a screenful.
const releasesShown = 3

func (s summary) releaseNotes() {
	fresh := filter(s.Notes, func(notes run.Notes) bool { return !notes.Repeated || s.info.Verbose })
	if len(fresh) > releasesShown && !s.info.Verbose {
		s.heading(bold, fmt.Sprintf("%d releases have notes, which kdag render --notes prints.", len(fresh)))
		return
	}
	for _, notes := range fresh {
		s.heading(bold, "Notes of release "+plain.Line(notes.Release)+":")
		printNotes(s.page, notes.Text)
	}
}

func printNotes(p *page, text string) {
	for line := range strings.SplitSeq(strings.ReplaceAll(text, "\r\n", "\n"), "\n") {
		line = strings.ReplaceAll(line, "\t", "    ")
		indent := strings.Repeat(" ", len(line)-len(strings.TrimLeft(line, " ")))
		p.printf("%s", strings.TrimRight("  "+indent+plain.Line(strings.TrimLeft(line, " ")), " "))
	}
}

// ReleaseNotes prints the NOTES.txt of the releases that some objects belong to.
func ReleaseNotes(w io.Writer, objects []*object.Object) {
	p, shown := newPage(false), map[string]bool{}
	for _, o := range objects {
		if r := o.Release; r != nil && strings.TrimSpace(r.Notes) != "" && !shown[r.String()] {
			shown[r.String()] = true
			p.heading(bold, "Notes of release "+plain.Line(r.String())+":")
			printNotes(p, strings.TrimSpace(r.Notes))
		}
	}
	p.show(w)
}
