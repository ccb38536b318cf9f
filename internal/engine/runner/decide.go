package runner

import (
	"cmp"
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"kdag.dev/kdag/internal/engine/change"
	"kdag.dev/kdag/internal/kube/client"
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
