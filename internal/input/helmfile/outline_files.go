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
	// search looks in all folders for a name that has unknown parts.
	search func(name string) searchResult
}

// contentOf gives the content of the files that a name may stand for.
func (o *outliner) contentOf(name string) string {
	o.hasReadFile = true
	isFromProgram := strings.HasPrefix(name, secretMarker)
	_, afterFolder, isFolderGuessed := strings.Cut(name, unknownInFolder)
	withWildcards := strings.NewReplacer(secretMarker, unknown, unknownInFolder, unknown).Replace
	name = withWildcards(name)
	if !o.isWide || !strings.Contains(strings.ReplaceAll(name, unknownName, ""), unknown) {
		return cmp.Or(strings.Join(o.files.read(name), "\n"), unknown)
	}
	names := []string{name}
	if isFolderGuessed {
		names = append(names, withWildcards(unknown+afterFolder))
	}
	var texts []string
	for _, name := range names {
		found := o.files.search(name)
		texts = append(texts, found.texts...)
		// A program can name a file anywhere on the machine.
		o.hasUnreadFile = o.hasUnreadFile || found.isIncomplete || isFromProgram
	}
	content := strings.Join(texts, "\n")
	o.spent += len(content)
	return cmp.Or(content, unknown)
}

// unknownInFolder stands for the rest of an edited path. The edit may have changed the folder before it too, so both cases are searched.
const unknownInFolder = unknown + "!"

var parentFolders = regexp.MustCompile(`^(\.\./)+`)

// afterEdit gives what is still known of a text that an unknown function or a program has edited.
// A template probably still reads the same files, and a path that leaves the template's folder may still lead to the same folder.
func afterEdit(text string) string {
	if strings.Contains(text, "{{") {
		return text
	} else if folder, _ := path.Split(text); path.IsAbs(text) {
		return folder + unknownInFolder
	}
	return parentFolders.FindString(text) + unknown
}

// forgetChangedKeys marks as unknown each value that a call of set or merge may overwrite, unless it has a secret.
// The call may be in a branch that is not taken, so a file name in the map may be the old one or the new one.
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
