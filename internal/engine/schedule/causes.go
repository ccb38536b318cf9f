package schedule

import (
	"errors"
	"slices"
)

// Causes gives, for each task, up to limit of the failed tasks that it waits for, directly or through tasks that were held back.
// It is called after Run, because a task ends at the first failure that holds it back, and the others may come later.
func (s *Scheduler) Causes(limit int) [][]*Task {
	search := causeSearch{limit: limit, known: map[milestone][]*Task{}}
	causes := make([][]*Task, len(s.Tasks))
	for i, t := range s.Tasks {
		if t.Cause != nil {
			causes[i] = search.before(milestone{task: t, gated: true})
		}
	}
	return causes
}

// A milestone is the write of a task, or with gated its end. Only the end waits for the task's gates.
type milestone struct {
	task  *Task
	gated bool
}

type causeSearch struct {
	limit int
	known map[milestone][]*Task
}

// before lists the failed tasks that keep a milestone from being reached.
func (c causeSearch) before(m milestone) []*Task {
	if found, seen := c.known[m]; seen {
		return found
	}
	c.known[m] = nil // ends the search, should the edges make a cycle
	var found []*Task
	for _, e := range m.task.dependencies {
		if e.met || e.Strength == Weak || e.Gate && !m.gated || e.to.Err == nil {
			continue
		}
		roots := []*Task{e.to}
		if errors.Is(e.to.Err, ErrHeldBack) {
			roots = c.before(milestone{task: e.to, gated: e.Until != Written})
		}
		for _, root := range roots {
			if len(found) < c.limit && !slices.Contains(found, root) {
				found = append(found, root)
			}
		}
	}
	c.known[m] = found
	return found
}
