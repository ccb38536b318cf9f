package helmfile

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kdag.dev/kdag/internal/input/chart"
	"kdag.dev/kdag/internal/input/fetch"
	"kdag.dev/kdag/internal/input/kustomize"
	"kdag.dev/kdag/internal/input/reader"
	"kdag.dev/kdag/internal/model/unit"
	"kdag.dev/kdag/object"
)

// A Reader reads the releases of helmfiles.
type Reader struct {
	*reader.Session
	Charts *chart.Reader
	// Manifests reads a release that is a folder of manifests or a kustomization.
	Manifests func(context.Context, object.Input) []*unit.Unit

	// used is set once a helmfile has been read, and picked once the selectors have taken a release.
	used, picked bool
}

// largestHelmfile bounds the files whose content is looked at to tell whether they are helmfiles.
const largestHelmfile = 8 << 20

// fileOf gives the helmfile that an input names or holds, or "".
func fileOf(in object.Input) string {
	path := filepath.Clean(in.Path)
	if in.Path == "" || in.Mode == object.Configs {
		return ""
	}
	if file := findHelmfile(path); file != "" {
		return file
	}
	// A pipe must not be read twice.
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > largestHelmfile {
		return ""
	}
	data, _ := os.ReadFile(path) // the reader of plain files reports the error
	if slices.ContainsFunc(new(reader.Report).Split(object.Source{}, data), func(p reader.Part) bool { return isHelmfile(p.Document.Text) }) {
		return path
	}
	return ""
}

// Read is as in [reader.Reader].
func (r *Reader) Read(ctx context.Context, in object.Input) (units []*unit.Unit, ok bool) {
	path, selectors := fileOf(in), r.Options.Helm.Selectors
	if path == "" {
		return nil, false
	}
	r.used = true
	if err := checkSelectors(selectors); err != nil {
		r.picked = true
		r.Refuse(object.Source{}, err.Error())
		return nil, true
	}
	l := newLoader(r.Session)
	l.load(ctx, path)
	// After a fault, what helmfile hands to Helm is not known.
	if l.failed && (len(l.releases) == 0 || slices.ContainsFunc(l.releases, func(entry *Release) bool { return entry.state.built })) {
		r.picked = true
		return nil, true
	}
	for _, entry := range l.releases {
		if entry.Picked {
			r.picked = true
			l.addCommands(entry)
		}
		for _, u := range r.readRelease(ctx, l, entry) {
			u.Release.SubHelmfile, u.Release.Filtered = subHelmfile(path, entry.state.file), l.filtered
			u.Selected, units = entry.Picked && len(selectors) > 0, append(units, u)
		}
	}
	return units, true
}

// subHelmfile names a file from the folder of the helmfile that was given, which may be that folder. It is empty for that helmfile itself.
func subHelmfile(given, file string) string {
	if sameFile(given, file) {
		return ""
	}
	if !fetch.IsFolder(given) {
		given = filepath.Dir(given)
	}
	given, _ = filepath.Abs(given) // both have just been read
	file, _ = filepath.Abs(file)
	relative, _ := filepath.Rel(given, file)
	return filepath.ToSlash(relative)
}

// Finish is as in [reader.Finisher].
func (r *Reader) Finish(report *reader.Report) {
	if r.Options.Helm.Environment != "" && !r.used {
		report.Refuse(object.Source{}, "--environment is for a helmfile, and the input has none")
	}
	if len(r.Options.Helm.StateValues)+len(r.Options.Helm.StateValuesFiles) > 0 && !r.used {
		report.Refuse(object.Source{}, "state values are for a helmfile, and the input has none")
	}
	switch selectors := r.Options.Helm.Selectors; {
	case len(selectors) > 0 && !r.used:
		report.Refuse(object.Source{}, "-l picks the releases of a helmfile, and the input has none; --only selects objects")
	case len(selectors) > 0 && !r.picked:
		report.Refuse(object.Source{}, "no release matches -l "+strings.Join(selectors, " or -l "))
	}
}

func (r *Reader) readRelease(ctx context.Context, l *loader, entry *Release) []*unit.Unit {
	release := r.Charts.NewRelease(entry.Name, entry.Namespace, entry.Source, entry.Chart)
	header := release.Release
	header.CreateNamespace, header.NoWait, header.Timeout, header.Environment = entry.CreateNamespace, entry.NoWait, entry.Timeout, l.helm.Environment
	header.Atomic, header.HistoryMax, header.Orphan, header.Commands = entry.Atomic, entry.HistoryMax, entry.Orphan, entry.Commands
	header.Hidden = slices.Concat(l.hidden, entry.ManifestSecrets)
	switch {
	case entry.Disabled:
		return []*unit.Unit{{Kind: unit.Disabled, Release: header}}
	case entry.Absent:
		return []*unit.Unit{{Kind: unit.Absent, Release: header}}
	case !entry.Picked:
		return []*unit.Unit{{Kind: unit.Unselected, Release: header}}
	}
	for _, n := range entry.Needs {
		release.Needs = append(release.Needs, unit.Need{Release: r.Namespace(n.Namespace) + "/" + n.Name, Source: n.Source})
	}
	for _, earlier := range entry.earlierWanted() {
		release.Needs = append(release.Needs, unit.Need{Release: r.Namespace(earlier.Namespace) + "/" + earlier.Name, Source: entry.Source})
	}
	addValues(ctx, release, entry)
	// helmfile takes a folder of manifests, or a kustomization, for a chart too.
	if folder := entry.Chart.Chart; fetch.IsFolder(folder) && !chart.IsChart(folder) && entry.Chart.Snapshot == nil {
		return r.readFolder(ctx, release, entry)
	}
	release.KubeVersion, release.APIVersions, release.OnlyOffline = entry.KubeVersion, entry.APIVersions, true
	release.SkipCRDs, release.SkipSchema, release.NoHooks, release.DefaultNamespace = entry.SkipCRDs, entry.SkipSchema, entry.NoHooks, entry.ForceNamespace
	if len(entry.Patches.Patches)+len(entry.Patches.Transformers) > 0 {
		release.Filters = append(release.Filters, kustomize.Filter(entry.Patches))
	}
	release.ManifestTexts = entry.manifestTexts()
	release.AddPostRenderer(entry.PostRenderer)
	r.Go(func() { release.Open(ctx) })
	return []*unit.Unit{release.Unit}
}

// earlierWanted lists the releases that the run installs of the last sub-file before the release's own that has any.
func (r *Release) earlierWanted() []*Release {
	wanted := slices.DeleteFunc(slices.Clone(r.Earlier), func(earlier *Release) bool { return !earlier.isWanted() })
	if len(wanted) == 0 && len(r.Earlier) > 0 {
		return r.Earlier[0].earlierWanted()
	}
	return wanted
}

func addValues(ctx context.Context, release *chart.Release, entry *Release) {
	for _, values := range entry.Values {
		switch {
		case values.Path == "":
			release.AddValues(values.Source, values.Text)
		case values.Text == nil:
			release.AddValuesFile(ctx, values.Path)
		default:
			release.AddValuesText(ctx, values.Path, values.Text)
		}
	}
	release.MergeValues(ctx, entry.Settings, entry.Source)
	for _, path := range entry.SecretRefs {
		release.Release.Hidden = append(release.Release.Hidden, mayBeSecret([]any{secretAt(release.Release.Values, path)})...)
	}
}
