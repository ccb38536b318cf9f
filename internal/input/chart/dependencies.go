package chart

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"sigs.k8s.io/yaml"

	"kdag.dev/kdag/internal/input/fetch"
)

// addDependencies gives a folder the subcharts that helm dependency build would, but leaves the folder alone.
// An archive in charts/ may be left from an earlier build, so it yields to the lock, and to a source that is at hand.
func (f *Finder) addDependencies(ctx context.Context, c *Chart, ref Reference, u *unpacker, depth int) error {
	wanted, declaredIn := c.dependencies("Chart.yaml", "requirements.yaml")
	locked, lockedIn := c.dependencies("Chart.lock", "requirements.lock")
	present, used, replaced := c.subcharts(), map[string]bool{}, map[string]bool{}
	for _, d := range wanted {
		fits := func(name, version string) bool {
			return name == d.Name && (d.Version == "" || d.Version == version || chartutil.IsCompatibleRange(d.Version, version))
		}
		fault := func(format string, args ...any) error {
			return c.fault(declaredIn, c.lineWith(declaredIn, "name: "+d.Name), "the dependency "+d.Name+fmt.Sprintf(format, args...))
		}
		lock := slices.IndexFunc(locked, func(l *helmchart.Dependency) bool { return fits(l.Name, l.Version) })
		source, asItIs := ref.dependency(d), ref.SkipDependencies || d.Repository == ""
		hasSource := strings.HasPrefix(d.Repository, "file://") && fetch.IsFolder(source.Chart)
		isCurrent := func(s subchart) bool {
			isStale := s.isArchive() && (hasSource || lock >= 0 && !chartutil.IsCompatibleRange(locked[lock].Version, s.Version))
			return fits(s.Name, s.Version) && (asItIs || !isStale)
		}
		i := slices.IndexFunc(present, isCurrent)
		if i < 0 && asItIs {
			i = slices.IndexFunc(present, func(s subchart) bool { return s.Name == d.Name })
		}
		switch {
		case i >= 0 && !fits(d.Name, present[i].Version):
			f.Warn(c.path(declaredIn),
				fmt.Sprintf("the dependency %s asks for %s, and charts/ has %s, which is used as Helm would", d.Name, d.Version, present[i].Version))
			fallthrough
		case i >= 0:
			used[present[i].folder] = true
			continue
		case d.Repository == "":
			return fault(" is not in charts/, and names no repository")
		case lock >= 0:
			source.Version = locked[lock].Version
		case lockedIn != "" && !hasSource:
			return fault(" %s is not in %s: run helm dependency update", d.Version, lockedIn)
		}
		sub, err := f.open(ctx, source, u, depth+1)
		if errors.Is(err, errTooDeep) {
			return err
		} else if err != nil {
			return fault(" is not in charts/, and cannot be had: %v", err)
		}
		added := c.addSubchart(sub)
		if !fits(added.Name, added.Version) {
			return fault(" asks for %s, and %s has %s %s", d.Version, sub.Shown, added.Name, added.Version)
		}
		present, used[added.folder], replaced[d.Name] = append(present, added), true, true
	}
	for _, s := range present {
		if !used[s.folder] && (replaced[s.Name] ||
			s.isArchive() && slices.ContainsFunc(present, func(p subchart) bool { return p.Name == s.Name && used[p.folder] })) {
			c.remove(s.folder)
		}
	}
	return nil
}

// declareDependencies adds those of the Reference to a chart.
func (f *Finder) declareDependencies(ctx context.Context, c *Chart, ref Reference, u *unpacker, depth int) error {
	if len(ref.Dependencies) == 0 {
		return nil
	}
	metadata := metadataOf(c.File("Chart.yaml"))
	metadata.Dependencies, _ = c.dependencies("Chart.yaml", "requirements.yaml")
	for _, d := range ref.Dependencies {
		sub, err := f.open(ctx, ref.dependency(d), u, depth+1)
		if err != nil {
			return c.fault("", 0, fmt.Sprintf("the dependency %s cannot be had: %v", d.Name, err))
		}
		added := c.addSubchart(sub)
		metadata.Dependencies = append(metadata.Dependencies, &helmchart.Dependency{Name: added.Name, Version: added.Version, Alias: d.Alias, Condition: d.Condition})
	}
	data, err := yaml.Marshal(metadata)
	c.files = slices.DeleteFunc(c.files, func(file *archive.BufferedFile) bool {
		return file.Name == "Chart.yaml" || file.Name == "requirements.yaml"
	})
	c.files = append(c.files, &archive.BufferedFile{Name: "Chart.yaml", Data: data})
	return err
}

// A subchart is one that a chart has in charts/.
type subchart struct {
	helmchart.Metadata
	folder string
}

func (s subchart) isArchive() bool { return strings.HasSuffix(s.folder, archiveSuffix) }

func (c *Chart) addSubchart(sub *Chart) subchart {
	added := subchart{Metadata: metadataOf(sub.File("Chart.yaml"))}
	added.folder = fmt.Sprintf("charts/%s-%s", added.Name, added.Version)
	c.remove(added.folder)
	c.files = append(c.files, under(added.folder, sub.files)...)
	return added
}

func (c *Chart) remove(folder string) {
	c.files = slices.DeleteFunc(c.files, func(file *archive.BufferedFile) bool { return strings.HasPrefix(file.Name, folder+"/") })
}

// dependency gives the reference of one dependency of the chart in a folder.
func (r Reference) dependency(d *helmchart.Dependency) Reference {
	sub := Reference{Version: d.Version, Known: r.Known, Repository: Repository{PlainHTTP: r.Repository.PlainHTTP}}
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

// dependencies reads the first of some files that lists any. It passes over a file that does not parse, because load reports that.
func (c *Chart) dependencies(names ...string) (_ []*helmchart.Dependency, file string) {
	for _, name := range names {
		listed := slices.DeleteFunc(metadataOf(c.File(name)).Dependencies, func(d *helmchart.Dependency) bool { return d == nil })
		if len(listed) > 0 {
			return listed, name
		}
	}
	return nil, ""
}

func (c *Chart) subcharts() (found []subchart) {
	for _, file := range c.files {
		if parts := strings.Split(file.Name, "/"); len(parts) == 3 && parts[0] == "charts" && parts[2] == "Chart.yaml" {
			found = append(found, subchart{metadataOf(file.Data), path.Dir(file.Name)})
		}
	}
	return found
}
