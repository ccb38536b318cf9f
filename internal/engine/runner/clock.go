package runner

import (
	"cmp"
	"context"
	"time"

	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/config"
)

// shutdownGrace is how long a run may take past its deadline to record itself.
const shutdownGrace = 5 * time.Second

// A clock gives the contexts of one run.
type clock struct {
	// root has no deadline, since the plan may move that and a prompt does not count towards it.
	root  context.Context
	abort context.CancelCauseFunc
	start time.Time
	// timeout is zero until an option or a Config gives one.
	timeout time.Duration
}

func newClock(ctx context.Context, timeout time.Duration) *clock {
	c := &clock{start: time.Now(), timeout: timeout}
	c.root, c.abort = context.WithCancelCause(ctx)
	return c
}

func (c *clock) deadline() time.Time { return c.start.Add(cmp.Or(c.timeout, config.DefaultTimeout)) }

// runContext returns a context that ends at the run's deadline.
func (c *clock) runContext() (context.Context, context.CancelFunc) {
	return context.WithDeadline(c.root, c.deadline())
}

// finalizeContext returns the context for saving the record and releasing the lock.
// It ends shutdownGrace after the run's deadline or after an interrupt, whichever is first.
func (c *clock) finalizeContext() (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(c.root), max(time.Until(c.deadline()), 0)+shutdownGrace)
	stop := context.AfterFunc(c.root, func() {
		_ = client.Sleep(ctx, shutdownGrace) // cut short when the writes end
		cancel()
	})
	return ctx, func() { stop(); cancel() }
}

// pause stops the run's time from passing until resume is called, as while the user is asked.
func (c *clock) pause() (resume func()) {
	paused := time.Now()
	return func() { c.start = c.start.Add(time.Since(paused)) }
}
