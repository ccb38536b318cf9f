package cli

import (
	"io"
	"os"
	"path/filepath"
	"slices"

	"kdag.dev/kdag/internal/input/fetch"
	"kdag.dev/kdag/object"
)

// checkOutputFile refuses a path that has no folder, or whose file is or may be an input. The path may be empty.
// A kustomization, a chart or a helmfile reads files that no flag names, so a file in
// one's folder may be overwritten only if isOwn knows its first bytes for kdag's earlier output.
func (a *app) checkOutputFile(flag, path string, in *input, bundle *object.Bundle, isOwn func(start []byte) bool) error {
	if !fetch.IsFolder(filepath.Dir(path)) {
		return usage("%s: there is no folder %s", flag, filepath.Dir(path))
	}
	existing, err := os.Stat(path)
	if err == nil && existing.IsDir() {
		return usage("%s: %s is a folder; name a file", flag, path)
	}
	if err != nil || !existing.Mode().IsRegular() {
		return nil
	}
	read := statAll(slices.Concat(in.knownPaths(bundle), a.loadingRules().GetLoadingPrecedence()))
	if stdin, err := a.stdin.Stat(); err == nil {
		read = append(read, stdin)
	}
	isRead := func(f os.FileInfo) bool {
		return slices.ContainsFunc(read, func(other os.FileInfo) bool { return os.SameFile(f, other) })
	}
	switch {
	case isRead(existing):
		return usage("%s would overwrite %s, which this run reads; name another file", flag, path)
	case existing.Size() > 0 && slices.ContainsFunc(statAll(foldersAbove(path)), isRead) && !isOwn(startOf(path)):
		return usage("%s would overwrite %s, which is in a folder of the input; name another file", flag, path)
	}
	return nil
}

// knownPaths lists the files and folders that the input is known to come from.
func (in *input) knownPaths(bundle *object.Bundle) []string {
	chart := in.charts.chart
	paths := slices.Concat(in.configs, in.charts.paths(in.loaded), []string{chart.CAFile, chart.CertFile, chart.KeyFile})
	for _, release := range bundle.Releases {
		if !release.Prerendered() {
			paths = append(paths, release.Source.File, filepath.Dir(release.Source.File))
		}
	}
	for _, o := range bundle.Objects {
		paths = append(paths, o.Source.File)
	}
	slices.Sort(paths)
	return append(slices.Compact(paths), foldersOfBases(bundle)...)
}

// foldersOfBases lists the kustomize bases, which may lie outside the folder that was named.
func foldersOfBases(bundle *object.Bundle) []string {
	var bases []string
	seen := map[string]bool{}
	for _, o := range bundle.Objects {
		if base := o.Source.Base; !seen[base] {
			seen[base] = true
			if found, _ := filepath.Glob(filepath.Join(base, "[kK]ustomization*")); len(found) > 0 {
				bases = append(bases, base)
			}
		}
	}
	return bases
}

// statAll passes over what is no file, such as a URL.
func statAll(paths []string) []os.FileInfo {
	var found []os.FileInfo
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			found = append(found, info)
		}
	}
	return found
}

func foldersAbove(path string) (folders []string) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	for path, _ = filepath.Abs(path); path != filepath.Dir(path); path = filepath.Dir(path) {
		folders = append(folders, filepath.Dir(path))
	}
	return folders
}

// startOf gives nothing for a file that cannot be read.
func startOf(path string) []byte {
	f, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer f.Close() //nolint:errcheck // only read
	start, _ := io.ReadAll(io.LimitReader(f, 1024))
	return start
}
