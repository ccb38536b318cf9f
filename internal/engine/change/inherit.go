package change

import (
	"slices"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/fieldowner"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/internal/model/scope"
	"kdag.dev/kdag/object"
)

// ReleasesToAdopt lists those of the input that Helm may have, and that the set has not installed.
func (r Request) ReleasesToAdopt() (releases []*object.Release) {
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
func (r Request) Inherited(release *object.Release, objects []object.ID, served scope.Served) (members []record.Member) {
	known := r.Record.ByID()
	for _, id := range objects {
		namespaced, isServed := served(id.GroupKind())
		id = scope.New(nil, release.Namespace, nil).IDAs(id, namespaced)
		if _, member := known[id]; isServed && r.Set.Given() && !member && !r.Revision.Has(id) {
			known[id] = record.Member{ID: id, Release: record.ReleaseRef{To: release}, Inherited: true}
			members = append(members, known[id])
		}
	}
	return members
}

// WithInherited returns the request with more members: those of the inherited ones that exist, and still have the marks of their release.
func (r Request) WithInherited(members []record.Member, cluster *live.Observation) Request {
	r.Record = new(*r.Record)
	for _, m := range members {
		current, release := cluster.Objects[m.ID], m.Release.To
		if current != nil && current.Annotations[annotations.HelmReleaseName] == release.Name &&
			current.Annotations[annotations.HelmReleaseNamespace] == release.Namespace {
			m.UID, m.AdoptedFrom = string(current.UID), fieldowner.InstallerOf(current).ID
			r.Record.Members = append(slices.Clip(r.Record.Members), m)
		}
	}
	return r
}
