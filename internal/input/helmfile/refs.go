package helmfile

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"kdag.dev/kdag/internal/input/chart"
	"kdag.dev/kdag/internal/input/fetch"
)

// secretRef matches a reference to a secret store. In an outline, the name of the store may be unknown.
var secretRef = regexp.MustCompile(`ref\+\w*(://|\*)`)

// secretRefs lists the paths of the values that helmfile takes from a secret store.
func (l *loader) secretRefs(s *state, r release) (paths [][]string) {
	for _, entry := range r.Values {
		for _, file := range s.filesOf(r, resolveAlias(entry).Value) {
			if isTemplate(file) && fetch.IsFile(file) {
				paths = append(paths, l.refsInTemplate(s, file)...)
			}
		}
		for _, text := range l.textsOf(s, r, entry) {
			if secretRef.Match(text) {
				values, _ := chart.ParseValues(&l.Fetcher.Budget, "", text) // the release reports bad values
				paths = append(paths, refsIn(values, nil)...)
			}
		}
	}
	for _, set := range slices.Concat(r.Set, r.SetString) {
		name, _, _ := strings.Cut(set.Name, "[")
		paths = append(paths, refsIn(append(set.Values, set.Value), strings.Split(name, "."))...)
	}
	return paths
}

// refsInTemplate lists the paths at which a template of values puts a secret.
func (l *loader) refsInTemplate(s *state, file string) (paths [][]string) {
	read := func(pattern string) (texts []string) {
		files, _ := filepath.Glob(fetch.PathFrom(filepath.Dir(file), pattern)) // a bad pattern matches nothing
		for _, name := range slices.DeleteFunc(files, func(name string) bool { return !fetch.IsFile(name) }) {
			texts = append(texts, l.readOnce(name))
		}
		return texts
	}
	for _, outline := range outlines(l.readOnce(file), s.RenderedValues, read) {
		paths = append(paths, refsInOutline(outline)...)
	}
	return paths
}

func (l *loader) readOnce(file string) string {
	if _, isRead := l.fileTexts[file]; !isRead {
		text, _ := l.Fetcher.ReadFile(file) // helmfile reports a file that it needs and cannot read
		l.fileTexts[file] = string(text)
	}
	return l.fileTexts[file]
}

// secretAt returns the value at a path of secretRefs, or nil if a later value has replaced it.
// The path may go on into a text that looks like YAML, and then the value is that text.
func secretAt(value any, path []string) any {
	for _, key := range path {
		if fields, isMap := value.(map[string]any); isMap {
			value = fields[key]
		}
	}
	return value
}

// hasRef reports whether an unstructured value has a ref+ value anywhere in it.
func hasRef(value any) bool {
	switch value := value.(type) {
	case string:
		return secretRef.MatchString(value)
	case []any:
		return slices.ContainsFunc(value, hasRef)
	case map[string]any:
		return hasRef(slices.Collect(maps.Values(value)))
	}
	return secretRef.MatchString(fmt.Sprint(value))
}

// refsIn lists the paths of the ref+ values in a value that is itself at a path. A list counts as one value.
func refsIn(value any, path []string) (paths [][]string) {
	if fields, isMap := value.(map[string]any); isMap {
		for key, item := range fields {
			paths = append(paths, refsIn(item, append(slices.Clip(path), key))...)
		}
	} else if hasRef(value) {
		return [][]string{path}
	}
	return paths
}

// plainKey matches a line of an outline that starts with a key which is known.
var plainKey = regexp.MustCompile(`^["']?([\w./-]+)["']? *:([\s*]|$)`)

// refsInOutline lists the paths of the secrets in an outline.
// An outline is no YAML, so the path is read from the indentation. It ends early at a list, or at a key that the template computes.
func refsInOutline(outline string) (paths [][]string) {
	type parent struct {
		indent int
		key    string // empty where the path ends
	}
	var parents []parent
	for line := range strings.Lines(strings.TrimPrefix(outline, "\ufeff")) {
		content := strings.TrimSpace(line)
		if strings.Trim(content, unknown) == "" || content[0] == '#' {
			continue
		}
		indent, key := len(line)-len(strings.TrimLeft(line, " ")), ""
		if match := plainKey.FindStringSubmatch(content); match != nil {
			key = match[1]
		}
		if content[0] == '-' { // a list may be indented as far as its key
			indent++
		}
		parents = append(slices.DeleteFunc(parents, func(p parent) bool { return p.indent >= indent }), parent{indent, key})
		if !secretRef.MatchString(content) {
			continue
		}
		var path []string
		for i := 0; i < len(parents) && parents[i].key != ""; i++ {
			path = append(path, parents[i].key)
		}
		paths = append(paths, path)
	}
	return paths
}
