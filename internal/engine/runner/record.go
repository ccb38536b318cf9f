package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/engine/change"
	"kdag.dev/kdag/internal/kube/setstore"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/object"
)

func (r *Runner) loadRecord(ctx context.Context) (*record.Record, error) {
	if err := r.discovered(); err != nil || !r.store.Name.Given() {
		return &record.Record{}, err
	}
	return r.store.Load(ctx)
}

// checkSetIsHere refuses to delete a set that has no record while one of its name is in another namespace: -n may have been forgotten.
// A name that includes its namespace is not checked.
func (r *Runner) checkSetIsHere(ctx context.Context, from *record.Record) error {
	if !r.store.Name.Given() || from.Exists() || strings.Contains(r.options.Name, "/") {
		return nil
	}
	other, err := r.setElsewhere(ctx)
	if other.Given() {
		return &run.RefusedError{Reason: fmt.Sprintf("there is no set %s, but there is %s: to delete that, pass --name %[2]s; "+
			"to delete nothing and succeed, pass --name %[1]s", r.store.Name, other)}
	}
	return err
}

// setElsewhere returns a set of the run's name in another namespace, or the zero name.
func (r *Runner) setElsewhere(ctx context.Context) (record.Name, error) {
	sets, err := setstore.List(ctx, r.api, "")
	if err != nil && !apierrors.IsForbidden(err) {
		return record.Name{}, fmt.Errorf("list the sets: %w", err)
	}
	if i := slices.IndexFunc(sets, func(s setstore.Summary) bool { return s.Name.Name == r.store.Name.Name }); i >= 0 && sets[i].Name != r.store.Name {
		return sets[i].Name, nil
	}
	return record.Name{}, nil
}

// readLatest reads the latest stored revision, so that a damaged record stops the run before anything is removed.
// With a selection of releases, it has only the names of the other releases' objects.
func (r *Runner) readLatest(ctx context.Context, from *record.Record, selection *object.Selection) ([]record.Manifest, error) {
	latest := from.Latest()
	if latest == nil {
		return nil, nil
	}
	stored, err := r.store.ReadRevision(ctx, from, new(change.BlobsToRead(*latest, selection)))
	// Another run may have just dropped that revision. Then this one decides again once it has the lock.
	if err != nil && r.lock == nil {
		if changed, _ := r.store.Changed(ctx, from); changed {
			return nil, nil
		}
	}
	r.hideStored(stored)
	return stored, err
}

// unlessFirstBlob drops the error of a user who has rights to the record's own Secret alone.
func unlessFirstBlob(err error) error {
	if errors.Is(err, setstore.ErrFirstBlob) {
		return nil
	}
	return err
}

// loadSet reads the record of a set that must exist.
func (r *Runner) loadSet(ctx context.Context) (*record.Record, error) {
	if !r.store.Name.Given() {
		return nil, &run.RefusedError{Reason: "this needs the name of a set"}
	}
	found, err := r.loadRecord(ctx)
	if err == nil && !found.Exists() {
		err = change.NoSet(r.store.Name)
		if other, _ := r.setElsewhere(ctx); other.Given() { // it is only a hint
			err = fmt.Errorf("there is no set %s, but there is %s: pass --name %[2]s", r.store.Name, other)
		}
	}
	return found, err
}
