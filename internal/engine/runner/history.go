package runner

import (
	"kdag.dev/kdag/internal/engine/change"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/manifest"
)

// messageLimit is the most characters of a revision's message that are kept.
const messageLimit = 500

// message may be called once the run knows its Secret values, the old ones too.
func (r *Runner) message() string {
	message := []rune(r.reporter.Quote(r.options.Message))
	return string(message[:min(len(message), messageLimit)])
}

func (r *Runner) provenance() record.Provenance {
	p := record.Provenance{User: r.options.User, Commit: r.options.Commit}
	if r.rollback != nil {
		p.RollbackTo = r.rollback.To
	}
	return p
}

// History returns the set's revisions, oldest first.
func (r *Runner) History() ([]record.Revision, error) {
	ctx, cancel := r.clock.runContext()
	defer cancel()
	found, err := r.loadSet(ctx)
	if err != nil {
		return nil, err
	}
	return found.Revisions, nil
}

// Stored returns the objects of a revision, or with 0 of the latest.
func (r *Runner) Stored(number int) ([]*manifest.Object, error) {
	ctx, cancel := r.clock.runContext()
	defer cancel()
	found, err := r.loadSet(ctx)
	if err != nil {
		return nil, err
	}
	revision, err := change.StoredRevision(r.store.Name, found, number)
	if err != nil {
		return nil, err
	}
	stored, err := r.store.ReadRevision(ctx, found, revision)
	objects := make([]*manifest.Object, len(stored))
	for i, m := range stored {
		if objects[i] = m.Object(); m.Redacted && err == nil {
			// Printed as it is and then applied, it would empty the object.
			return nil, change.LacksContent(revision.Number, m.ID)
		}
	}
	return objects, err
}
