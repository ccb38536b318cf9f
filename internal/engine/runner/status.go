package runner

import (
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/engine/change"
	"kdag.dev/kdag/internal/engine/observe"
	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/kube/setstore"
	"kdag.dev/kdag/internal/kube/watch"
	"kdag.dev/kdag/internal/model/guard"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// Status looks at each member of the set.
func (r *Runner) Status() (run.Set, []run.Member, error) {
	ctx, cancel := r.clock.runContext()
	defer cancel()
	found, err := r.loadSet(ctx)
	if err != nil {
		return run.Set{}, nil, err
	}
	set := SetOf(setstore.Summary{Name: r.store.Name, Head: found.Head, Members: len(found.Members)})
	var selection *object.Selection
	if r.options.Release != "" {
		entry, err := change.FindRelease(r.store.Name, found, r.options.Release)
		if err != nil {
			return run.Set{}, nil, err
		}
		selection, found.Releases = &object.Selection{Only: []string{entry.String()}}, []record.Release{*entry}
		found.Members = slices.DeleteFunc(found.Members, func(m record.Member) bool { return !selection.Covers(m.Release.To) })
	}
	set.Releases = ReleasesOf(found)
	var cluster *live.Observation
	var stored []record.Manifest
	var work errgroup.Group
	work.Go(func() (err error) { stored, err = r.readLatest(ctx, found, selection); return unlessFirstBlob(err) })
	work.Go(func() (err error) {
		cluster, err = r.take(ctx, observe.Reads{Members: found.Members, Set: r.store.Name})
		return err
	})
	if err := work.Wait(); err != nil {
		return run.Set{}, nil, err
	}
	r.reporter.Hider.AddNames(maps.Keys(cluster.Objects))
	r.learnLater(found, slices.DeleteFunc(slices.Collect(maps.Keys(found.ByID())), func(id object.ID) bool { return cluster.Objects[id] == nil }))
	workloads := watch.NewCache(ctx, r.api, nil)
	defer workloads.Close()
	judge := statusJudge{r.api, guard.Policy{Set: r.store.Name, Members: found.ByID()}, cluster, recordedHandling(found, cluster),
		observe.NewDefinitions(r.api, nil), &observe.Children{API: r.api, Cache: workloads}, map[object.ID]record.Manifest{}}
	for _, m := range stored {
		judge.stored[m.ID] = m
	}
	shown := slices.DeleteFunc(slices.Clone(found.Members), func(m record.Member) bool { return m.Hook && cluster.Presence(m.ID) == live.Absent })
	members := make([]run.Member, len(shown))
	client.InParallel(shown, func(i int, m record.Member) {
		members[i] = judge.statusOf(ctx, m)
		members[i].Reason = r.reporter.Redact(members[i].Reason)
	})
	// A run that has succeeded since, such as a rollback, had no use for that hook.
	byID := judge.policy.Members
	members = slices.DeleteFunc(members, func(m run.Member) bool {
		return byID[m.ID].Hook && m.State == run.MemberFailed && found.Last.Outcome == record.Succeeded
	})
	return set, members, nil
}

// recordedHandling finds each member's readiness rule, from its annotations and the recorded Configs.
func recordedHandling(from *record.Record, cluster *live.Observation) map[object.ID]planner.Handling {
	objects := from.Configs()
	for _, m := range from.Members {
		objects = append(objects, change.ReadBack(m, cluster.Objects[m.ID]))
	}
	plan, _ := planner.Apply(objects, planner.Options{}) // the steps are good whatever is wrong with their order
	handling := map[object.ID]planner.Handling{}
	for _, step := range plan.Steps {
		handling[step.ID] = step.Handling
	}
	return handling
}

// SetOf converts what a record says of its set.
func SetOf(s setstore.Summary) run.Set {
	set := run.Set{Name: s.Name.String(), Size: s.Members, Command: s.Last.Command, Outcome: run.Ending(s.Last.Outcome), Time: s.Last.Time, Failed: s.Failed}
	if s.Err != nil {
		set.Problem = s.Err.Error()
	}
	return set
}
