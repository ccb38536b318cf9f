package render

import (
	"cmp"
	"context"
	"slices"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/render/generate"
	"kdag.dev/kdag/object"
)

// keepCreatedOnce adds to an output each object that the chart has left out only because it exists.
// Charts do that to create an object once, and Helm then prunes it at the next upgrade.
func (f *projectedCluster) keepCreatedOnce(ctx context.Context, r *rendering, out, earlier *output, keepAll bool) {
	isLeftOut := func(lookup object.Lookup) bool { return r.ownObject(out.objects, lookup) == nil }
	var found []object.Lookup
	for _, lookup := range out.lookups {
		answer, _ := f.lookup(ctx, r, lookup) // Render reports the error
		for _, live := range append(field.Maps(answer, "items"), answer) {
			id := lookupOfItem(lookup, live)
			if id.Name != "" && isLeftOut(id) && (r.wrote(live) || earlier != nil && r.ownObject(earlier.objects, id) != nil) {
				found = append(found, id)
			}
		}
	}
	var apis []string
	for _, o := range cmp.Or(earlier, &output{}).objects {
		if own := apisOf([]*object.Object{o}); isLeftOut(r.lookupFor(o)) && slices.ContainsFunc(own, r.mayAskFor) {
			found, apis = append(found, r.lookupFor(o)), append(apis, own...)
		}
	}
	if len(found) == 0 {
		return
	}
	without := *f
	without.served = slices.DeleteFunc(slices.Clone(f.served), func(api string) bool { return slices.Contains(apis, api) })
	without.hidden = found
	rendered := without.solve(ctx, r, out.revision, earlier, keepAll)
	for _, id := range found {
		o := r.ownObject(rendered.objects, id)
		if o == nil || !isLeftOut(id) {
			continue
		}
		// A CRD is the exception: the chart's later versions need its later schema.
		o.CreateOnly = !slices.ContainsFunc(apisOf([]*object.Object{o}), r.mayAskFor)
		if earlier != nil && o.CreateOnly {
			o.Object = cmp.Or(r.ownObject(earlier.objects, id), o).Object
		}
		for name := range rendered.Texts {
			if r.Templates.Path(name) == o.Source.File {
				out.Texts[name] += generate.TextOf([]*object.Object{o})
			}
		}
		out.objects = append(out.objects, o)
	}
}

// wrote reports whether a live object has the marks of the release.
func (r *rendering) wrote(live map[string]any) bool {
	return annotations.BelongsTo(field.StringMap(live, "metadata", "annotations"), r.Release)
}
