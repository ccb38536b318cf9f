// Package selector picks objects out of the input, for flags, annotations and the config.
package selector

import (
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/object"
)

// A Selector matches the objects that meet all of its fields that are set.
// Namespace, Name, Release and the values of Labels and Annotations may hold * and ?.
type Selector struct {
	Group       string            `json:"group"`
	Kind        string            `json:"kind"`
	Namespace   string            `json:"namespace"`
	Name        string            `json:"name"`
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
	// Source is a file or a folder that the object came from.
	Source string `json:"source"`
	// Release is a Helm release, as NAME or NAMESPACE/NAME.
	Release string `json:"release"`
}

// MatchesID tests the fields that an ID has.
func (s Selector) MatchesID(id object.ID) bool {
	return (s.Group == "" || s.Group == id.Group) && (s.Kind == "" || KindMatches(s.Kind, id)) &&
		(s.Namespace == "" || like(s.Namespace, id.Namespace)) && (s.Name == "" || like(s.Name, id.Name))
}

// Matches tests every field.
func (s Selector) Matches(obj *object.Object) bool {
	return s.MatchesID(obj.ID) &&
		hasAll(field.Map(obj.Object, "metadata", "labels"), s.Labels) &&
		hasAll(field.Map(obj.Object, "metadata", "annotations"), s.Annotations) &&
		(s.Release == "" || inRelease(obj, s.Release)) &&
		(s.Source == "" || within(obj.Source.File, s.Source) || within(obj.Source.Base, s.Source))
}

// String gives the form that Parse reads.
func (s Selector) String() string {
	var terms []string
	fields := [][2]string{{"group", s.Group}, {"kind", s.Kind}, {"namespace", s.Namespace}, {"name", s.Name}, {"source", s.Source}, {"release", s.Release}}
	for _, term := range fields {
		if term[1] != "" {
			terms = append(terms, term[0]+"="+term[1])
		}
	}
	for _, key := range slices.Sorted(maps.Keys(s.Labels)) {
		terms = append(terms, fmt.Sprintf("label:%s=%s", key, s.Labels[key]))
	}
	for _, key := range slices.Sorted(maps.Keys(s.Annotations)) {
		terms = append(terms, fmt.Sprintf("annotation:%s=%s", key, s.Annotations[key]))
	}
	return strings.Join(terms, ",")
}

// inRelease also takes the label named release, except from a chart that kdag
// rendered. There the label often names another release: the Prometheus that is to scrape it.
func inRelease(obj *object.Object, pattern string) bool {
	release := obj.Release
	if release != nil && (like(pattern, release.Name) || like(pattern, release.String())) {
		return true
	}
	return (release == nil || release.Prerendered()) && hasAll(field.Map(obj.Object, "metadata", "labels"), map[string]string{"release": pattern})
}

func like(pattern, text string) bool {
	if pattern == text || pattern == "*" {
		return true
	}
	matched, err := path.Match(pattern, text)
	return matched && err == nil
}

func hasAll(have map[string]any, want map[string]string) bool {
	for key, pattern := range want {
		if value, ok := have[key].(string); !ok || !like(pattern, value) {
			return false
		}
	}
	return true
}

func within(file, folder string) bool {
	if file == "" {
		return false
	}
	if filepath.IsAbs(file) != filepath.IsAbs(folder) || strings.HasPrefix(folder, "..") {
		// Abs fails only with no working directory, and then nothing is within anything.
		file, _ = filepath.Abs(file)
		folder, _ = filepath.Abs(folder)
	}
	relative, err := filepath.Rel(folder, file)
	return err == nil && filepath.IsLocal(relative)
}
