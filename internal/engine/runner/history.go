package runner

import (
	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/engine/change"
	"kdag.dev/kdag/object"
)

// messageLimit is the most characters of a revision's message that are kept.
const messageLimit = 500

// message may be called once the run knows its Secret values, the old ones too.
func (r *Runner) message() string {
	message := []rune(r.reporter.Redact(r.options.Message))
	return string(message[:min(len(message), messageLimit)])
}

// History returns the set's revisions, oldest first.
func (r *Runner) History() (revisions []run.Revision, err error) {
	ctx, cancel := r.clock.runContext()
	defer cancel()
	found, err := r.loadSet(ctx)
	if err != nil {
		return nil, err
	}
	for _, stored := range found.Revisions {
		revision := run.Revision{Number: stored.Number, Time: stored.Time, Outcome: run.Ending(stored.Outcome), User: stored.User,
			Message: stored.Message, Commit: stored.Commit, RollbackTo: stored.RollbackTo, Stored: stored.Stored()}
		for _, s := range stored.Releases {
			revision.Releases = append(revision.Releases,
				run.Release{Name: s.Name, Namespace: s.Namespace, Chart: s.Chart, Version: s.Version, AppVersion: s.AppVersion, Outcome: run.Ending(s.Outcome)})
		}
		revisions = append(revisions, revision)
	}
	return revisions, nil
}

// Stored returns the objects of a revision, or with 0 of the latest.
func (r *Runner) Stored(number int) ([]*object.Object, error) {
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
	objects := make([]*object.Object, len(stored))
	for i, m := range stored {
		objects[i] = m.Object()
		if m.Redacted && err == nil {
			// Printed as it is and then applied, it would empty the object.
			return nil, change.LacksContent(revision.Number, m.ID)
		}
	}
	return objects, err
}
