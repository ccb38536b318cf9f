package object

import (
	"io"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// An Input is one place to read manifests from.
type Input struct {
	// Path is a file, a folder, "-" for LoadOptions.Stdin, or an http or https URL.
	// With Kustomize it may also be a git URL. It may name a helmfile, or a Helm
	// chart: its folder, its archive, oci://…, or with Chart, REPO/NAME.
	Path string
	Mode Mode
	// Chart makes Path a chart, and gives its values. A chart with none needs no Chart.
	Chart *Chart
}

// A Mode says how to read a folder.
type Mode int

// The modes of an Input.
const (
	Auto      Mode = iota // build a folder that has a kustomization, and read any other
	Files                 // read every manifest in it, as -f does
	Kustomize             // build it, as -k does
	Configs               // as Files, and refuse any object that is not a Config, as --config does
	Flux                  // expand it as the folder of one cluster in a Flux repository, as --flux does
)

// LoadOptions say how inputs are read and rendered. The zero value works.
type LoadOptions struct {
	// Namespace is for namespaced objects that name none. Empty means "default".
	Namespace string
	// Scope tells whether a kind is namespaced. It may be nil, and it may block.
	// It is called after all parsing, for the kinds that are neither built in
	// nor defined by a CRD in the input. An object whose kind stays unknown keeps
	// its namespace as written.
	Scope func(schema.GroupKind) (namespaced, known bool)
	// Stdin is what the path "-" reads.
	Stdin io.Reader
	// LoadAnywhere lets a kustomization read files outside its own folder.
	LoadAnywhere bool
	// AllowUnknownFields leaves unknown fields for the server to judge, which may
	// be newer than the types that this package knows.
	AllowUnknownFields bool
	// NoPrograms makes it a fault to need helmfile, sops or a post-renderer.
	NoPrograms bool
	// FluxSources gives the folders that stand for sources of a Flux repository, each by its NAME, its NAMESPACE/NAME or a pattern.
	FluxSources map[string]string
	// Helm says how charts are rendered.
	Helm HelmOptions
}

// A Bundle is everything that the inputs hold.
type Bundle struct {
	Objects  []*Object  // in document order, each ID once
	Releases []*Release // in document order, with those that have no objects
	Warnings []Fault
	// Notes say what was left out or has a stand-in, in a Flux repository.
	Notes []Fault
	// Selection is set if the input leaves some releases as they are, because of a helmfile's selectors or conditions.
	Selection *Selection
	// Uninstalled has the releases that a helmfile lists with installed: false.
	Uninstalled []*Release
	// Hidden holds the values that a ConfigMapMerge took from the environment, and those of encrypted manifests.
	// Keep them out of output, as a Secret's values are.
	Hidden []string
}

// A Chart says how to install the chart that an Input names. Its fields mean
// what Helm's flags of the same names do. The zero value works.
type Chart struct {
	// Release is the release's name. Empty means the chart's.
	Release string
	// Namespace is the release's. Empty means LoadOptions.Namespace.
	Namespace string

	// Repo is the URL of a repository, in which the Input's Path is a chart's name.
	Repo string
	// Version is a version or a range. Empty means the latest stable one.
	Version                                           string
	Username, Password, CAFile, CertFile, KeyFile     string
	PlainHTTP, InsecureSkipTLSVerify, PassCredentials bool

	// ValuesFiles are merged in order. The other five come after, in the order of their fields.
	ValuesFiles                                  []string
	SetJSON, Set, SetString, SetFile, SetLiteral []string

	SkipCRDs, SkipSchemaValidation bool

	// PostRenderer is a program, or the name of a Helm 4 plugin, that changes the rendered manifests.
	PostRenderer     string
	PostRendererArgs []string
}

// HelmOptions hold for all charts, wherever they are named. The zero value renders offline, as helm template does.
type HelmOptions struct {
	// Cluster gives the Capabilities, the answers to lookup, and the releases that are installed. It may be nil.
	Cluster Cluster
	// KubeVersion replaces the cluster's version, and APIVersions add to what it serves.
	KubeVersion string
	APIVersions []string
	// Rerender names releases, as NAME or NAMESPACE/NAME, whose passwords, certificates and other generated values are all made anew.
	Rerender []string

	// Environment is a helmfile's.
	Environment string
	// Namespace, StateValues and StateValuesFiles are helmfile's -n, --state-values-set and --state-values-file.
	// Namespace replaces that of every release in a helmfile.
	Namespace                     string
	StateValues, StateValuesFiles []string
	// NoHelmfileHooks leaves out the sync and uninstall hooks of a helmfile's releases, with a warning.
	NoHelmfileHooks bool
	// Selectors pick a helmfile's releases by their labels, as helmfile's -l does. IncludeNeeds adds all that those need.
	Selectors    []string
	IncludeNeeds bool
	// KubeContext, if set, must be the one that a helmfile names, if it names any.
	KubeContext string
	// OnKubeContext, unless it is nil, is told the context that a helmfile names.
	OnKubeContext func(name string)
	// Kubeconfig is the KUBECONFIG of the programs that the input runs: helmfile, its hooks and post-renderers.
	// If it is empty they get one that reaches no cluster.
	Kubeconfig string
	// BeforeHelmfile is called before the helmfile program is run on a file that is
	// not static, since that runs the file's exec calls. An error forbids it. If nil, the Bundle gets a warning.
	BeforeHelmfile func(file string) error
}
