package change

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/manifest"
	"kdag.dev/kdag/planner"
)

// missingNamespaces lists those that the run makes for some objects: a release's, a KfDef's as kfctl did, and with --create-namespace any.
func (c *ChangeSet) missingNamespaces(objects []*manifest.Object, inInput func(manifest.ID) bool) (missing []string) {
	seen := map[string]bool{"": true}
	add := func(name string) {
		if id := live.NamespaceID(name); !seen[name] && !inInput(id) && c.Cluster.Presence(id) == live.Absent {
			seen[name], missing = true, append(missing, name)
		}
	}
	for _, o := range objects {
		if c.CreateNamespace || o.Source.Application > 0 {
			add(o.ID.Namespace)
		}
		if release := o.Release; release != nil && (release.CreateNamespace || c.CreateNamespace) {
			add(release.Namespace)
		}
	}
	return missing
}

// namespacesToCreate lists those that the planned steps need.
func (c *ChangeSet) namespacesToCreate() []string {
	var applied []*manifest.Object
	planned := map[manifest.ID]bool{}
	for _, step := range c.Main.Steps {
		if planned[step.ID] = step.Object != nil; step.Action == planner.ActionApply {
			applied = append(applied, step.Object)
		}
	}
	return c.missingNamespaces(applied, func(id manifest.ID) bool { return planned[id] })
}

// snapshotToApply has the Namespaces that the run makes first. They get no label,
// so their pods need not wait for a webhook whose namespaceSelector asks for one.
func (c *ChangeSet) snapshotToApply() planner.Snapshot {
	snapshot := snapshotOf(c.Cluster)
	for _, name := range c.missingNamespaces(c.Revision.Objects, c.Revision.Has) {
		snapshot.Live[live.NamespaceID(name)] = &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Name: name}}
	}
	return snapshot
}
