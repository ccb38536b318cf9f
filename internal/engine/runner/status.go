package runner

import (
	"context"
	"maps"
	"slices"

	"kdag.dev/kdag/internal/kube/parallel"
	"kdag.dev/kdag/internal/model/fieldowner"
	"kdag.dev/kdag/readiness"

	"golang.org/x/sync/errgroup"

	"kdag.dev/kdag/internal/engine/change"
	"kdag.dev/kdag/internal/engine/observe"
	"kdag.dev/kdag/internal/kube/setstore"
	"kdag.dev/kdag/internal/model/guard"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/manifest"
	"kdag.dev/kdag/planner"
)

// A MemberStatus is one object of a set, as it is now. The executor package documents it, as Member.
type MemberStatus struct {
	ID      manifest.ID
	State   string
	Reason  string
	Drifted bool
	Fields  []fieldowner.Drift
}

// loadSet reads the record of a set that must exist.
func (r *Runner) loadSet(ctx context.Context) (*record.Record, error) {
	found, err := r.store.Load(ctx)
	if err == nil && !found.Exists() {
		err = change.NoSet(r.store.Name)
	}
	return found, err
}

// Status looks at each member of the set.
func (r *Runner) Status() (setstore.Summary, []MemberStatus, error) {
	ctx, cancel := r.clock.runContext()
	defer cancel()
	found, err := r.loadSet(ctx)
	if err != nil {
		return setstore.Summary{}, nil, err
	}
	var cluster *live.Observation
	var stored []record.Manifest
	var work errgroup.Group
	work.Go(func() (err error) { stored, err = r.readLatestIfAllowed(ctx, found); return err })
	work.Go(func() (err error) {
		cluster, err = r.take(ctx, observe.Reads{Members: found.Members, Set: r.store.Name})
		return err
	})
	if err := work.Wait(); err != nil {
		return setstore.Summary{}, nil, err
	}
	r.reporter.Hider.AddNames(maps.Keys(cluster.Objects))
	r.learnLater(found, slices.DeleteFunc(slices.Collect(maps.Keys(found.ByID())), func(id manifest.ID) bool { return cluster.Objects[id] == nil }))
	judge := statusJudge{r.api, guard.Policy{Set: r.store.Name, Members: found.ByID()}, cluster, recordedHandling(found, cluster), observe.NewDefinitions(r.api, nil), map[manifest.ID]record.Manifest{}}
	for _, m := range stored {
		judge.stored[m.ID] = m
	}
	shown := slices.DeleteFunc(slices.Clone(found.Members), func(m record.Member) bool { return m.Hook && cluster.Presence(m.ID) == live.Absent })
	members := make([]MemberStatus, len(shown))
	parallel.Each(shown, func(i int, m record.Member) {
		members[i] = judge.statusOf(ctx, m)
		members[i].Reason = r.reporter.Quote(members[i].Reason)
	})
	// A run that has succeeded since, such as a rollback, had no use for that hook.
	byID := judge.policy.Members
	members = slices.DeleteFunc(members, func(m MemberStatus) bool {
		return byID[m.ID].Hook && m.State == string(readiness.Failed) && found.Last.Outcome == record.Succeeded
	})
	return setstore.Summary{Name: r.store.Name, Head: found.Head, Members: len(found.Members)}, members, nil
}

// recordedHandling finds each member's readiness rule, from its annotations and the recorded Configs.
func recordedHandling(from *record.Record, cluster *live.Observation) map[manifest.ID]planner.Handling {
	objects := from.Configs()
	for _, m := range from.Members {
		objects = append(objects, change.ReadBack(m, cluster.Objects[m.ID]))
	}
	plan, _ := planner.Apply(objects, planner.Options{}) // the steps are good whatever is wrong with their order
	handling := map[manifest.ID]planner.Handling{}
	for _, step := range plan.Steps {
		handling[step.ID] = step.Handling
	}
	return handling
}
