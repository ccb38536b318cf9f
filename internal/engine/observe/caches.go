package observe

import (
	"context"
	"slices"

	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/kube/watch"
	"kdag.dev/kdag/planner"
)

// Caches keep a run's objects current while it is carried out.
type Caches struct {
	// Cache has the objects that were observed.
	*watch.Cache
	// Children has what custom resources own.
	Children *Children
	// detail has those that only the plan shows to be needed: outside the input, or to be read whole.
	detail *watch.Cache
}

// NewCaches adds a cache for what some plans need and the observed one lacks. ctx bounds its watches.
func NewCaches(ctx context.Context, api client.API, observed *watch.Cache, plans ...*planner.Plan) *Caches {
	c := &Caches{Cache: observed}
	var wants []watch.Want
	for _, plan := range slices.DeleteFunc(plans, func(plan *planner.Plan) bool { return plan == nil }) {
		for i := range plan.Steps {
			if step := &plan.Steps[i]; c.lacks(step) {
				want := watch.Want{ID: step.ID.Object(), Depth: Depth(step)}
				if step.Object != nil {
					want.Version = step.Object.GroupVersionKind().Version
				}
				wants = append(wants, want)
			}
		}
	}
	c.detail = watch.NewCache(ctx, api, wants)
	c.Children = &Children{API: api, Cache: c.detail}
	return c
}

// NeedsWhole reports a step whose object must be read whole, whatever its kind.
func NeedsWhole(step *planner.Step) bool {
	return step.Action == planner.ActionAwait || step.Handling.Ready != nil
}

// Depth is how much of its object a step's readiness needs.
func Depth(step *planner.Step) client.Depth {
	if NeedsWhole(step) {
		return client.Whole
	}
	return statusDepth(step.ID.GroupKind())
}

func (c *Caches) lacks(step *planner.Step) bool {
	return NeedsWhole(step) || step.Action.Removes() && !c.Tracks(step.ID)
}

// Of returns the cache that follows a step's object.
func (c *Caches) Of(step *planner.Step) *watch.Cache {
	if c.lacks(step) {
		return c.detail
	}
	return c.Cache
}

// Close ends the watches that NewCaches started.
func (c *Caches) Close() { c.detail.Close() }
