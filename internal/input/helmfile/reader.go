package helmfile

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kdag.dev/kdag/internal/input/chart"
	"kdag.dev/kdag/internal/input/fetch"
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
	kubeContext  string
}

// largestHelmfile bounds the files whose content is looked at to tell whether they are helmfiles.
const largestHelmfile = 8 << 20

// fileOf gives the helmfile that an input names or holds, or "".
func fileOf(in object.Input) string {
	path := filepath.Clean(in.Path)
	if in.Path == "" || in.Mode == object.Configs {
		return ""
	}
	if file := Find(path); file != "" {
		return file
	}
	// A pipe must not be read twice.
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > largestHelmfile {
		return ""
	}
	data, _ := os.ReadFile(path) // the reader of plain files reports the error
	if slices.ContainsFunc(new(reader.Report).Split(object.Source{}, data), func(p reader.Part) bool { return Is(p.Document.Text) }) {
		return path
	}
	return ""
}

func (p Place) source() object.Source { return object.Source{File: p.File, Line: p.Line} }

// Read is as in [reader.Reader].
func (r *Reader) Read(ctx context.Context, in object.Input) (units []*unit.Unit, ok bool) {
	path, o := fileOf(in), r.Options.Helm
	if path == "" {
		return nil, false
	}
	r.used = true
	if err := checkSelectors(o.Selectors); err != nil {
		r.picked = true
		r.Refuse(object.Source{}, err.Error())
		return nil, true
	}
	if o.BeforeHelmfile == nil {
		o.BeforeHelmfile = func(file string) error {
			r.Warn(object.Source{File: file}, "helmfile build was run on this file, and has run any exec calls in it")
			return nil
		}
	}
	result := Read(ctx, path, Options{Fetcher: r.Fetcher, Environment: o.Environment, BeforeBuild: o.BeforeHelmfile})
	for _, fault := range result.Faults {
		r.Refuse(object.Source{File: fault.File, Line: fault.Line}, fault.Message)
	}
	for _, warning := range result.Warnings {
		r.Warn(object.Source{File: warning.File, Line: warning.Line}, warning.Message)
	}
	pick(result.Releases, o.Selectors, o.IncludeNeeds)
	for _, entry := range result.Releases {
		r.picked = r.picked || entry.Picked
		for _, u := range r.readRelease(ctx, entry) {
			u.Selected, units = entry.Picked && len(o.Selectors) > 0, append(units, u)
		}
	}
	return units, true
}

// Finish is as in [reader.Finisher].
func (r *Reader) Finish(report *reader.Report) {
	if r.Options.Helm.Environment != "" && !r.used {
		report.Refuse(object.Source{}, "--environment is for a helmfile, and the input has none")
	}
	switch selectors := r.Options.Helm.Selectors; {
	case len(selectors) > 0 && !r.used:
		report.Refuse(object.Source{}, "-l picks the releases of a helmfile, and the input has none; --only selects objects")
	case len(selectors) > 0 && !r.picked:
		report.Refuse(object.Source{}, "no release matches -l "+strings.Join(selectors, " or -l "))
	}
}

func (r *Reader) readRelease(ctx context.Context, entry Release) (units []*unit.Unit) {
	release := r.Charts.NewRelease(entry.Name, entry.Namespace, entry.source(), entry.Chart)
	release.Release.CreateNamespace, release.Release.NoWait, release.Release.Timeout = entry.CreateNamespace, entry.NoWait, entry.Timeout
	release.Release.Environment = cmp.Or(r.Options.Helm.Environment, "default")
	release.Release.Atomic, release.Release.HistoryMax = entry.Atomic, entry.HistoryMax
	switch {
	case entry.Disabled:
		return []*unit.Unit{{Kind: unit.Disabled, Release: release.Release}}
	case entry.Absent:
		return []*unit.Unit{{Kind: unit.Absent, Release: release.Release}}
	case !entry.Picked:
		return []*unit.Unit{{Kind: unit.Unselected, Release: release.Release}}
	}
	r.checkContext(entry.KubeContext, entry.source())
	for _, n := range entry.Needs {
		release.Needs = append(release.Needs, unit.Need{Release: r.Namespace(n.Namespace) + "/" + n.Name, Source: n.source()})
	}
	// helmfile takes a folder of manifests, or a kustomization, for a chart too.
	if folder := entry.Chart.Chart; fetch.IsFolder(folder) && !chart.IsChart(folder) {
		if len(entry.Values)+len(entry.Settings.Set)+len(entry.Settings.String)+len(entry.Settings.File) > 0 {
			r.Refuse(entry.source(), folder+" has no Chart.yaml, so it takes no values")
		}
		release.Release.Digest = unit.Hash(release.Release.String()) // nothing is rendered, so only its objects can change
		units = r.Manifests(ctx, object.Input{Path: folder})
		for _, u := range units {
			u.Release = release.Release
		}
		return append(units, &unit.Unit{Kind: unit.Objects, Release: release.Release, Needs: release.Needs})
	}
	release.KubeVersion, release.APIVersions, release.SkipCRDs, release.SkipSchema = entry.KubeVersion, entry.APIVersions, entry.SkipCRDs, entry.SkipSchema
	addValues(ctx, release, entry)
	r.Go(func() { release.Open(ctx) })
	return []*unit.Unit{release.Unit}
}

func addValues(ctx context.Context, release *chart.Release, entry Release) {
	for _, values := range entry.Values {
		source := values.source()
		if values.Path == "" {
			release.AddValues(source, values.Text)
			if fault := HasSecretRef(source.File, values.Text); fault != nil {
				fault.Line = source.Line
				release.Refuse(source, fault)
			}
		} else if fault := HasSecretRef(values.Path, release.AddValuesFile(ctx, values.Path)); fault != nil {
			release.Refuse(source, fault)
		}
	}
	release.MergeValues(ctx, entry.Settings, entry.source())
}

// checkContext refuses a release that is meant for another cluster.
func (r *Reader) checkContext(context string, source object.Source) {
	want := cmp.Or(r.Options.Helm.KubeContext, r.kubeContext, context)
	switch {
	case context == "" || context == want:
		r.kubeContext = cmp.Or(r.kubeContext, context)
	case r.Options.Helm.KubeContext != "":
		r.Refuse(source, fmt.Sprintf("the release's kubeContext is %s, and this run is for %s: give --context %[1]s", context, want))
	default:
		r.Refuse(source, fmt.Sprintf("the release's kubeContext is %s, and another's is %s: one run is for one cluster", context, want))
	}
}
