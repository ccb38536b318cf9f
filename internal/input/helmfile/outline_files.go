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
		o.lost.addName(name)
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

var (
	withWildcards = strings.NewReplacer(secretMarker, unknown, unknownInFolder, unknown).Replace
	parentFolders = regexp.MustCompile(`^(\.\./)+`)
	// testFunctions give a boolean or a number, and so no path.
	testFunctions = strings.Fields("contains empty eq has hasKey hasPrefix hasSuffix isDir isFile kindIs len ne not regexMatch")
)

// afterEdit gives what is still known of the last argument of a function or a program that the outline does not follow. It adds the rest to o.lost.
// A template probably still reads the same files, and a path that leaves the template's folder may still lead to the same folder.
func (o *outliner) afterEdit(function string, args []any) string {
	if slices.Contains(testFunctions, function) {
		return unknown
	}
	if texts := printedAll(args); function == "replace" && len(args) == 3 && !strings.Contains(strings.Join(texts, ""), unknown) {
		return strings.ReplaceAll(texts[2], texts[0], texts[1])
	}
	kept, lost := splitAtEdit(args[len(args)-1])
	if strings.HasSuffix(kept, unknownInFolder) { // a rewrite may move the path to any folder
		o.lost.addRewrite(function, kept)
	}
	o.lost.addCall(function, append(slices.Clone(args[:len(args)-1]), lost)...)
	return kept
}

// splitAtEdit splits an unstructured value into what stands for it after an unknown edit, and the part that the outline loses.
func splitAtEdit(value any) (kept string, lost any) {
	text, isText := value.(string)
	folder, _ := path.Split(text)
	switch {
	case !isText:
		return unknown, value
	case strings.Contains(text, "{{"):
		return text, nil
	case path.IsAbs(text) && !strings.ContainsAny(text, " \n,;"): // one path, and not a list
		return folder + unknownInFolder, nil
	}
	parents := parentFolders.FindString(text)
	return parents + unknown, text[len(parents):]
}

// unlessBranched gives the outline of an include or a tpl. A wide outline gets unknown instead, if the result has branches and may be a file name.
// Text with a colon is YAML, and no file name. An outline joins all branches, and the joined text would name the wrong file.
func (o *outliner) unlessBranched(outline func() string) string {
	before := o.controlCount
	text := outline()
	if !o.isWide || o.controlCount == before || hasSecret(text) || strings.Contains(text, "{{") || strings.Contains(text, ":") {
		return text
	}
	o.lost.addValues(strings.ReplaceAll(text, unknown, " "))
	return unknown
}

// forgetChangedKeys marks as unknown each value that a call of set, setValueAtPath or merge may overwrite, unless it has a secret.
// It adds the arguments to o.lost.
// The call may be in a branch that is not taken, so a file name in the map may be the old one or the new one.
func (o *outliner) forgetChangedKeys(function string, args []any) {
	if function == "setValueAtPath" && len(args) == 3 {
		key, _, _ := strings.Cut(printed(args[0]), ".")
		function, args = "set", []any{args[2], key, args[1]}
	}
	if !changesFirst(function) || len(args) < 2 {
		return
	}
	o.lost.addValues(args...)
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
