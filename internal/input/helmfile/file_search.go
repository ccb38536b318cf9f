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

// The most files and folders that all searches together list, and the most bytes that they read.
// The searched files do not count against the input's limit, because most are not input.
const (
	searchedFilesLimit = 200_000
	searchedBytesLimit = 200 << 20
)

// A fileSearch finds the files that a name with unknown parts may stand for. It caches its listings and the files that it reads.
type fileSearch struct {
	// listed has the files in and below each folder.
	listed map[string][]string
	// texts has the content of each file that was read, or "" if the file has no secret.
	texts map[string]string
	// results has the result for each name and its folders.
	results   map[string]searchResult
	fileCount int
	byteCount int64
}

type searchResult struct {
	// texts has the content of the matching files that have a secret.
	texts []string
	// isIncomplete is set if the file may be one that was not read.
	isIncomplete bool
}

func newFileSearch() *fileSearch {
	return &fileSearch{listed: map[string][]string{}, texts: map[string]string{}, results: map[string]searchResult{}}
}

// find searches for a name that may start from any of some folders.
func (f *fileSearch) find(name string, folders []string) searchResult {
	key := name + "\x00" + strings.Join(folders, "\x00")
	if result, exists := f.results[key]; exists {
		return result
	}
	knownStart, _, _ := strings.Cut(name, unknown)
	knownFolder, _ := path.Split(knownStart)
	files, paths, pathsBelowStart := map[string]bool{}, pathsFor(name), pathsFor(name[len(knownFolder):])
	for _, folder := range folders {
		f.addMatches(files, cmp.Or(fetch.CheckoutAround(folder), folder), paths)
		if knownFolder == "" {
			continue
		}
		start := fetch.RealPath(fetch.PathFrom(folder, knownFolder)) // it may be outside the checkout, or a link
		if start == filepath.Dir(start) {                            // the whole file system
			return searchResult{isIncomplete: true}
		}
		f.addMatches(files, start, pathsBelowStart)
	}
	// If the name may start anywhere, and nothing here matches, the file is in another folder.
	result := searchResult{isIncomplete: f.fileCount > searchedFilesLimit || knownStart == "" && len(files) == 0}
	for _, file := range slices.Sorted(maps.Keys(files)) {
		if text, isRead := f.secretTextOf(file); !isRead {
			result.isIncomplete = true
		} else if text != "" {
			result.texts = append(result.texts, text)
		}
	}
	f.results[key] = result
	return result
}

// addMatches adds the files in and below a folder whose path matches.
func (f *fileSearch) addMatches(files map[string]bool, folder string, paths *regexp.Regexp) {
	folder = fetch.RealPath(folder)
	if _, exists := f.listed[folder]; !exists {
		var listed []string
		// Errors are ignored: helmfile reports a file that it needs and cannot read.
		_ = filepath.WalkDir(folder, func(file string, entry fs.DirEntry, err error) error {
			switch f.fileCount++; {
			case f.fileCount > searchedFilesLimit:
				return fs.SkipAll
			case err == nil && !entry.IsDir():
				listed = append(listed, file)
			case err == nil && entry.Name() == ".git":
				return fs.SkipDir
			}
			return nil
		})
		f.listed[folder] = listed
	}
	for _, file := range f.listed[folder] {
		if paths.MatchString(filepath.ToSlash(file)) {
			files[file] = true
		}
	}
}

// secretTextOf gives the content of a text file that has a secret, or else "". isRead is false if reading the file would exceed searchedBytesLimit.
// A binary file, such as helmfile itself, may contain "ref+", but YAML cannot include it without an encoding.
func (f *fileSearch) secretTextOf(file string) (text string, isRead bool) {
	if text, exists := f.texts[file]; exists {
		return text, true
	}
	if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
		if f.byteCount+info.Size() > searchedBytesLimit {
			return "", false
		}
		f.byteCount += info.Size()
		if content, _ := os.ReadFile(file); !slices.Contains(content, 0) && hasSecret(string(content)) {
			text = string(content)
		}
	}
	f.texts[file] = text
	return text, true
}

// pathsFor gives a pattern for the paths that a name may stand for. It matches the end of a path, and each unknown part matches any text, slashes too.
func pathsFor(name string) *regexp.Regexp {
	parts := strings.Split(strings.ReplaceAll(name, unknownName, unknown), "../")
	tail := path.Clean("/" + parts[len(parts)-1])
	tail = strings.ToValidUTF8(tail[max(0, len(tail)-200):], unknown) // the pattern must compile, whatever the name is
	return regexp.MustCompile(strings.ReplaceAll(regexp.QuoteMeta(tail), regexp.QuoteMeta(unknown), ".*") + "$")
}
