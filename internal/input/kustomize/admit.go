package kustomize

import (
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kdag.dev/kdag/internal/input/document"
)

// admitAll holds a file that configures kustomize to the limits, since kustomize
// expands aliases without any. Bad syntax is a fault only if it must be YAML.
func (l *layer) admitAll(file Origin, text []byte, mustParse bool) bool {
	admitted := true
	for _, d := range document.Split(text) {
		root, err := l.admit(d)
		if err == nil {
			err = l.admitInline(d, root)
		}
		if err != nil && (mustParse || err.OverLimit) {
			l.refuse(file, err.Line, err.Message)
			admitted = false
		}
	}
	return admitted
}

func (l *layer) admit(d *document.Document) (*yaml.Node, *document.Error) {
	if err := l.options.Fetcher.Admit(d); err != nil {
		return nil, err
	}
	root, err := d.Root()
	if err == nil {
		l.secrets.noteDocument(root)
	}
	return root, err
}

// admitInline does the same for patches and plugins that are written as strings.
func (l *layer) admitInline(d *document.Document, node *yaml.Node) *document.Error {
	if node.Kind == yaml.ScalarNode && strings.ContainsAny(node.Value, "\n[{") {
		for _, inline := range document.Split([]byte(node.Value)) {
			if _, err := l.admit(inline); err != nil && err.OverLimit {
				err.Line = d.Line + node.Line - 1
				return err
			}
		}
	}
	for _, child := range node.Content {
		if err := l.admitInline(d, child); err != nil {
			return err
		}
	}
	return nil
}
