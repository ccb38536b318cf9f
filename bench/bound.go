package main

import (
	"context"
	"slices"
	"time"

	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/manifest"
	"kdag.dev/kdag/planner"
)

// declaredRules are those whose edges the input itself asks for, so that no tool may ignore them.
var declaredRules = []string{"depends-on", "change-rule", "config", "needs", "wave"}

// criticalPath returns how long the longest chain of pod starts in a plan takes, along declared edges alone.
func criticalPath(plan *planner.Plan) (longest time.Duration) {
	own, after, ends := map[manifest.ID]time.Duration{}, map[manifest.ID][]manifest.ID{}, map[manifest.ID]time.Duration{}
	for _, s := range plan.Steps {
		if kind := s.ID.GroupKind(); s.Action == planner.ActionApply && kinds.IsWorkload(kind) && kind != kinds.CronJob {
			own[s.ID] = podStart
		}
	}
	for _, e := range plan.Edges {
		if slices.Contains(declaredRules, e.Rule) && e.Until != planner.Applied {
			after[e.From] = append(after[e.From], e.To)
		}
	}
	var end func(id manifest.ID) time.Duration
	end = func(id manifest.ID) time.Duration {
		if _, known := ends[id]; !known {
			var start time.Duration
			for _, earlier := range after[id] {
				start = max(start, end(earlier))
			}
			ends[id] = start + own[id]
		}
		return ends[id]
	}
	for _, s := range plan.Steps {
		longest = max(longest, end(s.ID))
	}
	return longest
}

// measureBounds times the bare client on the objects that kdag installs and deletes, and records the lower bound of each.
// That is the larger of the bare client's time and the critical path. An empty deleting leaves the delete out.
func (b *bench) measureBounds(ctx context.Context, input, installing, deleting string, deleteData bool) {
	current := entry{installing, bare}
	err := b.onTrack(ctx, input, func(t *track) error {
		client, err := t.bareClient()
		if err != nil {
			return err
		}
		measure := func(work string, plan *planner.Plan, do step) error {
			current.work = work
			s, err := t.untilExit(ctx, do)
			if err == nil {
				b.record(current, s)
				b.record(entry{work, podStarts}, sample{elapsed: criticalPath(plan)})
				b.record(entry{work, lowerBound}, sample{elapsed: max(s.elapsed, criticalPath(plan))})
			}
			return err
		}
		plan, err := planner.Apply(t.objects, planner.Options{})
		if err != nil {
			return err
		}
		if err := measure(installing, plan, client.pushing(withNamespaces(objectsOf(plan, planner.ActionApply)))); err != nil || deleting == "" {
			return err
		}
		if err := t.awaitWorkloads(ctx); err != nil {
			return err
		}
		if plan, err = planner.Delete(t.objects, planner.Options{DeleteData: deleteData}); err != nil {
			return err
		}
		return measure(deleting, plan, client.removing(objectsOf(plan, planner.ActionDelete)))
	})
	b.fail(current, err)
}

// objectsOf lists a plan's objects with one action. A hook that runs twice is listed once.
func objectsOf(plan *planner.Plan, action planner.Action) (objects []*manifest.Object) {
	for _, s := range plan.Steps {
		if s.Action == action && s.Object != nil && s.ID.Run == 0 {
			objects = append(objects, s.Object)
		}
	}
	return objects
}

// withNamespaces adds the Namespaces that the objects are in, where they lack them.
func withNamespaces(objects []*manifest.Object) []*manifest.Object {
	have := map[string]bool{"": true}
	for _, o := range objects {
		have[o.ID.Name] = have[o.ID.Name] || o.ID.GroupKind() == kinds.Namespace
	}
	for _, o := range objects {
		if name := o.ID.Namespace; !have[name] {
			namespace := &manifest.Object{ID: manifest.ID{Kind: kinds.Namespace.Kind, Name: name}}
			namespace.SetGroupVersionKind(kinds.Namespace.WithVersion("v1"))
			namespace.SetName(name)
			have[name], objects = true, append(objects, namespace)
		}
	}
	return objects
}
