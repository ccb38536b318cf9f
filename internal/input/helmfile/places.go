package helmfile

import (
	"regexp"
	"slices"
	"strings"
)

// A place lists the steps from the root of a YAML document to one of its lines.
type place []*step

// A step is a key of a map, or an item of a list. A step that is neither stands for a key that the template computes.
type step struct {
	key    string
	isItem bool
	// names has the item's name field, once for each branch of the template that gives one. It is unknown where the name is computed.
	names []string

	indent int
	// opensText is set if the lines below it may continue a text.
	opensText bool
}

var (
	// plainKey matches a line of an outline that starts with a key which is known.
	plainKey  = regexp.MustCompile(`^["']?([\w./-]+)["']? *:([\s*].*|$)`)
	plainName = regexp.MustCompile(`^ +["']?([\w./\[\]-]+)["']?( +#.*)?$`)
	// textStart matches a value that may go on in the next line: a block scalar, a text whose quote is not closed, or a value that is not known.
	textStart = regexp.MustCompile(`^\s*([!&]\S*\s+)*([|>*]|"([^"\\]|\\.)*$|'([^']|'')*$)`)
)

// A match is a text in an outline, with the place of its line.
type match struct {
	text  string
	place place
}

// findInOutlines lists the matches of a pattern outside comments. An outline is not valid YAML, so places are read from the indentation.
func findInOutlines(texts []string, pattern *regexp.Regexp) (found []match) {
	for _, outline := range texts {
		if pattern.MatchString(outline) {
			found = append(found, findInOutline(outline, pattern)...)
		}
	}
	return found
}

func findInOutline(outline string, pattern *regexp.Regexp) (found []match) {
	var at place
	for line := range strings.Lines(strings.TrimPrefix(outline, "\ufeff")) {
		content := strings.TrimSpace(line)
		if strings.Trim(content, unknownName) == "" {
			continue
		}
		here := at.next(content, len(line)-len(strings.TrimLeft(line, " ")))
		if content[0] != '#' {
			at = here
		} else if here = here[:len(here)-1]; !slices.ContainsFunc(here, func(s *step) bool { return s.opensText }) {
			continue
		}
		for _, text := range pattern.FindAllString(content, -1) {
			found = append(found, match{text, here})
		}
	}
	return found
}

// next gives the place of the line that follows. It leaves p as it is, apart from noting the name of an item.
func (p place) next(content string, indent int) place {
	if rest, isItem := strings.CutPrefix(content, "- "); isItem || content == "-" {
		// A list may be indented as far as its key.
		rest = strings.TrimLeft(rest, " ")
		p = append(p.above(indent+1), &step{isItem: true, indent: indent + 1, opensText: !plainKey.MatchString(rest)})
		if !isItem {
			return p
		}
		content, indent = rest, indent+len(content)-len(rest)
	}
	p, own := p.above(indent), &step{indent: indent, opensText: true}
	if parts := plainKey.FindStringSubmatch(content); parts != nil {
		own.key, own.opensText = parts[1], textStart.MatchString(parts[2])
		if own.key == "name" && len(p) > 0 {
			name := unknown
			if plain := plainName.FindStringSubmatch(parts[2]); plain != nil {
				name = plain[1]
			}
			p[len(p)-1].names = append(p[len(p)-1].names, name)
		}
	}
	return append(p, own)
}

// above gives the steps that a line with some indentation is inside of.
func (p place) above(indent int) place {
	for len(p) > 0 && p[len(p)-1].indent >= indent {
		p = p[:len(p)-1]
	}
	return slices.Clip(p)
}

// keyAt gives the key of one step. It is empty for an item, for a computed key, and past the end.
func (p place) keyAt(i int) string {
	if i >= len(p) {
		return ""
	}
	return p[i].key
}

// mayHaveKey reports whether one step is some key, or is not known.
func (p place) mayHaveKey(i int, key string) bool { return p.keyAt(i) == key || p.keyAt(i) == "" }

// from gives the place without its first steps.
func (p place) from(i int) place { return p[min(i, len(p)):] }

// path gives the keys up to the first list, or the first key that is computed.
func (p place) path() (keys []string) {
	for i := 0; p.keyAt(i) != ""; i++ {
		keys = append(keys, p[i].key)
	}
	return keys
}

// mayBeItem reports whether the place may start with the item of a list that has some name.
func (p place) mayBeItem(name string) bool {
	return len(p) == 0 || !p[0].isItem || len(p[0].names) == 0 || slices.Contains(p[0].names, unknown) || slices.Contains(p[0].names, name)
}

// valuesIn lists all that may be at the place in an unstructured value. If a step is not known, it gives the whole value at that step.
func (p place) valuesIn(value any) (found []any) {
	if fields, isMap := value.(map[string]any); isMap && p.keyAt(0) != "" {
		return p[1:].valuesIn(fields[p[0].key])
	}
	items, isList := value.([]any)
	if !isList || len(p) == 0 || !p[0].isItem {
		return []any{value}
	}
	for _, item := range items {
		fields, _ := item.(map[string]any)
		if name, isNamed := fields["name"].(string); !isNamed || p.mayBeItem(name) {
			found = append(found, p[1:].valuesIn(item)...)
		}
	}
	return found
}
