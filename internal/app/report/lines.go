package report

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"
	"time"

	"kdag.dev/kdag/executor"
	"kdag.dev/kdag/internal/app/plain"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

const (
	heartbeat = 10 * time.Second
	// patience is how long trouble must last to be news. A webhook that has
	// only just started refuses calls for less than this.
	patience     = time.Second
	awaitedShown = 5
)

// Lines prints a run as a log, for output that is not a terminal. It starts
// with the run's heading, at once.
func Lines(w io.Writer, info RunInfo) Progress {
	l := &lines{info: info, out: spool{w: w}, told: map[news]time.Duration{}, doubts: map[object.ID]*time.Timer{}, troubled: map[object.ID]bool{}}
	if !info.Quiet {
		fmt.Fprintln(w, palette(info.Color).paint(bold, info.Heading()))
	}
	return l
}

type lines struct {
	info RunInfo
	out  spool

	// mu is shared with the timers.
	mu      sync.Mutex
	tracker Tracker
	started time.Time
	closed  bool
	pulse   *time.Timer
	// doubts time the steps whose trouble is not yet news.
	doubts map[object.ID]*time.Timer
	// told holds when each piece of news was printed, since a fault often comes and goes.
	told map[news]time.Duration
	// troubled holds the steps that there was news of, whose end is news too.
	troubled map[object.ID]bool
}

type news struct {
	id     object.ID
	reason string
}

func (l *lines) Plan(plan *planner.Plan) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.tracker.Plan(plan)
	l.started = time.Now()
	if !l.info.Quiet {
		l.pulse = l.after(heartbeat, l.beat)
	}
}

func (l *lines) Event(e executor.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.tracker.Event(e)
	switch {
	case e.Type == executor.Warned:
		l.warn(e)
	case e.Type == executor.Settled:
		l.settle(e)
	case l.info.Quiet:
	case l.info.Verbose:
		l.line(faint, string(e.Type), because(name(e.ID), e.Message))
	case e.Type == executor.Waiting:
		l.doubt(e.ID)
	}
}

func (l *lines) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	if l.pulse != nil {
		l.pulse.Stop()
	}
	for _, timer := range l.doubts {
		timer.Stop()
	}
	l.out.flush()
}

func (l *lines) after(wait time.Duration, act func()) *time.Timer {
	return time.AfterFunc(wait, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if !l.closed {
			act()
		}
	})
}

func (l *lines) line(with ink, word, text string) {
	p := palette(l.info.Color)
	total := strconv.Itoa(l.tracker.Total)
	stamp := fmt.Sprintf("%6s [%*d/%s]", Duration(time.Since(l.started)), len(total), l.tracker.Done, total)
	fmt.Fprintf(&l.out, "%s %s %s\n", p.paint(faint, stamp), p.paint(with, fmt.Sprintf("%-7s", word)), text)
}

func (l *lines) warn(e executor.Event) {
	first, rest, _ := strings.Cut(e.Message, "\n")
	p := newPage(l.info.Color)
	label := p.paint(yellow, "warning")
	if e.ID != (object.ID{}) && !strings.Contains(e.Message, e.ID.Short()) {
		label += ": " + name(e.ID)
	}
	p.printf("%s", because(label, first))
	p.quote("  ", rest)
	p.show(&l.out)
	if l.started.IsZero() {
		// The caller may prompt or exit next.
		l.out.flush()
	}
}

func (l *lines) settle(e executor.Event) {
	// An interrupt settles all that is left at once, and the summary tells of that.
	cutShort := e.State == executor.Pending || e.State == executor.Unfinished
	if l.info.Quiet && e.State != executor.Failed || cutShort && !l.info.Verbose {
		return
	}
	if e.State.OK() && untouched(e.Action) && !l.troubled[e.ID] && !l.info.Verbose {
		return
	}
	text := name(e.ID)
	if e.State.OK() && e.Action != "" && e.Action != planner.ActionKeep && e.Action != planner.ActionDelete {
		text += " " + palette(l.info.Color).paint(faint, "("+wordingOf(e.Action).done+")")
	}
	// The summary gives each cause and note, and should be the only one to.
	if l.info.Verbose {
		text = because(text, e.Message)
	}
	l.line(stateInk(e.State), string(e.State), text)
}

// doubt tells of a step's trouble if it is still there in a moment.
func (l *lines) doubt(id object.ID) {
	if a := l.tracker.active[id]; a == nil || !a.Trouble || l.doubts[id] != nil {
		return
	}
	l.doubts[id] = l.after(patience, func() {
		delete(l.doubts, id)
		a := l.tracker.active[id]
		if a == nil || !a.Trouble {
			return
		}
		if _, told := l.told[news{id, a.Reason}]; !told {
			l.told[news{id, a.Reason}], l.troubled[id] = time.Since(l.started), true
			l.line(yellow, "waiting", because(name(id), a.Reason))
		}
	})
}

func (l *lines) beat() {
	l.pulse.Reset(heartbeat)
	active, queued := l.tracker.Active, l.tracker.Total-l.tracker.Done-l.tracker.Active
	if active+queued == 0 {
		return
	}
	text := "for " + count(active, "object")
	if queued > 0 {
		text += fmt.Sprintf(", with %d yet to start", queued)
	}
	if deadline := l.tracker.Deadline; !deadline.IsZero() {
		text += "; " + TimeLeft(time.Until(deadline))
	}
	l.line(cyan, "waiting", text)
	p := newPage(l.info.Color)
	if counts := unfinishedSections(l.tracker.Sections); counts != "" {
		p.printf("         %s", counts)
	}
	shown := l.tracker.Awaited(awaitedShown)
	for _, a := range shown {
		reason := cmp.Or(a.Reason, "in progress")
		if at, told := l.told[news{a.ID, a.Reason}]; told {
			reason = "as reported at " + Duration(at)
		}
		p.printf("         %s", because(fmt.Sprintf("%s (%s)", name(a.ID), Duration(time.Since(a.Since))), reason))
	}
	p.more("         ", active-len(shown))
	p.show(&l.out)
}

// unfinishedSections gives "db 3/4, web 0/7", or nothing for a run of one section.
func unfinishedSections(sections []SectionTally) string {
	if len(sections) < 2 {
		return ""
	}
	shown, hidden := fold(filter(sections, func(s SectionTally) bool { return s.Done < s.Total }), awaitedShown, false)
	var counts []string
	for _, s := range shown {
		counts = append(counts, fmt.Sprintf("%s %d/%d", plain.Line(s.Name()), s.Done, s.Total))
	}
	if hidden > 0 {
		counts = append(counts, fmt.Sprintf("and %d more", hidden))
	}
	return "in " + strings.Join(counts, ", ")
}
