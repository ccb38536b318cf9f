package render

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/internal/input"
	"kdag.dev/kdag/internal/input/document"
	"kdag.dev/kdag/internal/input/reader"
	"kdag.dev/kdag/internal/model/helmrelease"
	"kdag.dev/kdag/internal/model/unit"
	"kdag.dev/kdag/internal/render/generate"
	"kdag.dev/kdag/object"
)

// Restore prepares the objects of a stored revision for a rollback. It changes them so that no generated or looked-up value
// that has changed since is restored. latest has the set's newest revision. It returns the IDs of the objects that it has changed.
func Restore(ctx context.Context, cluster object.Cluster, objects, latest []*object.Object) (carried []object.ID, err error) {
	l := &renderer{cluster: cluster}
	byRelease := map[*object.Release][]*object.Object{}
	for _, o := range objects {
		if o.Release != nil && o.Release.Templates != nil {
			byRelease[o.Release] = append(byRelease[o.Release], o)
		}
	}
	for release, own := range byRelease {
		newest := &object.Release{}
		if i := slices.IndexFunc(latest, func(o *object.Object) bool { return o.Release != nil && o.Release.Same(release) }); i >= 0 {
			newest = latest[i].Release
		}
		r, f := &rendering{Unit: &unit.Unit{Release: release}}, &projectedCluster{renderer: l}
		release.Hidden = slices.Concat(Hidden(release, own), newest.Decrypted, l.lookedUpSecrets(ctx, release.Lookups))
		for _, o := range generate.Carry(release, own, newest.Generated, func(o *object.Object) map[string]any { return f.liveObject(ctx, r, o) }) {
			carried = append(carried, o.ID)
		}
		release.Hidden = append(release.Hidden, Hidden(release, own)...)
	}
	return carried, l.failed()
}

// FromHelm returns the objects of a revision that Helm made, hooks included.
func FromHelm(ctx context.Context, content *helmrelease.Content, scope func(schema.GroupKind) (namespaced, known bool)) ([]*object.Object, error) {
	release := content.Release()
	var report reader.Report
	var parts []reader.Part
	for _, template := range slices.Sorted(maps.Keys(release.Templates)) {
		parts = append(parts, report.Split(object.Source{File: template}, []byte(release.Templates[template]))...)
	}
	objects := report.Decode(ctx, &document.Budget{}, parts)
	for _, o := range objects {
		o.Release, o.HomeNamespace = release, release.Namespace
	}
	in := input.Read(ctx, nil, object.LoadOptions{Scope: scope, AllowUnknownFields: true})
	bundle, err := in.Check(objects, []*object.Release{release}, report.Faults, nil)
	return bundle.Objects, err
}
