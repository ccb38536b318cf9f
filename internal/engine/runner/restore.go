package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/engine/change"
	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/kube/helmstore"
	"kdag.dev/kdag/internal/model/helmrelease"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/internal/render"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// restore makes stored revisions the run's input.
func (r *Runner) restore(ctx context.Context, from *record.Record, target change.Target) error {
	objects, err := r.readTarget(ctx, from, target)
	if err != nil {
		return err
	}
	// A rollback is one way to repair a damaged revision.
	latest, err := r.readLatest(ctx, from, target.Selection)
	if err != nil && len(r.options.Only) > 0 {
		return err
	}
	r.rollback = &change.Rollback{To: target.Number(), From: from.Present(), Partial: target.Set != nil &&
		target.Set.Partial, Releases: target.ReleaseNumbers(from)}
	r.uninstalled = nil
	r.input, r.objects, r.options.Selection = nil, r.rollback.Restore(objects, latest, r.options.Only), target.Selection
	if r.rollback.Partial {
		r.rollback.Prunable = map[object.ID]bool{}
	}
	r.rollback.Carried, err = render.Restore(ctx, r.lookupCluster(), r.objects, objectsOf(latest))
	if err != nil {
		return err
	}
	r.reporter.Hider.Add(r.objects)
	r.hideStored(objects)
	// A rollback has no files, and its revision must store these values as the earlier ones did.
	for _, m := range slices.Concat(objects, latest) {
		r.reporter.Hider.AddOthers(m.Hidden)
	}
	r.options.Commit, r.options.Order = "", cmp.Or(r.options.Order, planner.Order(from.Order))
	if len(r.options.Only) == 0 && target.Set != nil {
		r.options.Commit = target.Set.Commit
	}
	return nil
}

// readTarget returns the objects that a rollback restores.
func (r *Runner) readTarget(ctx context.Context, from *record.Record, target change.Target) (objects []record.Manifest, err error) {
	if target.Set == nil {
		objects = slices.DeleteFunc(slices.Clone(from.Manifests), func(m record.Manifest) bool { return m.ID.GroupKind() != kinds.Config })
	} else if objects, err = r.store.ReadRevision(ctx, from, target.Set); err != nil {
		return nil, err
	}
	objects = slices.DeleteFunc(objects, func(m record.Manifest) bool { return !target.Takes(m) })
	for i, entry := range from.Releases {
		if revision := target.Releases[entry.String()]; revision.Number > 0 {
			own, err := r.readRelease(ctx, from, &from.Releases[i], revision)
			if err != nil {
				return nil, err
			}
			objects = record.Overlay(objects, own)
		}
	}
	// An object that has since moved to a release which the rollback leaves alone stays with that one.
	members := from.ByID()
	return slices.DeleteFunc(objects, func(m record.Manifest) bool {
		member, known := members[m.ID]
		hasMoved := known && member.Release.String() != m.Release.String() && !target.Selection.Covers(member.Release.To)
		if hasMoved {
			r.reporter.Warn(m.ID, "%s is not rolled back, because it has moved out of release %s", m.ID.Short(), m.Release)
		}
		return hasMoved
	}), nil
}

// readRelease returns the objects of one revision of a release.
func (r *Runner) readRelease(ctx context.Context, from *record.Record, entry *record.Release, revision record.ReleaseRevision) ([]record.Manifest, error) {
	lost := &run.RefusedError{Reason: fmt.Sprintf("revision %d of release %s cannot be read: it has been deleted, or you may not read Secrets in its namespace",
		revision.Number, entry)}
	if !revision.ByHelm {
		stored, err := r.store.ReadReleaseRevision(ctx, from, revision)
		if err == nil && len(stored) == 0 {
			return nil, lost
		}
		return stored, err
	}
	records, err := r.helmRecordsOf(ctx, from, entry)
	if err != nil || records.Numbered(revision.Number) == nil {
		return nil, cmp.Or[error](err, lost)
	}
	content, err := helmstore.Read(ctx, r.api, records.Numbered(revision.Number))
	if err != nil {
		return nil, err
	}
	objects, err := render.FromHelm(ctx, content, client.ScopeIn(r.api))
	manifests := make([]record.Manifest, len(objects))
	for i, o := range objects {
		o.Release.Needs, manifests[i] = entry.Needs, record.ManifestOf(o)
	}
	return manifests, err
}

func (r *Runner) helmRecordsOf(ctx context.Context, from *record.Record, entry *record.Release) (helmrelease.Records, error) {
	if entry.Helm.Latest == 0 && !slices.ContainsFunc(entry.Revisions, func(v record.ReleaseRevision) bool { return v.ByHelm }) {
		return nil, nil
	}
	records, err := r.helm.of(ctx, []*object.Release{entry.Header()}, from)
	return records[entry.String()], err
}

func objectsOf(manifests []record.Manifest) []*object.Object {
	objects := make([]*object.Object, len(manifests))
	for i, m := range manifests {
		objects[i] = m.Object()
	}
	return objects
}
