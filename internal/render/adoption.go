package render

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"kdag.dev/kdag/internal/model/annotations"
)

// keptFromHelm gives what Helm itself rendered, if that differs from a new render
// only in random values. So adopting an unchanged release changes no password and no checksum.
// The random values are those that differ between two renders of an install.
func (l *renderer) keptFromHelm(ctx context.Context, r *rendering, f *projectedCluster) *output {
	if r.installed == nil || r.installed.Release.Digest != "" || r.installed.Release.Templates == nil || l.mustRerender(r) {
		return nil
	}
	last := r.installed.Release
	kept := &output{templates: last.Templates, notes: last.Notes, revision: last.Revision}
	kept.objects, kept.faults = r.Templates.Decode(ctx, last.Templates)
	if len(kept.faults) > 0 {
		return nil
	}
	// Helm rendered an install before any of its objects, or of its CRDs, was there.
	draw := func(revision int, now time.Time) *output {
		request := f.request(ctx, r, revision)
		answer := request.Lookup
		request.Now = now
		if revision == 1 {
			own := apisOf(kept.objects)
			request.APIVersions = slices.DeleteFunc(request.APIVersions, func(api string) bool { return slices.Contains(own, api) })
			request.Lookup = func(apiVersion, kind, namespace, name string) (map[string]any, error) {
				if r.owns(kept, lookupOf(apiVersion, kind, namespace, name)) {
					return map[string]any{}, nil
				}
				return answer(apiVersion, kind, namespace, name)
			}
		}
		return l.renderOnce(ctx, r, request)
	}
	now := time.Now()
	first, second := draw(1, now), draw(1, now.AddDate(1, 1, 1).Add(time.Hour+time.Minute+time.Second))
	fresh := first
	if last.Revision > 1 {
		fresh = draw(last.Revision, now)
	}
	if len(fresh.faults) > 0 {
		return nil
	}
	a, b, want, have := leavesOf(first), leavesOf(second), leavesOf(fresh), leavesOf(kept)
	for _, leaves := range []map[string]any{want, have} {
		for path := range leaves {
			if want[path] != have[path] && a[path] == b[path] {
				return nil
			}
		}
	}
	// A password that the user now gives is no longer random, and so was compared.
	kept.lookups, kept.ownSecrets = fresh.lookups, fresh.ownSecrets
	return kept
}

// leavesOf gives each scalar of an output by its path. Tests are left out: they are never applied, and often have random names.
func leavesOf(out *output) map[string]any {
	leaves := map[string]any{}
	var visit func(path string, value any)
	visit = func(path string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for key, field := range value {
				visit(path+"\x00"+key, field)
			}
		case []any:
			for i, item := range value {
				visit(path+"\x00"+strconv.Itoa(i), item)
			}
		default:
			leaves[path] = value
		}
	}
	// An object is known by its place in its template, since its name may be random too.
	counts := map[string]int{}
	for _, o := range out.objects {
		if !annotations.IsHelmTest(o) {
			key := fmt.Sprint(o.Source.File, o.GetKind(), annotations.IsHook(o))
			counts[key]++
			visit(key+strconv.Itoa(counts[key]), o.Object)
		}
	}
	return leaves
}
