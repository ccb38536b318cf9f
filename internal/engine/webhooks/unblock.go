// Package webhooks deals with admission webhooks that do not answer: it probes
// those that are starting, and gets a run past those that are dead.
package webhooks

import (
	"context"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kdag.dev/kdag/internal/engine/change"
	"kdag.dev/kdag/internal/engine/objectops"
	"kdag.dev/kdag/internal/engine/task"
	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/admission"
	"kdag.dev/kdag/internal/model/fieldowner"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/rules"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// An Unblocker gets a run past dead webhooks, since a fix must not wait on what it fixes.
type Unblocker struct {
	Sender  *objectops.Sender
	Permits *objectops.Permits

	// Early holds the ID of each object that was written or deleted ahead of its stage.
	Early *sync.Map

	listOnce sync.Once
	// configurations are all in the cluster, by their metadata.
	configurations []*live.Object
	// removed holds the IDs of those that were deleted ahead of their turn.
	removed sync.Map
}

// Unblock lets a dead webhook's configuration go straight in, or out, if the run has it. It returns advice for the user.
func (u *Unblocker) Unblock(ctx context.Context, refused *task.Task, webhookName string) string {
	for _, t := range refused.Stage().Tasks {
		if t.Object != nil && u.defines(t.Step, webhookName) {
			// Going early is a risk, and only worth taking when the configuration waits for what it refuses.
			t.Bypass(refused, rules.WebhookBackend, rules.Admission)
			return removalAdvice(t.ID)
		}
	}
	if u.Sender.Changes.Command != change.Delete && u.remove(ctx, webhookName) {
		return ""
	}
	if id, found := u.find(ctx, webhookName); found {
		return removalAdvice(id)
	}
	return ""
}

func removalAdvice(configuration object.ID) string {
	return "; if that webhook's backend cannot start, remove " + configuration.Short() + " and apply again"
}

// defines reports whether a step is for a configuration that was in the cluster with that webhook.
func (u *Unblocker) defines(step *planner.Step, webhookName string) bool {
	return definesWebhook(step, u.Sender.Changes.Cluster.Objects[step.ID], webhookName)
}

func definesWebhook(step *planner.Step, current *live.Object, name string) bool {
	return name != "" && kinds.IsWebhooks(step.ID.GroupKind()) && current != nil && (fieldowner.Mentions(current, name) ||
		slices.ContainsFunc(admission.Webhooks(step.Object), func(w admission.Webhook) bool { return w.Name == name }))
}

// find looks for a webhook's configuration in the cluster. The server's error
// names only the webhook, which kubectl cannot remove by that name.
func (u *Unblocker) find(ctx context.Context, webhookName string) (object.ID, bool) {
	u.listOnce.Do(func() {
		for kind, resource := range u.Sender.API.Served() {
			if kinds.IsWebhooks(kind) {
				found, _ := u.Sender.API.List(ctx, client.Query{Resource: resource}) // advice only, which few rights may rule out
				u.configurations = append(u.configurations, found...)
			}
		}
	})
	for _, configuration := range u.configurations {
		if fieldowner.Mentions(configuration, webhookName) {
			return configuration.ID(), true
		}
	}
	return object.ID{}, false
}

// remove deletes the configurations with that webhook that the run has a permit for, and reports whether there were any.
func (u *Unblocker) remove(ctx context.Context, webhookName string) (removed bool) {
	plan := u.Permits.Current().Plan
	if plan == nil {
		return false
	}
	for _, step := range plan.Steps {
		if !step.Action.Removes() || !u.defines(&step, webhookName) || u.Removed(step.ID) {
			continue
		}
		if _, permitted, err := u.Permits.Delete(ctx, u.Sender.API, step.ID, metav1.DeletePropagationBackground); permitted && err == nil {
			u.Sender.Reporter.Warn(step.ID, "%s is removed first, because its webhook %s does not answer", step.ID.Short(), webhookName)
			u.removed.Store(step.ID, true)
			u.Early.Store(step.ID, true)
			removed = true
		}
	}
	return removed
}

// Removed reports whether a configuration was deleted ahead of its turn.
func (u *Unblocker) Removed(id object.ID) bool {
	_, removed := u.removed.Load(id)
	return removed
}
