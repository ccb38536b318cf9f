package objectops_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/engine/change"
	"kdag.dev/kdag/internal/engine/journal"
	"kdag.dev/kdag/internal/engine/objectops"
	"kdag.dev/kdag/internal/engine/observe"
	"kdag.dev/kdag/internal/engine/progress"
	"kdag.dev/kdag/internal/engine/task"
	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/kube/watch"
	"kdag.dev/kdag/internal/model/fieldowner"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/internal/model/redact"
	"kdag.dev/kdag/internal/model/scope"
	"kdag.dev/kdag/internal/testing/fixture"
	"kdag.dev/kdag/object"
)

const timeout = 5 * time.Minute

// A scene is one run with no name, on a fake server and a fake clock.
type scene struct {
	*testing.T
	*server
	options  run.Options
	changes  *change.ChangeSet
	warnings []string
	// unblocked has the time, from the start, of each request to get past a dead webhook.
	unblocked []time.Duration
	start     time.Time
}

func play(t *testing.T, test func(*scene)) {
	synctest.Test(t, func(t *testing.T) {
		s := &scene{T: t, server: &server{objects: map[object.ID]*live.Object{}}, start: time.Now()}
		s.put(fixture.Live(fixture.Manifest("Namespace/shop", ""), "kubectl-create", record.Name{}))
		test(s)
	})
}

// applied puts an object in the cluster, as an earlier run would have.
func (s *scene) applied(o *object.Object) { s.put(fixture.Live(o, fieldowner.Manager, record.Name{})) }

func (s *scene) Unblock(context.Context, *task.Task, string) string {
	s.unblocked = append(s.unblocked, time.Since(s.start))
	return ""
}

func (s *scene) decide(deleting bool, input ...*object.Object) *scene {
	s.Helper()
	cluster := live.NewObservation()
	cluster.AllSets = true
	for _, o := range input {
		cluster.Set(o.ID, nil, nil)
	}
	for id, o := range s.objects {
		cluster.Set(id, o, nil)
	}
	cluster.Pods, _ = observe.ListIn(s.Context(), s.server, []string{"shop"}, kinds.Pod)
	cluster.Claims, _ = observe.ListIn(s.Context(), s.server, []string{"shop"}, kinds.PVC)
	request := change.Request{Options: s.options, Deleting: deleting, Record: &record.Record{}, Hider: redact.New(nil, nil),
		Revision: change.NewRevision(input, record.Name{}, scope.New(input, "shop", fixture.Namespaced))}
	changes, err := change.Decide(request, cluster)
	if err != nil {
		s.Fatal(err)
	}
	s.changes = changes
	return s
}

// execute runs the main stage, and returns the outcomes by name.
func (s *scene) execute() map[string]run.Outcome {
	ctx, cancel := context.WithTimeout(s.Context(), timeout)
	defer cancel()
	var api client.API = s.server
	wants, _ := observe.Reads{Manifests: s.changes.Manifests, Applying: true}.Wants()
	cache, plan := watch.NewCache(ctx, api, wants), s.changes.Stage(change.Main).Plan
	defer cache.Close()
	cache.Load(ctx)
	caches := observe.NewCaches(ctx, api, cache, plan)
	defer caches.Close()
	reporter := &progress.Reporter{Hider: redact.New(nil, nil)}
	sender := &objectops.Sender{API: api, Definitions: observe.NewDefinitions(api, s.changes.Input), Reporter: reporter, Changes: s.changes,
		Scopes: scope.New(s.changes.Input, "shop", fixture.Namespaced), ForceConflicts: s.options.ForceConflicts}
	applier := &objectops.Applier{Sender: sender, Caches: caches, Journal: journal.None{}, Webhooks: s,
		Replacer: &objectops.Replacer{API: api, Observer: api, Changes: s.changes}}
	waiter := &objectops.Waiter{Applier: applier, FailFast: s.options.FailFast}
	deleter := &objectops.Deleter{API: api, Caches: caches, Journal: journal.None{}, Webhooks: s, Permits: objectops.NewPermits(s.changes.Removal)}
	outcomes, _ := task.NewStage(plan, false, reporter).Run(ctx, s.start, func(ctx context.Context, t *task.Task) error {
		if s.changes.Command == change.Delete {
			return deleter.Remove(ctx, t)
		}
		if err := applier.Apply(ctx, t, false); err != nil {
			return err
		}
		return waiter.AwaitReady(ctx, t)
	})
	s.warnings = reporter.Result(run.Result{}).Warnings
	byName := map[string]run.Outcome{}
	for _, o := range outcomes {
		byName[o.ID.Name] = o
	}
	return byName
}

func (s *scene) apply(input ...*object.Object) map[string]run.Outcome {
	s.Helper()
	return s.decide(false, input...).execute()
}

func (s *scene) want(o run.Outcome, state run.State, message string) {
	s.Helper()
	if o.State != state || !strings.Contains(o.Message, message) {
		s.Errorf("%s is %s (%s), want %s (%s)", o.ID.Short(), o.State, o.Message, state, message)
	}
}

// wantEnd wants a step to end at a time of the fake clock, or up to two polls later.
func (s *scene) wantEnd(o run.Outcome, at time.Duration) {
	s.Helper()
	if o.Ended < at || o.Ended > at+2*time.Second {
		s.Errorf("%s ended after %s, want %s", o.ID.Short(), o.Ended, at)
	}
}

func (s *scene) wantWrites(want ...string) {
	s.Helper()
	if !slices.Equal(s.writes, want) {
		s.Errorf("the writes are %q, want %q", s.writes, want)
	}
}

func (s *scene) wantWarning(text string) {
	s.Helper()
	if !strings.Contains(strings.Join(s.warnings, "\n"), text) {
		s.Errorf("no %q in the warnings %q", text, s.warnings)
	}
}
