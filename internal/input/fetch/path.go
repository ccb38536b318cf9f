package fetch

import (
	"os"
	"path/filepath"
	"strings"
)

// IsFile reports whether a path is a regular file, or a link to one.
func IsFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// IsFolder reports whether a path is a folder, or a link to one.
func IsFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// RealPath returns an absolute path. If the file exists, it also follows links, so that each file has one name.
func RealPath(path string) string {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return path
	}
	if target, err := filepath.EvalSymlinks(absolute); err == nil {
		return target
	}
	return absolute
}

// CheckoutAround returns the top of the git checkout that a folder is in, or "" if there is none.
func CheckoutAround(folder string) string {
	for above := folder; RealPath(above) != filepath.Dir(RealPath(above)); above = filepath.Join(above, "..") {
		if _, err := os.Lstat(filepath.Join(above, ".git")); err == nil {
			return above
		}
	}
	return ""
}

// RelativeTo returns a path relative to a folder, and reports whether it is that folder or is below it. It follows no links.
func RelativeTo(folder, path string) (relative string, within bool) {
	relative, err := filepath.Rel(folder, path)
	return relative, err == nil && filepath.IsLocal(relative)
}

// Within reports whether a path is a folder or is below it, after following the links of both.
func Within(folder, path string) bool {
	_, within := RelativeTo(RealPath(folder), RealPath(path))
	return within
}

// PathFrom joins a relative path to a folder. It returns an absolute path as it is.
func PathFrom(folder, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(folder, path)
}

// ExplicitPath puts "./" before a relative path that starts with no dot, so that it cannot be taken for REPO/CHART.
func ExplicitPath(path string) string {
	if filepath.IsAbs(path) || strings.HasPrefix(path, ".") {
		return path
	}
	return "./" + path
}
