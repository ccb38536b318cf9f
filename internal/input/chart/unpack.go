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

// An unpacker reads one chart. Helm's own limit holds for each archive alone, and so not for nested ones.
type unpacker struct {
	fetch.Allowance
	ctx context.Context
}

func newUnpacker(ctx context.Context) *unpacker {
	return &unpacker{fetch.Allowance{Limit: maxChartBytes}, ctx}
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
