package change

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/fieldowner"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/pods"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// isLastingHook reports a hook's object that runs nothing, of a release that stays. Helm never prunes one, and it may hold the only copy of a password.
func (r Request) isLastingHook(m record.Member) bool {
	return m.Hook && !kinds.RunsOnce(m.ID.GroupKind()) && m.Release.To != nil && r.Revision.hasRelease(m.Release.To)
}

// MembersToRead lists the members with no manifest that must be observed: those to remove, and the hooks that may still be running.
func (r Request) MembersToRead() []record.Member {
	members := r.Absentees()
	for _, m := range r.Record.Members {
		if m.Hook && runsPods(m.ID) && !r.Revision.Has(m.ID) && r.Selection.Covers(m.Release.To) &&
			!slices.ContainsFunc(members, func(other record.Member) bool { return other.ID == m.ID }) {
			members = append(members, m)
		}
	}
	return members
}

func runsPods(id object.ID) bool { return id.GroupKind() == kinds.Job || id.GroupKind() == kinds.Pod }

// isAtWork reports a Job or a Pod, which may be nil, that has not ended.
func isAtWork(current *live.Object) bool {
	return current != nil && runsPods(current.ID()) && current.Content != nil && !current.Ended() && !current.Terminating()
}

// resumedHook returns the UID of a hook's Job or Pod that is still running from an earlier try of the same change, or "".
// The step then waits for that one. A hook of another input must run again, since what it reads may have changed.
func (d *decider) resumedHook(step planner.Step) types.UID {
	current := d.Cluster.Objects[step.ID]
	if step.Handling.Hook == nil || !isAtWork(current) || !d.Set.Given() || current.Labels[record.PartOfLabel] != d.Set.ID() {
		return ""
	}
	isRetry := d.Deleting || !d.Revision.Has(step.ID)
	if release := d.changeOf(step.Object.Release); release != nil && !isRetry {
		isRetry = release.Before.Outcome != record.Succeeded && release.Before.Digest == d.Revision.ReleaseDigest(release.Release) && !release.TakenBack
	} else if last := d.Record.Revision(d.Record.Present()); last != nil && !isRetry {
		isRetry = last.Outcome != record.Succeeded && last.PlainDigest == d.Revision.digests().plain
	}
	if !isRetry {
		return ""
	}
	return current.UID
}

// runningHooks lists the hooks that an earlier run has left at work on what this apply changes, but for those that a step resumes.
func (d *decider) runningHooks(writes map[object.ID]*Write) (running []*live.Object) {
	if d.Deleting {
		return nil
	}
	changed := map[string]bool{"": d.Rollback != nil && !d.Selection.OnlyReleases()}
	for _, r := range d.Releases {
		changed[r.String()] = r.Changed && r.Extent != Untouched
	}
	for _, step := range slices.Concat(d.Main.Steps, stepsOf(d.Removal.Plan)) {
		if step.Object != nil && (step.Handling.Hook != nil || step.Action.Removes() && (step.Object.Release != nil || d.policy.Members[step.ID].Hook)) {
			changed[record.ReleaseRef{To: step.Object.Release}.String()] = true
		}
	}
	for id, current := range d.Cluster.Objects {
		if !isAtWork(current) || writes[id] != nil && writes[id].Resumes != "" {
			continue
		}
		m, o := d.policy.Members[id], d.Revision.byID[id]
		if o != nil {
			m.Hook, m.Release.To = annotations.Read(o).Hook != nil && !neverRuns(o), o.Release
		}
		if m.Hook && changed[m.Release.String()] {
			running = append(running, current)
		}
	}
	slices.SortFunc(running, func(a, b *live.Object) int { return a.ID().Compare(b.ID()) })
	return running
}

func withoutRelease(objects []*object.Object) []*object.Object {
	return slices.DeleteFunc(slices.Clone(objects), func(o *object.Object) bool { return o.Release != nil })
}

// isRunning reports whether the objects of a release that no record has are in the cluster already, so that this is their upgrade.
// Their workloads decide that, if they have any. An install hook that has failed, or has not ended, shows an install that is not over.
func (d *decider) isRunning(objects []*object.Object) (running bool) {
	isServer := func(o *object.Object) bool {
		return slices.Contains(kinds.Servers, o.ID.GroupKind()) && goesWithRelease(o)
	}
	hasServers := slices.ContainsFunc(objects, isServer)
	for _, o := range objects {
		current := d.Cluster.Objects[o.ID]
		switch {
		case current == nil || current.Terminating() || d.Cluster.Objects[live.NamespaceID(o.ID.Namespace)].Terminating():
		case isInstallOnlyHook(o) &&
			(isAtWork(current) || current.Holds("Failed") || current.Content != nil && field.String(current.Content.Object, "status", "phase") == "Failed"):
			return false
		case hasServers:
			running = running || isServer(o)
		case goesWithRelease(o) && o.ID.GroupKind() != kinds.Secret && !annotations.Read(o).Exists:
			running = running || fieldowner.Deployed(current)
		}
	}
	return running
}

func isInstallOnlyHook(o *object.Object) bool {
	hook := annotations.Read(o).Hook
	return len(hook.In(annotations.PreInstall, annotations.PostInstall)) > 0 && len(hook.In(annotations.PreUpgrade, annotations.PostUpgrade)) == 0
}

// warnOfSkippedInstallHooks names each install hook that may never have run. That is one of no known release which joins an installed set,
// or one that has left no trace, though its objects are running and no record has them.
func (d *decider) warnOfSkippedInstallHooks() {
	if d.Hooks != "" || d.Rollback != nil || d.Adopt {
		return
	}
	joins, planned := map[string]bool{}, map[object.ID]bool{}
	for _, step := range d.Main.Steps {
		planned[step.ID] = true
		if _, member := d.policy.Members[step.ID]; step.Action == planner.ActionApply && step.Handling.Hook == nil && !member && step.Object.Release == nil {
			joins[step.Object.Source.File] = true
		}
	}
	for _, o := range d.Revision.Objects {
		if _, member := d.policy.Members[o.ID]; member || planned[o.ID] || !isInstallOnlyHook(o) {
			continue
		}
		const advice = "; if it never has, pass --hooks install"
		if d.Record.Installed && o.Release == nil && joins[o.Source.File] {
			d.warn("hooks-not-run", o.ID, "%s is an install hook of no known release, and does not run because the set is installed"+advice, o.ID.Short())
		} else if !d.Record.Exists() && len(d.Only) == 0 && d.Cluster.Missing[o.ID] && !annotations.Read(o).Hook.DeleteOnSuccess {
			d.warn("hooks-not-run", o.ID, "%s is an install hook, and does not run because the other objects are in the cluster already"+advice, o.ID.Short())
		}
	}
}

// neverInstalled is as in [removalRequest]. With no record, it goes by whether any ordinary object of the release exists.
func (r Request) neverInstalled(release *object.Release, cluster *live.Observation) bool {
	switch {
	case !r.Record.Exists():
		return !slices.ContainsFunc(r.Revision.Objects, func(o *object.Object) bool {
			return o.Release == release && goesWithRelease(o) && !cluster.Missing[o.ID]
		})
	case release == nil || r.Record.Release(release) == nil:
		return !r.Record.Installed
	}
	return !r.Record.Release(release).Installed
}

// withoutHooksThatCannotStart drops each delete hook whose pods need an object that a failed install never made.
// After an install that succeeded, the hook may be a backup, and is not passed over.
func (q removalRequest) withoutHooksThatCannotStart(objects []*object.Object, cluster *live.Observation) (rest []*object.Object, skipped []planner.Finding) {
	lacks := func(r pods.Reference) bool {
		return !r.Optional && cluster.Missing[r.ID] && !slices.ContainsFunc(objects, func(o *object.Object) bool { return o.ID == r.ID && isDeleteHook(o) })
	}
	rest = slices.DeleteFunc(slices.Clone(objects), func(o *object.Object) bool {
		if !isDeleteHook(o) || q.options.Hooks == planner.NoHooks || !q.neverInstalled(o.Release, cluster) {
			return false
		}
		for _, template := range pods.Templates(o) {
			used := template.References(o.ID.Namespace)
			if i := slices.IndexFunc(used, lacks); i >= 0 {
				skipped = append(skipped, planner.Finding{Severity: planner.Warning, Code: "hooks-not-run", Object: o.ID,
					Message: fmt.Sprintf("the delete hook %s is skipped: it needs %s, which the failed install never created", o.ID.Short(), used[i].ID.Short())})
				return true
			}
		}
		return false
	})
	return rest, skipped
}
