package helmfile

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	yaml "go.yaml.in/yaml/v3"
)

// The templates of a helmfile itself, of its bases and of its environment's values files may fetch secrets.
// helmfile build prints those as plain values, so kdag finds their places in the templates, and looks there in what was printed.

var (
	// fetched matches a secret that a template has fetched, or a call that helmfile makes in a second pass, for a field such as "valuesTemplate".
	fetched  = regexp.MustCompile(regexp.QuoteMeta(secretMarker) + "|" + secretCall.String())
	fileName = regexp.MustCompile(`[^\s"',\[\]{}]*(\.gotmpl|\.ya?ml|/\*)`)
	// documentStart is where helmfile splits a file, before it renders each part.
	documentStart = regexp.MustCompile(`\n---\r?\n`)
)

// hideSecretsInBuilt adds the secrets among the values that helmfile build has printed to the hidden values.
// It goes on until it finds no more, because a template may compute one secret from another.
func (l *loader) hideSecretsInBuilt(states []*state) {
	l.hidden = slices.Compact(slices.Sorted(slices.Values(l.hidden)))
	for known := -1; known < len(l.hidden); {
		known = len(l.hidden)
		l.hidden = slices.Compact(slices.Sorted(slices.Values(slices.Concat(l.hidden, l.secretsInBuilt(states)))))
	}
}

func (l *loader) secretsInBuilt(states []*state) []string {
	var values []any
	var inEnvironment []place
	isValuesFile := func(p place) bool { _, ok := p.inEnvironmentValues(l.helm.Environment); return ok }
	for _, s := range states {
		environment := l.environmentOf(s, false)
		texts := l.outlinesOfHelmfile(s, environment)
		for _, secret := range findInOutlines(texts, fetched) {
			values = slices.Concat(values, s.releaseValuesAt(secret.place), s.environmentValuesAt(secret.place))
			if inList, ok := secret.place.inEnvironmentValues(l.helm.Environment); ok {
				inEnvironment = append(inEnvironment, inList.from(1))
			}
		}
		for _, file := range slices.Concat(l.filesNamed(s, texts, isValuesFile), l.helm.StateValuesFiles) {
			for _, secret := range findInOutlines(l.outlinesOfFile(s, file, environment), fetched) {
				inEnvironment = append(inEnvironment, secret.place)
			}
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
func (l *loader) outlinesOfHelmfile(s *state, environment environmentData) (all []string) {
	add := func(file string) {
		files := l.filesFrom(s, filepath.Dir(s.file), filepath.Dir(file))
		for _, part := range documentStart.Split(l.readOnce(file), -1) {
			for _, outline := range outlines(part, environment, files) {
				if all = append(all, outline); strings.Contains(outline, "readFile") { // helmfile makes this call in its second pass
					all = append(all, outlines(outline, environment, files)...)
				}
			}
		}
	}
	add(s.file)
	for _, base := range l.filesNamed(s, all, func(p place) bool { return p.keyAt(0) == "bases" }) {
		add(base)
	}
	return all
}

// filesNamed lists the files that a helmfile names at some places, given its outlines.
// It searches both those and what helmfile build has printed: an outline may lack a computed name, and the build keeps only the last document's lists.
func (l *loader) filesNamed(s *state, texts []string, isWanted func(place) bool) []string {
	files := map[string]bool{}
	for _, name := range findInOutlines(append(slices.Clip(texts), string(s.written.Text)), fileName) {
		if isWanted(name.place) {
			for _, file := range l.readableFiles(s, release{}, name.text) {
				files[file] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(files))
}

// inEnvironmentValues reports whether a place in a helmfile may be in a list of values for an environment, and gives the rest of the place.
func (p place) inEnvironmentValues(environment string) (rest place, ok bool) {
	switch {
	case p.keyAt(0) == "":
		return nil, true
	case p.keyAt(0) == "values":
		return p.from(1), true
	case p.keyAt(0) == "environments" && p.mayHaveKey(1, environment), p.keyAt(0) == "helmfiles":
		return p.from(3), p.mayHaveKey(2, "values")
	}
	return nil, false
}

// environmentValuesAt lists what may be at a place under "environments". Every environment counts, because a YAML alias may copy its values.
func (s *state) environmentValuesAt(p place) (values []any) {
	for name, e := range s.Environments {
		if p.keyAt(0) == "environments" && p.mayHaveKey(1, name) && p.mayHaveKey(2, "values") {
			values = append(values, p.from(3).valuesInEntries(e.Values)...)
		}
	}
	return values
}

// releaseValuesAt lists what may be at a place under "releases" or "templates".
func (s *state) releaseValuesAt(p place) (values []any) {
	if !p.mayHaveKey(0, "releases") && p.keyAt(0) != "templates" {
		return nil
	}
	for _, r := range s.Releases {
		if p.from(1).mayBeItem(r.Name) {
			values = append(values, r.valuesAt(p.from(2))...)
		}
	}
	// A YAML alias may copy a part of a template to any other place.
	var templates map[string]release
	if node := s.Others["templates"]; p.keyAt(0) == "templates" && node.Decode(&templates) == nil {
		for name, template := range templates {
			if p.mayHaveKey(1, name) {
				values = append(values, template.valuesAt(p.from(2))...)
			}
		}
	}
	return values
}

// valuesAt lists what may be at a place in a release. It looks only at the fields whose content kdag may print, and so not at the chart or the namespace.
// If the template computes the field's name, it looks at each such field except the hooks.
// If the place is the whole release, it looks at the hooks too.
func (r release) valuesAt(p place) []any {
	field, rest := strings.TrimSuffix(p.keyAt(0), "Template"), p.from(1)
	values := rest.valuesInEntries(map[string][]yaml.Node{"": slices.Concat(r.Values, r.Secrets, r.MergePatches, r.JSONPatches, r.Transformers),
		"values": r.Values, "secrets": r.Secrets, "strategicMergePatches": r.MergePatches, "jsonPatches": r.JSONPatches, "transformers": r.Transformers}[field])
	for _, set := range slices.Concat(r.Set, r.SetString) {
		if (field == "" || strings.HasPrefix(field, "set")) && rest.mayBeItem(set.Name) {
			values = append(values, set.Value, anyList(set.Values))
		}
	}
	for _, h := range r.Hooks {
		if len(p) == 0 || field == "hooks" && rest.mayHaveKey(1, "args") {
			values = append(values, anyList(h.Args))
		}
	}
	return values
}

// valuesInEntries is valuesIn for a list of maps and file names. It passes over the file names.
func (p place) valuesInEntries(entries []yaml.Node) (values []any) {
	for _, entry := range entries {
		var fields map[string]any
		if entry.Decode(&fields) == nil {
			values = append(values, p.from(1).valuesIn(fields)...)
		}
	}
	return values
}

func anyList(texts []string) (items []any) {
	for _, text := range texts {
		items = append(items, text)
	}
	return items
}
