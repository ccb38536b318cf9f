package helmfile

import (
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"kdag.dev/kdag/internal/input/fetch"
)

// These flags of Helm change neither the objects nor where they go, or only repeat what the release says.
var (
	harmlessSwitches = strings.Fields(`debug hide-notes include-crds wait wait-for-jobs cleanup-on-fail disable-openapi-validation reset-values install devel
		render-subchart-notes dependency-update skip-refresh skip-tests validate no-color server-side`)
	harmlessOptions = strings.Fields(`namespace description burst-limit qps keyring labels output-dir color repository-cache wait-retries`)
	// fieldOfFlag gives the helmfile field of each flag that kdag ignores or refuses.
	fieldOfFlag = map[string]string{"force": "force", "force-replace": "force", "force-conflicts": "forceConflicts", "take-ownership": "takeOwnership",
		"recreate-pods": "recreatePods", "verify": "verify", "reuse-values": "reuseValues", "reset-then-reuse-values": "reuseValues", "enable-dns": "enableDNS"}
)

// splitWords is for helmDefaults.args, where one entry may have a flag and its value.
func splitWords(args []string) []string { return strings.Fields(strings.Join(args, " ")) }

// applyFlags changes a release as Helm's flags would. Paths start from dir.
func (l *loader) applyFlags(r *Release, dir string, args []string) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	from := func(path string) string {
		if filepath.IsAbs(path) || fetch.IsURL(path) {
			return path
		}
		return filepath.Join(dir, path)
	}
	option := func(name, short string, set func(string)) {
		flags.FuncP(name, short, "", func(value string) error { set(value); return nil })
	}
	for name, list := range map[string]*[]string{"set": &r.Settings.Set, "set-string": &r.Settings.String, "set-json": &r.Settings.JSON,
		"set-literal": &r.Settings.Literal, "post-renderer-args": &r.PostRenderer.Args, "api-versions": &r.APIVersions} {
		option(name, "", func(value string) { *list = append(slices.Clip(*list), value) })
	}
	for name, text := range map[string]*string{"version": &r.Chart.Version, "kube-version": &r.KubeVersion, "kube-context": &r.KubeContext,
		"post-renderer": &r.PostRenderer.Name} {
		flags.StringVar(text, name, *text, "")
	}
	for name, on := range map[string]*bool{"skip-crds": &r.SkipCRDs, "skip-schema-validation": &r.SkipSchema, "no-hooks": &r.NoHooks, "atomic": &r.Atomic,
		"rollback-on-failure": &r.Atomic, "create-namespace": &r.CreateNamespace, "plain-http": &r.Chart.Repository.PlainHTTP,
		"insecure-skip-tls-verify": &r.Chart.Repository.Insecure} {
		flags.BoolVar(on, name, *on, "")
	}
	flags.DurationVar(&r.Timeout, "timeout", r.Timeout, "")
	flags.IntVar(&r.HistoryMax, "history-max", r.HistoryMax, "")
	option("kubeconfig", "", func(path string) { r.Kubeconfig = from(path) })
	option("values", "f", func(path string) {
		r.Values = append(slices.Clip(r.Values), Values{Source: r.Source, Path: from(path)})
	})
	option("set-file", "", func(value string) {
		name, path, _ := strings.Cut(value, "=")
		r.Settings.File = append(slices.Clip(r.Settings.File), name+"="+filepath.ToSlash(from(path)))
	})
	for _, name := range harmlessSwitches {
		flags.BoolFunc(name, "", func(string) error { return nil })
	}
	for _, name := range harmlessOptions {
		flags.String(name, "", "")
	}
	for name, field := range fieldOfFlag {
		flags.BoolFunc(name, "", func(value string) error {
			if value != "false" {
				l.judgeKnown(r.state.placeOf("helmDefaults"), field)
			}
			return nil
		})
	}
	if err := flags.Parse(args); err != nil {
		l.refuse(r.state.placeOf("helmDefaults"), "kdag does not honour these args for Helm: %v", err)
	}
}
