package objectops

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/kube/watch"
	"kdag.dev/kdag/internal/model/guard"
	"kdag.dev/kdag/internal/model/live"
)

// A changedError says that an object's labels, annotations or owners have changed since its permit was given.
type changedError struct{ current *live.Object }

func (*changedError) Error() string { return "it has changed since it was checked" }

// versionedTries bounds the deletes that name a resourceVersion, since a controller may change that without end.
const versionedTries = 3

// Delete makes the only request that deletes a user's object. It deletes the very
// object that the guard saw, and returns it if it did not go at once.
func Delete(ctx context.Context, api client.API, permit guard.Permit, propagation metav1.DeletionPropagation) (lingering *live.Object, err error) {
	target := permit.Object()
	if target == nil {
		return nil, errors.New("the guard gave no permit to delete it")
	}
	resource, err := api.ResolveNear(target.GroupVersionKind())
	if errors.Is(err, client.ErrUnknownKind) {
		resource, err = rediscover(ctx, api, target)
	}
	if err != nil {
		return nil, err
	}
	ref, only := resource.At(target.Namespace, target.Name), metav1.Preconditions{UID: &target.UID, ResourceVersion: &target.ResourceVersion}
	for try := 1; ; try++ {
		lingering, err := api.DeleteWith(ctx, ref, only, propagation)
		if !apierrors.IsConflict(err) {
			return lingering, err
		}
		switch now, readErr := api.Get(ctx, ref, client.Metadata); {
		case readErr != nil:
			return nil, readErr
		case now == nil || now.UID != target.UID:
			return nil, nil
		case now.Terminating(): // a Namespace that is being emptied refuses a second delete
			return now, nil
		case !permit.Covers(now):
			return nil, &changedError{now}
		case only.ResourceVersion == nil:
			return nil, err
		case try < versionedTries:
			only.ResourceVersion = &now.ResourceVersion
		default:
			only.ResourceVersion = nil
		}
	}
}

// rediscover is for an instance that was listed through its CRD, before discovery showed its kind.
func rediscover(ctx context.Context, api client.API, target *live.Object) (client.Resource, error) {
	if err := api.Discover(ctx, time.Now().Add(-discoveryInterval)); err != nil {
		return client.Resource{}, err
	}
	return api.ResolveNear(target.GroupVersionKind())
}

// AwaitGone waits until the object with that UID, if it is not nil, is gone. It shows each state until then.
func AwaitGone(ctx context.Context, cache *watch.Cache, current *live.Object, lingers func(*live.Object)) error {
	for current != nil {
		seen, err := cache.Follow(ctx, current)
		if err != nil || seen.Gone {
			return err
		}
		current = seen.Object
		lingers(current)
		select {
		case <-seen.Changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}
