package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"kdag.dev/kdag/internal/engine/change"
	"kdag.dev/kdag/internal/engine/journal"
	"kdag.dev/kdag/internal/engine/progress"
	"kdag.dev/kdag/internal/kube/parallel"
	"kdag.dev/kdag/internal/model/fieldowner"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/manifest"
	"kdag.dev/kdag/planner"
	"kdag.dev/kdag/readiness"
)

// failureHookTime is what hooks for a failed run get, since its own time may be what ran out.
const failureHookTime = time.Minute

// apply runs the stages of an apply, and commits the record.
func (e *execution) apply(ctx context.Context) error {
	var packing sync.WaitGroup
	defer packing.Wait()
	var blobs []record.PackedBlob
	var packErr error
	if e.set != nil && e.changes.Next.Pending() != nil && e.changes.History > 0 {
		packing.Go(func() { blobs, packErr = e.pack(ctx) })
	}
	var user string
	if e.set != nil && e.changes.Next.Pending() != nil {
		packing.Go(func() { user = e.api.User(ctx) })
	}
	e.runStage(ctx, e.changes.Early)
	e.runStage(ctx, e.changes.Main)
	e.dropStaleNotes(ctx)
	e.refreshFingerprints()
	applied := e.verdict()
	if e.applyFailed = errors.Is(applied, ErrFailed); e.applyFailed {
		ctx, cancel := context.WithTimeout(e.clock.root, failureHookTime)
		defer cancel()
		e.runAside(ctx, e.changes.Main.OnFailure)
	}
	err := cmp.Or(e.prune(ctx, applied), e.verdict())
	if applied == nil {
		e.collectNotes()
	}
	return e.commit(err, func(ctx context.Context, outcome string) error {
		if applied == nil {
			e.recordSuccess()
		}
		if e.recordReleases(outcome); err == nil {
			e.set.Edit(e.changes.DropLeavingReleases)
			for _, id := range e.changes.LeftBehind() {
				e.set.Forget(id)
			}
		}
		commit := journal.Commit{Outcome: outcome, History: e.changes.History, Refused: func(namespace string, err error) {
			e.reporter.WarnQuoting(manifest.ID{}, "the set's history lacks what this revision has to store in namespace "+namespace, err.Error())
		}}
		// An interrupted run has a few seconds, and needs them for the record itself.
		if outcome != record.Interrupted {
			packing.Wait()
			if user != "" {
				e.set.Edit(func(r *record.Record) { r.Pending().User = user })
			}
			if packErr != nil {
				commit.Refused(e.changes.Set.Namespace, packErr)
			} else {
				commit.Blobs = blobs
			}
		}
		return e.set.Commit(ctx, commit)
	})
}

// pack turns the revision into blobs.
func (e *execution) pack(ctx context.Context) (_ []record.PackedBlob, err error) {
	var latest []record.Manifest
	if e.changes.StoresAPart() {
		if latest, err = e.readLatest(ctx, e.changes.Record); err != nil {
			return nil, err
		}
	}
	return record.PackRevision(e.changes.Set, e.changes.ToStore(latest), e.reporter.Hider)
}

// recordSuccess takes back the keep marks that the input no longer has.
func (e *execution) recordSuccess() {
	for id, marks := range e.changes.MarksAfterApply() {
		if e.set.Member(id).ID == id {
			e.set.Update(id, func(m *record.Member) { m.Keep = marks })
		}
	}
	e.set.Edit(func(r *record.Record) {
		if r.Installed = r.Installed || len(e.changes.Only) == 0; e.changes.DropsFormerKeep() {
			r.FormerKeep = nil
		}
	})
}

// dropStaleNotes looks again at PVCs that were unbound when applied: most have had a pod since.
func (e *execution) dropStaleNotes(ctx context.Context) {
	parallel.Each(e.result.Outcomes, func(i int, o progress.Outcome) {
		if o.ID.GroupKind() == kinds.PVC && o.State == progress.Ready && o.Message != "" {
			if pvc, _ := e.caches.Fetch(ctx, o.ID); pvc != nil && pvc.Content != nil && !pvc.Terminating() {
				e.result.Outcomes[i].Message = readiness.Of(pvc.Content).Reason
			}
		}
	})
}

// refreshFingerprints takes in what controllers have added since each write, such as
// a caBundle, so that the next run does not take it for drift.
func (e *execution) refreshFingerprints() {
	for _, o := range e.result.Outcomes {
		if m, current := e.journal.Member(o.ID), e.caches.Peek(o.ID); current != nil && current.Generation > m.Generation && !m.Drifted(current) {
			e.journal.Update(o.ID, func(m *record.Member) { m.Fingerprint = fieldowner.FingerprintOf(current) })
		}
	}
}

// prune runs the prune once everything is ready, after a new look at the cluster: the apply may have taken minutes.
func (e *execution) prune(ctx context.Context, applied error) (err error) {
	plan := e.changes.Prune
	if plan == nil {
		return nil
	}
	hasWork := slices.ContainsFunc(plan.Steps, func(s planner.Step) bool { return s.Action.Removes() || s.Action == planner.ActionApply })
	if applied == nil && hasWork {
		if err = e.observeAgain(ctx); err == nil {
			e.runStage(ctx, plan)
			e.warnOfMissingBackends()
			return e.reclaimReplicas(ctx)
		}
	}
	plan = change.Postponed(plan, "is not pruned until a run has made everything ready")
	for i, step := range plan.Steps {
		if e.unblocker.Removed(step.ID) {
			plan.Steps[i].Action, plan.Steps[i].Reason = planner.ActionUnchanged, "was pruned first"
		}
	}
	e.runAside(context.WithoutCancel(ctx), plan) // it makes no request
	return err
}

// checkSuccessors makes sure that nothing is pruned first for the sake of an object that the server would then refuse.
func (e *execution) checkSuccessors(ctx context.Context) error {
	return parallel.Try(slices.Collect(maps.Keys(e.changes.Successors)), func(leaving manifest.ID) error {
		step := &e.changes.Main.Steps[slices.IndexFunc(e.changes.Main.Steps, func(s planner.Step) bool { return s.ID == e.changes.Successors[leaving] })]
		if err := e.applier.CheckSuccessor(ctx, step, e.changes.Cluster.Objects[leaving]); err != nil {
			return fmt.Errorf("%s: %s cannot take the place of %s, so nothing was changed: %w", step.Object.Source, step.ID.Short(), leaving.Short(), err)
		}
		return nil
	})
}

// reclaimReplicas undoes what an autoscaler did between the apply and its own prune.
func (e *execution) reclaimReplicas(ctx context.Context) error {
	steps := slices.DeleteFunc(slices.Clone(e.changes.Main.Steps), func(s planner.Step) bool { return !e.changes.Reclaims(s.ID) })
	return parallel.Try(steps, func(step planner.Step) error {
		if err := e.applier.Reclaim(ctx, &step); err != nil {
			return fmt.Errorf("take the replicas of %s back: %w", step.ID.Short(), err)
		}
		return nil
	})
}
