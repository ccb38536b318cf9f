package runner

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"kdag.dev/kdag/internal/engine/change"
	"kdag.dev/kdag/internal/engine/objectops"
	"kdag.dev/kdag/internal/engine/observe"
	"kdag.dev/kdag/internal/engine/webhooks"
	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/planner"
)

// lockAndCompare takes the set's lock, after the writes without which it cannot be had.
// It reports whether another run has written the record since it was read.
func (r *Runner) lockAndCompare(ctx context.Context, changes *change.ChangeSet) (changed bool, err error) {
	if !changes.Set.Given() {
		return false, nil
	}
	namespace := live.NamespaceID(changes.Set.Namespace)
	gone := changes.Cluster.Missing[namespace] || changes.Cluster.Objects[namespace].Terminating()
	if gone && changes.Deleting {
		return false, nil // no lock can be had, and there is no record to protect
	}
	unblocker := r.newUnblocker(changes)
	err = unblocker.PastDeadWebhook(ctx, func() error {
		if gone {
			if err := r.ensureRecordNamespace(ctx, unblocker.Sender); err != nil {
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

// ensureRecordNamespace makes the record's namespace, if it is the set's to make.
func (r *Runner) ensureRecordNamespace(ctx context.Context, sender *objectops.Sender) error {
	changes := sender.Changes
	id, steps := live.NamespaceID(changes.Set.Namespace), changes.Main.Steps
	waiting := func(*live.Object) { r.reporter.Warn(id, "waiting for %s, which is being deleted, to go", id.Short()) }
	if err := objectops.AwaitGone(ctx, r.observed, changes.Cluster.Objects[id], waiting); err != nil {
		return err
	}
	switch i := slices.IndexFunc(steps, func(s planner.Step) bool { return s.ID == id && s.Action == planner.ActionApply }); {
	case i >= 0:
		return sender.SendEarly(ctx, &steps[i])
	case changes.CreateNamespace || slices.Contains(changes.Namespaces, id.Name):
		return createNamespace(ctx, r.api, id.Name)
	}
	return fmt.Errorf("namespace %s, where set %s keeps its record, does not exist: add it to the input, or use --create-namespace", id.Name, changes.Set)
}

// createNamespace makes a namespace that belongs to no set.
func createNamespace(ctx context.Context, api *client.Client, name string) error {
	body := fmt.Appendf(nil, `{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": %q}}`, name)
	if _, err := api.Create(ctx, client.Namespaces.At("", name), client.Write{Body: body}); err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("create namespace %s: %w", name, err)
	}
	return nil
}

func (r *Runner) newSender(changes *change.ChangeSet) *objectops.Sender {
	return &objectops.Sender{API: r.api, Definitions: observe.NewDefinitions(r.api, changes.Revision.Objects), Reporter: r.reporter,
		Changes: changes, Namespace: r.options.Namespace, ForceConflicts: r.options.ForceConflicts}
}

func (r *Runner) newUnblocker(changes *change.ChangeSet) *webhooks.Unblocker {
	return &webhooks.Unblocker{Sender: r.newSender(changes), Permits: objectops.NewPermits(changes.Removal)}
}

func (r *Runner) newReplacer(changes *change.ChangeSet) *objectops.Replacer {
	return &objectops.Replacer{API: r.api, Observer: observe.Shared(r.api), Changes: changes}
}
