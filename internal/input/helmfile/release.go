package helmfile

import (
	"cmp"
	"maps"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	helmchart "helm.sh/helm/v4/pkg/chart/v2"

	"kdag.dev/kdag/internal/input/chart"
	"kdag.dev/kdag/internal/input/fetch"
	"kdag.dev/kdag/object"
)

// longestHistory stands for historyMax: 0, which has no limit in Helm.
const longestHistory = 256

// add takes the releases of one file, with all that is known of them before their values are read.
func (l *loader) add(s *state) {
	if s.Namespace != "" && l.helm.Namespace != "" && s.Namespace != l.helm.Namespace {
		l.refuse(s.placeOf("namespace"), "the helmfile's namespace is %s, and -n gives %s: leave one of them out", s.Namespace, l.helm.Namespace)
	}
	s.Namespace, l.filtered = cmp.Or(s.Namespace, l.helm.Namespace), l.filtered || s.hasSelectors()
	l.judge(s, s.Others, reflect.TypeFor[state]())
	l.judge(s, s.Defaults.Others, reflect.TypeFor[defaults](), "helmDefaults")
	for i, written := range s.Repositories {
		l.judge(s, written.Others, reflect.TypeFor[repository](), "repositories", strconv.Itoa(i))
		l.known = slices.Concat([]chart.Repository{s.repository(written)}, l.known)
	}
	locked, err := s.lockedVersions()
	if err != nil {
		l.refuse(s.at(0), "%v", err)
	}
	for i, written := range s.Releases {
		written.path, written.Chart = []string{"releases", strconv.Itoa(i)}, cmp.Or(s.Chart, written.Chart, written.Directory)
		written.index = i
		r := s.release(written, l.helm.Environment)
		r.Absent, r.Disabled = written.Installed != nil && !*written.Installed, !l.holds(s, written.Condition, r.Source)
		r.Chart.Known = l.known
		if !r.Absent && !r.Disabled {
			l.judge(s, written.Others, reflect.TypeFor[release](), written.path...)
			l.pin(r, locked)
			if written.Name == "" || written.Chart == "" {
				l.refuse(r.Source, "a release needs a name and a chart")
				continue
			}
			if written.Namespace != "" && written.Namespace != r.Namespace && l.helm.Namespace != "" {
				l.warn(s.at(0), "-n puts every release in the namespace %s, as in helmfile, though the file names others", r.Namespace)
			}
		}
		// Only the cluster is wanted from these yet. The values that they give come after the release's own.
		flagged := *r
		l.applyFlags(&flagged, filepath.Dir(s.file), splitWords(slices.Concat(s.Defaults.Args, s.Defaults.SyncArgs)))
		r.KubeContext, r.Kubeconfig = flagged.KubeContext, flagged.Kubeconfig
		l.releases = append(l.releases, r)
	}
}

func (s *state) repository(written repository) chart.Repository {
	// helmfile takes the credentials of a repository named my-repo from MY_REPO_USERNAME and MY_REPO_PASSWORD.
	variable := strings.ToUpper(strings.ReplaceAll(written.Name, "-", "_"))
	out := chart.Repository{
		Name: written.Name, URL: written.URL,
		Access: fetch.Access{
			Username: cmp.Or(written.Username, os.Getenv(variable+"_USERNAME")), Password: cmp.Or(written.Password, os.Getenv(variable+"_PASSWORD")),
			CAFile: s.path(written.CAFile), CertFile: s.path(written.CertFile), KeyFile: s.path(written.KeyFile),
			Insecure: written.SkipTLSVerify,
		},
		PassCredentials: written.PassCredentials, PlainHTTP: written.PlainHTTP,
	}
	if written.OCI && !chart.IsOCI(out.URL) {
		out.URL = "oci://" + out.URL
	}
	return out
}

func (s *state) release(written release, environment string) *Release {
	own, all, place := written.Shared, s.Defaults.Shared, written.path
	either := func(own, all *bool, otherwise bool) bool { return *cmp.Or(own, all, &otherwise) }
	out := &Release{
		written: written, state: s, ForceNamespace: written.ForceNamespace, Orphan: cmp.Or(own.Cascade, all.Cascade) == "orphan",
		Source: s.placeOf(place...), Name: written.Name, Namespace: cmp.Or(s.Namespace, written.Namespace),
		Chart: chart.Reference{Chart: s.chart(written.Chart), Version: written.Version, Repository: chart.Repository{
			PlainHTTP: own.PlainHTTP || all.PlainHTTP, Access: fetch.Access{Insecure: own.InsecureSkipTLSVerify || all.InsecureSkipTLSVerify},
		}},
		KubeContext: cmp.Or(s.KubeContext, own.KubeContext, s.Environments[environment].KubeContext, all.KubeContext),
		KubeVersion: cmp.Or(written.KubeVersion, s.KubeVersion),
		APIVersions: firstList(written.APIVersions, s.APIVersions),
		PostRenderer: chart.PostRenderer{Name: cmp.Or(own.PostRenderer, all.PostRenderer), Args: firstList(own.PostRendererArgs, all.PostRendererArgs),
			Dir: filepath.Dir(s.file)},
		Timeout:         time.Duration(cmp.Or(own.Timeout, all.Timeout)) * time.Second,
		CreateNamespace: either(own.CreateNamespace, all.CreateNamespace, true),
		SkipCRDs:        either(own.SkipCRDs, all.SkipCRDs, false),
		SkipSchema:      either(own.SkipSchemaValidation, all.SkipSchemaValidation, false),
		// Not waiting is helmfile's default, so only a release's own word is a choice.
		NoWait: !either(own.Wait, nil, true),
	}
	out.Atomic, out.Labels = either(own.Atomic, all.Atomic, false) || either(own.RollbackOnFailure, all.RollbackOnFailure, false), map[string]string{}
	if limit := cmp.Or(own.HistoryMax, all.HistoryMax); limit != nil {
		out.HistoryMax = min(cmp.Or(max(*limit, 0), longestHistory), longestHistory)
	}
	maps.Copy(out.Labels, written.Labels)
	maps.Copy(out.Labels, s.CommonLabels)
	out.Labels["name"], out.Labels["namespace"], out.Labels["chart"] = out.Name, out.Namespace, written.Chart[strings.LastIndex(written.Chart, "/")+1:]
	if out.Chart.Version == "" && either(own.Devel, all.Devel, false) {
		out.Chart.Version = ">=0.0.0-0"
	}
	out.Chart.SkipDependencies = either(own.SkipDeps, all.SkipDeps, false)
	for _, d := range written.Dependencies {
		out.Chart.Dependencies = append(out.Chart.Dependencies, s.dependency(d))
	}
	for i, text := range written.Needs {
		// The form is [[CONTEXT/]NAMESPACE/]NAME.
		parts := strings.Split(text, "/")
		need := Need{Source: s.placeOf(append(place, "needs", strconv.Itoa(i))...), Namespace: out.Namespace, Name: parts[len(parts)-1]}
		if len(parts) > 1 {
			need.Namespace = cmp.Or(s.Namespace, parts[len(parts)-2])
		}
		out.Needs = append(out.Needs, need)
	}
	return out
}

func firstList(own, otherwise []string) []string {
	if len(own) > 0 {
		return own
	}
	return otherwise
}

// dependency gives an entry of a release's dependencies as Chart.yaml would have it.
func (s *state) dependency(d dependency) *helmchart.Dependency {
	location := s.chart(d.Chart)
	parent, name := path.Split(filepath.ToSlash(location))
	out := &helmchart.Dependency{Name: name, Version: d.Version, Alias: d.Alias, Condition: cmp.Or(d.Alias, name) + ".enabled",
		Repository: strings.TrimSuffix(parent, "/")}
	if absolute, err := filepath.Abs(location); err == nil && (fetch.IsFolder(location) || fetch.IsFile(location)) {
		out.Repository = "file://" + absolute
	} else if !chart.IsOCI(location) {
		out.Repository = "@" + out.Repository
	}
	return out
}

// chart tells a path, which is relative to the file, from REPO/NAME.
func (s *state) chart(name string) string {
	if name == "" || isRemote(name) {
		return name
	}
	alias, _, _ := strings.Cut(name, "/")
	_, err := os.Stat(s.path(name))
	isRepository := slices.ContainsFunc(s.Repositories, func(r repository) bool { return r.Name == alias })
	if isRepository || err != nil && alias != name && alias != "" && !strings.HasPrefix(name, ".") {
		return name
	}
	return fetch.ExplicitPath(s.path(name))
}

// holds reads a condition such as db.enabled from the environment's values.
func (l *loader) holds(s *state, condition string, at object.Source) bool {
	if literal, err := strconv.ParseBool(cmp.Or(condition, "true")); err == nil {
		return literal
	}
	path, ok := strings.CutSuffix(condition, ".enabled")
	values := s.RenderedValues
	for key := range strings.SplitSeq(path, ".") {
		values, _ = values[key].(map[string]any)
	}
	if !ok || values == nil {
		l.refuse(at, "the condition %s is not NAME.enabled, with NAME a map in the environment's values", condition)
	}
	return values["enabled"] == true
}
