package cli

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"kdag.dev/kdag/executor"
	"kdag.dev/kdag/internal/app/report/picture"
	"kdag.dev/kdag/internal/sandbox"
	"kdag.dev/kdag/object"
)

func (r *runCommand) inSandbox(ctx context.Context, args []string, options sandbox.Options) (err error) {
	r.Namespace = cmp.Or(r.app.overrides.Context.Namespace, "default")
	options.Notify, options.Progress = r.notify, r.app.stderr
	lazy := &lazySandbox{options: r.Options}
	lazy.start = sync.OnceValue(func() error { return lazy.connect(ctx, options, r.app.overrides.AuthInfo) })
	defer func() { err = errors.Join(err, lazy.stop()) }()
	r.charts.helm.Cluster, r.charts.helm.NoHelmfileHooks = lazy, true
	bundle, err := r.app.loadChecked(ctx, r.input, args, false, &r.Options, nil)
	if err != nil {
		return err
	}
	if err := lazy.start(); err != nil {
		return err
	}
	if err := r.app.checkOutputFile("--report", r.timeline, r.input, bundle, picture.IsPage); err != nil {
		return err
	}
	r.app.warn(warningsOf(&object.Bundle{Notes: bundle.Notes}))
	r.warnings, r.Commit = bundle.Warnings, r.commit(ctx, r.Name)
	return r.watch(ctx, lazy.target, func() (*executor.Result, error) { return lazy.cluster.Apply(ctx, bundle.Objects, r.Options) })
}
