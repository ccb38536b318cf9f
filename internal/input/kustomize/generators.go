package kustomize

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
)

// A Setting gives values to a generated ConfigMap.
type Setting struct {
	Name     string   // as its generator has it
	Behavior string   // merge or replace
	Literals []string // KEY=VALUE, with the value meant exactly
}

// generators stamps a kustomization's generators, and adds those of the Settings.
func (l *layer) generators(k *kustomizationFile) {
	for i := range k.SecretGenerator {
		generator := &k.SecretGenerator[i].GeneratorArgs
		l.noteGenerator(k, generator, k.lineOf("secretGenerator", i))
		l.secrets.notePairs(generator.LiteralSources)
		for _, file := range generator.EnvSources {
			l.secrets.envFiles = append(l.secrets.envFiles, k.path(file))
		}
	}
	var added []types.ConfigMapArgs
	for i := range k.ConfigMapGenerator {
		generator := &k.ConfigMapGenerator[i].GeneratorArgs
		origin := l.noteGenerator(k, generator, k.lineOf("configMapGenerator", i))
		place := fmt.Sprintf("%s:%d", origin.File, origin.Line)
		// A name is listed even if its ConfigMap is a resource that generators only change.
		known := l.result.Generators[generator.Name]
		creates := generator.Behavior != "merge" && generator.Behavior != "replace"
		if creates && !slices.Contains(known, place) {
			known = append(known, place)
		}
		l.result.Generators[generator.Name] = known
		for _, setting := range l.options.Settings {
			if setting.Name == generator.Name {
				added = append(added, l.overlay(generator, setting))
			}
		}
	}
	k.ConfigMapGenerator = append(k.ConfigMapGenerator, added...)
}

func (l *layer) noteGenerator(k *kustomizationFile, generator *types.GeneratorArgs, line int) Origin {
	for _, source := range generator.FileSources {
		l.data[k.path(source[strings.Index(source, "=")+1:])] = true
	}
	for _, file := range generator.EnvSources {
		l.data[k.path(file)] = true
	}
	origin := k.file
	origin.Line = line
	if generator.Options == nil {
		generator.Options = &types.GeneratorOptions{}
	}
	annotations := map[string]string{stampAnnotation: l.stamp(origin)}
	maps.Copy(annotations, generator.Options.Annotations)
	generator.Options.Annotations = annotations
	return origin
}

// overlay gives the generator that applies a Setting. It runs right after each
// generator of that name, and not in an overlay on top, so that replacements in
// the bases see the new values too.
func (l *layer) overlay(generator *types.GeneratorArgs, setting Setting) types.ConfigMapArgs {
	l.secrets.notePairs(setting.Literals)
	overlay := types.GeneratorArgs{
		Name:      generator.Name,
		Namespace: generator.Namespace,
		Behavior:  setting.Behavior,
		Options:   generator.Options,
	}
	for _, literal := range setting.Literals {
		// Kustomize strips one pair of quotes, which must not be the value's own.
		key, value, _ := strings.Cut(literal, "=")
		overlay.LiteralSources = append(overlay.LiteralSources, key+`="`+value+`"`)
	}
	return types.ConfigMapArgs{GeneratorArgs: overlay}
}
