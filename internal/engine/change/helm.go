package change

import (
	"slices"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/fieldowner"
	"kdag.dev/kdag/internal/model/guard"
	"kdag.dev/kdag/internal/model/helmrelease"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/internal/model/redact"
	"kdag.dev/kdag/internal/model/scope"
	"kdag.dev/kdag/object"
)

// hasHelmRecords reports a release of a kind that Helm could have installed.
func hasHelmRecords(release *object.Release) bool {
	return !release.Prerendered() && !release.InKustomization
}

// HelmReleases lists the releases whose records in Helm the run must know: those of the input, and those that it may remove.
func (r Request) HelmReleases() (releases []*object.Release) {
	if !r.Set.Given() && !r.Adopt {
		return nil
	}
	for _, c := range releasesIn(r.Revision.Objects) {
		if hasHelmRecords(c.Release) {
			releases = append(releases, c.Release)
		}
	}
	for _, release := range r.Uninstalled {
		if r.Record.Release(release) == nil && r.Selection.Covers(release) && !r.Revision.hasRelease(release) {
			releases = append(releases, release)
		}
	}
	for _, entry := range r.Record.Releases {
		if header := entry.Header(); !r.Revision.hasRelease(header) && r.Selection.Covers(header) && (r.ownsHelmRecords(entry) || wasCutShort(entry)) {
			releases = append(releases, header)
		}
	}
	return releases
}

// ownsHelmRecords reports a release whose records the set has written, or has taken over.
func (r Request) ownsHelmRecords(entry record.Release) bool {
	return entry.Helm.Latest > 0 || entry.Namespace != "" && slices.ContainsFunc(r.Record.Members, func(m record.Member) bool {
		return m.Release.String() == entry.String() && m.AdoptedFrom == fieldowner.InstallerID("helm/"+entry.Name)
	})
}

// wasCutShort reports a release whose last run did not end, or was stopped. It may have written Helm's record, and not have noted that.
func wasCutShort(entry record.Release) bool {
	outcome := entry.Present().Outcome
	return hasHelmRecords(entry.Header()) && (outcome == record.Running || outcome == record.Interrupted)
}

// wroteBeforeKill reports whether Helm's last record of a release is from such a run.
func wroteBeforeKill(entry record.Release, records helmrelease.Records) bool {
	return wasCutShort(entry) && records.Exists() && helmrelease.Number(records.Latest()) == entry.Present().Number && fieldowner.Written(records.Latest())
}

// HelmIsAhead reports whether Helm has a revision of a release that the set does not know. Its content must then be read.
func (r Request) HelmIsAhead(release *object.Release) bool {
	records, entry := r.Helm[release.String()], r.Record.Release(release)
	if entry == nil {
		return records.Exists() && !r.Deleting && !slices.Contains(r.Uninstalled, release)
	}
	return r.takesBack(release) || records.Exists() && r.Adopt && entry.Helm.Latest == 0 && !entry.Installed
}

// takesBack reports a release of the set that Helm has changed since. One that Helm has installed anew takes --adopt.
func (r Request) takesBack(release *object.Release) bool {
	records, entry := r.Helm[release.String()], r.Record.Release(release)
	return entry != nil && (records.ChangedSince(entry) || r.Adopt && records.Reinstalled(entry))
}

// CheckHelmsRelease refuses to take a release that Helm is at work on, or whose values the input would drop. base is the revision that Helm would compare with.
func (r Request) CheckHelmsRelease(release *object.Release, base *helmrelease.Content) error {
	switch records := r.Helm[release.String()]; {
	case records.Busy():
		return refuse("Helm's release %s is %s: let Helm finish, or if it was killed, run helm rollback first", release, helmrelease.Status(records.Latest()))
	case r.Adopt && r.Rollback == nil && !r.takesBack(release) && len(base.Config) > 0 && len(release.Values) == 0 && !r.ResetValues:
		return refuse("Helm's release %s has values, and the input gives none: save them with helm get values %s -n %s -o yaml and pass the file with --values, "+
			"or pass --reset-values to use the chart's defaults", release, release.Name, release.Namespace)
	}
	return nil
}

// Inherited returns a member for each object of a release in Helm, and for each member of that release, that the run may have to remove.
func (r Request) Inherited(release *object.Release, objects []object.ID, served scope.Served) (members []record.Member) {
	known, seen := r.Record.ByID(), map[object.ID]bool{}
	for _, m := range r.Record.Members {
		if m.Release.String() == release.String() && !m.Hook && m.StatefulSet == "" {
			objects = append(slices.Clip(objects), m.ID)
		}
	}
	for _, id := range objects {
		namespaced, isServed := served(id.GroupKind())
		id = scope.New(nil, release.Namespace, nil).IDAs(id, namespaced)
		if m := known[id]; isServed && r.Set.Given() && !seen[id] && (r.Deleting || !r.Revision.Has(id)) && (m.ID != id || m.Release.String() == release.String()) {
			m.ID, m.Release.To, m.Inherited, seen[id] = id, release, true, true
			members = append(members, m)
		}
	}
	return members
}

// WithInherited returns the request with the inherited members that exist, and that Helm has for their release.
// It refuses to write over a release of the same name that the set has not been told to adopt.
func (r Request) WithInherited(members []record.Member, cluster *live.Observation) (Request, error) {
	if len(members) == 0 {
		return r, nil
	}
	r.Record = new(*r.Record)
	r.Record.Members = slices.Clone(r.Record.Members)
	for _, m := range members {
		current, release := cluster.Objects[m.ID], m.Release.To
		if current == nil || !annotations.BelongsTo(current.Annotations, release) || current.Labels[fluxReleaseLabel] != "" && !r.Adopt {
			continue
		}
		// What a delete keeps is no sign that the release is still installed.
		if !r.Adopt && r.Record.Release(release) == nil {
			if goesWithRelease(current.Manifest()) && m.ID.GroupKind() != kinds.Secret {
				return r, refuse("Helm or another set has a release %s, with %s: --adopt takes it over", release, m.ID.Short())
			}
			continue
		}
		m.UID, m.AdoptedFrom = string(current.UID), fieldowner.InstallerOf(current).ID
		if i := slices.IndexFunc(r.Record.Members, func(known record.Member) bool { return known.ID == m.ID }); i >= 0 {
			r.Record.Members[i] = m
		} else {
			r.Record.Members = append(r.Record.Members, m)
		}
	}
	return r, nil
}

// fluxReleaseLabel is on the objects of a release that Flux manages.
const fluxReleaseLabel = "helm.toolkit.fluxcd.io/name"

// hasTakenOver reports a release whose records in Helm are the set's. All that Helm has written for it is then the set's too, even if it is no member.
func (d *decider) hasTakenOver(release *object.Release) bool {
	entry := d.Record.Release(release)
	return d.takesBack(release) || entry != nil && entry.Helm.UID != "" && !d.Helm[release.String()].Reinstalled(entry)
}

// isHelms reports an object that no other set or tool has taken from a release.
func (d *decider) isHelms(current *live.Object, release *object.Release) bool {
	return d.sets.Other(current, d.Set) == "" && current.Labels[fluxReleaseLabel] == "" &&
		(annotations.BelongsTo(current.Annotations, release) || current.Annotations[annotations.HelmHook] != "")
}

// warnOfHelmsChanges says which releases the apply takes back, and which it adopts with no record to go by.
func (d *decider) warnOfHelmsChanges() {
	for _, release := range d.Uninstalled {
		if d.Record.Release(release) == nil && !d.Revision.hasRelease(release) && d.Helm[release.String()].Exists() {
			d.warn("not-uninstalled", object.ID{}, "release %s stays installed, because Helm or another set has it: remove it with helm uninstall, or through that set",
				release)
		}
	}
	for _, r := range d.Releases {
		wasHelms := func(o *object.Object) bool {
			current := d.Cluster.Objects[o.ID]
			return current != nil && annotations.BelongsTo(current.Annotations, r.Release) && helmWrote(current)
		}
		switch {
		case r.Extent == Untouched:
		case r.TakenBack:
			d.warn("helm-changed", object.ID{}, "Helm has changed release %s since kdag last did (Helm's revision %d); this apply takes it back",
				r.Release, helmrelease.Number(d.Helm[r.String()].Latest()))
		case d.Adopt && r.Before.Name == "" && len(d.Helm[r.String()]) == 0 && slices.ContainsFunc(r.objects, wasHelms):
			d.warn("no-helm-record", object.ID{}, "no record of Helm's release %s was found in a Secret or a ConfigMap, "+
				"so objects that only its last revision had are not pruned", r.Release)
		}
	}
}

// helmRecordsToRemove lists, by release, Helm's records of those that the run removes. A release of which another set or tool has an object keeps them.
func (d *decider) helmRecordsToRemove(leaving []record.Release) map[string]helmrelease.Records {
	records := map[string]helmrelease.Records{}
	for _, entry := range leaving {
		isTaken := func(m record.Member) bool {
			current := d.Cluster.Objects[m.ID]
			return m.Release.String() == entry.String() && current != nil && goesWithItsRelease(m) && annotations.BelongsTo(current.Annotations, entry.Header()) &&
				d.policy.OtherOwner(current, d.sets) != ""
		}
		// After a move to another set, this one's members have left its record, and only the numbers tell.
		hasMembers := slices.ContainsFunc(d.Record.Members, func(m record.Member) bool { return m.Release.String() == entry.String() && goesWithItsRelease(m) })
		inHelm := d.Helm[entry.String()]
		if !slices.ContainsFunc(d.Record.Members, isTaken) &&
			(d.ownsHelmRecords(entry) && (hasMembers || !inHelm.ChangedSince(&entry)) || wroteBeforeKill(entry, inHelm)) {
			records[entry.String()] = inHelm
		}
	}
	return records
}

// HelmContent returns Helm's form of a release, given the objects of a revision. Like the release's blob, it leaves out all that is or may repeat
// a secret value of another namespace, and then reports that it is not whole.
func HelmContent(release *object.Release, manifests []record.Manifest, policy guard.Policy, hider *redact.Hider) (_ *helmrelease.Content, whole bool) {
	var objects, neighbours []*object.Object
	whole = true
	for _, m := range manifests {
		if m.Release.String() != release.String() || m.FromCRDs {
			// Another release may have the database that a Secret of this one is for.
			if m.ID.Namespace == release.Namespace && (kinds.IsWorkload(m.ID.GroupKind()) || kinds.IsData(m.ID.GroupKind())) {
				neighbours = append(neighbours, m.Object())
			}
			continue
		}
		release = m.Release.To
		if _, namespace := m.WithoutSecrets(hider); m.Redacted || namespace != "" && namespace != release.Namespace {
			whole = false
		} else {
			objects = append(objects, m.Object())
		}
	}
	if !whole {
		release = new(*release)
		release.Values, release.Notes = nil, hider.Hide(release.Notes)
	}
	kept := guard.WouldKeep(slices.DeleteFunc(slices.Concat(objects, neighbours), func(o *object.Object) bool { return !isOrdinary(o) }), policy)
	return helmrelease.ContentOf(release, objects, func(id object.ID) bool { return kept[id] != "" }), whole
}
