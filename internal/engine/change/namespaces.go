package change

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// missingNamespaces lists those that the run makes for some objects: a release's, a KfDef's as kfctl did, and with --create-namespace any.
func (d *decider) missingNamespaces(objects []*object.Object, inInput func(object.ID) bool) (missing []string) {
	seen := map[string]bool{"": true}
	add := func(name string) {
		if id := live.NamespaceID(name); !seen[name] && !inInput(id) && d.Cluster.Presence(id) == live.Absent {
			seen[name], missing = true, append(missing, name)
		}
	}
	for _, o := range objects {
		if d.CreateNamespace || o.Source.FromKfDef() || o.InFluxNamespace() {
			add(o.ID.Namespace)
		}
		if release := o.Release; release != nil && (release.CreateNamespace || d.CreateNamespace) {
			add(release.Namespace)
		}
	}
	return missing
}

// namespacesToCreate lists those that the planned steps need.
func (d *decider) namespacesToCreate() []string {
	var applied []*object.Object
	planned := map[object.ID]bool{}
	for _, step := range d.Main.Steps {
		planned[step.ID] = step.Object != nil || step.Action == planner.ActionCreate
		if step.Action == planner.ActionApply {
			applied = append(applied, step.Object)
		}
	}
	missing := d.missingNamespaces(applied, func(id object.ID) bool { return planned[id] })
	own := d.Set.Namespace
	if d.CreateNamespace && RecordNamespaceGone(d.Set, d.Cluster) && !planned[live.NamespaceID(own)] && !slices.Contains(missing, own) {
		missing = append(missing, own)
	}
	return missing
}

// snapshotToApply has the Namespaces that the run makes first. They get no label,
// so their pods need not wait for a webhook whose namespaceSelector asks for one.
func (d *decider) snapshotToApply() planner.Snapshot {
	snapshot := snapshotOf(d.Cluster)
	for _, name := range d.missingNamespaces(d.Revision.Objects, d.Revision.Has) {
		snapshot.Live[live.NamespaceID(name)] = &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Name: name}}
	}
	return snapshot
}
