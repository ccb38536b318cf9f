package objectops

import (
	"context"
	"time"

	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/engine/schedule"
	"kdag.dev/kdag/internal/engine/task"
)

// A pause is why a wait goes on, and what besides a change to its object ends the pause.
type pause struct {
	code    run.Reason
	reason  string
	details []string
	idle    schedule.Idleness
	// until and news may be zero.
	until time.Time
	news  <-chan struct{}
}

// limit makes the pause end by that time.
func (p *pause) limit(at time.Time) {
	if p.until.IsZero() || at.Before(p.until) {
		p.until = at
	}
}

// An idlePeriod is the time for which a wait has told the scheduler that it is idle. It outlasts a pause.
type idlePeriod struct {
	why    schedule.Idleness
	still  <-chan struct{}
	resume func()
}

func (w *wait) setIdle(why schedule.Idleness) {
	if why == w.idle.why {
		return
	}
	if w.idle.resume != nil {
		w.idle.resume()
	}
	w.idle = idlePeriod{why: why}
	if why != schedule.Busy {
		w.idle.still, w.idle.resume = w.task.Idle(why)
	}
}

// runIsStill reports whether the wait is idle for that reason, and nothing else in the run is moving.
func (w *wait) runIsStill(why schedule.Idleness) bool {
	return w.idle.why == why && task.Closed(w.idle.still)
}

// sleep says why the task waits, and returns when there may be news.
func (w *wait) sleep(ctx context.Context, p *pause, changed <-chan struct{}) error {
	if p.idle != w.idle.why {
		w.setIdle(schedule.Busy) // first, so that the new reason counts as progress
	}
	w.task.Waiting(p.code, p.reason, p.details...)
	w.setIdle(p.idle)
	var later <-chan time.Time
	if !p.until.IsZero() {
		later = time.After(time.Until(p.until))
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-changed:
	case <-p.news:
	case <-w.idle.still:
	case <-later:
	}
	return nil
}
