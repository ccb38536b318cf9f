package helmfile

import (
	"cmp"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	yaml "go.yaml.in/yaml/v3"

	"kdag.dev/kdag/internal/input/fetch"
)

// escapeSetting keeps a comma or a brace in a value from meaning anything to --set.
var escapeSetting = strings.NewReplacer(",", `\,`, "{", `\{`, "}", `\}`).Replace

func resolveAlias(node yaml.Node) yaml.Node {
	if node.Kind == yaml.AliasNode {
		return *node.Alias
	}
	return node
}

// filesOf lists the local files that an entry of a release's values names, which may be a pattern.
func (s *state) filesOf(r release, name string) []string {
	pattern := s.path(r.ValuesPathPrefix + name)
	if _, err := os.Stat(pattern); err == nil && name != "" {
		return []string{pattern}
	}
	files, _ := filepath.Glob(pattern) // a bad pattern matches nothing
	return slices.DeleteFunc(files, fetch.IsFolder)
}

// values reads a list of files and maps, such as a release's values.
func (l *loader) values(r *Release, field string, entries []yaml.Node) (all []Values) {
	s := r.state
	for i, entry := range entries {
		at := s.placeOf(append(r.written.path, field, strconv.Itoa(i))...)
		var value any
		if err := entry.Decode(&value); err != nil {
			l.refuse(at, "these values cannot be read; is a key given twice?")
			continue
		}
		switch value := value.(type) {
		case nil:
		case string:
			files := s.filesOf(r.written, value)
			switch handler := cmp.Or(r.written.MissingFileHandler, s.MissingFileHandler, "Error"); {
			case fetch.IsURL(value):
				files = []string{value}
			case len(files) > 0:
			case handler == "Error":
				l.refuse(at, "there is no %s file %s", field, s.path(r.written.ValuesPathPrefix+value))
			case handler == "Warn":
				l.warn(at, "there is no %s file %s", field, s.path(r.written.ValuesPathPrefix+value))
			}
			for _, file := range files {
				all = append(all, Values{Source: at, Path: file})
			}
		case map[string]any, map[any]any:
			// helmfile hands Helm a file too, so that the types come out as they do there.
			text, err := yaml.Marshal(value)
			if err != nil {
				l.refuse(at, "these values cannot be read")
			}
			all = append(all, Values{Source: at, Text: text})
		default:
			l.refuse(at, "an entry of %s is a file or a map", field)
		}
	}
	return all
}

// settings gives the arguments of one --set flag, and adds those of --set-file to the release.
func (l *loader) settings(r *Release, field string, written []setting) (arguments []string) {
	for i, set := range written {
		l.judge(r.state, set.Others, reflect.TypeFor[setting](), append(r.written.path, field, strconv.Itoa(i))...)
		// helmfile skips an entry with an empty value.
		switch name := escapeSetting(set.Name); {
		case set.Value != "" || set.wasRef:
			arguments = append(arguments, name+"="+escapeSetting(set.Value))
		case set.File != "" && field == "set":
			r.Settings.File = append(r.Settings.File, name+"="+filepath.ToSlash(r.state.path(set.File)))
		case len(set.Values) > 0:
			items := make([]string, len(set.Values))
			for i, item := range set.Values {
				items[i] = escapeSetting(item)
			}
			arguments = append(arguments, name+"={"+strings.Join(items, ",")+"}")
		}
	}
	return arguments
}

// textsOf gives the YAML of an entry that is a map, or that of the files which it names. It passes over what cannot be read.
func (l *loader) textsOf(s *state, r release, entry yaml.Node) (texts []string) {
	entry = resolveAlias(entry)
	if entry.Kind == yaml.MappingNode {
		var value map[string]any
		_ = entry.Decode(&value)
		text, _ := yaml.Marshal(value)
		return []string{string(text)}
	}
	for _, file := range l.readableFiles(s, r, entry.Value) {
		texts = append(texts, l.readOnce(file))
	}
	return texts
}
