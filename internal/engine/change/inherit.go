package change

import (
	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/fieldowner"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/manifest"
)

// ReleasesToAdopt lists those of the input that Helm may have, and that the set has not installed.
func (r Request) ReleasesToAdopt() (releases []*manifest.Release) {
	if !r.Adopt || r.Deleting {
		return nil
	}
	for _, c := range releasesIn(r.Revision.Objects) {
		if c.Namespace != "" && r.Record.Release(c.Release) == nil {
			releases = append(releases, c.Release)
		}
	}
	return releases
}

// Inherited returns a member for each of the objects of a release in Helm that the input lacks, so that it is pruned.
func (r Request) Inherited(release *manifest.Release, objects []manifest.ID, scope Scope) (members []record.Member) {
	known := r.Record.ByID()
	for _, id := range objects {
		namespaced, served := scope(id.GroupKind())
		id = Scoped(id, namespaced, release.Namespace)
		if _, member := known[id]; served && r.Set.Given() && !member && !r.Revision.Has(id) {
			known[id] = record.Member{ID: id, Release: record.ReleaseRef{To: release}, Inherited: true}
			members = append(members, known[id])
		}
	}
	return members
}

// StillOwnedByHelm returns those of some inherited members that exist, and still have the marks of their release.
func StillOwnedByHelm(members []record.Member, cluster *live.Observation) (found []record.Member) {
	for _, m := range members {
		current := cluster.Objects[m.ID]
		if current != nil && current.Annotations[annotations.HelmReleaseName] == m.Release.To.Name && current.Annotations[annotations.HelmReleaseNamespace] == m.Release.To.Namespace {
			m.UID, m.AdoptedFrom = string(current.UID), fieldowner.InstallerOf(current).Name
			found = append(found, m)
		}
	}
	return found
}
