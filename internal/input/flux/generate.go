package flux

import (
	"cmp"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/sourceignore"
	"github.com/fluxcd/pkg/sourceignore/gitignore"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"kdag.dev/kdag/internal/input/fetch"
	"kdag.dev/kdag/internal/input/kustomize"
)

// generate returns the kustomization that Flux would write into a folder, by its path: the folder's own with the spec's changes,
// or one that lists every manifest. It returns no file if the folder's own needs no change, and isEmpty if there is nothing to build.
func generate(fetcher *fetch.Fetcher, source *checkout, folder string, spec kustomizationSpec) (files map[string][]byte, isEmpty bool, err error) {
	var k types.Kustomization
	file := kustomize.FileIn(folder)
	switch {
	case file == "":
		file = filepath.Join(folder, konfig.DefaultKustomizationFileName())
		k.Resources, err = manifestsIn(source, folder)
	case len(spec.Patches)+len(spec.Images)+len(spec.Components) == 0 && spec.TargetNamespace+spec.NamePrefix+spec.NameSuffix == "":
		return nil, false, nil
	default:
		k, err = readKustomization(fetcher, file)
	}
	if err != nil {
		return nil, false, err
	}
	k.Namespace = cmp.Or(spec.TargetNamespace, k.Namespace)
	k.NamePrefix, k.NameSuffix = cmp.Or(spec.NamePrefix, k.NamePrefix), cmp.Or(spec.NameSuffix, k.NameSuffix)
	k.Patches, k.Images = append(k.Patches, spec.Patches...), withImages(k.Images, spec.Images)
	for _, component := range spec.Components {
		if !spec.IgnoreMissingComponents || fetch.IsFolder(filepath.Join(folder, component)) {
			k.Components = append(k.Components, component)
		}
	}
	text, err := yaml.Marshal(k)
	return map[string][]byte{file: text}, k.CheckEmpty() != nil, err
}

func readKustomization(fetcher *fetch.Fetcher, file string) (k types.Kustomization, err error) {
	text, err := fetcher.ReadText(file)
	if err == nil {
		err = k.Unmarshal(text)
	}
	if err != nil {
		return k, fmt.Errorf("%s: %w", file, err)
	}
	return k, nil
}

// withImages adds images. One that is there already is replaced whole.
func withImages(images, more []types.Image) []types.Image {
	for _, image := range more {
		if i := slices.IndexFunc(images, func(other types.Image) bool { return other.Name == image.Name }); i >= 0 {
			images[i] = image
		} else {
			images = append(images, image)
		}
	}
	return images
}

// manifestsIn lists the YAML files at or below a folder. A folder with a kustomization stands for all that is in it.
func manifestsIn(source *checkout, folder string) (paths []string, err error) {
	err = filepath.WalkDir(folder+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		relative, _ := filepath.Rel(folder, path) // it is below the folder
		switch {
		case err != nil || relative == ".":
			return err
		case isIgnored(source, path, entry.IsDir()):
		case entry.IsDir() && kustomize.FileIn(path) == "":
			return nil
		case entry.IsDir() || filepath.Ext(path) == ".yaml" || filepath.Ext(path) == ".yml":
			paths = append(paths, "./"+filepath.ToSlash(relative))
		}
		if entry.IsDir() {
			return filepath.SkipDir
		}
		return nil
	})
	return paths, err
}

// isIgnored applies source-controller's own exclusions, and each .sourceignore from the top of a source down to a path.
func isIgnored(source *checkout, path string, isFolder bool) bool {
	top := fetch.RealPath(source.folder)
	relative, within := fetch.RelativeTo(top, fetch.RealPath(path))
	if !within {
		return false
	}
	parts := strings.Split(filepath.ToSlash(relative), "/")
	var patterns []gitignore.Pattern
	for depth := range parts {
		more, _ := sourceignore.ReadIgnoreFile(filepath.Join(top, filepath.Join(parts[:depth]...), sourceignore.IgnoreFile), parts[:depth]) // most folders have none
		patterns = append(patterns, more...)
	}
	return sourceignore.NewDefaultMatcher(patterns, nil).Match(parts, isFolder)
}
