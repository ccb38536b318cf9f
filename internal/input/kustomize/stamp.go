package kustomize

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// A stamp is a number that an object carries through the build, and that leads
// back to its Origin. Kustomize's own origin annotations give no line.
const (
	// Resources carry theirs as a top-level field, where no patch or
	// replacement of their annotations can touch it.
	stampField = "kdagOrigin"
	// A generator can only set annotations.
	stampAnnotation = "internal.config.kubernetes.io/kdag-origin"
)

// A mark is where a stamp goes: before the first key of an object.
type mark struct {
	key   *yaml.Node
	flow  bool
	stamp string
}

func (l *layer) stamp(origin Origin) string {
	l.origins = append(l.origins, origin)
	return strconv.Itoa(len(l.origins) - 1)
}

// takeStamp removes an object's stamp and gives its Origin. One that has none,
// as after a patch that replaces it whole, counts as the root kustomization's.
func (l *layer) takeStamp(fields map[string]any) Origin {
	stamp, _ := fields[stampField].(string)
	delete(fields, stampField)
	metadata, _ := fields["metadata"].(map[string]any)
	annotations, _ := metadata["annotations"].(map[string]any)
	if generated, ok := annotations[stampAnnotation].(string); ok {
		stamp = generated
		delete(annotations, stampAnnotation)
		if len(annotations) == 0 {
			delete(metadata, "annotations")
		}
	}
	if i, err := strconv.Atoi(stamp); err == nil && i >= 0 && i < len(l.origins) {
		return l.origins[i]
	}
	return l.root
}

// insertStamps edits the text and not the tree, since writing a tree out again
// can change its strings. The marks are in the order of the text.
func insertStamps(text []byte, marks []mark) []byte {
	lines := bytes.SplitAfter(text, []byte("\n"))
	for _, m := range slices.Backward(marks) {
		if m.key.Line > len(lines) {
			continue
		}
		line := []rune(string(lines[m.key.Line-1]))
		column := min(m.key.Column-1, len(line))
		before, after := string(line[:column]), string(line[column:])
		if !strings.HasPrefix(strings.TrimLeft(after, `"'`), m.key.Value) || !m.flow && strings.Trim(before, " -") != "" {
			continue // an anchor, a tag or an explicit key stands in the way
		}
		separator := "\n" + strings.Repeat(" ", column)
		if m.flow {
			separator = ", "
		}
		lines[m.key.Line-1] = []byte(before + `"` + stampField + `": "` + m.stamp + `"` + separator + after)
	}
	return bytes.Join(lines, nil)
}
