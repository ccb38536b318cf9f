package objectops

import (
	"context"
	"errors"
	"time"

	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/engine/task"
	"kdag.dev/kdag/internal/kube/apierr"
	"kdag.dev/kdag/internal/kube/client"
)

// deadAfter is how long a webhook must fail before it counts as dead, and not as starting.
const deadAfter = 2 * time.Second

// An Unblocker gets a task past a dead webhook, if the run can. It returns advice for the user, or "".
type Unblocker interface {
	Unblock(ctx context.Context, refused *task.Task, webhookName string) string
}

// refusals is one task's history of being refused.
type refusals struct {
	task     *task.Task
	webhooks Unblocker
	backoff  client.Backoff
	first    time.Time
	denied   bool
}

// await returns nil when a refused request is worth sending again, and otherwise the error to end with.
func (r *refusals) await(ctx context.Context, refusal error) error {
	switch {
	case apierr.TemporaryRefusal(refusal):
		return r.backOff(ctx, refusal)
	case apierr.Denied(refusal) && !r.denied:
		r.denied = true
		return r.parkDenied(ctx, refusal)
	}
	return refusal
}

func (r *refusals) backOff(ctx context.Context, refusal error) error {
	if r.first.IsZero() {
		r.first = time.Now()
	}
	reason := refusal.Error()
	if name := apierr.FailedWebhook(refusal); name != "" && time.Since(r.first) > deadAfter {
		reason += r.webhooks.Unblock(ctx, r.task, name)
	}
	r.task.Waiting(run.ReasonRefused, reason)
	return r.backoff.Wait(ctx, refusal)
}

// parkDenied waits until all else has settled, since that may change the answer.
func (r *refusals) parkDenied(ctx context.Context, denial error) error {
	settled, unpark := r.task.Park(false)
	defer unpark()
	r.task.Waiting(run.ReasonRefused, "refused, and will be tried once more when all else has settled")
	select {
	case <-settled:
		return nil
	case <-ctx.Done():
		if errors.Is(ctx.Err(), context.Canceled) {
			return ctx.Err()
		}
		return denial
	}
}
