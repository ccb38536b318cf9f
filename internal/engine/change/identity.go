package change

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/pods"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// smallPrune is how many objects may be pruned however small the set.
const smallPrune = 10

// checkNotEmpty refuses to prune a whole set for an input of which nothing lasts, such as a Helm test.
func (d *decider) checkNotEmpty() error {
	lasts := func(s planner.Step) bool { return s.Action == planner.ActionApply && s.Handling.Hook == nil }
	applies := func(s planner.Step) bool { return s.Action == planner.ActionApply }
	replacesAll := slices.ContainsFunc(d.Absentees(), func(m record.Member) bool { return !m.Hook })
	isMeant := d.Uninstalls || d.NoPrune || d.Selection.OnlyReleases() || d.MaxPrune != nil && slices.ContainsFunc(d.Main.Steps, applies)
	if replacesAll && !isMeant && !slices.ContainsFunc(d.Main.Steps, lasts) {
		return refuse("the input has no objects that an apply would leave in the cluster; to remove a whole set, use delete")
	}
	return nil
}

func (d *decider) checkPruneSize() error {
	count, size := len(d.Removal.Permits), len(d.Record.Members)
	if d.Adopt {
		size = max(size, len(d.Revision.byID)+count)
	}
	switch {
	case d.MaxPrune != nil && count > *d.MaxPrune:
		return refuse("this would prune %d objects, and --max-prune allows %d", count, *d.MaxPrune)
	case d.MaxPrune == nil && d.Rollback == nil && count > smallPrune && 2*count > size:
		return refuse("this would prune %d of the %d objects in set %s; if the input is really meant to be that small, pass --max-prune %d",
			count, size, d.Set, count)
	}
	return nil
}

// checkSameSet refuses to prune for an input that looks like another application's, or like one given the wrong namespace.
// An input that takes over one of the set's ports or addresses is the same application.
func (d *decider) checkSameSet() error {
	count := len(d.Removal.Permits)
	if count == 0 || d.MaxPrune != nil || d.Rollback != nil || d.Selection.OnlyReleases() {
		return nil
	}
	for _, leaving := range d.leavingReleases() {
		for _, release := range d.Revision.releases[leaving.Name] {
			if d.Record.Release(release) == nil {
				return refuse("release %s is in namespace %s, and this would remove it there and install it empty in %s: "+
					"give the right namespace, or pass --max-prune %d", release.Name, leaving.Namespace, release.Namespace, count)
			}
		}
	}
	stems := map[object.ID]bool{}
	for id := range d.Revision.byID {
		stems[pods.WithoutHash(id)] = true
	}
	if len(d.Successors) > 0 || d.renamesOnlyMember() || slices.ContainsFunc(d.Record.Members, func(m record.Member) bool {
		return !m.Hook && (stems[pods.WithoutHash(m.ID)] || d.Revision.Has(m.ID)) || m.Release.To != nil && d.Revision.hasRelease(m.Release.To)
	}) {
		return nil
	}
	return refuse("the input has none of the objects of set %s, and would prune %s: check the name and the files, or pass --max-prune %d",
		d.Set, listOf(d.Removal.Targets()), count)
}

// checkSubHelmfiles refuses to remove a release that may still be in its sub-helmfile. helmfile leaves such a release alone.
// It skips a file in silence if that lacks the environment, is missing or renders empty, and it hides the releases that a selector leaves out.
func (d *decider) checkSubHelmfiles(removed []record.Release) error {
	if d.Revision.environment() == "" || d.MaxPrune != nil || d.Rollback != nil || d.Selection.OnlyReleases() {
		return nil
	}
	read, filtered := map[string]bool{}, false
	for _, release := range slices.Concat(slices.Concat(slices.Collect(maps.Values(d.Revision.releases))...), d.Uninstalled) {
		read[release.SubHelmfile], filtered = true, filtered || release.Filtered
	}
	for _, entry := range removed {
		if entry.SubHelmfile == "" || read[entry.SubHelmfile] && !filtered ||
			d.Revision.hasRelease(entry.Header()) || slices.ContainsFunc(d.Uninstalled, entry.Header().Same) {
			continue
		}
		remedy := "To delete some releases, select them with -l. To delete the whole set, give no helmfile"
		if !d.Deleting {
			remedy = fmt.Sprintf("To remove it, give it installed: false, or pass --max-prune %d", len(d.Removal.Permits))
		}
		if read[entry.SubHelmfile] {
			return refuse("this would remove release %s, which may still be in %s: check the selectors under helmfiles. %s", entry, entry.SubHelmfile, remedy)
		}
		return refuse("this would remove release %s, because its sub-helmfile %s gave no releases: "+
			"check that the file is listed, exists and has the environment %s. %s",
			entry, entry.SubHelmfile, d.Revision.environment(), remedy)
	}
	return nil
}

// renamesOnlyMember reports a set of one object whose input is another of its kind, where that kind holds no data.
func (d *decider) renamesOnlyMember() bool {
	if len(d.Record.Members) != 1 || len(d.Revision.byID) != 1 {
		return false
	}
	kind := d.Record.Members[0].ID.GroupKind()
	isSameKind := func(o *object.Object) bool { return o.ID.GroupKind() == kind }
	holdsData := slices.Contains([]schema.GroupKind{kinds.Secret, kinds.StatefulSet, kinds.PVC, kinds.PV, kinds.Namespace, kinds.CRD}, kind)
	return kinds.BuiltIn(kind) && !holdsData && slices.ContainsFunc(d.Revision.Objects, isSameKind)
}

// environment returns that of the input's helmfile, or "" if it has none.
func (r *Revision) environment() string {
	for _, o := range r.Objects {
		if o.Release != nil && o.Release.Environment != "" {
			return o.Release.Environment
		}
	}
	return ""
}

// checkEnvironment refuses a helmfile environment other than the set's. A rollback has the environment of its revision.
func (r Request) checkEnvironment() error {
	was, now := r.Record.Environment, r.Revision.environment()
	if was == "" || now == "" || was == now || r.ChangeEnvironment || r.Rollback != nil {
		return nil
	}
	return refuse("set %s was made from the environment %s, and this input is for %s: pass -e %[2]s, or --change-environment", r.Set, was, now)
}

// checkSelected refuses a run with -l that would move a release, or take an object from one that it leaves out.
// That release's record in Helm would still list the object, and helm uninstall would delete it.
func (d *decider) checkSelected() error {
	if !d.Selection.OnlyReleases() || d.Rollback != nil || d.Uninstalls {
		return nil
	}
	listed := slices.Concat(d.Selection.Only, d.Selection.Except, d.Selection.Unselected)
	for _, r := range d.Releases {
		for _, entry := range d.Record.Releases {
			if entry.Name == r.Name && r.Before.Name == "" && !slices.Contains(listed, entry.String()) && d.MaxPrune == nil {
				return refuse("release %s is in namespace %s, and this would install it empty in %s: give the right namespace, or apply without -l",
					r.Name, entry.Namespace, r.Namespace)
			}
		}
		for _, o := range r.objects {
			if former := d.policy.Members[o.ID].Release.To; former != nil && !former.Same(r.Release) && !d.Selection.Covers(former) &&
				d.Record.Release(former) != nil && goesWithRelease(o) && d.Cluster.Objects[o.ID] != nil {
				return refuse("%s would move from release %s to %s: select both, or apply without -l", o.ID.Short(), former, r.Release)
			}
		}
	}
	return nil
}
