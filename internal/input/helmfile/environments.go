package helmfile

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"kdag.dev/kdag/internal/input/fetch"
)

var (
	topLevelKey = regexp.MustCompile(`^(\w+):`)
	nestedKey   = regexp.MustCompile(`^( +)["']?([\w.-]+)["']?:`)
	listedPath  = regexp.MustCompile(`^ *- +["']?([\w./-]+)`)
)

// Environments lists the environments that the helmfile at a path declares, itself or in its bases. It is for shell completion, so it
// scans lines and runs no template. It misses names that a template computes, and skips files that cannot be read.
func Environments(path string) (names []string) {
	files := []string{cmp.Or(findHelmfile(path), path)}
	if filepath.Base(files[0]) == "helmfile.d" {
		files, _ = filepath.Glob(filepath.Join(files[0], "*")) // a bad pattern finds nothing
	}
	for _, file := range files {
		own, bases := scanEnvironments(file)
		names = append(names, own...)
		for _, base := range bases {
			inherited, _ := scanEnvironments(filepath.Join(filepath.Dir(file), base))
			names = append(names, inherited...)
		}
	}
	return names
}

func scanEnvironments(file string) (names, bases []string) {
	if !fetch.IsFile(file) {
		return nil, nil
	}
	text, _ := os.ReadFile(file) // an unreadable file has no lines
	var section, indent string
	for line := range strings.Lines(string(text)) {
		if key := topLevelKey.FindStringSubmatch(line); key != nil {
			section, indent = key[1], ""
		}
		if base := listedPath.FindStringSubmatch(line); base != nil && section == "bases" {
			bases = append(bases, base[1])
		}
		if key := nestedKey.FindStringSubmatch(line); key != nil && section == "environments" {
			indent = cmp.Or(indent, key[1])
			if key[1] == indent {
				names = append(names, key[2])
			}
		}
	}
	return names, bases
}
