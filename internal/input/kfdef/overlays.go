package kfdef

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"kdag.dev/kdag/internal/input/fetch"
	"kdag.dev/kdag/internal/input/kustomize"
)

const paramsFile = "params.env"

// usesStacks reports the layout of Kubeflow 1.1 and later, in which kfctl built each folder as it was.
func (s Spec) usesStacks() bool {
	return slices.ContainsFunc(s.Applications, func(a Application) bool { return a.Name == "kubeflow-apps" })
}

// hasBase reports an application's folder that kfctl would write a kustomization into.
func hasBase(folder string) bool { return kustomize.FileIn(filepath.Join(folder, "base")) != "" }

// A Generator makes, in memory, the files that kfctl wrote into its copy of an application.
type Generator struct {
	// Folder is the application's. Name and Namespace are the KfDef's.
	Folder, Name, Namespace string
	Application             Application
	Fetcher                 *fetch.Fetcher

	merged types.Kustomization
	files  map[string][]byte
}

// An OverlayError is about one entry of an application's overlays.
type OverlayError struct {
	Index int
	error
}

// Files returns them by path: a kustomization that has the base and the fields of every overlay, and each params.env with its parameters set.
// The overlays are not stacked, since each of them names the same base.
func (g *Generator) Files() (map[string][]byte, error) {
	config := g.Application.KustomizeConfig
	g.files, g.merged = map[string][]byte{}, types.Kustomization{Namespace: cmp.Or(g.parameter("namespace"), g.Namespace)}
	if err := g.add("base"); err != nil {
		return nil, err
	}
	for i, overlay := range config.Overlays {
		if err := g.add(filepath.Join("overlays", overlay)); err != nil {
			return nil, OverlayError{i, err}
		}
	}
	text, err := yaml.Marshal(g.merged)
	g.files[cmp.Or(kustomize.FileIn(g.Folder), filepath.Join(g.Folder, konfig.DefaultKustomizationFileName()))] = text
	return g.files, err
}

func (g *Generator) parameter(name string) (value string) {
	for _, p := range g.Application.KustomizeConfig.Parameters {
		if p.Name == name {
			value = p.Value
		}
	}
	return value
}

// add takes in the base or an overlay, given by its path within the application.
func (g *Generator) add(part string) error {
	path := kustomize.FileIn(filepath.Join(g.Folder, part))
	if path == "" {
		return fmt.Errorf("the application has no kustomization in %s", filepath.ToSlash(part))
	}
	var k types.Kustomization
	text, err := g.Fetcher.ReadText(path)
	if err == nil {
		err = yaml.Unmarshal(text, &k)
	}
	if err == nil {
		err = g.setParameters(filepath.Join(g.Folder, part, paramsFile))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", filepath.ToSlash(part), err)
	}
	if k.Bases == nil {
		g.merged.Bases = appendNew(g.merged.Bases, part)
	} else {
		g.merge(part, k)
	}
	return nil
}

// setParameters changes only the lines that the file has. Three names take their value from the KfDef if no parameter gives one.
func (g *Generator) setParameters(path string) error {
	if _, err := os.Stat(path); err != nil {
		return nil
	}
	text, err := g.Fetcher.ReadText(path)
	if err != nil {
		return err
	}
	fromKfDef := map[string]string{"appName": g.Name, "namespace": g.Namespace, "project": ""}
	var lines []string
	for line := range strings.Lines(string(text)) {
		line = strings.TrimRight(line, "\r\n")
		name, old, _ := strings.Cut(line, "=")
		value, byDefault := fromKfDef[name]
		if given := g.parameter(name); given != "" || byDefault {
			// kfctl drew this suffix at random, once. Here every run must give the same.
			line = name + "=" + cmp.Or(given, value)
			if name == "generateName" && old == "" {
				line += fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(g.Namespace+"/"+g.Name+"/"+g.Application.Name)))
			}
		}
		lines = append(lines, line+"\n")
	}
	g.files[path] = []byte(strings.Join(lines, ""))
	return nil
}

// merge copies the fields that kfctl knew of. Labels and annotations of a later overlay win, and of all else the first.
func (g *Generator) merge(part string, k types.Kustomization) {
	m := &g.merged
	at := func(paths ...string) (moved []string) {
		for _, path := range paths {
			moved = append(moved, filepath.Join(part, path))
		}
		return moved
	}
	m.Bases, m.Resources = appendNew(m.Bases, at(k.Bases...)...), appendNew(m.Resources, at(k.Resources...)...)
	m.Configurations, m.Crds = appendNew(m.Configurations, at(k.Configurations...)...), appendNew(m.Crds, at(k.Crds...)...)
	m.NamePrefix, m.NameSuffix = cmp.Or(m.NamePrefix, k.NamePrefix), cmp.Or(m.NameSuffix, k.NameSuffix)
	m.GeneratorOptions = cmp.Or(m.GeneratorOptions, k.GeneratorOptions)
	m.CommonLabels, m.CommonAnnotations = labels.Merge(m.CommonLabels, k.CommonLabels), labels.Merge(m.CommonAnnotations, k.CommonAnnotations)
	for _, image := range k.Images {
		if !slices.ContainsFunc(m.Images, func(have types.Image) bool { return have.Name == image.Name }) {
			m.Images = append(m.Images, image)
		}
	}
	for _, v := range k.Vars {
		if !slices.ContainsFunc(m.Vars, func(have types.Var) bool { return have.Name == v.Name }) {
			m.Vars = append(m.Vars, v)
		}
	}
	for _, patch := range k.PatchesStrategicMerge {
		if !strings.Contains(string(patch), "\n") {
			patch = types.PatchStrategicMerge(at(string(patch))[0])
		}
		m.PatchesStrategicMerge = appendNew(m.PatchesStrategicMerge, patch)
	}
	for _, patch := range k.PatchesJson6902 {
		if patch.Path != "" {
			patch.Path = at(patch.Path)[0]
		}
		m.PatchesJson6902 = append(m.PatchesJson6902, patch)
	}
	for _, generator := range k.ConfigMapGenerator {
		if generator.Behavior != "create" || !slices.ContainsFunc(m.ConfigMapGenerator, func(have types.ConfigMapArgs) bool { return have.Name == generator.Name }) {
			generator.KvPairSources = movedSources(part, generator.KvPairSources)
			m.ConfigMapGenerator = append(m.ConfigMapGenerator, generator)
		}
	}
	for _, generator := range k.SecretGenerator {
		if generator.Behavior != "create" || !slices.ContainsFunc(m.SecretGenerator, func(have types.SecretArgs) bool { return have.Name == generator.Name }) {
			generator.KvPairSources = movedSources(part, generator.KvPairSources)
			m.SecretGenerator = append(m.SecretGenerator, generator)
		}
	}
}

func movedSources(part string, sources types.KvPairSources) types.KvPairSources {
	moved := types.KvPairSources{LiteralSources: sources.LiteralSources}
	for _, path := range append(sources.EnvSources, sources.EnvSource) {
		if path != "" {
			moved.EnvSources = append(moved.EnvSources, filepath.Join(part, path))
		}
	}
	for _, source := range sources.FileSources {
		key, path, named := strings.Cut(source, "=")
		if !named {
			key, path = filepath.Base(source), source
		}
		moved.FileSources = append(moved.FileSources, key+"="+filepath.Join(part, path))
	}
	return moved
}

func appendNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
