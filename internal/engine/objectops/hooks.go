package objectops

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kdag.dev/kdag/internal/engine/change"
	"kdag.dev/kdag/internal/engine/observe"
	"kdag.dev/kdag/internal/engine/progress"
	"kdag.dev/kdag/internal/engine/task"
	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/kube/diagnose"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/timing"
	"kdag.dev/kdag/object"
)

// hookPoll spaces the looks at a hook of an earlier run.
const hookPoll = time.Second

// AwaitHook waits until a hook's Job or Pod from an earlier run has ended, however it ends. It does not wait for one that cannot start.
func AwaitHook(ctx context.Context, api client.API, reporter *progress.Reporter, hook *live.Object) error {
	resource, err := api.ResolveNear(hook.GroupVersionKind())
	name := hook.ID().Short()
	for said := false; err == nil; said = true {
		var now *live.Object
		if now, err = api.Get(ctx, resource.At(hook.Namespace, hook.Name), client.Whole); err != nil {
			break
		}
		if now == nil || now.UID != hook.UID || now.Ended() || cannotStart(ctx, api, now) {
			return nil
		}
		if !said {
			reporter.Warn(object.ID{}, "waiting for the hook %s, which an earlier run started", name)
		}
		err = client.Sleep(ctx, hookPoll)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("the hook %s of an earlier run is still running, so nothing was written: run this again when it has ended, or delete it to stop it", name)
	}
	return err
}

// cannotStart reports a Job or a Pod that has done no work and shows why, or has had time to get a pod and has none.
func cannotStart(ctx context.Context, api client.API, hook *live.Object) bool {
	byNamespace, _ := observe.ListIn(ctx, api, []string{hook.Namespace}, kinds.Pod)
	pods, listed := byNamespace[hook.Namespace]
	if !listed || !change.NeverStarted(hook, pods) {
		return false
	}
	hasPods := slices.ContainsFunc(pods, func(pod *live.Object) bool { return pod.UID == hook.UID || metav1.IsControlledBy(pod, hook) })
	if !hasPods {
		return field.Int(hook.Content.Object, 0, "status", "failed") == 0 && api.Now().Sub(hook.CreationTimestamp.Time) > podsAfter
	}
	return diagnose.NotReady(ctx, api, hook).Known
}

// startPostHooksIfDue starts the post hooks that wait for an object, if its pods keep crashing or half the run's time has passed.
// Helm does not wait before them, so some charts have pods that wait for one. No hook can mend an image that cannot be pulled.
func (w *wait) startPostHooksIfDue(ctx context.Context, p *pause) {
	if w.lacksImage {
		return
	}
	due, bounded := ctx.Deadline()
	if !bounded {
		return
	}
	due = w.began.Add(due.Sub(w.began) / 2)
	if crashing := w.failingSince.Add(timing.Current.FailFastAfter); !w.failingSince.IsZero() && crashing.Before(due) {
		due = crashing
	}
	if time.Now().Before(due) {
		p.limit(due)
	} else {
		w.task.StartPostHooks()
	}
}

// awaitsPostHooks is asked before the wait gives up. It starts the post hooks, and reports whether they may still mend the object:
// they are running, or ended so lately that its containers have not been started again.
func (w *wait) awaitsPostHooks(p *pause) bool {
	if w.lacksImage {
		return false
	}
	hooks := w.task.StartPostHooks()
	if len(hooks) == 0 || slices.ContainsFunc(hooks, func(t *task.Task) bool { return task.Closed(t.Done()) && t.Err() != nil }) {
		return false
	}
	if w.hooksBusy.IsZero() || slices.ContainsFunc(hooks, func(t *task.Task) bool { return t.Did() != "" && !task.Closed(t.Done()) }) {
		w.hooksBusy = time.Now()
	}
	p.until = time.Now().Add(hookPoll)
	// A kubelet's back-off is about as long as the container has been crashing.
	return time.Since(w.hooksBusy) < min(max(timing.Current.FailFastAfter, w.hooksBusy.Sub(w.began)), longestBackOff)
}
