package chart

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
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
}

// A Finder opens charts. It asks for each index once, and is safe for concurrent use.
type Finder struct {
	Fetcher *fetch.Fetcher
	// Warn is told when a chart's charts folder has another version of a dependency than the one declared.
	Warn func(chart, message string)

	indexes sync.Map // of func() (*index, error), by URL
}

// Open reads a chart, and adds in memory each dependency that its charts folder lacks.
func (f *Finder) Open(ctx context.Context, ref Reference) (*Chart, error) {
	return f.open(ctx, ref, &unpacker{fetch.Allowance{Limit: maxChartBytes}, ctx}, 0)
}

func (f *Finder) open(ctx context.Context, ref Reference, u *unpacker, depth int) (*Chart, error) {
	if depth > maxNesting {
		return nil, errTooDeep
	}
	c := &Chart{Shown: fetch.ShownURL(ref.Chart)}
	var data []byte
	info, err := os.Stat(ref.Chart)
	switch local := ref.Repository.URL == "" && (err == nil || isPath(ref.Chart)); {
	case !local:
		data, err = f.download(ctx, ref)
	case err != nil:
		err = fetch.WithoutPath(err)
	case info.IsDir():
		c.Shown = filepath.Clean(ref.Chart)
		c.files, err = u.folder(ref.Chart)
		if err == nil {
			return c, f.addDependencies(ctx, c, ref, u, depth)
		}
	default:
		data, err = f.Fetcher.ReadFile(ref.Chart)
	}
	if err == nil {
		c.files, err = u.archive(data, depth)
	}
	if err != nil {
		return nil, c.fault("", 0, err.Error())
	}
	return c, nil
}

func isPath(location string) bool {
	return !strings.Contains(location, "://") &&
		(filepath.IsAbs(location) || strings.HasPrefix(location, ".") || !strings.Contains(location, "/") || strings.HasSuffix(location, ".tgz"))
}

// addDependencies does for a folder what helm dependency build does, but leaves the folder alone.
func (f *Finder) addDependencies(ctx context.Context, c *Chart, ref Reference, u *unpacker, depth int) error {
	wanted, declaredIn := c.dependencies("Chart.yaml", "requirements.yaml")
	locked, lockedIn := c.dependencies("Chart.lock", "requirements.lock")
	present := c.subcharts()
	for _, d := range wanted {
		fits := func(name, version string) bool {
			return name == d.Name && (d.Version == "" || d.Version == version || chartutil.IsCompatibleRange(d.Version, version))
		}
		fault := func(format string, args ...any) error {
			return c.fault(declaredIn, c.lineWith(declaredIn, "name: "+d.Name), "the dependency "+d.Name+fmt.Sprintf(format, args...))
		}
		if slices.ContainsFunc(present, func(m helmchart.Metadata) bool { return fits(m.Name, m.Version) }) {
			continue
		}
		if i := slices.IndexFunc(present, func(m helmchart.Metadata) bool { return m.Name == d.Name }); i >= 0 && countNamed(wanted, d.Name) == 1 {
			f.Warn(c.path(declaredIn), fmt.Sprintf("the dependency %s asks for %s, and charts/ has %s, which is used as Helm would",
				d.Name, d.Version, present[i].Version))
			continue
		}
		if d.Repository == "" {
			return fault(" is not in charts/, and names no repository")
		}
		version := d.Version
		if i := slices.IndexFunc(locked, func(l *helmchart.Dependency) bool { return fits(l.Name, l.Version) }); i >= 0 {
			version = locked[i].Version
		} else if lockedIn != "" {
			return fault(" %s is not in %s: run helm dependency update", d.Version, lockedIn)
		}
		sub, err := f.open(ctx, ref.dependency(d, version), u, depth+1)
		if errors.Is(err, errTooDeep) {
			return err
		} else if err != nil {
			return fault(" is not in charts/, and cannot be had: %v", err)
		}
		metadata := metadataOf(sub.File("Chart.yaml"))
		if !fits(metadata.Name, metadata.Version) {
			return fault(" asks for %s, and %s has %s %s", d.Version, sub.Shown, metadata.Name, metadata.Version)
		}
		present = append(present, metadata)
		c.files = append(c.files, under(fmt.Sprintf("charts/%s-%s", d.Name, metadata.Version), sub.files)...)
	}
	return nil
}

func countNamed(dependencies []*helmchart.Dependency, name string) (count int) {
	for _, d := range dependencies {
		if d.Name == name {
			count++
		}
	}
	return count
}

// dependency gives the reference of one dependency of the chart in a folder.
func (r Reference) dependency(d *helmchart.Dependency, version string) Reference {
	sub := Reference{Version: version, Known: r.Known, Repository: Repository{PlainHTTP: r.Repository.PlainHTTP}}
	folder, isFolder := strings.CutPrefix(d.Repository, "file://")
	switch alias := strings.TrimPrefix(strings.TrimPrefix(d.Repository, "@"), "alias:"); {
	case isFolder && filepath.IsAbs(folder):
		sub.Chart = folder
	case isFolder:
		sub.Chart = filepath.Join(r.Chart, folder)
		if !isPath(sub.Chart) {
			sub.Chart = "./" + sub.Chart
		}
	case alias != d.Repository:
		sub.Chart = alias + "/" + d.Name
	default:
		sub.Chart, sub.Repository.URL = d.Name, d.Repository
	}
	return sub
}

// dependencies reads the first of some files that lists any. Load reports a file that cannot be read.
func (c *Chart) dependencies(names ...string) (_ []*helmchart.Dependency, file string) {
	for _, name := range names {
		listed := slices.DeleteFunc(metadataOf(c.File(name)).Dependencies, func(d *helmchart.Dependency) bool { return d == nil })
		if len(listed) > 0 {
			return listed, name
		}
	}
	return nil, ""
}

func (c *Chart) subcharts() (found []helmchart.Metadata) {
	for _, file := range c.files {
		if parts := strings.Split(file.Name, "/"); len(parts) == 3 && parts[0] == "charts" && parts[2] == "Chart.yaml" {
			found = append(found, metadataOf(file.Data))
		}
	}
	return found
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
