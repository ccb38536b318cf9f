package webhooks

import (
	"context"
	"fmt"
	"slices"

	"kdag.dev/kdag/internal/kube/apierr"
	"kdag.dev/kdag/internal/kube/retry"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/rules"
	"kdag.dev/kdag/manifest"
	"kdag.dev/kdag/planner"
)

// PastDeadWebhook makes a write that must come before every stage, such as the set's lock.
// If a dead webhook refuses it, the run's own fix for that webhook goes first.
func (u *Unblocker) PastDeadWebhook(ctx context.Context, write func() error) error {
	var backoff retry.Backoff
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

// backendRules are the edges from a webhook configuration to all that its backend needs.
var backendRules = []string{rules.WebhookBackend, rules.PodReference, rules.RBAC, rules.Namespace}

// repair applies a dead webhook's configuration and backend, and reports whether the input has them.
func (u *Unblocker) repair(ctx context.Context, webhookName string) bool {
	plan := u.Sender.Changes.Main
	needs := map[manifest.ID]bool{}
	for i := range plan.Steps {
		if step := &plan.Steps[i]; step.Action == planner.ActionApply && u.defines(step, webhookName) {
			u.Sender.Reporter.Warn(step.ID, "webhook %s refuses the set's lock, so what fixes %s goes in first", webhookName, step.ID.Short())
			// One that would stop its own backend from starting is no fix, and waits its turn.
			waitsForBackend := slices.ContainsFunc(plan.Edges, func(e planner.Edge) bool {
				return e.From == step.ID && e.Rule == rules.WebhookBackend && e.Until == planner.Ready
			})
			needs[step.ID] = waitsForBackend || u.Sender.SendEarly(ctx, step) == nil
		}
	}
	if len(needs) == 0 {
		return false
	}
	// Edges are sorted by level, so in reverse each dependant is seen before what it needs.
	for _, e := range slices.Backward(plan.Edges) {
		if needs[e.From] && e.Holds != planner.Ready && slices.Contains(backendRules, e.Rule) {
			needs[e.To] = true
		}
	}
	for i := range plan.Steps {
		step := &plan.Steps[i]
		if needs[step.ID] && step.Action == planner.ActionApply && step.Handling.Hook == nil && !kinds.IsWebhooks(step.ID.GroupKind()) {
			_ = u.Sender.SendEarly(ctx, step) // the webhook may refuse this too, and its stage will try again
		}
	}
	return true
}
