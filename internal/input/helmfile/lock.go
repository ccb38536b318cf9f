package helmfile

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	yaml "go.yaml.in/yaml/v3"

	"kdag.dev/kdag/internal/input/fetch"
)

// A lock has the versions that helmfile deps has pinned.
type lock struct {
	Dependencies []struct {
		Name    string `yaml:"name"`
		Version string `yaml:"version"`
	} `yaml:"dependencies"`
	file string
}

// lockedVersions returns nil if the helmfile has no lock.
func (s *state) lockedVersions() (*lock, error) {
	path := strings.TrimSuffix(s.file, ".gotmpl")
	locked := &lock{file: cmp.Or(s.path(s.LockFilePath), strings.TrimSuffix(path, filepath.Ext(path))+".lock")}
	data, err := os.ReadFile(locked.file)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	if err == nil {
		err = yaml.Unmarshal(data, locked)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", locked.file, fetch.WithoutPath(err))
	}
	return locked, nil
}

// pin gives a release the locked version that fits its range. A lock is for the charts of the file's own repositories.
func (l *loader) pin(r *Release, locked *lock) {
	alias, name, _ := strings.Cut(r.written.Chart, "/")
	if locked == nil || !slices.ContainsFunc(r.state.Repositories, func(own repository) bool { return own.Name == alias }) {
		return
	}
	fits, err := semver.NewConstraint(cmp.Or(r.Chart.Version, "*"))
	for _, d := range locked.Dependencies {
		if version, versionErr := semver.NewVersion(d.Version); d.Name == name && err == nil && versionErr == nil && fits.Check(version) {
			r.Chart.Version = d.Version
			return
		}
	}
	l.refuse(r.Source, "%s has no version of %s that fits %q: run helmfile deps", locked.file, name, cmp.Or(r.Chart.Version, "*"))
}
