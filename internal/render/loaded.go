package render

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"
	"sync"

	"kdag.dev/kdag/internal/input"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/object"
)

// Load is Render for objects that a program will hold, and may change, before it applies them.
// Their releases get an [object.Renderer], so that the run can render the charts again.
func Load(ctx context.Context, in *input.Input, cluster object.Cluster) (*object.Bundle, error) {
	bundle, err := Render(ctx, in, cluster)
	if err != nil || !in.HasCharts() {
		return bundle, err
	}
	l := &loaded{input: in, basis: BasisOf(ctx, cluster), originals: map[*object.Object]*object.Object{}, byID: map[object.ID]*object.Object{}}
	for _, o := range bundle.Objects {
		original := &object.Object{ID: o.ID, Source: o.Source, Release: o.Release}
		original.Object = field.Copy(o.Object)
		l.originals[o], l.byID[o.ID], l.order = original, original, append(l.order, original)
	}
	for _, release := range bundle.Releases {
		release.Renderer = l
	}
	return bundle, nil
}

// BasisOf names the cluster, the set and the version of its record, or is empty if the cluster does not say.
func BasisOf(ctx context.Context, cluster object.Cluster) string {
	if known, ok := cluster.(interface{ Basis(context.Context) string }); ok {
		return known.Basis(ctx)
	}
	return ""
}

// loaded remembers one call of Load.
type loaded struct {
	// mu lets one render use the input at a time.
	mu    sync.Mutex
	input *input.Input
	basis string
	// originals has each object as Load returned it, by the pointer that the program holds and by its ID.
	originals map[*object.Object]*object.Object
	byID      map[object.ID]*object.Object
	order     []*object.Object
}

// RenderFor is as in [object.Renderer].
func (l *loaded) RenderFor(ctx context.Context, cluster object.Cluster, objects []*object.Object) (result []*object.Object, err error) {
	if l.basis != "" && l.basis == BasisOf(ctx, cluster) {
		return objects, nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	bundle, err := Render(ctx, l.input, cluster)
	if err != nil {
		return nil, err
	}
	fresh, given := map[object.ID]*object.Object{}, map[string]bool{}
	for _, o := range bundle.Objects {
		fresh[o.ID] = o
	}
	l.pairRenamed(bundle.Objects, fresh)
	for _, o := range objects {
		original := cmp.Or(l.originals[o], l.byID[o.ID])
		if original == nil || (o.Release == nil) != (original.Release == nil) {
			result = append(result, o)
			continue
		}
		if o.Release != nil {
			given[o.Release.String()] = true
		}
		if now := fresh[original.ID]; now != nil {
			if o.ID != original.ID {
				now.ID = o.ID
			}
			now.Object, _ = withEdits(now.Object, original.Object, o.Object).(map[string]any)
			result = append(result, now)
		}
	}
	for _, o := range bundle.Objects {
		if o.Release != nil && given[o.Release.String()] && l.byID[o.ID] == nil && fresh[o.ID] == o && !slices.Contains(result, o) {
			result = append(result, o)
		}
	}
	return result, nil
}

// withEdits returns a newly rendered value with the changes that turned the original into the edited one.
func withEdits(rendered, original, edited any) any {
	if reflect.DeepEqual(original, edited) {
		return rendered
	}
	now, isMap := rendered.(map[string]any)
	before, _ := original.(map[string]any)
	if after, ok := edited.(map[string]any); ok && isMap {
		merged := maps.Clone(now)
		for key := range before {
			if _, kept := after[key]; !kept {
				delete(merged, key)
			}
		}
		for key, value := range after {
			if old, had := before[key]; !had || !reflect.DeepEqual(old, value) {
				merged[key] = withEdits(now[key], old, value)
			}
		}
		return merged
	}
	nowItems, _ := rendered.([]any)
	beforeItems, _ := original.([]any)
	items, isList := edited.([]any)
	if !isList || len(nowItems) != len(beforeItems) {
		return edited
	}
	items = slices.Clone(items)
	for i := range min(len(items), len(beforeItems)) {
		items[i] = withEdits(nowItems[i], beforeItems[i], items[i])
	}
	return items
}

// pairRenamed files each new object whose name differs between renders, as a random one does, under the ID that it had when it was loaded.
// The two are of one kind, and in the same place in one template.
func (l *loaded) pairRenamed(rendered []*object.Object, fresh map[object.ID]*object.Object) {
	for _, original := range l.order {
		if fresh[original.ID] != nil {
			continue
		}
		i := slices.IndexFunc(rendered, func(o *object.Object) bool {
			return l.byID[o.ID] == nil && fresh[o.ID] == o && o.Source == original.Source && o.ID.GroupKind() == original.ID.GroupKind()
		})
		if i >= 0 {
			delete(fresh, rendered[i].ID)
			fresh[original.ID] = rendered[i]
		}
	}
}
