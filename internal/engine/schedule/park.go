package schedule

import "time"

// An Idleness says why a task that has started does no work, and so when it is told that nothing else does.
type Idleness int

// The kinds of idleness, in the order in which they are ended once the whole run is idle.
const (
	// Busy is the zero value: the task is not idle.
	Busy Idleness = iota
	// Deferring tasks let the rest of the run go first.
	Deferring
	// Stuck tasks will fail unless something else helps them. They get StuckGrace after the run's last move.
	Stuck
	// Lacking tasks need something that the run might make. They get ParkGrace.
	Lacking
	// Watching tasks are done, and only look out for bad news while the run lasts.
	Watching
)

// A parking is a task that is idle.
type parking struct {
	why    Idleness
	giveUp chan struct{}
}

// Park says that the task cannot go on until another makes something. The channel
// closes when no other task can, or ParkGrace later. unpark must be called either way.
func (t *Task) Park(waitsForGrace bool) (giveUp <-chan struct{}, unpark func()) {
	t.scheduler.update(func() { t.scheduler.levels.exempt(t) })
	if waitsForGrace {
		return t.Idle(Lacking)
	}
	return t.Idle(Deferring)
}

// Idle says that the task does not keep the run moving. The channel closes
// when nothing else does either. resume must be called either way.
func (t *Task) Idle(why Idleness) (still <-chan struct{}, resume func()) {
	s, p := t.scheduler, &parking{why, make(chan struct{})}
	s.update(func() {
		s.parked[t] = p
		s.blocked++
		if why == Watching {
			t.watchingSince = time.Now()
		}
	})
	return p.giveUp, func() { s.update(func() { s.unpark(t) }) }
}

func (s *Scheduler) anyParked(why Idleness) bool {
	for _, p := range s.parked {
		if p.why == why {
			return true
		}
	}
	return false
}

func (s *Scheduler) wakeParked(why Idleness) (woke bool) {
	for t, p := range s.parked {
		if p.why == why {
			close(p.giveUp)
			s.unpark(t)
			woke = true
		}
	}
	return woke
}

func (s *Scheduler) unpark(t *Task) {
	if s.parked[t] != nil {
		delete(s.parked, t)
		s.blocked--
	}
}
