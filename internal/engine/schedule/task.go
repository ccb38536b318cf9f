package schedule

import (
	"cmp"
	"context"
	"errors"
	"time"
)

// ErrHeldBack ends a task because of another, its Cause.
var ErrHeldBack = errors.New("held back")

// A Task is one node while it is run.
type Task struct {
	Node
	Index int
	// These may be read once the task has ended. A time that was never reached is zero.
	Started, Written, Finished time.Time
	Err                        error
	// Cause is the failed task at the root, if another held this one back.
	Cause *Task

	scheduler                *Scheduler
	dependencies, dependants []*dependency
	unmetEdges, unmetGates   int
	// gatesMet closes when every gate is met, or one never will be.
	gatesMet       chan struct{}
	waitingOnGates bool
	done           chan struct{}
	// lastEdge and lastGate are those that were met last, for the critical path.
	lastEdge, lastGate *dependency
	// watchingSince is set while the task is Watching, which adds nothing to the run's length.
	watchingSince time.Time
}

// A dependency is an edge while it is run.
type dependency struct {
	Edge
	index    int
	from, to *Task
	met      bool
	metAt    time.Time
}

// Done closes when the task has ended.
func (t *Task) Done() <-chan struct{} { return t.done }

// GatesMet closes when AwaitGates would not block.
func (t *Task) GatesMet() <-chan struct{} { return t.gatesMet }

// Progress says that the task is moving, so that the run is not taken for stalled.
// That of a stuck task does not count: its controller may only be wording the same fault anew.
func (t *Task) Progress() {
	s := t.scheduler
	s.mu.Lock()
	defer s.mu.Unlock()
	if p := s.parked[t]; p == nil || p.why != Stuck {
		t.watchingSince = time.Time{}
		s.wake()
	}
}

// Release meets the edges with those indexes, which wait for the task, as if it had succeeded.
func (t *Task) Release(edges []int) {
	s := t.scheduler
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, i := range edges {
		if e := s.edges[i]; !e.met {
			e.meet()
			s.wake()
		}
	}
}

// Reach meets the edges that wait for a moment short of the task's end.
func (t *Task) Reach(m Moment) {
	t.scheduler.update(func() {
		if t.Written.IsZero() {
			t.Written = time.Now()
			t.scheduler.levels.pass(t)
		}
		for _, e := range t.dependants {
			if !e.met && e.Until == m {
				e.meet()
			}
		}
	})
}

// AwaitGates blocks until the task's gates are met, or returns ErrHeldBack. ctx may
// end the wait sooner than the run's does: when that ends, so do the tasks that it waits for.
func (t *Task) AwaitGates(ctx context.Context) (err error) {
	t.scheduler.update(func() {
		t.waitingOnGates = t.unmetGates > 0 && t.Cause == nil
		if t.waitingOnGates {
			t.scheduler.blocked++
		} else {
			t.lastGate = nil
		}
	})
	select {
	case <-t.gatesMet:
	case <-ctx.Done():
		if t.scheduler.ctx.Err() != nil {
			<-t.gatesMet
		}
	}
	t.scheduler.update(func() {
		switch {
		case t.Cause != nil:
			err = ErrHeldBack
		case t.waitingOnGates:
			t.waitingOnGates, err = false, ctx.Err()
			t.scheduler.blocked--
		}
	})
	return err
}

func (t *Task) over() bool { return !t.Finished.IsZero() }

func (t *Task) enqueue() {
	t.scheduler.runnable = append(t.scheduler.runnable, t)
	t.scheduler.levels.arrive(t)
}

func (e *dependency) meet() {
	e.met, e.metAt = true, time.Now()
	switch t := e.from; {
	case t.over():
	case !e.Gate:
		t.unmetEdges, t.lastEdge = t.unmetEdges-1, e
		if t.unmetEdges == 0 {
			t.enqueue()
		}
	case t.Cause == nil:
		t.unmetGates, t.lastGate = t.unmetGates-1, e
		if t.unmetGates == 0 {
			t.openGates()
		}
	}
}

func (t *Task) openGates() {
	close(t.gatesMet)
	if t.waitingOnGates {
		t.waitingOnGates = false
		t.scheduler.blocked--
	}
}

// end finishes a task, and settles the edges that wait for it.
func (t *Task) end(err error) {
	s := t.scheduler
	t.Finished, t.Err = time.Now(), err
	s.graceSpent = s.graceSpent && err != nil
	s.unpark(t)
	s.levels.pass(t)
	close(t.done)
	s.notices = append(s.notices, func() { s.callbacks.Ended(t) })
	for _, e := range t.dependants {
		switch held := e.from; {
		case e.met || held.over():
		case err == nil, e.Strength == Weak && s.ctx.Err() == nil:
			e.meet()
		case !e.Gate:
			held.Cause = cmp.Or(t.Cause, t)
			held.end(ErrHeldBack)
		case held.Cause == nil:
			held.Cause = cmp.Or(t.Cause, t)
			held.openGates()
		}
	}
}
