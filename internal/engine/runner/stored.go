package runner

import (
	"cmp"
	"context"
	"slices"

	"kdag.dev/kdag/internal/engine/change"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/object"
)

// Stored returns the objects of a revision of the set, or of one of its releases. The number 0 means the latest.
func (r *Runner) Stored(number int) ([]*object.Object, error) {
	ctx, cancel := r.clock.runContext()
	defer cancel()
	found, err := r.loadSet(ctx)
	if err != nil {
		return nil, err
	}
	read := r.readSetRevision
	if r.options.Release != "" {
		read = r.readNamedRelease
	}
	stored, number, err := read(ctx, found, number)
	// Printed as it is and then applied, such an object would lose its content.
	if i := slices.IndexFunc(stored, func(m record.Manifest) bool { return m.Redacted }); i >= 0 && err == nil {
		return nil, change.LacksContent(number, stored[i].ID)
	}
	return objectsOf(stored), err
}

func (r *Runner) readSetRevision(ctx context.Context, from *record.Record, number int) (_ []record.Manifest, read int, err error) {
	revision, err := change.StoredRevision(r.store.Name, from, number)
	if err != nil {
		return nil, 0, err
	}
	stored, err := r.store.ReadRevision(ctx, from, revision)
	return stored, revision.Number, err
}

func (r *Runner) readNamedRelease(ctx context.Context, from *record.Record, number int) (_ []record.Manifest, read int, err error) {
	entry, err := change.FindRelease(r.store.Name, from, r.options.Release)
	if err != nil {
		return nil, 0, err
	}
	for _, revision := range slices.Backward(entry.Revisions) {
		if number == 0 && revision.Stored() {
			number = revision.Number
		}
	}
	revision, err := change.ReleaseTarget(entry, cmp.Or(number, entry.Present().Number, 1), nil)
	if err != nil {
		return nil, 0, err
	}
	stored, err := r.readRelease(ctx, from, entry, revision)
	return stored, revision.Number, err
}
