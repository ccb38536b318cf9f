package helmfile

import (
	"bytes"
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	yaml "go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/types"

	"kdag.dev/kdag/internal/input/chart"
	"kdag.dev/kdag/internal/input/document"
	"kdag.dev/kdag/internal/input/fetch"
	"kdag.dev/kdag/internal/input/kustomize"
	"kdag.dev/kdag/object"
)

// readStatic gives the file's state, or else why only helmfile can read it, or neither after a fault.
func (l *loader) readStatic(path string) (_ *state, reason string) {
	if fetch.IsFolder(path) {
		return nil, "it is a folder"
	}
	text, err := l.Fetcher.ReadText(path)
	documents := document.Split(text)
	switch isTemplate := bytes.Contains(text, []byte("{{")); {
	case err != nil:
		l.refuse(object.Source{File: path}, "%v", err)
	case strings.HasSuffix(path, ".gotmpl"), isTemplate && os.Getenv("HELMFILE_RENDER_YAML") == "true":
		return nil, "it is a template"
	case len(documents) > 1:
		return nil, "it has several parts"
	case len(documents) == 0:
		l.refuse(object.Source{File: path}, "the helmfile is empty")
	default:
		switch s, fault := parse(path, documents[0], &l.Fetcher.Budget); {
		case fault != nil && isTemplate:
			return nil, "it is a template"
		case fault != nil:
			l.refuse(object.Source{File: fault.File, Line: fault.Line}, "%s", fault.Message)
		case l.dynamicFeature(s) != "":
			return nil, "it uses " + l.dynamicFeature(s)
		case l.helm.Environment != "default":
			l.refuse(object.Source{File: path}, "the helmfile has no environment %s", l.helm.Environment)
		default:
			return s, ""
		}
	}
	return nil, ""
}

// dynamicFeature names the first thing in a file that is not static, or is empty.
func (l *loader) dynamicFeature(s *state) string {
	used := func(fields others, hooks []hook) string {
		if i := slices.IndexFunc(resolved, func(name string) bool { return isSet(fields[name]) }); i >= 0 {
			return resolved[i]
		} else if slices.ContainsFunc(hooks, hook.isRunByHelmfile) {
			return "prepare or cleanup hooks"
		}
		return ""
	}
	feature := used(s.Others, s.Hooks)
	switch {
	case len(s.Environments) > 0:
		return "environments"
	case len(l.helm.StateValues)+len(l.helm.StateValuesFiles) > 0:
		return "state values"
	case slices.ContainsFunc(s.Defaults.Shared.PostRendererArgs, isTemplate):
		return "templates"
	}
	for _, r := range s.Releases {
		texts := slices.Concat([]string{r.Name, r.Namespace, r.Chart, r.Version}, r.Needs, slices.Collect(maps.Values(r.Labels)))
		for _, set := range slices.Concat(r.Set, r.SetString) {
			texts = append(texts, set.File)
		}
		location := s.chart(cmp.Or(r.Chart, r.Directory))
		switch {
		case slices.ContainsFunc(texts, isTemplate), len(manifestTemplates(location)) > 0:
			return "templates"
		case needsGoGetter(location):
			return "a chart that helmfile downloads"
		case len(l.secretRefs(s, r)) > 0:
			return "ref+ values"
		}
		feature = cmp.Or(feature, used(r.Others, r.Hooks), l.dynamicFiles(s, r))
	}
	return feature
}

func (l *loader) dynamicFiles(s *state, r release) string {
	for _, entry := range slices.Concat(r.Values, r.Secrets, r.JSONPatches, r.MergePatches, r.Transformers) {
		switch name := resolveAlias(entry).Value; {
		case isTemplate(name), slices.ContainsFunc(s.filesOf(r, name), isTemplate):
			return "templates"
		case isRemote(name) && !fetch.IsURL(name), fetch.IsURL(name) && strings.Contains(name, "@"):
			return "files that helmfile downloads"
		}
	}
	for _, entry := range r.JSONPatches {
		for _, text := range l.textsOf(s, r, entry) {
			var patch jsonPatch
			if yaml.Unmarshal([]byte(text), &patch) == nil && patch.Path != "" {
				return "a patch that is in the chart"
			}
		}
	}
	return ""
}

func isTemplate(text string) bool {
	return strings.Contains(text, "{{") || strings.HasSuffix(text, ".gotmpl")
}

func isRemote(location string) bool {
	return strings.Contains(location, "://") || strings.Contains(location, "::")
}

// needsGoGetter reports a chart such as git::https://…, which helmfile fetches itself.
func needsGoGetter(location string) bool {
	return isRemote(location) && !chart.IsOCI(location) && (!fetch.IsURL(location) || !chart.IsChart(location))
}

// manifestTemplates lists the files that helmfile renders, if the folder holds manifests.
func manifestTemplates(folder string) (files []string) {
	if fetch.IsFolder(folder) && !chart.IsChart(folder) && kustomize.FileIn(folder) == "" {
		_ = filepath.WalkDir(folder, func(path string, _ fs.DirEntry, _ error) error { // the folder's reader reports errors
			if strings.HasSuffix(path, ".gotmpl") {
				files = append(files, path)
			}
			return nil
		})
	}
	return files
}

// completeStatic does for a release of a static file what helmfile would do before it calls Helm.
func (l *loader) completeStatic(r *Release) {
	s, written := r.state, r.written
	r.Values = slices.Concat(l.values(r, "values", written.Values), l.values(r, "secrets", written.Secrets))
	r.Settings.Set, r.Settings.String = l.settings(r, "set", written.Set), l.settings(r, "setString", written.SetString)
	for _, text := range l.patchTexts(r, "jsonPatches", written.JSONPatches) {
		var patch jsonPatch
		err := yaml.Unmarshal(text, &patch)
		operations, _ := yaml.Marshal(patch.Patch) // it came from YAML
		if err != nil || len(patch.Patch) == 0 {
			l.refuse(s.placeOf(append(written.path, "jsonPatches")...), "an entry of jsonPatches has a target and a list named patch")
		}
		r.Patches.Patches = append(r.Patches.Patches, types.Patch{Target: patch.Target, Patch: string(operations)})
	}
	for _, text := range l.patchTexts(r, "strategicMergePatches", written.MergePatches) {
		r.Patches.Patches = append(r.Patches.Patches, types.Patch{Patch: string(text)})
	}
	for _, text := range l.patchTexts(r, "transformers", written.Transformers) {
		r.Patches.Transformers = append(r.Patches.Transformers, string(text))
	}
	l.applyFlags(r, filepath.Dir(s.file), splitWords(slices.Concat(s.Defaults.Args, s.Defaults.SyncArgs)))
}

type jsonPatch struct {
	Target *types.Selector `yaml:"target"`
	Patch  []yaml.Node     `yaml:"patch"`
	Path   string          `yaml:"path"`
}

func (l *loader) patchTexts(r *Release, field string, entries []yaml.Node) (texts [][]byte) {
	for _, entry := range l.values(r, field, entries) {
		if entry.Path != "" {
			var err error
			entry.Text, err = l.Fetcher.ReadFile(entry.Path)
			if err != nil {
				l.refuse(entry.Source, "%s: %v", entry.Path, err)
			}
		}
		texts = append(texts, entry.Text)
	}
	return texts
}
