package helmfile

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"kdag.dev/kdag/internal/input/chart"
	"kdag.dev/kdag/internal/model/redact"
)

var (
	// secretRef matches a reference to a secret store. In an outline, the name of the store may be unknown.
	secretRef = regexp.MustCompile(`ref\+\w*(://|\*)`)
	// secretCall matches a call that fetches a secret, in a template that is not rendered yet.
	secretCall = regexp.MustCompile(`\{\{([^}]*[^}.\w])?(exec|envExec|fetchSecretValue|expandSecretRefs)\b`)
)

// secretRefs lists the paths of the values that helmfile takes from a secret store or from a program.
func (l *loader) secretRefs(s *state, r release) (paths [][]string) {
	for _, entry := range r.Values {
		for _, file := range l.readableFiles(s, r, resolveAlias(entry).Value) {
			if isTemplate(file) {
				for _, secret := range findInOutlines(l.outlinesOfFile(s, file, s.environment), secretRef) {
					paths = append(paths, secret.place.path())
				}
			}
		}
		for _, text := range l.textsOf(s, r, entry) {
			if secretRef.MatchString(text) {
				values, _ := chart.ParseValues(&l.Fetcher.Budget, "", []byte(text)) // the release reports bad values
				paths = append(paths, refsIn(values, nil)...)
			}
		}
	}
	for _, set := range slices.Concat(r.Set, r.SetString) {
		name, _, _ := strings.Cut(set.Name, "[")
		paths = append(paths, refsIn(append(set.Values, set.Value), strings.Split(name, "."))...)
	}
	return paths
}

// mayBeSecret lists the texts in some unstructured values that must be hidden. Each value is a secret, or contains one.
func mayBeSecret(values []any) []string {
	return slices.Compact(slices.Sorted(slices.Values(redact.MayBeSecret(map[string]any{"secret": values}))))
}

// secretAt returns the value at a path of secretRefs, or nil if a later value has replaced it.
// The path may go on into a text that looks like YAML, and then the value is that text.
func secretAt(value any, path []string) any {
	for _, key := range path {
		if fields, isMap := value.(map[string]any); isMap {
			value = fields[key]
		}
	}
	return value
}

// hasRef reports whether an unstructured value has a ref+ value anywhere in it.
func hasRef(value any) bool { return hasText(value, secretRef.MatchString) }

// hasSecret reports whether an unstructured value has a ref+ value, or a call that fetches a secret if tpl renders it.
func hasSecret(value any) bool {
	return hasText(value, func(text string) bool { return secretRef.MatchString(text) || secretCall.MatchString(text) })
}

// hasText reports whether any scalar in an unstructured value passes a test.
func hasText(value any, test func(string) bool) bool {
	switch value := value.(type) {
	case string:
		return test(value)
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return hasText(item, test) })
	case map[string]any:
		return hasText(slices.Collect(maps.Values(value)), test)
	}
	return test(fmt.Sprint(value))
}

// refsIn lists the paths of the ref+ values in a value that is itself at a path. A list counts as one value.
func refsIn(value any, path []string) (paths [][]string) {
	if fields, isMap := value.(map[string]any); isMap {
		for key, item := range fields {
			paths = append(paths, refsIn(item, append(slices.Clip(path), key))...)
		}
	} else if hasRef(value) {
		return [][]string{path}
	}
	return paths
}
