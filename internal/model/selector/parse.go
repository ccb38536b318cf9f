package selector

import (
	"fmt"
	"slices"
	"strings"

	"kdag.dev/kdag/object"
)

// Parse reads a selector as typed: an object, a kind, a folder that starts with
// a dot or ends with a slash, or a comma list of key=value terms.
func Parse(text string) (Selector, error) {
	switch {
	case strings.Contains(text, "="):
		return parseTerms(text)
	case strings.HasPrefix(text, ".") || strings.HasSuffix(text, "/"):
		return Selector{Source: text}, nil
	case text != "" && !strings.Contains(text, "/"):
		return Selector{Kind: text}, nil
	}
	return ParseObject(text)
}

// ParseObject reads kind/name, namespace/kind/name or a full ID.
func ParseObject(text string) (Selector, error) {
	parts := strings.Split(text, "/")
	id, err := object.ParseID(text)
	switch {
	// A namespace is never empty or dotted, which tells it from a group.
	case err == nil && (len(parts) == 5 || id.Group == "" || strings.Contains(id.Group, ".")):
		return Selector{Group: id.Group, Kind: id.Kind, Namespace: id.Namespace, Name: id.Name}, nil
	case slices.Contains(parts, ""):
	case len(parts) == 2:
		return Selector{Kind: parts[0], Name: parts[1]}, nil
	case len(parts) == 3:
		return Selector{Namespace: parts[0], Kind: parts[1], Name: parts[2]}, nil
	}
	return Selector{}, fmt.Errorf("%q does not name an object: write KIND/NAME or NAMESPACE/KIND/NAME", text)
}

func parseTerms(text string) (Selector, error) {
	s := Selector{Labels: map[string]string{}, Annotations: map[string]string{}}
	fields := map[string]*string{"group": &s.Group, "kind": &s.Kind, "namespace": &s.Namespace,
		"ns": &s.Namespace, "name": &s.Name, "source": &s.Source, "release": &s.Release}
	for term := range strings.SplitSeq(text, ",") {
		key, value, _ := strings.Cut(strings.TrimSpace(term), "=")
		annotation, isAnnotation := strings.CutPrefix(key, "annotation:")
		switch {
		case key == "" || value == "" || strings.HasSuffix(key, "!"):
			return Selector{}, fmt.Errorf("%q in selector %q is not KEY=VALUE", term, text)
		case fields[key] != nil:
			*fields[key] = value
		case isAnnotation:
			s.Annotations[annotation] = value
		default:
			s.Labels[strings.TrimPrefix(key, "label:")] = value
		}
	}
	return s, nil
}
