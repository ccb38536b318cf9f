package runner

import (
	"context"
	"slices"
	"time"

	"kdag.dev/kdag/internal/engine/change"
	"kdag.dev/kdag/internal/engine/objectops"
	"kdag.dev/kdag/internal/engine/task"
	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/live"
)

// orphaningTime bounds the wait for the garbage collector to let go of a hook whose dependents stay.
const orphaningTime = 5 * time.Second

// cleanUpHooks carries out the hooks' delete policies. It comes after the stage,
// since one hook may be the ServiceAccount that a later one runs as.
func (e *execution) cleanUpHooks(stage *task.Stage) {
	isRunningHook := func(t *task.Task) bool { return t.Handling.Hook != nil && t.Current != nil && t.CutShort() }
	// A hook that --fail-fast stopped waiting for is still at work.
	if e.clock.root.Err() != nil || slices.ContainsFunc(stage.Tasks, isRunningHook) {
		return
	}
	ctx, cancel := e.clock.finalizeContext()
	defer cancel()
	replacer := e.newReplacer(e.changes) // a new look, which shows what the hooks have made
	client.InParallel(stage.Tasks, func(_ int, t *task.Task) {
		hook, later := t.Handling.Hook, t.ID
		later.Run = max(later.Run, 1) + 1
		if again := stage.Find(later); again != nil && again.Current != nil {
			return
		}
		if hook == nil || t.Current == nil || t.Err() == nil && !hook.DeleteOnSuccess || t.Err() != nil && !hook.DeleteOnFailure {
			return
		}
		lingering, kept, err := replacer.Delete(ctx, t.Current)
		if lingering != nil && change.OrphansDependents(lingering) {
			ctx, cancel := context.WithTimeout(ctx, orphaningTime)
			defer cancel()
			if objectops.AwaitGone(ctx, e.caches.Of(t.Step), lingering, func(*live.Object) {}) == nil {
				lingering = nil
			}
		}
		switch {
		case kept != "":
			e.reporter.Warn(t.ID, "hook %s is not removed: %s", t.ID.Short(), kept)
		case err != nil:
			e.reporter.WarnQuoting(t.ID, "hook "+t.ID.Short()+" is not removed", err.Error())
		case lingering == nil:
			e.journal.Forget(t.Current.ID())
		}
	})
}
