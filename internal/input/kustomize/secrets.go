package kustomize

import (
	"encoding/base64"
	"net/url"
	"os"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kdag.dev/kdag/internal/input/document"
	"kdag.dev/kdag/internal/input/fetch"
	"kdag.dev/kdag/internal/model/redact"
)

// secrets gathers the secret values that kustomize reads, since its errors quote freely.
type secrets struct {
	values   []string
	envFiles []string // read again only if there is an error to show
}

// noteDocument takes the values of a Secret, of a List of them, of a JSON patch
// that may be for one, and of a SecretGenerator plugin.
func (s *secrets) noteDocument(node *yaml.Node) {
	_, items := document.Child(node, "items")
	path := textAt(node, "path")
	switch kind := textAt(node, "kind"); {
	case kind == "Secret":
		s.noteFields(node, "data", "stringData")
	case kind == "SecretGenerator":
		s.noteFields(node, "literals")
	case strings.HasPrefix(path, "/data") || strings.HasPrefix(path, "/stringData"):
		s.noteFields(node, "value")
	case node.Kind == yaml.SequenceNode:
		for _, item := range node.Content {
			s.noteDocument(item)
		}
	case items != nil && items.Kind == yaml.SequenceNode:
		s.noteDocument(items)
	}
}

func (s *secrets) noteFields(node *yaml.Node, fields ...string) {
	for _, field := range fields {
		if _, value := document.Child(node, field); value != nil {
			s.noteScalars(value)
		}
	}
}

func (s *secrets) noteScalars(node *yaml.Node) {
	s.notePairs([]string{textAt(node)})
	s.values = append(s.values, textAt(node))
	for i, child := range node.Content {
		if node.Kind != yaml.MappingNode || i%2 == 1 {
			s.noteScalars(child)
		}
	}
}

// notePairs takes the value of each KEY=VALUE, or all of it if it has no key.
func (s *secrets) notePairs(pairs []string) {
	for _, pair := range pairs {
		s.values = append(s.values, strings.Trim(pair[strings.Index(pair, "=")+1:], "\"'\r"))
	}
}

func (s *secrets) noteURL(address string) {
	if parsed, err := url.Parse(address); err == nil && parsed.User != nil && strings.HasPrefix(parsed.Scheme, "http") {
		s.values = append(s.values, parsed.User.String())
	}
}

// hide takes every known value out of message, in each form that it may have there.
func (s *secrets) hide(message string) string {
	for _, file := range s.envFiles {
		// Kustomize cannot have quoted a file that is unreadable or too large.
		if info, err := os.Stat(file); err == nil && info.Size() <= fetch.MaxFileBytes {
			if data, err := os.ReadFile(file); err == nil {
				s.notePairs(strings.Split(string(data), "\n"))
			}
		}
	}
	s.envFiles = nil
	values := slices.Clone(s.values)
	for _, value := range s.values {
		if decoded, err := base64.StdEncoding.DecodeString(value); err == nil {
			values = append(values, string(decoded))
		}
	}
	return redact.New(nil, values).Hide(message)
}
