package chart

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"sigs.k8s.io/yaml"

	"kdag.dev/kdag/internal/input/document"
	"kdag.dev/kdag/internal/input/fetch"
)

// A Reference says where a chart is.
type Reference struct {
	// Chart is a path, a URL, oci://…, REPO/NAME, or with Repository.URL a bare name.
	Chart string
	// Version is a version or a range. Empty means the latest stable one.
	Version string
	// Repository gives the credentials, whatever the form of Chart.
	Repository Repository
	// Known are repositories that come before those of the user's Helm.
	Known []Repository
	// Snapshot, unless it is nil, has the files that Chart had when ReadFolder read them.
	Snapshot *Chart
	// Dependencies are added to those in Chart.yaml.
	Dependencies []*helmchart.Dependency
	// SkipDependencies uses each subchart in charts/ as it is.
	SkipDependencies bool
}

// A Finder opens charts. It asks for each index once, and is safe for concurrent use.
type Finder struct {
	Fetcher *fetch.Fetcher
	// Warn is told when a chart's charts folder has another version of a dependency than the one declared.
	Warn func(chart, message string)

	indexes sync.Map // of func() (*index, error), by Repository
}

// Open reads a chart, and adds in memory each dependency that its charts folder lacks.
func (f *Finder) Open(ctx context.Context, ref Reference) (*Chart, error) {
	return f.open(ctx, ref, newUnpacker(ctx), 0)
}

// ReadFolder reads the files of a chart, for a Reference's Snapshot.
func ReadFolder(ctx context.Context, folder string) (*Chart, error) {
	files, err := newUnpacker(ctx).folder(folder)
	return &Chart{files: files}, err
}

func (f *Finder) open(ctx context.Context, ref Reference, u *unpacker, depth int) (*Chart, error) {
	if depth > maxNesting {
		return nil, errTooDeep
	}
	c := &Chart{Shown: fetch.ShownURL(ref.Chart)}
	var data []byte
	info, err := os.Stat(ref.Chart)
	local := ref.Repository.URL == "" && (err == nil || isPath(ref.Chart))
	switch {
	case ref.Snapshot != nil:
		c.files, err = slices.Clone(ref.Snapshot.files), nil
	case !local:
		data, err = f.download(ctx, ref)
	case err != nil:
		err = fetch.WithoutPath(err)
	case info.IsDir():
		c.files, err = u.folder(ref.Chart)
	default:
		data, err = f.Fetcher.ReadFile(ref.Chart)
	}
	isFolder := c.files != nil
	if err == nil && !isFolder {
		c.files, err = u.archive(data, depth)
	}
	if err != nil {
		return nil, c.fault("", 0, err.Error())
	}
	if isFolder && local {
		c.Shown = filepath.Clean(ref.Chart)
	}
	if isFolder {
		if err := f.addDependencies(ctx, c, ref, u, depth); err != nil {
			return nil, err
		}
	}
	return c, f.declareDependencies(ctx, c, ref, u, depth)
}

func isPath(location string) bool {
	return !strings.Contains(location, "://") &&
		(filepath.IsAbs(location) || strings.HasPrefix(location, ".") || !strings.Contains(location, "/") || strings.HasSuffix(location, ".tgz"))
}

func metadataOf(data []byte) (metadata helmchart.Metadata) {
	_ = yaml.Unmarshal(data, &metadata) // load says what is wrong with it
	return metadata
}

// Name gives the name in Chart.yaml.
func (c *Chart) Name() string { return metadataOf(c.File("Chart.yaml")).Name }

// load parses the files anew, since Helm changes a chart as it resolves its subcharts.
func (c *Chart) load() (*helmchart.Chart, error) {
	loaded, err := loader.LoadFiles(c.files)
	if err != nil {
		// Helm's errors give no line, and may not say which of the two files it was.
		for _, name := range []string{"Chart.yaml", "values.yaml"} {
			if fault := checkYAML(&document.Budget{}, c.path(name), c.File(name)); fault != nil {
				return nil, fault
			}
		}
		return nil, c.fault("", 0, err.Error())
	}
	if kind := cmp.Or(loaded.Metadata.Type, "application"); kind != "application" {
		return nil, c.fault("Chart.yaml", c.lineWith("Chart.yaml", "type:"), "a "+kind+" chart cannot be installed")
	}
	for _, d := range loaded.Metadata.Dependencies {
		if !slices.ContainsFunc(loaded.Dependencies(), func(sub *helmchart.Chart) bool { return sub.Name() == d.Name }) {
			return nil, c.fault("Chart.yaml", c.lineWith("Chart.yaml", "name: "+d.Name), "the dependency "+d.Name+" is not in charts/")
		}
	}
	return loaded, nil
}
