// Package chart finds charts and renders them with Helm's own loader and engine. It writes only to its cache.
package chart

import (
	"bytes"
	"path/filepath"
	"strings"

	"helm.sh/helm/v4/pkg/chart/loader/archive"

	"kdag.dev/kdag/internal/input/fetch"
)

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

// File gives the content of one of the chart's files, or nil.
func (c *Chart) File(name string) []byte {
	for _, file := range c.files {
		if file.Name == name {
			return file.Data
		}
	}
	return nil
}

// Contents gives the content of each of the chart's files.
func (c *Chart) Contents() (all [][]byte) {
	for _, file := range c.files {
		all = append(all, file.Data)
	}
	return all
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
