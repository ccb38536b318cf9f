package kustomize

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kdag.dev/kdag/internal/input/document"
)

// resources gives a file of resources with each one stamped. What is refused or
// withheld is left out, so that the build can go on to find other faults.
func (l *layer) resources(file Origin, text []byte) []byte {
	var stamped [][]byte
	for _, d := range document.Split(text) {
		origin := file
		origin.Line, origin.Document = d.Line, d
		root, err := l.admit(d)
		isPlugin := err == nil && textAt(root, "apiVersion") == konfig.BuiltinPluginApiVersion
		if isPlugin {
			err = l.admitInline(d, root)
		}
		switch key := nonTextKey(root); {
		case err != nil:
			l.refuse(file, err.Line, err.Message)
		case key != nil && !isPlugin && !isForKdag(textAt(root, "apiVersion"), textAt(root, "kind")):
			l.refuse(file, d.Line+key.Line-1, fmt.Sprintf("kustomize cannot read the key %s, which is not text: write it in quotes", key.Value))
		case isPlugin:
			stamped = append(stamped, literalSelectors(d.Text))
		case isForKdag(textAt(root, "apiVersion"), textAt(root, "kind")):
			l.result.Withheld = append(l.result.Withheld, origin)
		default:
			if marks, ok := l.marks(origin, root); ok {
				stamped = append(stamped, insertStamps(d.Text, marks))
			}
		}
	}
	return join(stamped)
}

// join makes a stream. It adds no line end to a document that has one, since
// that would become part of a closing |+ string.
func join(documents [][]byte) []byte {
	var stream []byte
	for i, text := range documents {
		if i > 0 {
			stream = append(bytes.TrimSuffix(stream, []byte("\n")), "\n---\n"...)
		}
		stream = append(stream, text...)
	}
	return stream
}

// marks gives a stamp for the object at node, or for each item of a List. It
// fails on what kustomize would refuse without naming a line.
func (l *layer) marks(origin Origin, node *yaml.Node) (marks []mark, ok bool) {
	if node.Kind == yaml.AliasNode || node.Kind == 0 || node.Tag == yaml.NodeTagNull {
		return nil, true
	}
	if node.Kind != yaml.MappingNode {
		l.refuse(origin, origin.Line, "not a manifest: expected a map with apiVersion, kind and metadata")
		return nil, false
	}
	if len(node.Content) == 0 {
		return nil, true
	}
	kind := textAt(node, "kind")
	if _, items := document.Child(node, "items"); items != nil && strings.HasSuffix(kind, "List") {
		ok = true
		for i, item := range items.Content {
			at := origin
			at.Line, at.Within = origin.Document.Line+item.Line-1, slices.Concat(origin.Within, []string{"items", strconv.Itoa(i)})
			more, admitted := l.marks(at, item)
			marks, ok = append(marks, more...), ok && admitted
		}
		return marks, ok
	}
	switch local := textAt(node, "metadata", "annotations", konfig.IgnoredByKustomizeAnnotation); {
	case lacks(node, "kind"):
		l.refuse(origin, origin.Line, "kind is missing")
	case !lacks(node, "metadata", "name") || strings.HasSuffix(kind, "List"):
		return []mark{{key: node.Content[0], flow: node.Style&yaml.FlowStyle != 0, stamp: l.stamp(origin)}}, true
	case local == "" || local == "false":
		l.refuse(origin, origin.Line, kind+": metadata.name is missing, and kustomize needs one")
	}
	return nil, false
}

// textAt gives the scalar at path, or "".
func textAt(node *yaml.Node, path ...string) string {
	for _, step := range path {
		_, node = document.Child(node, step)
	}
	if node != nil && node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if node == nil {
		return ""
	}
	return node.Value
}

// lacks reports whether path has no value, and no merge key could give it one.
func lacks(node *yaml.Node, path ...string) bool {
	for _, step := range path {
		if _, merged := document.Child(node, "<<"); merged != nil {
			return false
		}
		_, node = document.Child(node, step)
	}
	return textAt(node) == ""
}

// nonTextKey finds a key such as 9000 or true under a node, which may be nil.
func nonTextKey(node *yaml.Node) *yaml.Node {
	if node == nil {
		return nil
	}
	for i, child := range node.Content {
		isKey := node.Kind == yaml.MappingNode && i%2 == 0
		if tag := child.ShortTag(); isKey && (tag == yaml.NodeTagInt || tag == yaml.NodeTagBool || tag == yaml.NodeTagFloat) {
			return child
		}
		if key := nonTextKey(child); key != nil {
			return key
		}
	}
	return nil
}
