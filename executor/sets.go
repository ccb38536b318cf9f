package executor

import (
	"cmp"
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"kdag.dev/kdag/internal/engine/runner"
	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/kube/setstore"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// Sets lists the named sets in every namespace, or without the right to, in that one.
func (c *Cluster) Sets(ctx context.Context, namespace string) ([]Set, error) {
	if err := c.discover(ctx); err != nil {
		return nil, err
	}
	found, err := setstore.List(ctx, c.api, "")
	if apierrors.IsForbidden(err) {
		found, err = setstore.List(ctx, c.api, cmp.Or(namespace, "default"))
	}
	sets := make([]Set, len(found))
	for i, summary := range found {
		sets[i] = runner.SetOf(summary)
	}
	return sets, err
}

// Releases is Sets, with the releases of each set.
func (c *Cluster) Releases(ctx context.Context, namespace string) ([]Set, error) {
	sets, err := c.Sets(ctx, namespace)
	client.InParallel(sets, func(i int, set Set) {
		name, _ := record.ParseName(set.Name, "") // it came from a record
		if found, err := (setstore.Store{Client: c.api, Name: name}).Load(ctx); err != nil {
			sets[i].Problem = err.Error()
		} else {
			sets[i].Releases = runner.ReleasesOf(found)
		}
	})
	return sets, err
}

// Status looks at each member of the set that Options.Name names.
func (c *Cluster) Status(ctx context.Context, o Options) (set Set, members []Member, err error) {
	members, err = carryOut(ctx, c, nil, o, func(r *runner.Runner) (members []Member, err error) {
		set, members, err = r.Status()
		return members, err
	})
	return set, members, err
}

// Forget ends the set that Options.Name names, and deletes none of its objects. It takes the set's
// label off them, removes the record and the history, and returns how many members there were.
func (c *Cluster) Forget(ctx context.Context, o Options) (int, error) {
	return carryOut(ctx, c, nil, o, (*runner.Runner).Forget)
}

// History lists the revisions of the set that Options.Name names, oldest first.
func (c *Cluster) History(ctx context.Context, o Options) ([]Revision, error) {
	return carryOut(ctx, c, nil, o, (*runner.Runner).History)
}

// Objects returns those of a stored revision, Secrets included. The number 0 means the latest.
func (c *Cluster) Objects(ctx context.Context, revision int, o Options) ([]*object.Object, error) {
	return carryOut(ctx, c, nil, o, func(r *runner.Runner) ([]*object.Object, error) { return r.Stored(revision) })
}

// Rollback applies a stored revision as a new one. The number 0 means the last good one before the present.
// It never downgrades or deletes a CRD, shrinks a claim, or runs an old Job again. Results are as for ApplyInputs.
func (c *Cluster) Rollback(ctx context.Context, revision int, o Options) (*Result, error) {
	return carryOut(ctx, c, nil, o, func(r *runner.Runner) (*Result, error) { return r.Rollback(revision) })
}

// PlanRollback shows what Rollback would do, and writes nothing.
func (c *Cluster) PlanRollback(ctx context.Context, revision int, o Options) (*planner.Plan, error) {
	return carryOut(ctx, c, nil, o, func(r *runner.Runner) (*planner.Plan, error) { return r.PlanRollback(revision) })
}
