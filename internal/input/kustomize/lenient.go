package kustomize

import (
	"regexp"
	"slices"

	"sigs.k8s.io/yaml"

	"kdag.dev/kdag/internal/model/field"
)

var indexed = regexp.MustCompile(`/\d+(/|$)`)

// withoutIndexedPaths drops the field specs of a configuration that have a list's index in their path.
// They never matched anything, and are an error only to a later kustomize.
func withoutIndexedPaths(text []byte) ([]byte, error) {
	var configuration map[string][]map[string]any
	if err := yaml.Unmarshal(text, &configuration); err != nil {
		return nil, err
	}
	for name, specs := range configuration {
		configuration[name] = slices.DeleteFunc(specs, func(spec map[string]any) bool { return indexed.MatchString(field.String(spec, "path")) })
	}
	return yaml.Marshal(configuration)
}
