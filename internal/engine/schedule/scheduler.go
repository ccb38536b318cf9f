package schedule

import (
	"context"
	"slices"
	"sync"
	"time"
)

// A Scheduler runs one graph, once.
type Scheduler struct {
	// Tasks has one for each node, in order.
	Tasks []*Task

	edges     []*dependency
	callbacks Callbacks

	mu       sync.Mutex
	ctx      context.Context
	runnable []*Task
	levels   *levels // nil unless the graph is run by level
	// running counts the tasks at work, and blocked those of them that only wait for the scheduler.
	running, blocked int
	parked           map[*Task]*parking
	// graceSpent is set when parked tasks have had their grace, and none has succeeded since.
	graceSpent bool
	moved      time.Time
	changed    chan struct{}
	// notices are callbacks that are due. Run makes them with the lock released.
	notices []func()
}

// New prepares a graph to be run.
func New(g Graph) *Scheduler {
	s := &Scheduler{parked: map[*Task]*parking{}, changed: make(chan struct{}, 1)}
	for i, node := range g.Nodes {
		s.Tasks = append(s.Tasks, &Task{Node: node, Index: i, scheduler: s, gatesMet: make(chan struct{}), done: make(chan struct{})})
	}
	for i, edge := range g.Edges {
		e := &dependency{Edge: edge, index: i, from: s.Tasks[edge.From], to: s.Tasks[edge.To]}
		s.edges, e.from.dependencies, e.to.dependants = append(s.edges, e), append(e.from.dependencies, e), append(e.to.dependants, e)
		if e.Gate {
			e.from.unmetGates++
		} else {
			e.from.unmetEdges++
		}
	}
	if g.ByLevel {
		s.levels = newLevels(s.Tasks)
	}
	for _, t := range s.Tasks {
		if t.unmetGates == 0 {
			close(t.gatesMet)
		}
		if t.unmetEdges == 0 {
			t.enqueue()
		}
	}
	return s
}

// Run returns when every task has ended. Once ctx ends, no more are started.
func (s *Scheduler) Run(ctx context.Context, callbacks Callbacks) {
	var workers sync.WaitGroup
	defer workers.Wait()
	s.mu.Lock()
	s.ctx, s.callbacks, s.moved = ctx, callbacks, time.Now()
	for {
		starting, notices := s.takeRunnable(), s.notices
		finished := s.running == 0 && len(s.runnable) == 0
		s.notices = nil
		s.mu.Unlock()
		for _, notice := range notices {
			notice()
		}
		if finished {
			return
		}
		for _, t := range starting {
			workers.Go(func() {
				err := callbacks.Work(ctx, t)
				s.update(func() { s.running--; t.end(err) })
			})
		}
		s.awaitChange()
	}
}

// awaitChange returns, with the lock held, when there may be something to do.
func (s *Scheduler) awaitChange() {
	s.mu.Lock()
	if len(s.changed) == 0 {
		patience := s.breakStall()
		s.mu.Unlock()
		select {
		case <-s.changed:
		case <-time.After(patience):
		}
		s.mu.Lock()
		return
	}
	<-s.changed
}

// Met reports whether the edge with that index is met, or was given up.
func (s *Scheduler) Met(edge int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.edges[edge].met
}

// update changes the state, and has Run look at it.
func (s *Scheduler) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	s.wake()
}

func (s *Scheduler) wake() {
	s.moved = time.Now()
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

// takeRunnable returns the tasks to start now, by priority.
func (s *Scheduler) takeRunnable() []*Task {
	var now, later []*Task
	for ; len(s.runnable) > 0; s.runnable = s.runnable[1:] {
		switch t := s.runnable[0]; {
		case s.ctx.Err() != nil:
			t.end(s.ctx.Err())
		case s.levels.holds(t):
			later = append(later, t)
		default:
			t.Started = time.Now()
			now = append(now, t)
		}
	}
	s.runnable = later
	s.running += len(now)
	slices.SortStableFunc(now, func(a, b *Task) int { return b.Priority - a.Priority })
	return now
}
