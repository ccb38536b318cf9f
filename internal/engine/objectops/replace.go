package objectops

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kdag.dev/kdag/internal/engine/change"
	"kdag.dev/kdag/internal/engine/observe"
	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/guard"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/object"
)

// A Replacer deletes objects that are to be recreated, and hooks that have run, if the guard allows it.
type Replacer struct {
	API client.API
	// Observer may share its lists among calls.
	Observer client.API
	Changes  *change.ChangeSet
}

// Permit observes an object's cascade, and asks the guard. With no permit, it returns the reason.
func (r *Replacer) Permit(ctx context.Context, current *live.Object) (permit guard.Permit, kept string, err error) {
	return r.permitIn(ctx, current, live.NewObservation())
}

// permitIn is Permit, and leaves the cascade in an observation.
func (r *Replacer) permitIn(ctx context.Context, current *live.Object, cluster *live.Observation) (permit guard.Permit, kept string, err error) {
	id := current.ID()
	cluster.Set(id, current, nil)
	scope := observe.Scope{Purpose: guard.Replace, Targets: []object.ID{id}, Set: r.Changes.Set, Orphans: change.OrphansDependents(current)}
	if err := observe.Cascade(ctx, r.Observer, cluster, scope); err != nil {
		return guard.Permit{}, "", err
	}
	cluster.Set(id, current, nil) // a shared list may be older
	permit, kept = change.PermitToReplace(r.Changes.Policy, id, cluster)
	return permit, kept, nil
}

// Delete removes an object, or returns why it stays. lingering is the object, if it did not go at once.
func (r *Replacer) Delete(ctx context.Context, current *live.Object) (lingering *live.Object, kept string, err error) {
	return r.delete(ctx, current, metav1.DeletePropagationBackground)
}

func (r *Replacer) delete(ctx context.Context, current *live.Object, propagation metav1.DeletionPropagation) (lingering *live.Object, kept string, err error) {
	for {
		cluster := live.NewObservation()
		permit, kept, err := r.permitIn(ctx, current, cluster)
		if kept != "" || err != nil {
			return nil, kept, err
		}
		pods, ownsMore := change.OwnedByJob(current, cluster)
		if ownsMore || change.OrphansDependents(current) {
			propagation = metav1.DeletePropagationOrphan
		}
		lingering, err := Delete(ctx, r.API, permit, propagation)
		if changed, isChanged := errors.AsType[*changedError](err); isChanged {
			current = changed.current
			continue
		}
		if ownsMore && err == nil {
			err = client.TryInParallel(pods, func(pod *live.Object) error { _, _, err := r.Delete(ctx, pod); return err })
		}
		return lingering, "", err
	}
}

func notRecreated(cause, kept string) error {
	return fmt.Errorf("%s; it is not recreated, because kdag delete would keep it (%s)", cause, kept)
}

// settlesFor reports, with a warning, that an object stays as the server has accepted it.
func (s *Sender) settlesFor(r *ApplyRequest, reply *live.Object, found *obstacle) bool {
	if !found.accepted {
		return false
	}
	switch err := change.CheckReplaceable(r.Step, reply); {
	case found.harmless:
		s.warn(r, "%s", found.cause)
	case err != nil || !r.Step.Handling.Replace:
		s.warn(r, "%s; %v", found.cause, cmp.Or(err, errors.New("only a new object would be without it")))
	default:
		return false
	}
	return true
}

// checkReplaceable returns nil if an object is one to recreate, and the guard allows it.
func (s *Sender) checkReplaceable(ctx context.Context, replacer *Replacer, r *ApplyRequest, current *live.Object, cause string) error {
	if err := change.CheckReplaceable(r.Step, current); err != nil && (!errors.Is(err, change.ErrNotMarkedReplace) || !s.isStuckJob(ctx, current)) {
		return fmt.Errorf("%s; %w", cause, err)
	}
	if _, err := s.prepare(ctx, r, current); err != nil {
		return err
	}
	if keys := r.takeover.OthersKeys(r.sent); len(keys) > 0 {
		return fmt.Errorf("%s; it is not recreated, because that would lose %s, which the manifest does not have", cause, change.JoinTruncated(keys))
	}
	_, kept, err := replacer.Permit(ctx, current)
	if kept != "" {
		return notRecreated(cause, kept)
	}
	return err
}

// isStuckJob reports a Job that has never started. One whose pods cannot be listed may be at work.
func (s *Sender) isStuckJob(ctx context.Context, current *live.Object) bool {
	if current.ID().GroupKind() != kinds.Job {
		return false
	}
	byNamespace, _ := observe.ListIn(ctx, s.API, []string{current.Namespace}, kinds.Pod)
	pods, listed := byNamespace[current.Namespace]
	return listed && change.NeverStarted(current, pods)
}

// replace deletes an object whose immutable field has changed.
func (w *write) replace(ctx context.Context, r *ApplyRequest, cause string) error {
	// The cache's view of a Job may be from before it ended.
	current, err := w.API.Get(ctx, r.Ref, client.Whole)
	if err != nil || current == nil {
		return err
	}
	if err := w.checkReplaceable(ctx, w.Replacer, r, current, cause); err != nil {
		return err
	}
	r.Body = r.takeover.Replacement(r.Body, r.sent)
	// Grow the PVCs before the delete. After a crash, the next run would not see that the template changed.
	if err := w.growClaims(ctx, r, false); err != nil {
		return err
	}
	propagation := metav1.DeletePropagationBackground
	if change.KeepsPods(r.Step.Object, current) {
		propagation = metav1.DeletePropagationOrphan
	}
	kept, err := w.deleteAndWait(ctx, current, propagation)
	if kept != "" {
		return notRecreated(cause, kept)
	}
	return err
}

// clearLastRun removes a failed Job, or the object of a hook's last run. It returns the object if that has to stay.
func (w *write) clearLastRun(ctx context.Context, current *live.Object) (*live.Object, error) {
	if w.replaced {
		return current, nil
	}
	kept, err := w.deleteAndWait(ctx, current, metav1.DeletePropagationBackground)
	if kept == "" {
		return nil, err
	}
	if err := mustBeRecreated(current, kept); err != nil {
		return nil, err
	}
	w.Reporter.Warn(w.task.ID, "%s is updated and not recreated, because kdag delete would keep it (%s)", w.task.ID.Short(), kept)
	return current, nil
}

func (w *write) deleteAndWait(ctx context.Context, current *live.Object, propagation metav1.DeletionPropagation) (kept string, err error) {
	lingering, kept, err := w.Replacer.delete(ctx, current, propagation)
	if kept != "" || err != nil {
		return kept, err
	}
	w.replaced = true
	return "", w.waitForDeletion(ctx, lingering)
}

// mustBeRecreated returns an error for a Job or a pod that stays: updated, it would not run, and its old success would pass for a new one.
func mustBeRecreated(current *live.Object, kept string) error {
	if kind := current.ID().GroupKind(); kind == kinds.Job || kind == kinds.Pod {
		return fmt.Errorf("it cannot run again, because kdag delete would keep what is left of its last run (%s)", kept)
	}
	return nil
}
