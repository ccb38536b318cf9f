package helmfile

import (
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"kdag.dev/kdag/internal/input/fetch"
)

// This file reads what the search for secrets needs: the files that a helmfile names, and its environment.

// readableFiles lists the files for a name in a helmfile. For a remote file, it lists the downloaded files that have the same base name.
func (l *loader) readableFiles(s *state, r release, name string) []string {
	files := s.filesOf(r, name)
	if address, _, _ := strings.Cut(name, "?"); isRemote(name) && l.downloads != "" {
		_ = filepath.WalkDir(l.downloads, func(file string, _ fs.DirEntry, _ error) error { // there may be no such folder
			if strings.HasSuffix(filepath.ToSlash(file), "/"+path.Base(strings.ReplaceAll(address, "@", "/"))) {
				files = append(files, file)
			}
			return nil
		})
	}
	return slices.DeleteFunc(files, func(file string) bool { return !fetch.IsFile(file) })
}

// outlinesOfFile gives the outlines of a template. Any other file is its own outline.
func (l *loader) outlinesOfFile(s *state, file string, environment environmentData) []string {
	switch {
	case !fetch.IsFile(file): // a pipe must not be read twice
		return nil
	case !isTemplate(file):
		return []string{l.readOnce(file)}
	}
	return outlines(l.readOnce(file), environment, l.filesFrom(s, filepath.Dir(file)))
}

// filesFrom gives the files that a template of a helmfile can read, if its file names start from any of some folders.
func (l *loader) filesFrom(s *state, folders ...string) templateFiles {
	folders = slices.Compact(folders)
	read := func(pattern string) (texts []string) {
		for _, folder := range folders {
			files, _ := filepath.Glob(fetch.PathFrom(folder, pattern)) // a bad pattern matches nothing
			for _, name := range slices.DeleteFunc(files, func(name string) bool { return !fetch.IsFile(name) }) {
				texts = append(texts, l.readOnce(name))
			}
		}
		return texts
	}
	search := func(name string) searchResult {
		return l.search.find(name, append([]string{filepath.Dir(s.file)}, folders...))
	}
	return templateFiles{read, search}
}

func (l *loader) readOnce(file string) string {
	if _, isRead := l.fileTexts[file]; !isRead {
		text, _ := l.Fetcher.ReadFile(file) // helmfile reports a file that it needs and cannot read
		l.fileTexts[file] = string(text)
	}
	return l.fileTexts[file]
}

// environmentOf gives a file's environment for an outline. Each hidden value counts as a secret there, so that what a template computes from it does too.
// withRefs says whether a ref+ value also counts. It does not in the helmfile's own templates, where it is only a text until fetchSecretValue resolves it.
func (l *loader) environmentOf(s *state, withRefs bool) environmentData {
	hidden := map[string]bool{}
	for _, value := range mayBeSecret(anyList(l.hidden)) {
		hidden[value] = true
	}
	values := copyValue(s.RenderedValues, func(text string) string {
		if hidden[text] {
			return secretMarker
		} else if !withRefs && secretRef.MatchString(text) && !secretCall.MatchString(text) {
			return unknown
		}
		return text
	})
	return environmentData{l.helm.Environment, values}
}
