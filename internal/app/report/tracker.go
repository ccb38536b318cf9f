package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"kdag.dev/kdag/executor"
	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// A Tracker follows a run's events, at a constant cost for each. The zero
// value has no steps. It is not safe for concurrent use.
type Tracker struct {
	// Tally counts the whole run.
	Tally
	// Sections counts each release or namespace, in the order in which they can start.
	Sections []SectionTally
	// Deadline is when the run will time out, or zero.
	Deadline time.Time

	levels    int
	sectionAt map[Section]int
	steps     map[object.ID]*trackedStep
	active    map[object.ID]*Awaited
	onFailure *planner.Plan
}

// A Tally counts steps. Done includes those that ended badly.
type Tally struct{ Total, Done, Active, Failed, Skipped int }

// A SectionTally counts the steps of one release or namespace.
type SectionTally struct {
	Section
	Tally
}

type trackedStep struct {
	level, section int
	settled        bool
}

// Awaited is a step that has started and not ended.
type Awaited struct {
	ID    object.ID
	Since time.Time
	// Reason is untrusted text. It is empty until the step gives one.
	Reason string
	// Trouble is set when the reason tells of a fault, and not of ordinary progress.
	Trouble bool
}

// Plan adds a plan's steps, after any that the tracker has.
func (t *Tracker) Plan(plan *planner.Plan) {
	if t.steps == nil {
		t.steps, t.active = make(map[object.ID]*trackedStep, len(plan.Steps)), map[object.ID]*Awaited{}
		t.sectionAt, t.Deadline = map[Section]int{}, plan.Deadline
	}
	first := t.levels
	for _, s := range plan.Steps {
		if s.Action == planner.ActionGroup {
			continue
		}
		in := sectionOf(s)
		if _, known := t.sectionAt[in]; !known {
			t.sectionAt[in], t.Sections = len(t.Sections), append(t.Sections, SectionTally{Section: in})
		}
		t.steps[s.ID] = &trackedStep{level: first + s.Level, section: t.sectionAt[in]}
		t.levels = max(t.levels, first+s.Level+1)
		t.Sections[t.sectionAt[in]].Total++
		t.Total++
	}
	t.onFailure = plan.OnFailure
}

// Event counts an event.
func (t *Tracker) Event(e executor.Event) {
	if e.Type == executor.Warned {
		return
	}
	// Failure hooks count only once they run, and one may have had a part in the main plan too.
	if s := t.steps[e.ID]; (s == nil || s.settled) && t.onFailure != nil && t.Done == t.Total {
		t.Plan(t.onFailure)
	}
	s := t.steps[e.ID]
	if s == nil || s.settled {
		return
	}
	awaited := t.active[e.ID]
	var change Tally
	switch {
	case e.Type == executor.Settled:
		s.settled, change = true, settling(e.State)
		if awaited != nil {
			change.Active = -1
			delete(t.active, e.ID)
		}
	case awaited == nil:
		awaited = &Awaited{ID: e.ID, Since: e.Time}
		t.active[e.ID], change.Active = awaited, 1
	}
	switch e.Type {
	case executor.Waiting:
		awaited.Reason, awaited.Trouble = e.Message, isTrouble(e)
	case executor.Written:
		// Whatever held the write up is over.
		awaited.Reason, awaited.Trouble = "", false
	}
	t.add(change)
	t.Sections[s.section].add(change)
}

// isTrouble tells a fault from ordinary progress.
func isTrouble(e executor.Event) bool {
	switch e.Reason {
	case run.ReasonPodFailing, run.ReasonRetrying, run.ReasonRefused, run.ReasonMissing:
		return true
	case run.ReasonNoStatus, run.ReasonBackend:
		return false
	}
	message := strings.ToLower(e.Message)
	return slices.ContainsFunc(troubleWords, func(word string) bool { return strings.Contains(message, word) })
}

// troubleWords are for the conditions of controllers, which word them as they like.
var troubleWords = []string{
	"backoff", "back-off", "errimage", "error", "fail", "crash", "cannot", "can't", "could not", "unable",
	"not found", "not exist", "missing", "unknown", "denied", "forbidden", "refused", "invalid", "exceeded",
	"unschedulable", "insufficient", "oomkilled", "evicted",
}

func settling(state executor.State) Tally {
	change := Tally{Done: 1}
	switch {
	case state == executor.Failed:
		change.Failed = 1
	case !state.OK():
		change.Skipped = 1
	}
	return change
}

func (t *Tally) add(change Tally) {
	t.Done += change.Done
	t.Active += change.Active
	t.Failed += change.Failed
	t.Skipped += change.Skipped
}

// Level gives the level of a step, if the plan has it.
func (t *Tracker) Level(id object.ID) (level int, known bool) {
	if s := t.steps[id]; s != nil {
		return s.level, true
	}
	return 0, false
}

// Awaited gives at most limit active steps: those in trouble, then those with
// a reason, the oldest first. It sorts no more than it returns.
func (t *Tracker) Awaited(limit int) []Awaited {
	var top []Awaited
	for _, a := range t.active {
		if len(top) == limit && (limit == 0 || compareAwaited(*a, top[limit-1]) > 0) {
			continue
		}
		i, _ := slices.BinarySearchFunc(top, *a, compareAwaited)
		top = slices.Insert(top, i, *a)
		top = top[:min(len(top), limit)]
	}
	return top
}

func compareAwaited(a, b Awaited) int {
	if order := cmp.Or(cmp.Compare(b.urgency(), a.urgency()), a.Since.Compare(b.Since)); order != 0 {
		return order
	}
	return a.ID.Compare(b.ID)
}

func (a Awaited) urgency() int {
	switch {
	case a.Trouble:
		return 2
	case a.Reason != "":
		return 1
	}
	return 0
}
