package runner

import (
	"cmp"
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"kdag.dev/kdag/internal/engine/change"
	"kdag.dev/kdag/internal/engine/observe"
	"kdag.dev/kdag/internal/kube/watch"
	"kdag.dev/kdag/internal/model/guard"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/object"
)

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
