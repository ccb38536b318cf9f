package webhooks

import (
	"context"
	"fmt"

	"kdag.dev/kdag/internal/engine/change"
	"kdag.dev/kdag/internal/kube/apierr"
	"kdag.dev/kdag/internal/kube/client"
)

// PastDeadWebhook makes a write that must come before every stage, such as the set's lock.
// If a dead webhook refuses it, the run's own fix for that webhook goes first.
func (u *Unblocker) PastDeadWebhook(ctx context.Context, write func() error) error {
	var backoff client.Backoff
	for repaired := map[string]bool{}; ; {
		err := write()
		switch name := apierr.FailedWebhook(err); {
		case name == "":
			return err
		case repaired[name]:
		case u.remove(ctx, name) || u.repair(ctx, name):
			repaired[name] = true
		default:
			return fmt.Errorf("%w; webhook %s refuses the set's lock or record, and is not in the input: repair its backend, or remove its configuration", err, name)
		}
		if backoff.Wait(ctx, err) != nil {
			return err
		}
	}
}

// repair runs the Repair stage of each configuration that has a dead webhook, and reports whether there was one.
func (u *Unblocker) repair(ctx context.Context, webhookName string) (found bool) {
	for _, stage := range u.Sender.Changes.Stages {
		if stage.Kind != change.Repair || !u.defines(stage.Webhooks, webhookName) {
			continue
		}
		found = true
		u.Sender.Reporter.Warn(stage.Webhooks.ID, "webhook %s refuses the set's lock, so what fixes %s goes in first", webhookName, stage.Webhooks.ID.Short())
		for i, step := range stage.Steps {
			u.Early.Store(step.ID, true)
			// The webhook may refuse the backend too. The main stage applies each object again, and reports the error then.
			if err := u.Sender.SendEarly(ctx, &stage.Steps[i]); err != nil && step.ID == stage.Webhooks.ID {
				break
			}
		}
	}
	return found
}
