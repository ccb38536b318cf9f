package picture

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// pageTitle is the title that was asked for, or else names the input and the focus, so that a reader can tell two tabs apart.
func (d *drawing) pageTitle() string {
	if d.options.Title != "" {
		return d.title
	}
	words := []string{inputOf(d.steps)}
	if d.options.Focus != (object.ID{}) {
		words = append(words, "around "+d.options.Focus.Short())
	}
	words = append(words, cmp.Or(d.title, "kdag graph"))
	return text(strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " · "))
}

// inputOf names the one file that the steps come from, or the folder that holds all of their files, or else the first file and a count.
func inputOf(steps []planner.Step) string {
	files := slices.DeleteFunc(distinct(steps, inputFile), func(file string) bool { return file == "" })
	switch len(files) {
	case 0:
		return ""
	case 1:
		return pathEnd(files[0])
	}
	// The files are sorted, so what the first and the last share is shared by all.
	first, last := files[0], files[len(files)-1]
	for end := strings.LastIndex(first, "/"); end > 0; end = strings.LastIndex(first[:end], "/") {
		if strings.HasPrefix(last, first[:end+1]) {
			return pathEnd(first[:end])
		}
	}
	return pathEnd(first) + " and " + count(len(files)-1, "more file")
}

// pathEnd keeps the last two elements of a path, because a tab shows only the start of a title.
func pathEnd(path string) string {
	elements := strings.Split(path, "/")
	return strings.Join(elements[max(0, len(elements)-2):], "/")
}

// inputFile is the helmfile or the chart of a step's release, or else the file of its object.
func inputFile(s planner.Step) string {
	file := sourceOf(s).File
	if inRelease(s) {
		file = cmp.Or(s.Object.Release.Source.File, file)
	}
	return filepath.ToSlash(file)
}
