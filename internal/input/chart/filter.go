package chart

import (
	"context"
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"kdag.dev/kdag/internal/model/annotations"
)

// A Filter changes a chart's rendered manifests, as patches and post-renderers do.
type Filter struct {
	// Digest covers all that its result depends on, but for the manifests.
	Digest string
	// RunsProgram is set if the result may change though the Digest has not.
	RunsProgram bool
	// SkipsHooks leaves the hooks as they are.
	SkipsHooks bool
	Apply      func(ctx context.Context, manifests []byte) ([]byte, error)
	// ApplyToCRDs is for the files of crds/. It may be nil.
	ApplyToCRDs func(ctx context.Context, manifests []byte) ([]byte, error)
}

// header is the part of a manifest that tells which it is.
type header struct {
	Kind     string
	Metadata struct {
		Name        string
		Annotations map[string]any
	}
}

// filter passes rendered texts through a function as one stream. Each document of the result goes back to the template that had one of
// its kind and name, or else to the template of the other name.
func filter(ctx context.Context, texts map[string]string, other string, skipsHooks bool,
	apply func(context.Context, []byte) ([]byte, error)) (map[string]string, error) {
	result, origins := map[string]string{}, map[string]string{}
	var stream strings.Builder
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		for _, text := range splitRendered(texts[name]) {
			var h header
			switch err := yaml.Unmarshal([]byte(text), &h); {
			// Bad YAML is reported at its template, when the result is decoded.
			case err != nil, skipsHooks && h.Metadata.Annotations[annotations.HelmHook] != nil:
				result[name] += "---\n" + text
			case h.Kind != "":
				origins[h.Kind+"/"+h.Metadata.Name] = name
				stream.WriteString("---\n# Source: " + name + "\n" + text)
			}
		}
	}
	filtered, err := apply(ctx, []byte(stream.String()))
	if err != nil {
		return nil, err
	}
	for _, text := range splitRendered(string(filtered)) {
		var h header
		_ = yaml.Unmarshal([]byte(text), &h) // as above
		name, known := origins[h.Kind+"/"+h.Metadata.Name]
		if !known {
			name = other
		}
		result[name] += "---\n" + strings.TrimPrefix(text, "# Source: "+name+"\n")
	}
	return result, nil
}
