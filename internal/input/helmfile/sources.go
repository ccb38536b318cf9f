package helmfile

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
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
	search := func(paths *regexp.Regexp) (texts []string) {
		found := map[string]string{}
		for _, folder := range append([]string{filepath.Dir(s.file)}, folders...) {
			maps.Copy(found, l.filesWithSecrets(folder))
		}
		for _, file := range slices.Sorted(maps.Keys(found)) {
			if paths.MatchString(filepath.ToSlash(file)) {
				texts = append(texts, found[file])
			}
		}
		return texts
	}
	return templateFiles{read, search}
}

// searchedSize is the size of the largest file that filesWithSecrets reads. It is the limit of a ConfigMap.
const searchedSize = 1 << 20

// filesWithSecrets gives the text of each file that has a secret, by path. It searches the git checkout around a folder, or else the folder.
// It skips Markdown, which may quote a ref+ value. The files do not count against the input's limit, because most are not input.
func (l *loader) filesWithSecrets(folder string) map[string]string {
	top := fetch.RealPath(cmp.Or(fetch.CheckoutAround(folder), folder))
	if l.secretFiles[top] == nil {
		l.secretFiles[top] = map[string]string{}
		_ = filepath.WalkDir(top, func(file string, entry fs.DirEntry, _ error) error { // helmfile reports a file that it needs and cannot read
			if entry != nil && entry.IsDir() && entry.Name() == ".git" {
				return fs.SkipDir
			}
			if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() && info.Size() <= searchedSize && filepath.Ext(file) != ".md" {
				if text, _ := os.ReadFile(file); hasSecret(string(text)) {
					l.secretFiles[top][file] = string(text)
				}
			}
			return nil
		})
	}
	return l.secretFiles[top]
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
