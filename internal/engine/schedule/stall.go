package schedule

import (
	"slices"
	"time"

	"kdag.dev/kdag/internal/model/timing"
)

// breakStall gives up whatever has waited long enough, and returns how long until it should look again.
func (s *Scheduler) breakStall() time.Duration {
	still := time.Since(s.moved)
	idle := s.running == s.blocked
	switch {
	case (idle || still >= timing.Current.StallAfter) && s.levels.force(s.runnable):
	case idle && s.wakeParked(Deferring):
	case idle && s.anyParked(Stuck) && still < timing.Current.StuckGrace:
		return timing.Current.StuckGrace - still
	case idle && s.wakeParked(Stuck):
	case idle && s.anyParked(Lacking) && still < timing.Current.ParkGrace && !s.graceSpent:
		return timing.Current.ParkGrace - still
	// A task that is held back might make what a parked task lacks.
	case idle && s.anyParked(Lacking):
		s.graceSpent = true
		if !s.giveUpOneTarget(Weak) {
			s.wakeParked(Lacking)
		}
	case idle && s.wakeParked(Watching):
	case still < timing.Current.StallAfter:
		return timing.Current.StallAfter - still
	default:
		_ = s.giveUpOneTarget(Weak) || s.giveUpOneTarget(UntilStall)
	}
	s.moved = time.Now()
	return 0
}

// giveUpOneTarget gives up the edges of one strength to one task. One that is at
// work is preferred: it may be waiting, unseen, for something that it holds back.
func (s *Scheduler) giveUpOneTarget(strength Strength) bool {
	for _, atWork := range []bool{true, false} {
		for _, target := range s.Tasks {
			if target.Started.IsZero() != atWork && s.giveUp(target.dependants, func(e *dependency) bool { return e.Strength == strength }) {
				return true
			}
		}
	}
	return false
}

// giveUp meets those of some edges that still hold a task from starting.
func (s *Scheduler) giveUp(edges []*dependency, wanted func(*dependency) bool) bool {
	var given []int
	for _, e := range edges {
		if !e.met && e.Strength != Hard && !e.Gate && !e.from.over() && wanted(e) {
			given = append(given, e.index)
			e.meet()
		}
	}
	if len(given) > 0 {
		s.notices = append(s.notices, func() { s.callbacks.GaveUp(given) })
	}
	return len(given) > 0
}

// Bypass gives up some of the task's own edges, hard ones aside, if the task waits for another, however indirectly.
func (t *Task) Bypass(edges []int, other *Task) {
	s := t.scheduler
	s.mu.Lock()
	defer s.mu.Unlock()
	if t.waitsFor(other) && s.giveUp(t.dependencies, func(e *dependency) bool { return slices.Contains(edges, e.index) }) {
		s.wake()
	}
}

func (t *Task) waitsFor(other *Task) bool {
	seen := map[*Task]bool{}
	for queue := []*Task{t}; len(queue) > 0; queue = queue[1:] {
		for _, e := range queue[0].dependencies {
			if !e.met && !seen[e.to] {
				seen[e.to], queue = true, append(queue, e.to)
			}
		}
	}
	return seen[other]
}
