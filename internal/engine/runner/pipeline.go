package runner

import (
	"cmp"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/engine/change"
	"kdag.dev/kdag/internal/engine/objectops"
	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/record"
)

// staleAfter is how long a prompt and the lock may take before the cluster is observed again.
const staleAfter = time.Second

// Apply brings the objects to the cluster, and prunes what has left the set. With no result, no stage was started.
func (r *Runner) Apply() (*run.Result, error) {
	return r.pipeline(false)
}

// Delete removes the objects, and the set's members.
func (r *Runner) Delete() (*run.Result, error) { return r.pipeline(true) }

// pipeline confirms before it locks, so that a refusal writes nothing.
func (r *Runner) pipeline(deleting bool) (*run.Result, error) {
	changes, err := r.renderAndDecide(deleting)
	if err != nil {
		return nil, err
	}
	decided := time.Now()
	confirmed, dryRuns, err := r.confirm(changes)
	if err != nil {
		return nil, err
	}
	recordChanged, err := r.lockAndCompare(changes)
	if err == nil && (recordChanged || time.Since(decided)-dryRuns >= staleAfter) {
		if recordChanged || changes.Next.Pending() != nil || deleting {
			r.helm.forget()
		}
		changes, err = r.decideAgain(deleting, recordChanged, confirmed)
	}
	if err == nil {
		changes, err = r.afterRunningHooks(changes, deleting, confirmed)
	}
	if err != nil {
		return nil, err
	}
	e := r.newExecution(changes)
	result, err := e.execute()
	if e.applyFailed && errors.Is(err, run.ErrFailed) && r.rollback == nil && e.set != nil {
		r.rollBackFailure(e, result)
	}
	return result, err
}

// confirm checks that a ChangeSet may be carried out, and asks the user. It returns all that may then be removed, or nil for no limit,
// and how long the dry runs took. They are a look at the cluster themselves, so they do not make the decision stale.
func (r *Runner) confirm(changes *change.ChangeSet) (confirmed map[types.UID]bool, dryRuns time.Duration, err error) {
	if r.options.Review != nil {
		err = r.review(changes)
	} else {
		err = r.checkApproved(changes)
	}
	if err := cmp.Or(err, changes.Refused()); err != nil {
		return nil, 0, err
	}
	began := time.Now()
	if err := r.preflight(changes); err != nil {
		return nil, 0, err
	}
	dryRuns = time.Since(began)
	switch {
	case r.approved == nil && r.options.Confirm == nil:
		return nil, dryRuns, nil
	case r.approved == nil && len(changes.Losses) > 0:
		defer r.clock.pause()()
		err = r.options.Confirm(r.reporter.Plan(changes.Plan))
	}
	return changes.Losses, dryRuns, err
}

// review shows the plan with its diffs. If the user approves it, the run is held to it as to a saved plan.
func (r *Runner) review(changes *change.ChangeSet) error {
	plan, err := r.describe(changes)
	if err != nil {
		return err
	}
	defer r.clock.pause()()
	approved, err := r.options.Review(plan.Actions())
	if approved {
		r.approved = plan
	}
	return err
}

// decideAgain is for a cluster that may have changed since the first decision. What was confirmed can only shrink.
// If another run has written the record, the input is rendered again, so that the passwords of that run are kept.
func (r *Runner) decideAgain(deleting, recordChanged bool, confirmed map[types.UID]bool) (*change.ChangeSet, error) {
	ctx, cancel := r.clock.runContext()
	defer cancel()
	if err := r.api.Discover(ctx, time.Now()); err != nil {
		return nil, err
	}
	load := func() (*record.Record, error) { return r.loadRecord(ctx) }
	if recordChanged {
		load = func() (*record.Record, error) { return r.render(deleting) }
	}
	from, err := load()
	if err != nil {
		return nil, err
	}
	changes, err := r.decide(deleting, from, confirmed)
	if err != nil {
		return nil, err
	}
	return changes, cmp.Or(r.checkApproved(changes), changes.Refused())
}

// afterRunningHooks waits for the hooks that an earlier run has left at work, and then decides again.
func (r *Runner) afterRunningHooks(changes *change.ChangeSet, deleting bool, confirmed map[types.UID]bool) (*change.ChangeSet, error) {
	if len(changes.RunningHooks) == 0 {
		return changes, nil
	}
	ctx, cancel := r.clock.runContext()
	defer cancel()
	if err := client.TryInParallel(changes.RunningHooks, func(hook *live.Object) error { return objectops.AwaitHook(ctx, r.api, r.reporter, hook) }); err != nil {
		return nil, err
	}
	return r.decideAgain(deleting, false, confirmed)
}
