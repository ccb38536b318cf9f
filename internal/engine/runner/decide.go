package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/engine/change"
	"kdag.dev/kdag/internal/engine/observe"
	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/kube/setstore"
	"kdag.dev/kdag/internal/kube/watch"
	"kdag.dev/kdag/internal/model/guard"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/internal/model/scope"
	"kdag.dev/kdag/object"
)

// renderAndDecide returns what the run would do.
func (r *Runner) renderAndDecide(deleting bool) (*change.ChangeSet, error) {
	from, err := r.render(deleting)
	if err != nil {
		return nil, err
	}
	return r.decide(deleting, from, nil)
}

// decide observes the cluster, and returns what the run would do with its objects, given the record.
func (r *Runner) decide(deleting bool, from *record.Record, confirmed map[types.UID]bool) (*change.ChangeSet, error) {
	ctx, cancel := r.clock.runContext()
	defer cancel()
	request := change.Request{Options: r.options, Deleting: deleting, Set: r.store.Name, Record: from, Hider: r.reporter.Hider,
		Uninstalled: r.uninstalled, Confirmed: confirmed, Rollback: r.rollback, Revision: change.NewRevision(r.objects, r.store.Name, r.scopes())}
	if r.approved != nil && r.approved.HasSideSteps {
		request.Approved = map[object.ID]bool{}
		for _, step := range r.approved.Steps {
			request.Approved[step.ID] = true
		}
	}
	if err := request.CheckInput(); err != nil {
		return nil, err
	}
	request = request.AsUninstall()
	if deleting {
		if err := r.checkSetIsHere(ctx, from); err != nil {
			return nil, err
		}
	}
	var work sync.WaitGroup
	defer work.Wait()
	if revision := request.Revision; request.Set.Given() && !deleting {
		work.Go(func() { revision.Digest() }) // computed while the cluster answers
	}
	cluster, err := r.observe(ctx, &request)
	if err != nil {
		return nil, cmp.Or(r.offlineFaults(deleting, nil), err)
	}
	changes, err := change.Decide(request, cluster)
	if err != nil {
		return nil, err
	}
	r.learnSecrets(ctx, changes)
	r.clock.timeout = cmp.Or(r.clock.timeout, changes.Plan.Timeout)
	return changes, ctx.Err()
}

func (r *Runner) scopes() scope.Resolver {
	return scope.New(r.objects, r.options.Namespace, client.ScopeIn(r.api))
}

// observe reads what the decision needs of the cluster, and adds to the request what it needs of the set's history.
func (r *Runner) observe(ctx context.Context, request *change.Request) (*live.Observation, error) {
	inherited, err := r.readHelm(ctx, request)
	if err := cmp.Or(err, r.checkNeeds(ctx, *request)); err != nil {
		return nil, err
	}
	reads := observe.Reads{Manifests: request.Manifests(), Applying: !request.Deleting, Members: append(request.MembersToRead(), inherited...), Set: request.Set}
	cluster, err := r.take(ctx, reads)
	if err != nil {
		return nil, err
	}
	if *request, err = request.WithInherited(inherited, cluster); err != nil {
		return nil, err
	}
	if !request.Deleting {
		pods, claims := request.StatefulSetNamespaces(cluster)
		// Once a StatefulSet is replaced, no later run would see that its PVCs must grow. The other lists can wait for the next run.
		if cluster.Claims, err = observe.ListIn(ctx, r.api, claims, kinds.PVC); err != nil {
			return nil, err
		}
		cluster.Pods, _ = observe.ListIn(ctx, r.api, pods, kinds.Pod)
		cluster.Autoscalers, _ = observe.ListIn(ctx, r.api, request.AutoscalerNamespaces(cluster), kinds.Autoscaler, kinds.ScaledObject)
		var reading sync.WaitGroup
		reading.Go(func() { cluster.Secrets = observe.Secrets(ctx, r.api, request.SecretsToOverwrite(cluster)) })
		cluster.Definitions, err = observe.LiveDefinitions(ctx, r.api, request.CRDsToOverwrite(cluster))
		reading.Wait()
		if err != nil {
			return nil, err
		}
	}
	targets := request.Candidates(cluster)
	if len(targets) == 0 && !request.Deleting {
		// An error stops nothing here, because an apply is how a damaged revision is repaired.
		if request.NeedsFormer(cluster) || request.StoresAPart() {
			request.Stored, request.StoredErr = r.readLatest(ctx, request.Record, request.Selection)
		}
		return cluster, nil
	}
	var work errgroup.Group
	work.Go(func() error { return observe.Cascade(ctx, r.api, cluster, cascadeOf(request.Deleting, reads, targets)) })
	request.Stored, request.StoredErr = r.readLatest(ctx, request.Record, nil)
	return cluster, cmp.Or(work.Wait(), unlessFirstBlob(request.StoredErr))
}

// checkSetIsHere refuses to delete a set that has no record while one of its name is in another namespace: -n may have been forgotten.
// A name that includes its namespace is not checked.
func (r *Runner) checkSetIsHere(ctx context.Context, from *record.Record) error {
	if !r.store.Name.Given() || from.Exists() || strings.Contains(r.options.Name, "/") {
		return nil
	}
	other, err := r.setElsewhere(ctx)
	if other.Given() {
		return &run.RefusedError{Reason: fmt.Sprintf("there is no set %s, but there is %s: to delete that, pass --name %[2]s; "+
			"to delete nothing and succeed, pass --name %[1]s", r.store.Name, other)}
	}
	return err
}

// setElsewhere returns a set of the run's name in another namespace, or the zero name.
func (r *Runner) setElsewhere(ctx context.Context) (record.Name, error) {
	sets, err := setstore.List(ctx, r.api, "")
	if err != nil && !apierrors.IsForbidden(err) {
		return record.Name{}, fmt.Errorf("list the sets: %w", err)
	}
	if i := slices.IndexFunc(sets, func(s setstore.Summary) bool { return s.Name.Name == r.store.Name.Name }); i >= 0 && sets[i].Name != r.store.Name {
		return sets[i].Name, nil
	}
	return record.Name{}, nil
}

func (r *Runner) loadRecord(ctx context.Context) (*record.Record, error) {
	if err := r.discovered(); err != nil || !r.store.Name.Given() {
		return &record.Record{}, err
	}
	return r.store.Load(ctx)
}

// readLatest reads the latest stored revision, so that a damaged record stops the run before anything is removed.
// With a selection of releases, it has only the names of the other releases' objects.
func (r *Runner) readLatest(ctx context.Context, from *record.Record, selection *object.Selection) ([]record.Manifest, error) {
	latest := from.Latest()
	if latest == nil {
		return nil, nil
	}
	stored, err := r.store.ReadRevision(ctx, from, new(change.BlobsToRead(*latest, selection)))
	// Another run may have just dropped that revision. Then this one decides again once it has the lock.
	if err != nil && r.lock == nil {
		if changed, _ := r.store.Changed(ctx, from); changed {
			return nil, nil
		}
	}
	r.hideStored(stored)
	return stored, err
}

// unlessFirstBlob drops the error of a user who has rights to the record's own Secret alone.
func unlessFirstBlob(err error) error {
	if errors.Is(err, setstore.ErrFirstBlob) {
		return nil
	}
	return err
}

// take observes some objects through a new cache, which the run keeps.
func (r *Runner) take(ctx context.Context, reads observe.Reads) (*live.Observation, error) {
	if r.observed != nil {
		r.observed.Close()
	}
	wants, _ := reads.Wants()
	r.observed = watch.NewCache(r.clock.root, r.api, wants)
	return observe.Take(ctx, r.api, r.observed, reads)
}

func cascadeOf(deleting bool, reads observe.Reads, targets []object.ID) observe.Scope {
	cascade := observe.Scope{Purpose: guard.Prune, Targets: targets, Set: reads.Set, Manifests: reads.Manifests}
	if deleting {
		cascade.Purpose = guard.Delete
	}
	return cascade
}
