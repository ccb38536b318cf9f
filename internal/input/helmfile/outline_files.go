package helmfile

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
)

// A template may compute the name that it gives to readFile, so an outline must guess the file.
// The first outlines take an unknown part of the name as a wildcard within one folder, and use the last value of each variable.
// A second set, the wide outlines, takes each changed variable as unknown, and searches all folders.
// Both sets count, because a wrongly guessed file can move a secret to the wrong place in an outline.

// templateFiles gives an outline the files that its template can read.
type templateFiles struct {
	// read gives the content of the files that match a pattern, as seen from the template's folder.
	read func(pattern string) []string
	// search gives the content of the files, in any folder, that have a secret and whose path matches.
	search func(path *regexp.Regexp) []string
}

// contentOf gives the content of the files that a name may stand for.
func (o *outliner) contentOf(name string) string {
	o.hasReadFile = true
	name = strings.ReplaceAll(name, secretMarker, unknown)
	if o.isWide && strings.Contains(strings.ReplaceAll(name, unknownName, ""), unknown) {
		return cmp.Or(strings.Join(o.files.search(pathsFor(name)), "\n"), unknown)
	}
	return cmp.Or(strings.Join(o.files.read(name), "\n"), unknown)
}

// pathsFor matches each path that may end in a name, if the unknown parts of the name can include folders.
func pathsFor(name string) *regexp.Regexp {
	parts := strings.Split(strings.ReplaceAll(name, unknownName, unknown), "../")
	tail := path.Clean("/" + parts[len(parts)-1])
	tail = strings.ToValidUTF8(tail[max(0, len(tail)-200):], unknown) // the pattern must compile, whatever the name is
	return regexp.MustCompile(strings.ReplaceAll(regexp.QuoteMeta(tail), regexp.QuoteMeta(unknown), ".*") + "$")
}

// forgetChangedKeys makes unknown each key that a call of set or merge may give another file name.
func forgetChangedKeys(function string, args []any) {
	target, isKnown := args[0].(map[string]any)
	if !isKnown {
		return
	}
	keys := []string{unknown}
	for key := range target {
		if function != "set" || slices.Contains([]string{key, unknown}, keyOf(args[1])) {
			keys = append(keys, key)
		}
	}
	for _, key := range keys {
		if !hasSecret(target[key]) {
			target[key] = unknown
		}
	}
}
