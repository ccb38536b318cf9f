package record

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"kdag.dev/kdag/internal/model/redact"
	"kdag.dev/kdag/object"
)

// elsewhere stands for the text of a template that is stored with an object of another namespace.
const elsewhere = "\x00"

// withoutTemplateOf takes out of a release all that may repeat the secret values of an object whose
// namespace is not the release's. It returns the texts that are to be stored with that object.
func withoutTemplateOf(release *object.Release, m Manifest, hider *redact.Hider) (_ *object.Release, moved map[string]string) {
	rest := *release
	rest.Templates, rest.Values, rest.Notes, moved = maps.Clone(release.Templates), nil, hider.Hide(release.Notes), map[string]string{}
	rest.Generated, rest.Traced = nil, false
	for name, text := range release.Templates {
		// A file's path has the chart's folder where a template's name has the chart's name.
		if _, within, _ := strings.Cut(name, "/"); text != elsewhere && strings.HasSuffix(filepath.ToSlash(m.File), within) {
			rest.Templates[name], moved[name] = elsewhere, text
		}
	}
	if len(moved) == 0 && !HasTemplatesElsewhere(release) {
		moved = release.Templates // a kustomization has changed the object's source
		for name := range moved {
			rest.Templates[name] = elsewhere
		}
	}
	return &rest, moved
}

// HasTemplatesElsewhere reports a release that was read without some blob that has one of its templates.
func HasTemplatesElsewhere(release *object.Release) bool {
	return slices.Contains(slices.Collect(maps.Values(release.Templates)), elsewhere)
}

func restoreTemplates(releases map[string]*object.Release, objects []Manifest) {
	for i, m := range objects {
		if release := releases[m.Release.String()]; release != nil && release.Templates != nil {
			maps.Copy(release.Templates, m.Templates)
		}
		objects[i].Templates = nil
	}
}
