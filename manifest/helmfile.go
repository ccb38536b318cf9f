package manifest

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"kdag.dev/kdag/graph"
	"kdag.dev/kdag/manifest/internal/check"
	"kdag.dev/kdag/manifest/internal/helm"
	"kdag.dev/kdag/manifest/internal/helmfile"
	"kdag.dev/kdag/manifest/internal/kustomize"
)

// A need is one entry of a release's needs.
type need struct {
	from   *Release
	to     string // NAMESPACE/NAME
	source Source
}

func sourceOfPlace(p helmfile.Place) Source { return Source{File: p.File, Line: p.Line} }

func (l *loader) gatherHelmfile(ctx context.Context, path string) (parts []part) {
	o := l.options.Helm
	l.readHelmfile = true
	if o.BeforeHelmfile == nil {
		o.BeforeHelmfile = func(file string) error {
			l.warn(Source{File: file}, "helmfile build was run on this file, and has run any exec calls in it")
			return nil
		}
	}
	result := helmfile.Read(ctx, path, helmfile.Options{Budget: &l.budget, Environment: o.Environment, BeforeBuild: o.BeforeHelmfile})
	for _, fault := range result.Faults {
		l.refuse(Source{File: fault.File, Line: fault.Line}, fault.Message)
	}
	for _, warning := range result.Warnings {
		l.warn(Source{File: warning.File, Line: warning.Line}, warning.Message)
	}
	for _, entry := range result.Releases {
		source := sourceOfPlace(entry.Place)
		release := &Release{Name: entry.Name, Namespace: cmp.Or(entry.Namespace, l.options.Namespace, "default"), Source: source}
		switch {
		case entry.Absent:
			l.absent = append(l.absent, release.String())
			continue
		case isManifests(entry.Chart.Chart):
			parts = append(parts, l.gatherManifests(ctx, entry, release)...)
		default:
			r := l.newRendering(entry.Name, entry.Namespace, source, entry.Chart)
			r.kubeVersion, r.apiVersions, r.skipCRDs, r.skipSchema = entry.KubeVersion, entry.APIVersions, entry.SkipCRDs, entry.SkipSchema
			l.addHelmfileValues(ctx, r, entry)
			release, parts = r.release, append(parts, part{chart: r})
		}
		release.CreateNamespace, release.NoWait, release.Timeout = entry.CreateNamespace, entry.NoWait, entry.Timeout
		l.checkContext(entry.KubeContext, source)
		for _, n := range entry.Needs {
			l.needs = append(l.needs, need{release, cmp.Or(n.Namespace, l.options.Namespace, "default") + "/" + n.Name, sourceOfPlace(n.Place)})
		}
	}
	return parts
}

func (l *loader) addHelmfileValues(ctx context.Context, r *rendering, entry helmfile.Release) {
	for _, values := range entry.Values {
		source := sourceOfPlace(values.Place)
		if values.Path == "" {
			l.addValues(r, source, values.Text)
			if fault := helmfile.HasSecretRef(source.File, values.Text); fault != nil {
				fault.Line = source.Line
				r.refuse(source, fault)
			}
		} else if fault := helmfile.HasSecretRef(values.Path, l.addValuesFile(ctx, r, values.Path)); fault != nil {
			r.refuse(source, fault)
		}
	}
	l.mergeValues(ctx, r, entry.Settings, r.release.Source)
}

// isManifests tells a folder of manifests or a kustomization, which helmfile takes for a chart too.
func isManifests(chart string) bool {
	info, err := os.Stat(chart)
	return err == nil && info.IsDir() && !helm.IsChart(chart)
}

func (l *loader) gatherManifests(ctx context.Context, entry helmfile.Release, release *Release) []part {
	if len(entry.Values)+len(entry.Settings.Set)+len(entry.Settings.String)+len(entry.Settings.File) > 0 {
		l.refuse(release.Source, entry.Chart.Chart+" has no Chart.yaml, so it takes no values")
	}
	release.Digest = hashOf(release.String()) // nothing is rendered, so only its objects can change
	parts := []part{{kustomization: entry.Chart.Chart}}
	if kustomize.FileIn(entry.Chart.Chart) == "" {
		parts = l.gatherFolder(ctx, entry.Chart.Chart, map[string]bool{})
	}
	for i := range parts {
		parts[i].release = release
	}
	return append(parts, part{release: release})
}

// checkContext refuses a release that is meant for another cluster.
func (l *loader) checkContext(context string, source Source) {
	want := cmp.Or(l.options.Helm.KubeContext, l.kubeContext, context)
	switch {
	case context == "" || context == want:
		l.kubeContext = cmp.Or(l.kubeContext, context)
	case l.options.Helm.KubeContext != "":
		l.refuse(source, fmt.Sprintf("the release's kubeContext is %s, and this run is for %s: give --context %[1]s", context, want))
	default:
		l.refuse(source, fmt.Sprintf("the release's kubeContext is %s, and another's is %s: one run is for one cluster", context, want))
	}
}

// settleNeeds fills in each release's Needs. One on a release with no objects passes to that release's own.
func (l *loader) settleNeeds(objects []*Object) {
	byName := map[string]*Release{}
	var names []string
	for _, release := range l.releases {
		byName[release.String()], names = release, append(names, release.String())
	}
	var g graph.Graph[*Release, need]
	needed := map[*Release][]*Release{}
	for _, n := range l.needs {
		switch to := byName[n.to]; {
		case to != nil:
			g.AddEdge(n.from, to, n)
			needed[n.from] = append(needed[n.from], to)
		case !slices.Contains(l.absent, n.to):
			l.refuse(n.source, fmt.Sprintf("%s needs %s, and there is no such release%s", n.from.Name, n.to, suggestRelease(n.to, names)))
		}
	}
	if cycles := g.Cycles(); len(cycles) > 0 {
		for _, cycle := range cycles {
			steps := []string{cycle[0].From.String()}
			for _, e := range cycle {
				steps = append(steps, e.To.String())
			}
			l.refuse(cycle[0].Label.source, "the needs make a cycle: "+strings.Join(steps, " needs "))
		}
		return
	}
	hasObjects := map[*Release]bool{}
	for _, o := range objects {
		hasObjects[o.Release] = true
	}
	for _, release := range l.releases {
		seen := map[*Release]bool{}
		for queue := slices.Clone(needed[release]); len(queue) > 0; queue = queue[1:] {
			switch to := queue[0]; {
			case seen[to]:
			case hasObjects[to]:
				release.Needs = append(release.Needs, to.String())
			default:
				queue = append(queue, needed[to]...)
			}
			seen[queue[0]] = true
		}
	}
}

// suggestRelease knows the usual slip: a need in another namespace must name it.
func suggestRelease(wanted string, names []string) string {
	_, name, _ := strings.Cut(wanted, "/")
	if i := slices.IndexFunc(names, func(known string) bool { return strings.HasSuffix(known, "/"+name) }); i >= 0 {
		return "; did you mean " + names[i] + "?"
	}
	return check.Suggest(wanted, names)
}
