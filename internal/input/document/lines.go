package document

import (
	"bytes"
	"strconv"
	"weak"

	yaml12 "go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// Root gives the document's syntax tree, whose lines count from the document's
// start. Callers must not change it, and should not keep it.
func (d *Document) Root() (*yaml.Node, *Error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if root := d.tree.Value(); root != nil {
		return root, nil
	}
	root := &yaml.Node{}
	if err := yaml12.Unmarshal(d.Text, root); err != nil {
		// Both parsers should blame the same line, and this one is the less exact.
		if _, exact := d.parse(); exact != nil {
			err = exact
		}
		return nil, d.explain(err)
	}
	if len(root.Content) > 0 {
		root = root.Content[0]
	}
	if tooDeep(root, 0) {
		return nil, d.explain(errTooDeep)
	}
	d.tree = weak.Make(root)
	return root, nil
}

// LineOf gives the line of the field at path, or of the nearest one above it.
// A list item is named by its index.
func (d *Document) LineOf(path ...string) int {
	if len(path) == 0 {
		return d.Line
	}
	node, err := d.Root()
	if err != nil {
		return d.Line
	}
	line := 1
	for _, step := range path {
		start, value := Child(node, step)
		if value == nil {
			break
		}
		line, node = start.Line, value
	}
	return d.Line + line - 1
}

// OnlyLineWith gives the line of word if it occurs exactly once. It parses nothing.
func (d *Document) OnlyLineWith(word string) (line int, ok bool) {
	before, after, found := bytes.Cut(d.Text, []byte(word))
	if !found || bytes.Contains(after, []byte(word)) {
		return 0, false
	}
	return d.lineAt(len(before)), true
}

// Child gives a field or an item of node, and the node where it starts: its key,
// or the item itself. Both are nil if there is none.
func Child(node *yaml.Node, step string) (start, value *yaml.Node) {
	if node == nil {
		return nil, nil
	}
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if node.Kind == yaml.SequenceNode {
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(node.Content) {
			return node.Content[i], node.Content[i]
		}
		return nil, nil
	}
	// From the end, because the last of two equal keys is the one that counts.
	for i := len(node.Content) - 2; i >= 0; i -= 2 {
		if node.Content[i].Value == step {
			return node.Content[i], node.Content[i+1]
		}
	}
	return nil, nil
}

func (d *Document) lineAt(offset int) int {
	return d.Line + countLines(d.Text[:max(offset, 0)])
}

func (d *Document) offsetOf(line int) (offset int) {
	for range line - d.Line {
		offset += bytes.IndexByte(d.Text[offset:], '\n') + 1
	}
	return offset
}
