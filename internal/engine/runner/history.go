package runner

import (
	"cmp"

	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/engine/change"
	"kdag.dev/kdag/internal/model/record"
)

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
