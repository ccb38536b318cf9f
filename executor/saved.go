package executor

import (
	"context"
	"fmt"
	"io"
	"time"

	"kdag.dev/kdag/internal/engine/runner"
	"kdag.dev/kdag/internal/engine/saved"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// A SavedPlan is a plan with all that is needed to carry it out: the objects, Secrets included, and the options.
type SavedPlan struct{ stored *saved.Plan }

// SaveApply is PlanApply with diffs, in a form that [Cluster.ApplySaved] takes.
func (c *Cluster) SaveApply(ctx context.Context, objects []*object.Object, o Options) (*SavedPlan, error) {
	return c.save(ctx, objects, o, false)
}

// SaveDelete is the same for PlanDelete.
func (c *Cluster) SaveDelete(ctx context.Context, objects []*object.Object, o Options) (*SavedPlan, error) {
	return c.save(ctx, objects, o, true)
}

func (c *Cluster) save(ctx context.Context, objects []*object.Object, o Options, deleting bool) (*SavedPlan, error) {
	stored, err := carryOut(ctx, c, runner.Given(objects), o, func(r *runner.Runner) (*saved.Plan, error) { return r.Save(deleting) })
	if err != nil {
		return nil, err
	}
	return &SavedPlan{stored}, nil
}

// ApplySaved does just what a saved plan shows, and asks no confirmation. If the cluster, the set's revision or
// an object has changed since, it writes nothing and returns a [*RefusedError]. Results are as for Apply.
//
// Of the options, only those count that leave the actions alone: Parallel, Schedule, the timeouts,
// FailFast, RollbackOnFailure, Message, User and the callbacks.
func (c *Cluster) ApplySaved(ctx context.Context, plan *SavedPlan, o Options) (*Result, error) {
	return carryOut(ctx, c, runner.Given(plan.stored.Input()), plan.stored.Options.Over(o),
		func(r *runner.Runner) (*Result, error) { return r.ApplySaved(plan.stored) })
}

// Plan returns the actions, with no Secret value in them. Its objects have no content.
func (p *SavedPlan) Plan() *planner.Plan { return p.stored.Actions() }

// Deletes reports a plan from SaveDelete.
func (p *SavedPlan) Deletes() bool { return p.stored.Deleting }

// String says what the plan is for.
func (p *SavedPlan) String() string {
	set := ""
	if name := p.stored.Options.Name; name != "" {
		set = fmt.Sprintf(" of set %s at revision %d", name, p.stored.Basis.Revision)
	}
	return fmt.Sprintf("plan%s on %s, saved %s", set, p.stored.Basis.Server, p.stored.Time.Format(time.RFC3339))
}

// WriteTo writes the plan in a format that every later release reads.
func (p *SavedPlan) WriteTo(w io.Writer) (int64, error) {
	file, err := p.stored.Encode()
	if err != nil {
		return 0, err
	}
	n, err := w.Write(file)
	return int64(n), err
}

// ReadPlan is the reverse of [SavedPlan.WriteTo].
func ReadPlan(r io.Reader) (*SavedPlan, error) {
	stored, err := saved.Decode(r)
	if err != nil {
		return nil, err
	}
	return &SavedPlan{stored}, nil
}

// IsPlan reports whether the first bytes of a file are those of a saved plan.
func IsPlan(start []byte) bool { return saved.IsPlan(start) }
