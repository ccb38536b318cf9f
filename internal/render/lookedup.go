package render

import (
	"context"
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	"kdag.dev/kdag/internal/model/payload"
	"kdag.dev/kdag/internal/model/unit"
	"kdag.dev/kdag/internal/render/generate"
	"kdag.dev/kdag/object"
)

// lookedUp returns the values of Secrets and ConfigMaps that the chart has looked up and written into its output.
// It finds them by rendering once more, with a marker in place of each value.
func (f *projectedCluster) lookedUp(ctx context.Context, r *rendering, out *output) (found []object.Generated) {
	byMarker := map[string]string{}
	marked := *f
	marked.override = func(_ object.Lookup, live map[string]any) map[string]any {
		if live["kind"] != "Secret" && live["kind"] != "ConfigMap" {
			return live
		}
		data := map[string]any{}
		for key, value := range dataOf(live) {
			marker := "kdag" + unit.Hash(value)[:20]
			byMarker[marker], data[key] = value, marker
			if live["kind"] == "Secret" {
				data[key] = base64.StdEncoding.EncodeToString([]byte(marker))
			}
		}
		return payload.With(live, data, "data")
	}
	for _, lookup := range out.lookups {
		_, _ = marked.lookup(ctx, r, lookup) // this fills in the markers
	}
	if len(byMarker) == 0 {
		return nil
	}
	request := unit.Request{Revision: out.revision, KubeVersion: f.kubeVersionOf(r), APIVersions: f.apiVersionsOf(r)}
	request.Lookup = func(apiVersion, kind, namespace, name string) (map[string]any, error) {
		return marked.answer(ctx, r, lookupOf(apiVersion, kind, namespace, name), overlay)
	}
	texts, _, faults := r.Templates.Render(ctx, request)
	shown := shownIn(ctx, r, texts)
	for _, marker := range slices.Sorted(maps.Keys(byMarker)) {
		// A chart that parses what it looks up may fail on a marker. Then every value counts.
		if value := byMarker[marker]; value != "" && (len(faults) > 0 || strings.Contains(shown, marker)) {
			found = append(found, generate.LookedUp(value))
		}
	}
	return found
}

// shownIn returns rendered texts as one, with the values of their Secrets decoded.
func shownIn(ctx context.Context, r *rendering, texts map[string]string) string {
	shown := slices.Collect(maps.Values(texts))
	maps.DeleteFunc(texts, func(_, text string) bool { return !strings.Contains(text, "Secret") })
	objects, _ := r.Templates.Decode(ctx, texts) // what is not valid shows nothing
	for _, o := range objects {
		shown = slices.AppendSeq(shown, maps.Values(dataOf(o.Object)))
	}
	return strings.Join(shown, "\n")
}
