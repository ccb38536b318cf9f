// Package runner is the pipeline of every run: render, observe, decide, confirm, lock, execute, commit.
package runner

import (
	"cmp"
	"context"
	"sync"

	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/engine/change"
	"kdag.dev/kdag/internal/engine/objectops"
	"kdag.dev/kdag/internal/engine/observe"
	"kdag.dev/kdag/internal/engine/progress"
	"kdag.dev/kdag/internal/engine/saved"
	"kdag.dev/kdag/internal/engine/webhooks"
	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/kube/setstore"
	"kdag.dev/kdag/internal/kube/watch"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/internal/model/redact"
	"kdag.dev/kdag/object"
)

const defaultParallel = 32

// A Runner carries one command through the pipeline. Close must follow.
type Runner struct {
	options run.Options
	input   Input
	// objects are those of the last render, or of a stored revision.
	objects []*object.Object
	// uninstalled is as in [object.Bundle].
	uninstalled []*object.Release
	// discovered waits until the client's discovery is up to date.
	discovered func() error
	api        client.API
	clock      *clock
	reporter   *progress.Reporter
	// store has a zero Name for a run with no name.
	store setstore.Store

	// rollback is set if the objects are those of a stored revision, and approved if they are those of a saved plan.
	rollback *change.Rollback
	approved *saved.Plan

	helm *helmRecords

	// These are set as the pipeline goes on. user gives the cluster's name for the caller, or "".
	user     func() string
	lock     *setstore.Lock
	observed *watch.Cache
	// early holds the ID of each object that was written ahead of its stage, in order to take the lock.
	early sync.Map
}

// An Input renders what a run applies or deletes. With bad input the Bundle has what could be read.
type Input func(context.Context, object.Cluster) (*object.Bundle, error)

// New starts a run's clock, and calls discover in the background. That must bring the client's discovery up to date.
// The input is nil for a command that takes none.
func New(ctx context.Context, api client.API, discover func(context.Context) error, input Input, o run.Options) (*Runner, error) {
	o.Namespace = cmp.Or(o.Namespace, "default")
	r := &Runner{options: o, input: input, api: api.Limited(cmp.Or(o.Parallel, defaultParallel)),
		reporter: &progress.Reporter{Hider: redact.New(nil, o.Hidden), OnEvent: o.OnEvent}}
	var err error
	r.store, err = storeOf(r.api, o)
	if err != nil {
		return nil, err
	}
	r.clock, r.helm = newClock(ctx, o.Timeout), &helmRecords{api: r.api, adopts: o.Adopt}
	r.user = sync.OnceValue(func() string {
		ctx, cancel := context.WithTimeout(ctx, shutdownGrace)
		defer cancel()
		return r.api.User(ctx)
	})
	runContext, cancel := r.clock.runContext()
	r.discovered = sync.OnceValue(func() error { defer cancel(); return discover(runContext) })
	go r.discovered() //nolint:errcheck // each caller gets the error
	return r, nil
}

func storeOf(api client.API, o run.Options) (store setstore.Store, err error) {
	store.Client = api
	if o.Name == "" {
		return store, nil
	}
	store.Name, err = record.ParseName(o.Name, cmp.Or(o.Namespace, "default"))
	if err != nil {
		return store, &run.RefusedError{Reason: err.Error()}
	}
	return store, nil
}

// Close ends the watches, and releases the lock.
func (r *Runner) Close() {
	if r.observed != nil {
		r.observed.Close()
	}
	if r.lock != nil {
		ctx, cancel := r.clock.finalizeContext()
		defer cancel()
		_ = r.lock.Release(ctx) // it expires anyway
	}
	r.clock.abort(nil)
	_ = r.discovered() // so that it does not outlive the run
}

// Hide returns an error, which may be nil, with Secret values hidden.
func (r *Runner) Hide(err error) error { return r.reporter.Error(err) }

func (r *Runner) newSender(changes *change.ChangeSet) *objectops.Sender {
	return &objectops.Sender{API: r.api, Definitions: observe.NewDefinitions(r.api, changes.Input), Reporter: r.reporter,
		Changes: changes, Scopes: r.scopes(), ForceConflicts: r.options.ForceConflicts}
}

func (r *Runner) newUnblocker(changes *change.ChangeSet) *webhooks.Unblocker {
	return &webhooks.Unblocker{Sender: r.newSender(changes), Permits: objectops.NewPermits(changes.Removal), Early: &r.early}
}

func (r *Runner) newReplacer(changes *change.ChangeSet) *objectops.Replacer {
	return &objectops.Replacer{API: r.api, Observer: observe.Shared(r.api), Changes: changes}
}
