package change

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/internal/model/scope"
	"kdag.dev/kdag/object"
)

// AsUninstall turns the delete of some of a set's releases into an apply that prunes them. It returns any other request as it is.
func (r Request) AsUninstall() Request {
	if !r.Deleting || !slices.ContainsFunc(r.Record.Members, func(m record.Member) bool { return !r.Selection.Covers(m.Release.To) }) {
		return r
	}
	configs := slices.DeleteFunc(slices.Clone(r.Revision.Objects), func(o *object.Object) bool { return o.ID.GroupKind() != kinds.Config })
	for _, c := range releasesIn(r.Revision.Objects) {
		r.Uninstalled = append(slices.Clip(r.Uninstalled), c.Release)
	}
	r.Deleting, r.Uninstalls, r.MaxPrune = false, true, new(math.MaxInt)
	r.Revision = NewRevision(configs, r.Set, scope.Resolver{})
	return r
}

// isPartial reports a run that leaves some of the set as it is.
func (r Request) isPartial() bool { return len(r.Only) > 0 || r.Selection.OnlyReleases() }

// unselected returns the members that the run's Selection leaves alone, each with its stored manifest if that was read.
func (r Request) unselected() (objects []*object.Object) {
	if r.Selection == nil {
		return nil
	}
	stored := make(map[object.ID]record.Manifest, len(r.Stored))
	for _, m := range r.Stored {
		stored[m.ID] = m
	}
	for _, m := range r.Record.Members {
		switch manifest, isStored := stored[m.ID]; {
		case r.Selection.Covers(m.Release.To) || r.Revision.Has(m.ID) || m.StatefulSet != "":
		case isStored:
			objects = append(objects, manifest.Object())
		case !m.Hook:
			objects = append(objects, ReadBack(m, nil))
		}
	}
	return objects
}

// NeedsOutside lists the releases that those of the input need, and that neither the input nor the set has installed.
// Each comes with one release that needs it.
func (r Request) NeedsOutside() map[string]*object.Release {
	outside := map[string]*object.Release{}
	if !r.Selection.OnlyReleases() || r.Deleting || r.Rollback != nil {
		return nil
	}
	for _, c := range releasesIn(r.Revision.Objects) {
		for _, needed := range c.Needs {
			isInstalled := func(entry record.Release) bool { return entry.String() == needed && entry.Installed }
			if !slices.Contains(r.Selection.Only, needed) && !slices.ContainsFunc(r.Record.Releases, isInstalled) {
				outside[needed] = cmp.Or(outside[needed], c.Release)
			}
		}
	}
	return outside
}

// MissingNeeds refuses a run whose releases need some that are not installed. It is given a part of what NeedsOutside returned.
func MissingNeeds(missing map[string]*object.Release) error {
	var lines []string
	for _, needed := range slices.Sorted(maps.Keys(missing)) {
		lines = append(lines, fmt.Sprintf("\n  %s needs %s", missing[needed], needed))
	}
	if lines == nil {
		return nil
	}
	return refuse("some releases that these need are not installed; install them first, or pass --include-needs:%s", truncatedLines(lines))
}

// BlobsToRead returns the part of the latest revision that a run needs if it prunes nothing.
func BlobsToRead(latest record.Revision, selection *object.Selection) record.Revision {
	if selection.OnlyReleases() {
		latest.Blobs = slices.DeleteFunc(slices.Clone(latest.Blobs),
			func(b record.Blob) bool { return b.Release != "" && !slices.Contains(selection.Only, b.Release) })
	}
	return latest
}

// carriedBlobs lists the blobs of the latest revision that the run's revision has too, unread.
func (d *decider) carriedBlobs() []record.Blob {
	latest := d.Record.Latest()
	if latest == nil || !d.Selection.OnlyReleases() {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(latest.Blobs[1:]), func(b record.Blob) bool { return slices.Contains(d.Selection.Only, b.Release) })
}

// neededReleases lists, for the record's DependsOn, the releases that the set's own need and that it does not have.
func neededReleases(entries []record.Release) (ids []object.ID) {
	for _, entry := range entries {
		for _, needed := range entry.Needs {
			isIt := func(other record.Release) bool { return other.String() == needed }
			if id := record.ReleaseID(needed); !slices.ContainsFunc(entries, isIt) && !slices.Contains(ids, id) {
				ids = append(ids, id)
			}
		}
	}
	return ids
}
