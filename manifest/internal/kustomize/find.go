package kustomize

import (
	"os"
	"path/filepath"

	"sigs.k8s.io/kustomize/api/konfig"
)

// FileIn returns the path of a folder's kustomization, or "".
func FileIn(folder string) string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		path := filepath.Join(folder, name)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			return path
		}
	}
	return ""
}
