// Package helmfile reads the releases of a helmfile. It reads a static file itself.
// For any other it runs the user's helmfile program, and records what that hands to Helm.
package helmfile

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/kustomize/api/types"

	"kdag.dev/kdag/internal/input/chart"
	"kdag.dev/kdag/internal/input/reader"
	"kdag.dev/kdag/internal/model/redact"
	"kdag.dev/kdag/object"
)

// A Release is one entry of a helmfile, with the file's defaults filled in.
type Release struct {
	Source          object.Source
	Name, Namespace string
	Chart           chart.Reference
	// Values are merged in order, and then Settings apply.
	Values   []Values
	Settings chart.Settings
	// SecretRefs are the paths of the values that come from a secret store or a program. ManifestSecrets are such values in patches and manifests.
	SecretRefs      [][]string
	ManifestSecrets []string
	Needs           []Need
	// Earlier has the releases of the sub-file before its own, which helmfile syncs first.
	Earlier  []*Release
	Commands []object.Command

	// Patches has the patches and the transformers, all written in place.
	Patches        types.Kustomization
	PostRenderer   chart.PostRenderer
	ForceNamespace string

	KubeContext, Kubeconfig, KubeVersion string
	APIVersions                          []string
	Timeout                              time.Duration
	HistoryMax                           int
	Labels                               map[string]string

	CreateNamespace, NoWait, NoHooks, SkipCRDs, SkipSchema, Atomic, Orphan bool
	// Absent is set by installed: false, and Disabled by a condition. Others may still name such a release in their needs.
	Absent, Disabled bool
	// Picked is set if the run's selectors take it.
	Picked bool

	written release
	state   *state
	// manifestTemplates has the files that helmfile renders, if the chart is a folder of manifests.
	manifestTemplates []string
}

// isWanted reports a release that the run installs or upgrades.
func (r *Release) isWanted() bool { return r.Picked && !r.Absent && !r.Disabled }

// Values are a file to read, or the content of a file, or with no Path YAML that was written in place.
type Values struct {
	Source object.Source
	Path   string
	Text   []byte
}

// A Need names another release. An empty Namespace is the run's default.
type Need struct {
	Source          object.Source
	Namespace, Name string
}

// A loader reads one helmfile, with its sub-files. Faults go to its Session.
type loader struct {
	*reader.Session
	// helm is the Session's options, with helmfile's environment variables filled in.
	helm     object.HelmOptions
	releases []*Release
	// known has the repositories of the files so far. helm repo add is global, so a later file may use them.
	known []chart.Repository
	// hidden has the values of all encrypted files that helmfile has asked for, and the secrets that the helmfile's own templates have fetched.
	hidden []string
	// downloads is the folder in which helmfile keeps remote files. It is empty for a static helmfile.
	downloads string
	// fileTexts has each file that is searched for secrets. Releases share them, and each read counts against the input's limit.
	fileTexts map[string]string
	// search finds the files for a name that a template computes.
	search *fileSearch
	// filtered is set if a file takes only some releases of a sub-helmfile.
	filtered bool
	failed   bool
}

var (
	defaultNames = []string{"helmfile.yaml", "helmfile.yaml.gotmpl", "helmfile.yml", "helmfile.d"}

	ownKey      = regexp.MustCompile(`(?m)^(releases|helmfiles):`)
	manifestKey = regexp.MustCompile(`(?m)^(kind|apiVersion):`)
)

// findHelmfile gives the helmfile that a path names or holds under a usual name, or "".
func findHelmfile(path string) string {
	if name := filepath.Base(path); slices.Contains(defaultNames, name) || strings.HasSuffix(name, ".gotmpl") {
		return path
	}
	for _, name := range defaultNames {
		if _, err := os.Stat(filepath.Join(path, name)); err == nil {
			return filepath.Join(path, name)
		}
	}
	return ""
}

// isHelmfile tells a helmfile of another name from a file of manifests.
func isHelmfile(text []byte) bool { return !manifestKey.Match(text) && ownKey.Match(text) }

func newLoader(s *reader.Session) *loader {
	l := &loader{Session: s, helm: s.Options.Helm, fileTexts: map[string]string{}, search: newFileSearch()}
	l.helm.Environment = cmp.Or(l.helm.Environment, os.Getenv("HELMFILE_ENVIRONMENT"), "default")
	l.helm.Namespace = cmp.Or(l.helm.Namespace, os.Getenv("HELMFILE_NAMESPACE"))
	return l
}

// load reads a helmfile, or a helmfile.d folder.
func (l *loader) load(ctx context.Context, path string) {
	s, reason := l.readStatic(path)
	switch {
	case s != nil:
		l.add(s)
		l.choose()
		for _, r := range l.releases {
			if r.isWanted() {
				l.completeStatic(r)
			}
		}
	case reason != "":
		l.runHelmfile(ctx, path, reason)
	}
}

// choose picks the releases that the selectors take, and refuses those that are for another cluster.
func (l *loader) choose() {
	pick(l.releases, l.helm.Selectors, l.helm.IncludeNeeds)
	named := ""
	for _, r := range l.releases {
		if !r.Picked {
			continue
		}
		if given := l.helm.Kubeconfig; r.Kubeconfig != "" && given != "" &&
			!slices.ContainsFunc(filepath.SplitList(given), func(file string) bool { return sameFile(file, r.Kubeconfig) }) {
			l.refuse(r.Source, "the release's kubeconfig is %s, and this run has another: give --kubeconfig %[1]s", r.Kubeconfig)
		}
		switch named = cmp.Or(named, r.KubeContext); {
		case r.KubeContext == "":
		case r.KubeContext != named:
			l.refuse(r.Source, "the release's kubeContext is %s, and another's is %s: one run is for one cluster, so pick its releases with -l", r.KubeContext, named)
		case r.KubeContext != cmp.Or(l.helm.KubeContext, named):
			l.refuse(r.Source, "the release's kubeContext is %s, and this run is for %s: give --context %[1]s", r.KubeContext, l.helm.KubeContext)
		}
	}
	// Under helmfile, a release that names no context goes to the current one.
	namesNone := slices.ContainsFunc(l.releases, func(r *Release) bool { return r.Picked && r.KubeContext == "" })
	if named != "" && !namesNone && l.helm.OnKubeContext != nil {
		l.helm.OnKubeContext(named)
	}
}

func sameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

func (l *loader) refuse(at object.Source, format string, args ...any) {
	l.failed = true
	l.Refuse(at, redact.New(nil, l.hidden).Hide(fmt.Sprintf(format, args...)))
}

func (l *loader) warn(at object.Source, format string, args ...any) {
	l.Warn(at, fmt.Sprintf(format, args...))
}
