package change

import (
	"slices"
	"strings"

	"kdag.dev/kdag/internal/model/live"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/manifest"
	"kdag.dev/kdag/planner"
)

// leavingReleases lists the record's entries for the releases that an apply prunes.
func (r Request) leavingReleases() (leaving []record.Release) {
	if r.Deleting || r.NoPrune || len(r.Only) > 0 {
		return nil
	}
	for _, entry := range r.Record.Releases {
		stays := func(m record.Member) bool {
			return m.Release.String() == entry.String() && !r.mayPrune(m.ID) && goesWithItsRelease(m)
		}
		if !r.Revision.hasRelease(entry.Header()) && !slices.ContainsFunc(r.Record.Members, stays) {
			leaving = append(leaving, entry)
		}
	}
	return leaving
}

// livesOn reports a release of which some object is still in the input, as after a rename. Its delete hooks would harm that.
func (r Request) livesOn(release record.Release) bool {
	return slices.ContainsFunc(r.Record.Members, func(m record.Member) bool {
		return m.Release.String() == release.String() && goesWithItsRelease(m) && r.Revision.Has(m.ID)
	})
}

// leavingHooks returns the recorded delete hooks that are to run with the prune.
func (r Request) leavingHooks() (hooks []*manifest.Object) {
	for _, release := range r.leavingReleases() {
		if r.Hooks == planner.NoHooks || r.livesOn(release) {
			continue
		}
		for _, m := range r.Record.Manifests {
			if m.Release.String() != release.String() || m.ID.GroupKind() == kinds.Config || r.Revision.Has(m.ID) {
				continue
			}
			if hook := r.restored(m).Object(); !release.PreDeleteDone || isPostDeleteHook(hook) {
				hooks = append(hooks, hook)
			}
		}
	}
	return hooks
}

func (c *ChangeSet) checkLeavingHooks() error {
	for _, hook := range c.leavingHooks() {
		if c.lacksSecrets(hook.ID) {
			return refuse("the delete hook %s of release %s holds secret values, and no stored revision has them: pass --hooks none to prune the release without it", hook.ID.Short(), hook.Release)
		}
	}
	for _, release := range c.leavingReleases() {
		if c.livesOn(release) && slices.ContainsFunc(c.Record.Manifests, func(m record.Manifest) bool { return m.Release.String() == release.String() && !c.Revision.Has(m.ID) }) {
			c.warn("hooks-not-run", manifest.ID{}, "the delete hooks of release %s do not run, because some of its objects are still in the input", release)
		}
	}
	return nil
}

// hooksOfAbsentReleases returns the recorded delete hooks of releases that are not in the input, which must outlast a run that fails.
func (c *ChangeSet) hooksOfAbsentReleases() []record.Manifest {
	return slices.DeleteFunc(slices.Clone(c.Record.Manifests), func(m record.Manifest) bool {
		return m.Release.To == nil || m.ID.GroupKind() == kinds.Config || c.Revision.hasRelease(m.Release.To) || c.Revision.Has(m.ID)
	})
}

// NotePreDeleteDone writes into a record that the leaving releases have had their pre-delete hooks.
func (c *ChangeSet) NotePreDeleteDone(into *record.Record) {
	into.Releases = slices.Clone(into.Releases)
	for _, release := range c.leavingReleases() {
		if entry := into.Release(release.Header()); entry != nil {
			entry.PreDeleteDone = true
		}
	}
}

// DropLeavingReleases takes them out of a record, once the prune has succeeded.
func (c *ChangeSet) DropLeavingReleases(into *record.Record) {
	for _, release := range c.leavingReleases() {
		into.Releases = slices.DeleteFunc(slices.Clone(into.Releases), func(r record.Release) bool { return r.String() == release.String() })
		into.Manifests = slices.DeleteFunc(slices.Clone(into.Manifests), func(m record.Manifest) bool {
			return m.Release.String() == release.String() && m.ID.GroupKind() != kinds.Config
		})
	}
}

func goesWithItsRelease(m record.Member) bool { return !m.Hook && !outlivesRelease(m.ID) }

// withoutHooksOfMoved drops the delete hooks of each release of which someone else now has an object. They would tear that down.
func (q removalRequest) withoutHooksOfMoved(objects []*manifest.Object, cluster *live.Observation) []*manifest.Object {
	moved, sets := map[string]bool{}, record.SetsIn(cluster)
	for id, m := range q.policy.Members {
		if current := cluster.Objects[id]; current != nil && m.Release.To != nil && goesWithItsRelease(m) && q.policy.Elsewhere(current, sets) {
			moved[m.Release.String()] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(objects), func(o *manifest.Object) bool {
		return o.Release != nil && moved[o.Release.String()] && isDeleteHook(o)
	})
}

// LeftBehind lists what leaves the record after a prune, and stays in the cluster as it would with Helm:
// a chart's former CRDs, and what the delete hooks of a release have left.
func (c *ChangeSet) LeftBehind() (ids []manifest.ID) {
	for _, step := range stepsOf(c.Prune) {
		if step.Handling.Hook != nil && step.Action == planner.ActionApply ||
			step.Action == planner.ActionKeep && c.Rollback == nil && strings.HasSuffix(c.policy.Members[step.ID].OnPrune, annotations.InChartCRDs) {
			ids = append(ids, step.ID)
		}
	}
	return ids
}
