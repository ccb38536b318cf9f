package kustomize

import (
	"bytes"
	"regexp"

	yaml12 "go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kdag.dev/kdag/internal/input/document"
)

var placeholder = regexp.MustCompile(`\$\([\w.-]+\)`)

// literalSelectors keeps older trees building. Since kustomize 5.8 the name that
// a replacement selects is a pattern, and as one, $(name) can match nothing.
func literalSelectors(text []byte) []byte {
	if !bytes.Contains(text, []byte("select")) || !placeholder.Match(text) {
		return text
	}
	var documents [][]byte
	for _, d := range document.Split(text) {
		adjusted := d.Text
		var root yaml.Node
		if yaml12.Unmarshal(d.Text, &root) == nil && quoteSelectors(&root) {
			if written, err := yaml12.Marshal(&root); err == nil {
				adjusted = written
			}
		}
		documents = append(documents, adjusted)
	}
	return join(documents)
}

func quoteSelectors(node *yaml.Node) (changed bool) {
	for _, child := range node.Content {
		changed = quoteSelectors(child) || changed
	}
	_, selected := document.Child(node, "select")
	if node.Kind != yaml.MappingNode || selected == nil {
		return changed
	}
	selectors := []*yaml.Node{selected}
	if _, rejected := document.Child(node, "reject"); rejected != nil {
		selectors = append(selectors, rejected.Content...)
	}
	for _, selector := range selectors {
		for _, field := range []string{"name", "namespace"} {
			if _, name := document.Child(selector, field); name != nil && placeholder.MatchString(name.Value) {
				name.Value, changed = regexp.QuoteMeta(name.Value), true
			}
		}
	}
	return changed
}
