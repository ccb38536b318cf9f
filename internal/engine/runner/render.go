package runner

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/internal/model/redact"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// render renders the input, keeps its objects in the Runner, and returns the record that they were rendered for.
func (r *Runner) render(deleting bool) (*record.Record, error) {
	ctx, cancel := r.clock.runContext()
	defer cancel()
	cluster := &ChartCluster{api: r.api, reached: r.discovered, adopt: r.options.Adopt, store: r.store, helm: r.helm}
	if r.input == nil {
		err := cluster.load(ctx)
		return cluster.record, err
	}
	var loading sync.WaitGroup
	loading.Go(func() { _ = cluster.load(ctx) }) // the error is returned below
	defer loading.Wait()
	bundle, err := r.input(ctx, cluster)
	r.objects, r.options.Selection = bundle.Objects, cmp.Or(bundle.Selection, r.options.Selection)
	r.uninstalled = bundle.Uninstalled
	r.options.Hidden = slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.options.Hidden, bundle.Hidden))))
	bundle.Hidden = r.options.Hidden
	if r.lock == nil {
		r.reporter.Hider = redact.New(nil, r.options.Hidden)
	}
	r.reporter.Hider.Add(r.objects) // a second render adds to the values that are hidden already
	if err != nil {
		cancel()
		return nil, errors.Join(err, r.offlineFaults(deleting, nil))
	}
	if err := cluster.load(ctx); err != nil {
		return nil, cmp.Or(r.offlineFaults(deleting, r.options.Only), err)
	}
	if r.options.OnInput != nil && r.lock == nil {
		err = r.options.OnInput(bundle)
	}
	return cluster.record, err
}

// offlineFaults returns what the planner finds wrong with the input. Bad input is reported all at once, and before any trouble with the cluster.
func (r *Runner) offlineFaults(deleting bool, only []string) error {
	makePlan := planner.Apply
	if deleting {
		makePlan = planner.Delete
	}
	_, err := makePlan(r.objects, planner.Options{Hooks: r.options.Hooks, Order: r.options.Order, Only: only})
	return err
}

// Given returns the Input for objects that a program holds. Charts among them are rendered again for the run's cluster.
func Given(objects []*object.Object) Input {
	return func(ctx context.Context, cluster object.Cluster) (*object.Bundle, error) {
		var renderers []object.Renderer
		for _, o := range objects {
			if o.Release != nil && o.Release.Renderer != nil && !slices.Contains(renderers, o.Release.Renderer) {
				renderers = append(renderers, o.Release.Renderer)
			}
		}
		bundle := &object.Bundle{Objects: objects}
		if i := slices.IndexFunc(objects, func(o *object.Object) bool { return o.Selection != nil || o.Uninstalled != nil }); i >= 0 {
			bundle.Selection, bundle.Uninstalled = objects[i].Selection, objects[i].Uninstalled
		}
		for _, renderer := range renderers {
			var err error
			bundle.Objects, err = renderer.RenderFor(ctx, cluster, bundle.Objects)
			if err != nil {
				return bundle, err
			}
		}
		return bundle, nil
	}
}
