package helmfile

import (
	"slices"

	yaml "go.yaml.in/yaml/v3"

	"kdag.dev/kdag/internal/input/document"
	"kdag.dev/kdag/internal/input/fetch"
)

// manifestTexts gives the YAML that helmfile has made for a release, other than values: its patches and transformers, and the manifests of a folder of templates.
func (r *Release) manifestTexts() (texts [][]byte) {
	for _, patch := range r.Patches.Patches {
		texts = append(texts, []byte(patch.Patch))
	}
	for _, transformer := range r.Patches.Transformers {
		texts = append(texts, []byte(transformer))
	}
	if r.Chart.Snapshot != nil && len(manifestTemplates(r.Chart.Chart)) > 0 {
		texts = append(texts, r.Chart.Snapshot.Contents()...)
	}
	return texts
}

// secretsInManifests lists the secrets that helmfile has put into a release's manifestTexts.
func (l *loader) secretsInManifests(r *Release) []string {
	files := manifestTemplates(r.Chart.Chart)
	for _, entry := range slices.Concat(r.written.MergePatches, r.written.JSONPatches, r.written.Transformers) {
		files = append(files, r.state.filesOf(r.written, resolveAlias(entry).Value)...)
	}
	var secrets []match
	for _, file := range files {
		if fetch.IsFile(file) {
			secrets = append(secrets, l.secretsInFile(r.state, file)...)
		}
	}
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
