package change

import (
	"slices"

	"kdag.dev/kdag/internal/model/live"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/object"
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
		if !r.Revision.hasRelease(entry.Header()) && r.Selection.Covers(entry.Header()) && !slices.ContainsFunc(r.Record.Members, stays) {
			leaving = append(leaving, entry)
		}
	}
	return leaving
}

// removedReleases is leavingReleases without those that stay because another set needs them.
func (d *decider) removedReleases() []record.Release {
	leaving := d.leavingReleases()
	if len(leaving) == 0 || d.DeleteForeign {
		return leaving
	}
	needed := record.NeededByOthers(d.Cluster, d.Set)
	return slices.DeleteFunc(leaving, func(entry record.Release) bool { return needed[record.ReleaseID(entry.String())].Given() })
}

// hasObjectsInInput reports a release of which some object is still in the input, as after a rename. Its delete hooks would harm that.
func (r Request) hasObjectsInInput(release record.Release) bool {
	return slices.ContainsFunc(r.Record.Members, func(m record.Member) bool {
		return m.Release.String() == release.String() && goesWithItsRelease(m) && r.Revision.Has(m.ID)
	})
}

// leavingHooks returns the recorded delete hooks that are to run with the prune.
func (r Request) leavingHooks() (hooks []*object.Object) {
	for _, release := range r.leavingReleases() {
		if r.Hooks == planner.NoHooks || r.hasObjectsInInput(release) {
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

func (d *decider) checkLeavingHooks() error {
	for _, hook := range d.leavingHooks() {
		if d.lacksSecrets(hook.ID) {
			return refuse("the delete hook %s of release %s holds secret values, and no stored revision has them: pass --hooks none to prune the release without it",
				hook.ID.Short(), hook.Release)
		}
	}
	for _, release := range d.leavingReleases() {
		isItsHook := func(m record.Manifest) bool { return m.Release.String() == release.String() && !d.Revision.Has(m.ID) }
		if d.hasObjectsInInput(release) && slices.ContainsFunc(d.Record.Manifests, isItsHook) {
			d.warn("hooks-not-run", object.ID{}, "the delete hooks of release %s do not run, because some of its objects are still in the input", release)
		}
	}
	return nil
}

// hooksOfAbsentReleases returns the recorded delete hooks of releases that are not in the input, which must outlast a run that fails.
func (d *decider) hooksOfAbsentReleases() []record.Manifest {
	return slices.DeleteFunc(slices.Clone(d.Record.Manifests), func(m record.Manifest) bool {
		return m.Release.To == nil || m.ID.GroupKind() == kinds.Config || d.Revision.hasRelease(m.Release.To) || d.Revision.Has(m.ID)
	})
}

func goesWithItsRelease(m record.Member) bool { return !m.Hook && !outlivesRelease(m.ID) }

// withoutHooksOfMoved drops the delete hooks of each release of which someone else now has an object. They would tear that down.
func (q removalRequest) withoutHooksOfMoved(objects []*object.Object, cluster *live.Observation) []*object.Object {
	moved, sets := map[string]bool{}, record.SetsIn(cluster)
	for id, m := range q.policy.Members {
		if current := cluster.Objects[id]; current != nil && m.Release.To != nil && goesWithItsRelease(m) && q.policy.OtherOwner(current, sets) != "" {
			moved[m.Release.String()] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(objects), func(o *object.Object) bool {
		return o.Release != nil && moved[o.Release.String()] && isDeleteHook(o)
	})
}

// leftBehind lists what leaves the record after a prune, and stays in the cluster as it would with Helm:
// a chart's former CRDs, and what the delete hooks of a release have left.
func (d *decider) leftBehind() (ids []object.ID) {
	for _, step := range stepsOf(d.Prune) {
		if step.Handling.Hook != nil && step.Action == planner.ActionApply ||
			step.Action == planner.ActionKeep && d.Rollback == nil && d.policy.Members[step.ID].OnPrune == annotations.InChartCRDs {
			ids = append(ids, step.ID)
		}
	}
	return ids
}
