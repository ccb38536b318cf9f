package change

import (
	"cmp"
	"slices"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/payload"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// A ReleaseChange is what an apply does to one Helm release of its input.
type ReleaseChange struct {
	*object.Release
	// Installed makes this an upgrade, and not an install.
	Installed bool
	// Changed is set unless the same objects were applied with success, and are still there.
	Changed bool
	// Revised is set if it gets a new revision: it has Changed, or its chart or its values have.
	Revised bool
	// TakenBack is set if Helm has upgraded it or rolled it back since the set last did.
	TakenBack bool
	// Before is the record's entry from before the run, or zero.
	Before record.Release
	Hooks  planner.Hooks
	Extent Extent

	// Steps are those of the main stage that belong to it.
	Steps   []object.ID
	objects []*object.Object
}

// An Extent is how much of a release an apply takes in. Only --only makes it less than Whole.
type Extent int

// The extents.
const (
	Untouched Extent = iota
	Partial
	Whole
)

// releaseChanges decides, for each release by itself, which hooks run. The option outranks that.
func (d *decider) releaseChanges() []ReleaseChange {
	changes := releasesIn(d.Revision.Objects)
	for i := range changes {
		r := &changes[i]
		r.Before, r.TakenBack = *cmp.Or(d.Record.Release(r.Release), &record.Release{}), d.takesBack(r.Release)
		r.Installed, r.Changed = d.compareRelease(r)
		r.Revised = r.Changed || r.Before.RenderDigest != cmp.Or(r.FormerDigest, r.Digest) && r.Before.RenderDigest != r.Digest || r.Before.Present().Number == 0
		switch {
		case d.Hooks != "":
			r.Hooks = d.Hooks
		case !r.Changed:
			r.Hooks = planner.NoHooks
		case r.Installed && d.Rollback != nil:
			r.Hooks = planner.RollbackHooks
		case r.Installed:
			r.Hooks = planner.UpgradeHooks
		default:
			r.Hooks = planner.InstallHooks
		}
	}
	return changes
}

func releasesIn(objects []*object.Object) (changes []ReleaseChange) {
	places := map[string]int{}
	for _, o := range objects {
		if o.Release == nil || o.ID.GroupKind() == kinds.Config {
			continue
		}
		at, known := places[o.Release.String()]
		if !known {
			at, changes = len(changes), append(changes, ReleaseChange{Release: o.Release, Extent: Whole})
			places[o.Release.String()] = at
		}
		changes[at].objects = append(changes[at].objects, o)
	}
	return changes
}

func (d *decider) compareRelease(r *ReleaseChange) (installed, changed bool) {
	last := d.Record.Release(r.Release)
	switch {
	case last == nil:
		return d.wasInstalledElsewhere(r), true
	case d.hasVanished(r):
		return false, true
	case r.TakenBack:
		return last.Installed || d.Helm[r.String()].LastDeployed() != nil, true
	}
	// A webhook that is made again may need a hook for its CA, and would refuse all until then.
	lostWebhook := slices.ContainsFunc(r.objects, func(o *object.Object) bool {
		return kinds.IsWebhooks(o.ID.GroupKind()) && isOrdinary(o) && d.Cluster.Missing[o.ID]
	})
	return last.Installed, lostWebhook || last.PreDeleteDone || last.Outcome != record.Succeeded || last.Digest != d.Revision.ReleaseDigest(r.Release)
}

// wasInstalledElsewhere is for a release that the record does not list. Its objects may be
// running, or Helm's, or members from before the set knew of releases.
func (d *decider) wasInstalledElsewhere(r *ReleaseChange) bool {
	members := d.policy.Members
	return d.isRunning(r.objects) || d.Adopt && d.Helm[r.String()].LastDeployed() != nil && !d.hasVanished(r) ||
		slices.ContainsFunc(r.objects, func(o *object.Object) bool {
			current := d.Cluster.Objects[o.ID]
			if current == nil || !goesWithRelease(o) {
				return false
			}
			m, member := members[o.ID]
			// The names in the output of helm template are inferred, and may change with its labels.
			unnamed := m.Release.To == nil || m.Release.To.Namespace == "" && !d.Revision.hasRelease(m.Release.To)
			return member && unnamed && d.Record.Installed || d.Adopt && !member && current.Annotations[annotations.HelmReleaseName] == r.Name
		})
}

func (r *Revision) hasRelease(release *object.Release) bool {
	return slices.ContainsFunc(r.releases[release.Name], release.Same)
}

// hasVanished reports a release whose namespaced objects were applied and have all gone, as with their Namespace.
func (d *decider) hasVanished(r *ReleaseChange) bool {
	gone, isUninstalled := 0, d.Helm[r.String()].Uninstalled(&r.Before)
	for _, o := range r.objects {
		switch m, member := d.policy.Members[o.ID]; {
		case o.ID.Namespace == "" || !goesWithRelease(o) || m.Completed:
		case isUninstalled && o.ID.GroupKind() == kinds.Secret && d.Cluster.Objects[o.ID] != nil: // a password that stayed with its claim
		case d.Cluster.Presence(o.ID) != live.Absent && !d.Cluster.Objects[live.NamespaceID(o.ID.Namespace)].Terminating():
			return false
		case member:
			gone++
		}
	}
	// With objects that have left the input, it is an upgrade that renames them all.
	return gone > 0 && !slices.ContainsFunc(d.Absentees(), func(m record.Member) bool {
		return m.Release.String() == r.String() && m.ID.Namespace != "" && goesWithItsRelease(m) && d.Cluster.Objects[m.ID] != nil && !isUninstalled
	})
}

// isOrdinary reports an object that Helm would have in a release's manifest.
func isOrdinary(o *object.Object) bool { return !o.FromCRDs && annotations.Read(o).Hook == nil }

// goesWithRelease reports an object that is there just as long as its release is installed.
func goesWithRelease(o *object.Object) bool {
	return isOrdinary(o) && !outlivesRelease(o.ID) && annotations.Read(o).KeepOnDelete == ""
}

func outlivesRelease(id object.ID) bool {
	kind := id.GroupKind()
	return kind == kinds.CRD || kind == kinds.Namespace || kinds.IsData(kind)
}

// neverRuns reports a hook such as a test, which often has a random name.
func neverRuns(o *object.Object) bool {
	hook := annotations.Read(o).Hook
	return hook != nil && len(hook.Phases) == 0
}

// withHelmMarks adds what Helm would, so that it can take the object back.
func withHelmMarks(body map[string]any, o *object.Object) map[string]any {
	if o.Release == nil || o.Release.Namespace == "" || !isOrdinary(o) {
		return body
	}
	body = payload.With(body, "Helm", "metadata", "labels", annotations.ManagedByLabel)
	body = payload.With(body, o.Release.Name, "metadata", "annotations", annotations.HelmReleaseName)
	return payload.With(body, o.Release.Namespace, "metadata", "annotations", annotations.HelmReleaseNamespace)
}

func hooksByRelease(changes []ReleaseChange) map[string]string {
	hooks := make(map[string]string, len(changes))
	for _, r := range changes {
		hooks[r.String()] = string(r.Hooks)
	}
	return hooks
}

// settleExtents compares the plan with the one that there would be without --only.
func (d *decider) settleExtents(options planner.Options) {
	if len(options.Only) == 0 || len(d.Releases) == 0 {
		return
	}
	options.Only = nil
	whole, _ := planner.Apply(d.Revision.Objects, options) // it has the faults of the narrow one, which had none
	all, planned := stepsByRelease(whole), stepsByRelease(d.Main)
	for i, r := range d.Releases {
		if count := len(planned[r.String()]); count == 0 {
			d.Releases[i].Extent = Untouched
		} else if count < len(all[r.String()]) {
			d.Releases[i].Extent = Partial
		}
	}
}

func stepsByRelease(plan *planner.Plan) map[string][]object.ID {
	steps := map[string][]object.ID{}
	for _, step := range plan.Steps {
		if step.Object != nil && step.Object.Release != nil {
			steps[step.Object.Release.String()] = append(steps[step.Object.Release.String()], step.ID)
		} else if step.Command != nil {
			steps[step.Release] = append(steps[step.Release], step.ID)
		}
	}
	return steps
}

// changeOf returns nil for a release that is nil, or is not in the input.
func (d *decider) changeOf(release *object.Release) *ReleaseChange {
	if i := slices.IndexFunc(d.Releases, func(r ReleaseChange) bool { return release != nil && r.Same(release) }); i >= 0 {
		return &d.Releases[i]
	}
	return nil
}

func (d *decider) extentOf(release *object.Release) Extent {
	return cmp.Or(d.changeOf(release), &ReleaseChange{}).Extent
}
