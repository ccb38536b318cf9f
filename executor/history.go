package executor

import (
	"context"
	"time"

	"kdag.dev/kdag/internal/engine/progress"
	"kdag.dev/kdag/internal/engine/runner"
	"kdag.dev/kdag/manifest"
	"kdag.dev/kdag/planner"
)

// A Revision is one input that was applied to a named set.
type Revision struct {
	// Number counts from 1.
	Number int
	Time   time.Time
	// Outcome is succeeded, failed, interrupted, or running, which a run that was killed stays.
	Outcome               string
	User, Message, Commit string
	// RollbackTo is the revision that this one restored, or 0.
	RollbackTo int
	// Stored is set if its objects were kept, so that it can be restored.
	Stored   bool
	Releases []Release
}

// A Release is a Helm release as a revision had it.
type Release struct {
	Name, Namespace, Chart, Version, AppVersion string
	// Outcome is as for the revision, and counts only the release's own objects.
	Outcome string
}

var errNoName = &RefusedError{"only a named set has a history"}

// History lists the revisions of the set that Options.Name names, oldest first.
func (c *Cluster) History(ctx context.Context, o Options) ([]Revision, error) {
	if o.Name == "" {
		return nil, errNoName
	}
	stored, err := run(ctx, c, nil, o, (*runner.Runner).History)
	revisions := make([]Revision, len(stored))
	for i, r := range stored {
		revisions[i] = Revision{Number: r.Number, Time: r.Time, Outcome: r.Outcome, User: r.User, Message: r.Message, Commit: r.Commit, RollbackTo: r.RollbackTo, Stored: r.Stored()}
		for _, release := range r.Releases {
			revisions[i].Releases = append(revisions[i].Releases, Release(release))
		}
	}
	return revisions, err
}

// Objects returns those of a stored revision, Secrets included. The number 0 means the latest.
func (c *Cluster) Objects(ctx context.Context, revision int, o Options) ([]*manifest.Object, error) {
	if o.Name == "" {
		return nil, errNoName
	}
	return run(ctx, c, nil, o, func(r *runner.Runner) ([]*manifest.Object, error) { return r.Stored(revision) })
}

// Rollback applies a stored revision as a new one. The number 0 means the last good one before the present.
// It never downgrades or deletes a CRD, shrinks a claim, or runs an old Job again. Results are as for Apply.
func (c *Cluster) Rollback(ctx context.Context, revision int, o Options) (*Result, error) {
	if o.Name == "" {
		return nil, errNoName
	}
	result, err := run(ctx, c, nil, o, func(r *runner.Runner) (*progress.Result, error) { return r.Rollback(revision) })
	return resultOf(result), err
}

// PlanRollback shows what Rollback would do, and writes nothing.
func (c *Cluster) PlanRollback(ctx context.Context, revision int, o Options) (*planner.Plan, error) {
	if o.Name == "" {
		return nil, errNoName
	}
	return run(ctx, c, nil, o, func(r *runner.Runner) (*planner.Plan, error) { return r.PlanRollback(revision) })
}
