package helmfile

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"kdag.dev/kdag/internal/input/chart"
)

var secretRef = regexp.MustCompile(`ref\+\w+://`)

// secretRefs lists the paths of the values that helmfile takes from a secret store.
func (l *loader) secretRefs(s *state, r release) (paths [][]string) {
	for _, entry := range r.Values {
		for _, text := range l.textsOf(s, r, entry) {
			if isTemplate(entry.Value) {
				paths = append(paths, refsInTemplate(text, refsIn(s.RenderedValues, nil))...)
			} else if secretRef.Match(text) {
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

// refsIn lists the paths of the ref+ values in a value that is itself at a path. A list counts as one value.
func refsIn(value any, path []string) (paths [][]string) {
	if fields, isMap := value.(map[string]any); isMap {
		for key, item := range fields {
			paths = append(paths, refsIn(item, append(slices.Clip(path), key))...)
		}
	} else if secretRef.MatchString(fmt.Sprint(value)) {
		return [][]string{path}
	}
	return paths
}

var (
	// plainKey matches a line that starts with a key in which no template has a part.
	plainKey = regexp.MustCompile(`^ *["']?([\w./-]+)["']? *:(\s|$)`)
	// assignment matches a line that only sets a variable.
	assignment = regexp.MustCompile(`^\{\{-? *(\$\w+) *:?=[^}]*\}\}$`)
	// secretFunction matches the template functions that read a secret store.
	secretFunction = regexp.MustCompile(`fetchSecretValue|expandSecretRefs`)
)

// refsInTemplate lists the paths at which a template of values puts a secret: a ref+ value, or an environment's value at one of the paths in refs.
// A template is no YAML yet, so the path is read from the indentation. It ends early at a list, or at a key that the template computes.
func refsInTemplate(text []byte, refs [][]string) (paths [][]string) {
	type parent struct {
		indent int
		key    string // empty where the path ends
	}
	var parents []parent
	for line := range bytes.Lines(text) {
		content := bytes.TrimSpace(line)
		if len(content) == 0 || content[0] == '#' {
			continue
		}
		indent, key := len(line)-len(bytes.TrimLeft(line, " ")), ""
		if match := plainKey.FindSubmatch(line); match != nil {
			key = string(match[1])
		}
		// An action on a line of its own says nothing of the structure, and a list may be indented as far as its key.
		if isAction := bytes.HasPrefix(content, []byte("{{")) && bytes.HasSuffix(content, []byte("}}")) && !bytes.Contains(content, []byte("}}:")); !isAction {
			if content[0] == '-' {
				indent++
			}
			parents = append(slices.DeleteFunc(parents, func(p parent) bool { return p.indent >= indent }), parent{indent, key})
		}
		_, actions, _ := bytes.Cut(line, []byte("{{"))
		usesRef := func(ref []string) bool {
			return len(ref) > 0 && bytes.Contains(actions, []byte(strings.Join(ref, ".")))
		}
		if !secretRef.Match(line) && !secretFunction.Match(line) && !slices.ContainsFunc(refs, usesRef) {
			continue
		}
		if match := assignment.FindSubmatch(content); match != nil {
			refs = append(slices.Clip(refs), []string{string(match[1])})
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
