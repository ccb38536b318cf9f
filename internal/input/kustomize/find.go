package kustomize

import (
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"

	"kdag.dev/kdag/internal/input/fetch"
	"kdag.dev/kdag/object"
)

// FileIn returns the path of a folder's kustomization, or "".
func FileIn(folder string) string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if path := filepath.Join(folder, name); fetch.IsFile(path) {
			return path
		}
	}
	return ""
}

// IsInput reports whether an Input is to be built. A kustomization may be in the folder of the chart that it patches.
func IsInput(in object.Input) bool {
	return in.Chart == nil && (in.Mode == object.Kustomize || in.Mode == object.Auto && (isKustomizationFile(in.Path) || FileIn(in.Path) != ""))
}

func isKustomizationFile(path string) bool { return hasKustomizationName(path) && fetch.IsFile(path) }

func hasKustomizationName(path string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path))
}
