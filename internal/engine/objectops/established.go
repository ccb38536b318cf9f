package objectops

import (
	"context"
	"errors"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/engine/task"
	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/fieldowner"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/planner"
	"kdag.dev/kdag/readiness"
)

// crdPatience spaces the whole reads of a CRD that gives no sign of what is wrong.
// The server establishes CRDs one at a time, so a long wait is usually just a queue.
const crdPatience = 30 * time.Second

// awaitEstablished avoids reading a CRD, which may be a megabyte. Its metadata
// shows when its status has been written, and discovery whether that was good.
func (w *wait) awaitEstablished(ctx context.Context) error {
	t := w.task
	versions := client.Defined(t.Object.Object)
	if t.Did() == planner.ActionUnchanged && w.discovered(versions) {
		return nil
	}
	var backoff client.Backoff
	for read := time.Now(); ; {
		seen, err := w.Caches.Follow(ctx, t.Current)
		switch {
		case err != nil:
			return err
		case seen.Gone:
			return ErrVanished
		}
		established, delay := false, crdPatience
		// The managedFields of a CRD that was there before may have been cleared, and an old server keeps none for a status.
		if status := statusWrite(seen.Object); status != nil || t.Did() != planner.ActionCreate || seen.ResourceVersion != t.Current.ResourceVersion {
			delay = min(backoff.Next(), discoveryInterval)
			switch {
			case len(versions) == 0 || status == nil || !namesAccepted(t, status) || time.Since(read) > crdPatience:
				read = time.Now()
				established, err = w.readEstablished(ctx)
			case len(t.Dependants) > 0:
				established = w.API.Serves(ctx, versions[0])
			default: // no step waits for it, so it shares a read of discovery with other such CRDs
				err = w.API.Discover(ctx, time.Now().Add(-delay))
				established = w.discovered(versions)
			}
		}
		if err != nil {
			return err
		}
		if established {
			w.API.Define(versions)
			return nil
		}
		t.Waiting(run.ReasonNotReady, "is not Established")
		select {
		case <-seen.Changed:
		case <-time.After(delay):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (w *wait) discovered(versions []client.Resource) bool {
	if len(versions) == 0 {
		return false
	}
	served, err := w.API.Resolve(versions[0].GroupVersionKind)
	return err == nil && served.Plural == versions[0].Plural
}

// statusWrite returns the CRD with only the entries of those who have written its status, or nil if none has.
func statusWrite(crd *live.Object) *live.Object {
	status := &live.Object{}
	status.ManagedFields = slices.DeleteFunc(slices.Clone(crd.ManagedFields), func(e metav1.ManagedFieldsEntry) bool { return e.Subresource != "status" })
	if len(status.ManagedFields) == 0 {
		return nil
	}
	return status
}

// namesAccepted is false when a name is missing from acceptedNames, as it is after a clash.
func namesAccepted(t *task.Task, status *live.Object) bool {
	names := []string{"kind", "listKind", "plural", "singular"}
	if len(field.Strings(t.Object.Object, "spec", "names", "shortNames")) > 0 {
		names = append(names, "shortNames")
	}
	return !slices.ContainsFunc(names, func(name string) bool { return !fieldowner.Mentions(status, name) })
}

func (w *wait) readEstablished(ctx context.Context) (bool, error) {
	crd, err := w.API.Get(ctx, client.CRDs.At("", w.task.ID.Name), client.Whole)
	if err != nil || crd == nil {
		return false, err
	}
	verdict := readiness.Of(crd.Content)
	if verdict.State == readiness.Failed {
		return false, errors.New(verdict.Reason)
	}
	return verdict.State == readiness.Ready, nil
}
