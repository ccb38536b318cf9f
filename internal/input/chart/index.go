package chart

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"sync"

	yaml "go.yaml.in/yaml/v3"
)

// An index is a repository's index.yaml. A large one has 50 MB, and its parsed form many times that.
// So where it is laid out as Helm writes it, only the entry that is used is parsed.
type index struct {
	// blocks has the text under each chart's name. It is empty for any other layout.
	blocks map[string][]byte
	parsed func() (map[string][]entry, error)
}

// An entry is one version of a chart.
type entry struct {
	Version string   `yaml:"version"`
	Digest  string   `yaml:"digest"`
	URLs    []string `yaml:"urls"`
	// text is set on an entry of which only the version has been read.
	text []byte
}

func newIndex(data []byte) *index {
	x := &index{blocks: map[string][]byte{}, parsed: sync.OnceValues(func() (map[string][]entry, error) {
		var whole struct {
			Entries map[string][]entry `yaml:"entries"`
		}
		// JSON has escapes that YAML lacks.
		unmarshal := yaml.Unmarshal
		if json.Valid(data) {
			unmarshal = json.Unmarshal
		}
		if err := unmarshal(data, &whole); err != nil || whole.Entries == nil {
			return nil, errors.New("not an index")
		}
		return whole.Entries, nil
	})}
	for _, section := range sections(data) {
		if head, rest, _ := bytes.Cut(section, []byte("\n")); string(bytes.TrimSpace(head)) == "entries:" {
			for _, block := range sections(rest) {
				head, rest, _ := bytes.Cut(block, []byte("\n"))
				x.blocks[string(bytes.Trim(head, ": \r\"'"))] = rest
			}
		}
	}
	return x
}

// sections cuts YAML before each line that is indented as its first one is, and like that is or is not an item of a list.
func sections(text []byte) (parts [][]byte) {
	start, offset, indent, isList := 0, 0, -1, false
	for line := range bytes.Lines(text) {
		content := bytes.TrimLeft(line, " ")
		depth, isItem := len(line)-len(content), bytes.HasPrefix(content, []byte("- "))
		switch {
		case depth > indent && indent >= 0, len(bytes.TrimSpace(content)) == 0, content[0] == '#':
		case indent < 0:
			start, indent, isList = offset, depth, isItem
		case isItem == isList:
			parts, start = append(parts, text[start:offset]), offset
		}
		offset += len(line)
	}
	return append(parts, text[start:])
}

// versionsOf returns the entries of a chart, or if it has none the names of the others.
func (x *index) versionsOf(name string) (entries []entry, names []string, err error) {
	for _, item := range sections(x.blocks[name]) {
		// Without its dash, an item is a map.
		for _, field := range sections(bytes.Replace(item, []byte("- "), []byte("  "), 1)) {
			if value, found := bytes.CutPrefix(bytes.TrimSpace(field), []byte("version: ")); found {
				entries = append(entries, entry{Version: string(bytes.Trim(value, `"' `)), text: item})
			}
		}
	}
	isPlain := !slices.ContainsFunc(entries, func(e entry) bool { return bytes.ContainsAny([]byte(e.Version), " *&#!") })
	if isPlain && len(entries) == len(sections(x.blocks[name])) {
		return entries, nil, nil
	}
	all, err := x.parsed()
	return all[name], slices.Collect(maps.Keys(all)), err
}

// whole returns all of an entry.
func (x *index) whole(name string, e entry) (entry, error) {
	var items []entry
	if e.text == nil {
		return e, nil
	} else if yaml.Unmarshal(e.text, &items) == nil && len(items) == 1 {
		return items[0], nil
	}
	// It refers to an anchor in another entry.
	all, err := x.parsed()
	if i := slices.IndexFunc(all[name], func(other entry) bool { return other.Version == e.Version }); i >= 0 {
		return all[name][i], nil
	}
	return e, errors.Join(err, errors.New("not an index"))
}
