package runner

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"kdag.dev/kdag/internal/engine/change"
	"kdag.dev/kdag/internal/engine/observe"
	"kdag.dev/kdag/internal/kube/setstore"
	"kdag.dev/kdag/internal/kube/watch"
	"kdag.dev/kdag/internal/model/guard"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/manifest"
)

// decide reads the record, observes the cluster, and returns what the run would do.
func (r *Runner) decide(deleting bool, confirmed map[types.UID]bool) (*change.ChangeSet, error) {
	ctx, cancel := r.clock.runContext()
	defer cancel()
	request := change.Request{Options: r.options.Options, Deleting: deleting, Set: r.store.Name, Hider: r.reporter.Hider, Confirmed: confirmed, Rollback: r.rollback, Provenance: r.provenance(),
		Revision: change.NewRevision(r.objects, r.store.Name, r.options.Namespace, r.scope)}
	if err := request.CheckInput(); err != nil {
		return nil, err
	}
	var work sync.WaitGroup
	defer work.Wait()
	if request.Set.Given() && !deleting {
		work.Go(func() { request.Revision.Digest() }) // computed while the cluster answers
	}
	cluster, err := r.observe(ctx, &request)
	if err != nil {
		return nil, err
	}
	changes, err := change.Decide(request, cluster)
	if err != nil {
		return nil, err
	}
	r.learnSecrets(ctx, changes)
	if pending := changes.Next.Pending(); pending != nil && !deleting {
		pending.Message = r.message()
	}
	r.clock.timeout = cmp.Or(r.clock.timeout, changes.Main.Timeout)
	return changes, ctx.Err()
}

func (r *Runner) scope(kind schema.GroupKind) (namespaced, known bool) {
	resource, err := r.api.Resolve(kind.WithVersion(""))
	return resource.Namespaced, err == nil
}

// observe fills in the request's record, and reads what the decision needs of the cluster.
func (r *Runner) observe(ctx context.Context, request *change.Request) (cluster *live.Observation, err error) {
	if request.Record, err = r.loadRecord(ctx); err != nil {
		return nil, err
	}
	inherited, err := r.inheritFromHelm(ctx, *request)
	if err != nil {
		return nil, err
	}
	reads := readsOf(*request, !request.Deleting)
	reads.Members = append(reads.Members, inherited...)
	if cluster, err = r.take(ctx, reads); err != nil {
		return nil, err
	}
	request.Record.Members = append(request.Record.Members, change.StillOwnedByHelm(inherited, cluster)...)
	if !request.Deleting {
		cluster.Autoscalers = observe.Autoscalers(ctx, r.api, request.AutoscalerNamespaces(cluster))
		cluster.StoredVersions = observe.StoredVersions(ctx, r.api, request.MayDropVersions(cluster, r.servedVersions))
	}
	scope := scopeOf(*request, request.Candidates(cluster))
	if len(scope.Targets) == 0 && !request.Deleting {
		if request.NeedsFormer(cluster) {
			request.Stored, _ = r.readLatest(ctx, request.Record) // an apply is how a damaged revision is repaired
		}
		return cluster, nil
	}
	var work errgroup.Group
	work.Go(func() error { return observe.Cascade(ctx, r.api, cluster, scope) })
	work.Go(func() (err error) { request.Stored, err = r.readLatestIfAllowed(ctx, request.Record); return err })
	return cluster, work.Wait()
}

func (r *Runner) servedVersions(kind schema.GroupKind) (versions []string) {
	for _, resource := range r.api.Versions(kind) {
		versions = append(versions, resource.Version)
	}
	return versions
}

func (r *Runner) loadRecord(ctx context.Context) (*record.Record, error) {
	if !r.store.Name.Given() {
		return &record.Record{}, nil
	}
	return r.store.Load(ctx)
}

// readLatest reads the latest stored revision, so that nothing is removed on the word of a damaged record.
func (r *Runner) readLatest(ctx context.Context, from *record.Record) ([]record.Manifest, error) {
	latest := from.Latest()
	if latest == nil {
		return nil, nil
	}
	stored, err := r.store.ReadRevision(ctx, from, latest)
	// Another run may have just dropped that revision. Then this one decides again once it has the lock.
	if err != nil && r.lock == nil {
		if changed, _ := r.store.Changed(ctx, from); changed {
			return nil, nil
		}
	}
	r.hideStored(stored)
	return stored, err
}

// readLatestIfAllowed is for work that a user may do with rights to the record's own Secret alone.
func (r *Runner) readLatestIfAllowed(ctx context.Context, from *record.Record) ([]record.Manifest, error) {
	stored, err := r.readLatest(ctx, from)
	if errors.Is(err, setstore.ErrFirstBlob) {
		return nil, nil
	}
	return stored, err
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

func readsOf(request change.Request, applying bool) observe.Reads {
	return observe.Reads{Manifests: request.Manifests(), Applying: applying, Members: request.Absentees(), Set: request.Set}
}

func scopeOf(request change.Request, targets []manifest.ID) observe.Scope {
	scope := observe.Scope{Purpose: guard.Prune, Targets: targets, Set: request.Set, Manifests: request.Manifests()}
	if request.Deleting {
		scope.Purpose = guard.Delete
	}
	return scope
}
