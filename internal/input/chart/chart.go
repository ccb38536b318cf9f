// Package chart finds charts and renders them with Helm's own loader and engine. It writes only to its cache.
package chart

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
	"helm.sh/helm/v4/pkg/ignore"

	"kdag.dev/kdag/internal/input/fetch"
)

// The limits on a chart with all its subcharts. docs/input.md states them.
const (
	maxChartBytes = 100 << 20
	maxNesting    = 20
)

var errTooDeep = fmt.Errorf("subcharts are nested more than %d deep; does a chart depend on itself?", maxNesting)

// A Chart is the files of a chart and of its subcharts, with no archive left among them.
type Chart struct {
	// Shown is the chart's folder, archive or address, as the user would name it.
	Shown string
	files []*archive.BufferedFile
}

// An Error is a fault at a place. Line is 0 when unknown.
type Error struct {
	File    string
	Line    int
	Message string
}

func (e *Error) Error() string { return e.File + ": " + e.Message }

// An unpacker reads one chart. Helm's own limit holds for each archive alone, and so not for nested ones.
type unpacker struct {
	fetch.Allowance
	ctx context.Context
}

// folder reads a chart's folder, less what its .helmignore names.
func (u *unpacker) folder(root string) ([]*archive.BufferedFile, error) {
	rules, err := ignore.ParseFile(filepath.Join(root, ignore.HelmIgnore))
	if errors.Is(err, fs.ErrNotExist) {
		rules, err = ignore.Empty(), nil
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", ignore.HelmIgnore, err)
	}
	rules.AddDefaults()
	files, err := u.walk(root, "", rules)
	if err != nil {
		return nil, err
	}
	return u.expand(files, 0)
}

// walk follows links, as Helm does. The system ends a loop of them with an error.
func (u *unpacker) walk(root, folder string, rules *ignore.Rules) (files []*archive.BufferedFile, err error) {
	entries, err := os.ReadDir(filepath.Join(root, folder))
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		name := path.Join(folder, entry.Name())
		info, err := os.Stat(filepath.Join(root, name))
		switch {
		case err != nil:
			return nil, err
		case rules.Ignore(name, info):
		case info.IsDir():
			more, err := u.walk(root, name, rules)
			if err != nil {
				return nil, err
			}
			files = append(files, more...)
		case !info.Mode().IsRegular():
			return nil, fmt.Errorf("%s is not a regular file", name)
		default:
			if err := u.Spend(info.Size()); err != nil {
				return nil, err
			}
			data, err := os.ReadFile(filepath.Join(root, name))
			if err != nil {
				return nil, err
			}
			files = append(files, &archive.BufferedFile{Name: name, Data: bytes.TrimPrefix(data, []byte("\uFEFF"))})
		}
	}
	return files, nil
}

func (u *unpacker) archive(data []byte, depth int) ([]*archive.BufferedFile, error) {
	if depth > maxNesting {
		return nil, errTooDeep
	}
	if err := u.EachEntry(u.ctx, bytes.NewReader(data), nil); err != nil {
		return nil, err
	}
	files, err := archive.LoadArchiveFiles(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	return u.expand(files, depth)
}

// archiveSuffix ends the name of a folder that stands for an archive.
const archiveSuffix = "-tgz"

// expand puts a folder in the place of each subchart's archive.
func (u *unpacker) expand(files []*archive.BufferedFile, depth int) (expanded []*archive.BufferedFile, err error) {
	for _, file := range files {
		if !isSubchartArchive(file.Name) {
			expanded = append(expanded, file)
			continue
		}
		inner, err := u.archive(file.Data, depth+1)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file.Name, err)
		}
		expanded = append(expanded, under(strings.TrimSuffix(file.Name, ".tgz")+archiveSuffix, inner)...)
	}
	return expanded, nil
}

// isSubchartArchive matches charts/NAME.tgz, in a chart or in any of its subcharts.
func isSubchartArchive(name string) bool {
	rest, ok := strings.CutPrefix(name, "charts/")
	if !ok || strings.IndexAny(rest, "_.") == 0 {
		return false
	}
	if _, inner, nested := strings.Cut(rest, "/"); nested {
		return isSubchartArchive(inner)
	}
	return path.Ext(rest) == ".tgz"
}

func under(folder string, files []*archive.BufferedFile) []*archive.BufferedFile {
	moved := make([]*archive.BufferedFile, len(files))
	for i, file := range files {
		moved[i] = &archive.BufferedFile{Name: folder + "/" + file.Name, Data: file.Data}
	}
	return moved
}

// File gives the content of one of the chart's files, or nil.
func (c *Chart) File(name string) []byte {
	for _, file := range c.files {
		if file.Name == name {
			return file.Data
		}
	}
	return nil
}

// fault gives an error about one of the chart's files, or with no name about the chart.
func (c *Chart) fault(name string, line int, message string) *Error {
	return &Error{File: c.path(name), Line: line, Message: message}
}

func (c *Chart) path(name string) string {
	if strings.Contains(c.Shown, "://") {
		return strings.TrimSuffix(c.Shown+"/"+name, "/")
	}
	return filepath.Join(c.Shown, name)
}

// lineWith gives the first line of one of the chart's files that has a word, or 0.
func (c *Chart) lineWith(name, word string) int {
	before, _, found := bytes.Cut(c.File(name), []byte(word))
	if !found {
		return 0
	}
	return 1 + bytes.Count(before, []byte("\n"))
}

// IsChart reports whether a path is a chart's folder or archive, or an address of one.
func IsChart(location string) bool {
	name := fetch.ShownURL(location)
	return IsOCI(location) || strings.HasSuffix(name, ".tgz") || strings.HasSuffix(name, ".tar.gz") ||
		location != "" && fetch.IsFile(filepath.Join(location, "Chart.yaml"))
}
