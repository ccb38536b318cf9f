package helmfile

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	yaml "go.yaml.in/yaml/v3"

	"kdag.dev/kdag/internal/input/fetch"
)

// The templates of a helmfile itself, of its bases and of its environment's values files may fetch secrets.
// helmfile build prints those as plain values, so kdag finds their places in the templates, and looks there in what was printed.

var (
	// fetched matches a secret that a template has fetched, or a call that is left for helmfile's second pass, as in valuesTemplate.
	fetched  = regexp.MustCompile(regexp.QuoteMeta(secretMarker) + `|\{\{.*\b(exec|envExec|fetchSecretValue|expandSecretRefs) `)
	fileName = regexp.MustCompile(`[\w./*-]*(\.gotmpl|\.ya?ml|/\*)`)
	// documentStart is where helmfile splits a file, before it renders each part.
	documentStart = regexp.MustCompile(`\n---\r?\n`)
)

// secretsInBuilt lists the secrets among the values that helmfile build has printed.
func (l *loader) secretsInBuilt(states []*state) []string {
	var values []any
	var inEnvironment []place
	for _, file := range l.helm.StateValuesFiles {
		inEnvironment = append(inEnvironment, l.placesInValues(file)...)
	}
	for _, s := range states {
		all := l.outlinesOfHelmfile(s)
		for _, outline := range all {
			for _, secret := range findInOutline(outline, fetched) {
				values = append(values, s.valuesAt(secret.place)...)
				if inList, ok := secret.place.inEnvironmentValues(l.helm.Environment); ok {
					inEnvironment = append(inEnvironment, inList.from(1))
				}
			}
		}
		isValuesFile := func(p place) bool { _, ok := p.inEnvironmentValues(l.helm.Environment); return ok }
		for _, file := range s.filesNamed(all, isValuesFile) {
			inEnvironment = append(inEnvironment, l.placesInValues(file)...)
		}
	}
	// A file may pass its environment's values on to a sub-helmfile.
	for _, s := range states {
		for _, p := range inEnvironment {
			values = append(values, p.valuesIn(s.RenderedValues)...)
		}
	}
	// A ref+ value is not resolved yet.
	return slices.DeleteFunc(mayBeSecret(values), secretRef.MatchString)
}

// outlinesOfHelmfile gives the outlines of a built file and of its bases.
// They are made without the environment, so that its ref+ values do not count as fetched.
func (l *loader) outlinesOfHelmfile(s *state) (all []string) {
	add := func(file string) {
		for _, part := range documentStart.Split(l.readOnce(file), -1) {
			all = append(all, outlines(part, nil, l.readerFrom(filepath.Dir(s.file), filepath.Dir(file)))...)
		}
	}
	add(s.file)
	for _, base := range s.filesNamed(all, func(p place) bool { return p.keyAt(0) == "bases" }) {
		add(base)
	}
	return all
}

// filesNamed lists the files that a helmfile names at some places. The outlines have those of all its documents, and what was built has the computed names.
func (s *state) filesNamed(outlines []string, isWanted func(place) bool) []string {
	files := map[string]bool{}
	for _, text := range append(slices.Clip(outlines), string(s.written.Text)) {
		for _, name := range findInOutline(text, fileName) {
			if isWanted(name.place) {
				for _, file := range s.filesOf(release{}, name.text) {
					files[file] = true
				}
			}
		}
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(files)), func(file string) bool { return !fetch.IsFile(file) })
}

// placesInValues lists where a file of environment values has a secret that it has fetched.
func (l *loader) placesInValues(file string) (places []place) {
	if !isTemplate(file) || !fetch.IsFile(file) {
		return nil
	}
	for _, outline := range outlines(l.readOnce(file), nil, l.readerFrom(filepath.Dir(file))) {
		for _, secret := range findInOutline(outline, fetched) {
			places = append(places, secret.place)
		}
	}
	return places
}

// inEnvironmentValues reports whether a place in a helmfile may be in a list of values for an environment, and gives the rest of it.
func (p place) inEnvironmentValues(environment string) (rest place, ok bool) {
	may := func(i int, key string) bool { return p.keyAt(i) == key || p.keyAt(i) == "" }
	switch {
	case p.keyAt(0) == "":
		return nil, true
	case p.keyAt(0) == "values":
		return p.from(1), true
	case p.keyAt(0) == "environments" && may(1, environment), p.keyAt(0) == "helmfiles":
		return p.from(3), may(2, "values")
	}
	return nil, false
}

// valuesAt lists what may be at a place of a helmfile, of all that is written in its releases and may reach a manifest or a plan.
func (s *state) valuesAt(p place) (values []any) {
	section, field, rest := p.keyAt(0), strings.TrimSuffix(p.keyAt(2), "Template"), p.from(3)
	if section != "releases" && section != "templates" && section != "" {
		return nil
	}
	for _, r := range s.Releases {
		if !p.from(1).mayBeItem(r.Name) {
			continue
		}
		for _, entry := range r.entriesOf(field) {
			var fields map[string]any
			if entry.Decode(&fields) == nil { // any other entry names a file
				values = append(values, rest.from(1).valuesIn(fields)...)
			}
		}
		for _, set := range slices.Concat(r.Set, r.SetString) {
			if (field == "" || strings.HasPrefix(field, "set")) && rest.mayBeItem(set.Name) {
				values = append(append(values, set.Value), anyList(set.Values)...)
			}
		}
		for _, h := range r.Hooks {
			if field == "hooks" {
				values = append(values, rest.from(1).valuesIn(map[string]any{"args": anyList(h.Args)})...)
			}
		}
	}
	return values
}

// entriesOf gives a field that is a list of files and maps. A field that the template computes is taken for values.
func (r release) entriesOf(field string) []yaml.Node {
	return map[string][]yaml.Node{"": r.Values, "values": r.Values,
		"strategicMergePatches": r.MergePatches, "jsonPatches": r.JSONPatches, "transformers": r.Transformers}[field]
}

func anyList(texts []string) (items []any) {
	for _, text := range texts {
		items = append(items, text)
	}
	return items
}
