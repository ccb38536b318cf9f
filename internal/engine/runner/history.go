package runner

import (
	"cmp"
	"context"
	"slices"

	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/engine/change"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/object"
)

// messageLimit is the most characters of a revision's message that are kept.
const messageLimit = 500

// message may be called once the run knows its Secret values, the old ones too.
func (r *Runner) message() string {
	message := []rune(r.reporter.Redact(r.options.Message))
	return string(message[:min(len(message), messageLimit)])
}

// History returns the revisions of the set, or of one of its releases, oldest first.
func (r *Runner) History() (revisions []run.Revision, err error) {
	ctx, cancel := r.clock.runContext()
	defer cancel()
	found, err := r.loadSet(ctx)
	if err != nil {
		return nil, err
	}
	if r.options.Release != "" {
		entry, err := change.FindRelease(r.store.Name, found, r.options.Release)
		if err != nil {
			return nil, err
		}
		return historyOf(entry), nil
	}
	for _, stored := range found.Revisions {
		revision := run.Revision{Number: stored.Number, Time: stored.Time, Outcome: run.Ending(stored.Outcome), User: stored.User,
			Message: stored.Message, Commit: stored.Commit, RollbackTo: stored.RollbackTo, Stored: stored.Stored(), Changes: stored.Changes}
		for _, s := range stored.Releases {
			revision.Releases = append(revision.Releases, releaseOf(s))
		}
		revisions = append(revisions, revision)
	}
	return revisions, nil
}

func releaseOf(s record.ReleaseSummary) run.Release {
	return run.Release{Name: s.Name, Namespace: s.Namespace, Chart: s.Chart, Version: s.Version, AppVersion: s.AppVersion, Outcome: run.Ending(s.Outcome)}
}

// ReleasesOf lists the releases that a record has now.
func ReleasesOf(from *record.Record) (releases []run.Release) {
	for _, entry := range from.Releases {
		release := releaseOf(entry.ReleaseSummary)
		release.Revision, release.Time = entry.Present().Number, cmp.Or(entry.Present().Time, entry.Time)
		releases = append(releases, release)
	}
	return releases
}

func historyOf(entry *record.Release) (revisions []run.Revision) {
	for _, v := range entry.Revisions {
		release := run.Release{Name: entry.Name, Namespace: entry.Namespace, Chart: v.Chart, Version: v.Version, AppVersion: v.AppVersion,
			Outcome: run.Ending(v.Outcome)}
		revisions = append(revisions, run.Revision{Number: v.Number, SetRevision: v.SetRevision, Time: v.Time, Outcome: release.Outcome, User: v.User,
			Message: v.Message, Commit: v.Commit, RollbackTo: v.RollbackTo, Stored: v.Stored(), Releases: []run.Release{release}})
	}
	return revisions
}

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
