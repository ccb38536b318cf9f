package executor

import (
	"cmp"
	"context"

	"kdag.dev/kdag/internal/engine/runner"
	"kdag.dev/kdag/internal/input"
	"kdag.dev/kdag/internal/render"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// ApplyInputs reads and renders inputs for this cluster, applies them, and waits until they are ready.
// For a named set it then prunes what has left.
//
// If it returns no Result, no step was started, and the error says why: bad input as from [manifest.Load]
// and [planner.Apply], a [*RefusedError], or trouble with the cluster.
// With a Result, the error is nil, [ErrFailed], or what stopped the run.
func (c *Cluster) ApplyInputs(ctx context.Context, inputs []object.Input, o Options) (*Result, error) {
	return carryOut(ctx, c, c.read(ctx, inputs, o), o, (*runner.Runner).Apply)
}

// Apply is ApplyInputs for objects that a program has loaded or built. Those that came from a chart are
// rendered again for this cluster, so that passwords are kept. The program's changes to them are kept too.
func (c *Cluster) Apply(ctx context.Context, objects []*object.Object, o Options) (*Result, error) {
	return carryOut(ctx, c, runner.Given(objects), o, (*runner.Runner).Apply)
}

// DeleteInputs removes the objects of some inputs in the reverse of their order, and waits until they are gone.
// Data is kept unless the options say otherwise. For a named set it removes the recorded members too,
// so there may be no inputs. Results are as for ApplyInputs.
func (c *Cluster) DeleteInputs(ctx context.Context, inputs []object.Input, o Options) (*Result, error) {
	return carryOut(ctx, c, c.read(ctx, inputs, o), o, (*runner.Runner).Delete)
}

// Delete is DeleteInputs for objects that a program has loaded or built.
func (c *Cluster) Delete(ctx context.Context, objects []*object.Object, o Options) (*Result, error) {
	return carryOut(ctx, c, runner.Given(objects), o, (*runner.Runner).Delete)
}

// Load is [manifest.Load] for this cluster: it gives the objects that ApplyInputs would apply, and writes nothing.
func (c *Cluster) Load(ctx context.Context, inputs []object.Input, o Options) (*object.Bundle, error) {
	return render.Load(ctx, c.readInputs(ctx, inputs, o), c.ForCharts(o))
}

// PlanApply shows what Apply would do, and writes nothing. The action for an object
// that exists is the server's own answer to a dry run. What the server would refuse is a finding.
func (c *Cluster) PlanApply(ctx context.Context, objects []*object.Object, o Options) (*planner.Plan, error) {
	return carryOut(ctx, c, runner.Given(objects), o, (*runner.Runner).PlanApply)
}

// PlanDelete shows what Delete would do, and writes nothing.
func (c *Cluster) PlanDelete(ctx context.Context, objects []*object.Object, o Options) (*planner.Plan, error) {
	return carryOut(ctx, c, runner.Given(objects), o, (*runner.Runner).PlanDelete)
}

func (c *Cluster) readInputs(ctx context.Context, inputs []object.Input, o Options) *input.Input {
	o.Load.Namespace, o.Load.Scope = cmp.Or(o.Namespace, o.Load.Namespace), c.Scope
	return input.Read(ctx, inputs, o.Load)
}

// read reads inputs once, and returns the function that renders them.
func (c *Cluster) read(ctx context.Context, inputs []object.Input, o Options) runner.Input {
	in := c.readInputs(ctx, inputs, o)
	var bundle *object.Bundle
	return func(ctx context.Context, cluster object.Cluster) (_ *object.Bundle, err error) {
		if bundle == nil || in.HasCharts() {
			bundle, err = render.Render(ctx, in, cluster)
		}
		if err == nil && len(inputs) > 0 && len(bundle.Objects) == 0 && !bundle.Selection.OnlyReleases() {
			err = &RefusedError{Reason: "the input has no objects"}
		}
		return bundle, err
	}
}

// carryOut runs one command, and hides Secret values in its error.
func carryOut[T any](ctx context.Context, c *Cluster, in runner.Input, o Options, command func(*runner.Runner) (T, error)) (result T, err error) {
	o.Namespace = cmp.Or(o.Namespace, o.Load.Namespace)
	r, err := runner.New(ctx, c.api, c.discover, in, o)
	if err != nil {
		return result, err
	}
	defer r.Close()
	result, err = command(r)
	return result, r.Hide(err)
}
