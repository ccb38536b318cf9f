package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/engine/change"
	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/fieldowner"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
	"kdag.dev/kdag/readiness"
)

// failureHookTime is what hooks for a failed run get, since its own time may be what ran out.
const failureHookTime = time.Minute

// apply runs the stages of an apply, and commits the record.
func (e *execution) apply(ctx context.Context) error {
	packed := e.startPacking()
	defer packed.wait()
	e.runStage(ctx, e.changes.Stage(change.Namespaces))
	if e.verdict() == nil {
		e.runStage(ctx, e.changes.Stage(change.PruneFirst))
		e.runStage(ctx, e.changes.Stage(change.Main))
		e.recheckUnboundPVCs(ctx)
		e.refreshFingerprints()
		e.applyFailed = errors.Is(e.verdict(), run.ErrFailed)
	} else {
		e.skip(e.changes.Stage(change.PruneFirst), e.changes.Stage(change.Main))
	}
	applyErr := e.verdict()
	if e.applyFailed {
		ctx, cancel := context.WithTimeout(e.clock.root, failureHookTime)
		defer cancel()
		e.runStage(ctx, e.changes.Stage(change.OnFailure))
	}
	err := cmp.Or(e.prune(ctx, applyErr), e.verdict())
	if err == nil && e.set != nil {
		err = e.removeHelmRecords()
	}
	if applyErr == nil {
		e.collectNotes()
	}
	return e.commit(err, func(ctx context.Context, outcome string) error {
		return e.commitRevision(ctx, packed, outcome, stagesDone{applied: applyErr == nil, pruned: err == nil})
	})
}

// collectNotes adds the NOTES.txt of each release that has changed to the result.
func (e *execution) collectNotes() {
	for _, r := range e.changes.Commit.Releases {
		if text := r.NotesToReport(); text != "" {
			e.result.Notes = append(e.result.Notes, run.Notes{Release: r.String(), Text: e.reporter.Hider.Hide(text), Repeated: r.RepeatsNotes()})
		}
	}
}

// recheckUnboundPVCs looks again at PVCs that were unbound when applied: most have had a pod since.
func (e *execution) recheckUnboundPVCs(ctx context.Context) {
	client.InParallel(e.result.Outcomes, func(i int, o run.Outcome) {
		if o.ID.GroupKind() == kinds.PVC && o.State == run.Ready && o.Message != "" {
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
func (e *execution) prune(ctx context.Context, applyErr error) (err error) {
	stage := e.changes.Stage(change.Prune)
	if stage.Plan == nil {
		return nil
	}
	hasWork := slices.ContainsFunc(stage.Steps, func(s planner.Step) bool {
		return s.Action.Removes() || s.Action == planner.ActionApply || s.Action == planner.ActionRun
	})
	if applyErr == nil && hasWork {
		err = e.observeAgain(ctx)
		if err == nil {
			e.runStage(ctx, stage)
			return cmp.Or(e.removeCallersAgain(), e.reclaimReplicas(ctx))
		}
	}
	e.postpone(ctx, stage, "is not pruned until a run has made everything ready")
	return err
}

// checkSuccessors makes sure that nothing is pruned first for the sake of an object that the server would then refuse.
func (e *execution) checkSuccessors(ctx context.Context) error {
	return client.TryInParallel(slices.Collect(maps.Keys(e.changes.Successors)), func(leaving object.ID) error {
		steps := e.changes.Stage(change.Main).Steps
		step := &steps[slices.IndexFunc(steps, func(s planner.Step) bool { return s.ID == e.changes.Successors[leaving] })]
		if err := e.applier.CheckSuccessor(ctx, step, e.changes.Cluster.Objects[leaving]); err != nil {
			return fmt.Errorf("%s: %s cannot take the place of %s, so nothing was changed: %w", step.Object.Source, step.ID.Short(), leaving.Short(), err)
		}
		return nil
	})
}

// reclaimReplicas undoes what an autoscaler did between the apply and its own prune.
func (e *execution) reclaimReplicas(ctx context.Context) error {
	return client.TryInParallel(cmp.Or(e.changes.Stage(change.Reclaim).Plan, &planner.Plan{}).Steps, func(step planner.Step) error {
		if err := e.applier.Reclaim(ctx, &step); err != nil {
			return fmt.Errorf("take the replicas of %s back: %w", step.ID.Short(), err)
		}
		return nil
	})
}
