package runner

import (
	"cmp"
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"kdag.dev/kdag/internal/engine/change"
	"kdag.dev/kdag/internal/engine/objectops"
	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// lockAndCompare takes the set's lock, after the Bootstrap stage and any Repair stage without which it cannot be had.
// It reports whether another run has written the record since it was read.
func (r *Runner) lockAndCompare(changes *change.ChangeSet) (changed bool, err error) {
	ctx, cancel := r.clock.runContext()
	defer cancel()
	gone := change.RecordNamespaceGone(changes.Set, changes.Cluster)
	if !changes.Set.Given() || gone && changes.Command == change.Delete {
		return false, nil // there is no record to protect
	}
	unblocker := r.newUnblocker(changes)
	err = unblocker.PastDeadWebhook(ctx, func() error {
		if gone {
			if err := r.bootstrap(ctx, unblocker.Sender); err != nil {
				return err
			}
		}
		return r.takeLock(ctx)
	})
	if err != nil {
		return false, err
	}
	return r.store.Changed(ctx, changes.Record)
}

// bootstrap creates the record's Namespace.
func (r *Runner) bootstrap(ctx context.Context, sender *objectops.Sender) error {
	set, stage := sender.Changes.Set, sender.Changes.Stage(change.Bootstrap)
	id := live.NamespaceID(set.Namespace)
	if stage.Plan == nil {
		return fmt.Errorf("namespace %s, where set %s keeps its record, does not exist: add it to the input, or use --create-namespace", id.Name, set)
	}
	waiting := func(*live.Object) { r.reporter.Warn(id, "waiting for %s, which is being deleted, to go", id.Short()) }
	if err := objectops.AwaitGone(ctx, r.observed, sender.Changes.Cluster.Objects[id], waiting); err != nil {
		return err
	}
	r.early.Store(id, true)
	if step := &stage.Steps[0]; step.Action == planner.ActionApply {
		return sender.SendEarly(ctx, step)
	}
	return createNamespace(ctx, r.api, id.Name)
}

func (r *Runner) wroteEarly(id object.ID) bool {
	_, wrote := r.early.Load(id)
	return wrote
}

// createNamespace makes a namespace that belongs to no set.
func createNamespace(ctx context.Context, api client.API, name string) error {
	body := fmt.Appendf(nil, `{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": %q}}`, name)
	if _, err := api.Create(ctx, client.Namespaces.At("", name), client.Write{Body: body}); err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("create namespace %s: %w", name, err)
	}
	return nil
}

func (r *Runner) takeLock(ctx context.Context) (err error) {
	waiting := func(holder string) {
		r.reporter.Warn(object.ID{}, "waiting for the lock of set %s, held by %s", r.store.Name, holder)
	}
	go r.user() // asked while the Lease is read
	user := func() string { return cmp.Or(r.user(), r.options.User) }
	r.lock, err = r.store.Lock(ctx, r.options.LockTimeout, user, waiting, r.clock.abort)
	return err
}
