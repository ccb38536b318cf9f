package render

import (
	"context"
	"slices"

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
		var newest []object.Generated
		if i := slices.IndexFunc(latest, func(o *object.Object) bool { return o.Release != nil && o.Release.Same(release) }); i >= 0 {
			newest = latest[i].Release.Generated
		}
		r, f := &rendering{Unit: &unit.Unit{Release: release}}, &projectedCluster{renderer: l}
		release.Hidden = append(Hidden(release, own), l.lookedUpSecrets(ctx, release.Lookups)...)
		for _, o := range generate.Carry(release, own, newest, func(o *object.Object) map[string]any { return f.liveObject(ctx, r, o) }) {
			carried = append(carried, o.ID)
		}
		release.Hidden = append(release.Hidden, Hidden(release, own)...)
	}
	return carried, l.failed()
}
