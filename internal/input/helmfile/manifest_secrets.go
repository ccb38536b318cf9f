package helmfile

import (
	"slices"

	yaml "go.yaml.in/yaml/v3"

	"kdag.dev/kdag/internal/input/document"
)

// manifestTexts gives the YAML that helmfile has made for a release, other than values: patches, transformers, and manifests that were templates.
func (r *Release) manifestTexts() (texts [][]byte) {
	for _, patch := range r.Patches.Patches {
		texts = append(texts, []byte(patch.Patch))
	}
	for _, transformer := range r.Patches.Transformers {
		texts = append(texts, []byte(transformer))
	}
	if r.Chart.Snapshot != nil && len(r.manifestTemplates) > 0 {
		texts = append(texts, r.Chart.Snapshot.Contents()...)
	}
	return texts
}

// secretsInManifests lists the secrets that helmfile has put into a release's manifestTexts.
func (l *loader) secretsInManifests(r *Release) []string {
	var sources []string
	for _, file := range r.manifestTemplates {
		sources = append(sources, l.outlinesOfFile(r.state, file, r.state.environment)...)
	}
	for _, entry := range slices.Concat(r.written.MergePatches, r.written.JSONPatches, r.written.Transformers) {
		if entry = resolveAlias(entry); entry.Kind == yaml.MappingNode {
			sources = append(sources, l.textsOf(r.state, r.written, entry)...)
			continue
		}
		for _, file := range l.readableFiles(r.state, r.written, entry.Value) {
			sources = append(sources, l.outlinesOfFile(r.state, file, r.state.environment)...)
		}
	}
	secrets := findInOutlines(sources, secretRef)
	if len(secrets) == 0 {
		return nil
	}
	var values []any
	for _, text := range r.manifestTexts() {
		for _, d := range document.Split(text) {
			var content any
			_ = yaml.Unmarshal(d.Text, &content) // the render reports bad YAML
			if operations, isJSONPatch := content.([]any); isJSONPatch {
				content = map[string]any{"patch": operations} // as it was in its file
			}
			for _, secret := range secrets {
				values = append(values, secret.place.valuesIn(content)...)
			}
		}
	}
	return mayBeSecret(values)
}
