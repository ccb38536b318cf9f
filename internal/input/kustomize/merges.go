package kustomize

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"kdag.dev/kdag/internal/input/check"
	"kdag.dev/kdag/internal/input/document"
	"kdag.dev/kdag/internal/input/fetch"
	"kdag.dev/kdag/internal/input/reader"
	"kdag.dev/kdag/object"
)

// A merge is one entry of a ConfigMapMerge, with what the builds made of it.
type merge struct {
	setting Setting
	source  object.Source

	matched   bool
	undecided bool     // a build failed, perhaps before it came to the generator
	creators  []string // the places that create a ConfigMap of this name
	others    []string // the names that it could have meant
}

func (r *Reader) readMerge(o *object.Object) []*merge {
	r.mergeSources = append(r.mergeSources, o.Source)
	parsed, problems := parseMerge(o.Object)
	r.Hidden = append(r.Hidden, parsed.Hidden...)
	if r.RefuseAll(o, problems) {
		return nil
	}
	merges := make([]*merge, len(parsed.Settings))
	for i, setting := range parsed.Settings {
		merges[i] = &merge{setting: setting, source: o.SourceOf("spec", "configMaps", strconv.Itoa(i), "name")}
	}
	r.merges = append(r.merges, merges...)
	return merges
}

func (r *Reader) knowsMerge(source object.Source) bool {
	return slices.ContainsFunc(r.mergeSources, func(s object.Source) bool { return s.String() == source.String() })
}

// mergesBeside reads the ConfigMapMerges in a kustomization's own folder.
func (r *Reader) mergesBeside(ctx context.Context, folder string) []*merge {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil // it is a URL, or the build will say what is wrong
	}
	var parts []reader.Part
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if strings.HasPrefix(entry.Name(), ".") || !document.HasExtension(path) || !fetch.IsFile(path) {
			continue
		}
		// The build reports a file that cannot be read, if the kustomization uses it.
		data, _ := new(fetch.Fetcher).ReadFile(path)
		for _, p := range new(reader.Report).Split(reader.SourceOf(path), data) {
			if bytes.Contains(p.Document.Text, []byte("ConfigMapMerge")) {
				parts = append(parts, p)
			}
		}
	}
	var merges []*merge
	for _, o := range r.Decode(ctx, &r.Fetcher.Budget, parts) {
		if isMerge(o.GroupVersionKind()) {
			merges = append(merges, r.readMerge(o)...)
		}
	}
	return merges
}

func (m *merge) note(result *Result) {
	m.undecided = m.undecided || !result.Complete
	for name, creators := range result.Generators {
		if name == m.setting.Name {
			m.matched, m.creators = true, append(m.creators, creators...)
		} else {
			m.others = append(m.others, name)
		}
	}
}

// reportMerges refuses a merge that matched no generator, and warns of one that matched generators in several places.
func (r *Reader) reportMerges(report *reader.Report) {
	for _, m := range r.merges {
		name := m.setting.Name
		switch creators := slices.Compact(slices.Sorted(slices.Values(m.creators))); {
		case !m.matched && !m.undecided:
			report.Refuse(m.source, fmt.Sprintf("ConfigMapMerge: no configMapGenerator is named %s%s", name, check.Suggest(name, m.others)))
		case len(creators) > 1:
			report.Warn(m.source, fmt.Sprintf("ConfigMapMerge: %s is generated in several places, and is set in each: %s", name, strings.Join(creators, ", ")))
		}
	}
}
