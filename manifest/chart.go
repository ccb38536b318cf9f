package manifest

import (
	"context"

	"kdag.dev/kdag/manifest/internal/helm"
	"kdag.dev/kdag/manifest/internal/kustomize"
)

// A Chart says how to install the chart that an Input names. Its fields mean
// what Helm's flags of the same names do. The zero value works.
type Chart struct {
	// Release is the release's name. Empty means the chart's.
	Release string
	// Namespace is the release's. Empty means Options.Namespace.
	Namespace string

	// Repo is the URL of a repository, in which the Input's Path is a chart's name.
	Repo string
	// Version is a version or a range. Empty means the latest stable one.
	Version                          string
	Username, Password, CAFile       string
	PlainHTTP, InsecureSkipTLSVerify bool

	// ValuesFiles are merged in order. The other five come after, in the order of their fields.
	ValuesFiles                                  []string
	SetJSON, Set, SetString, SetFile, SetLiteral []string

	SkipCRDs, SkipSchemaValidation bool
}

// IsChart tells whether the Input names one Helm chart: it has a Chart, or it
// is a bare path to a chart's folder or archive, or an oci:// address.
func (i Input) IsChart() bool {
	// A kustomization may wrap the chart that it stands in.
	return i.Chart != nil || i.Mode == Auto && helm.IsChart(i.Path) && kustomize.FileIn(i.Path) == ""
}

// HelmOptions hold for all charts, wherever they are named. The zero value renders offline, as helm template does.
type HelmOptions struct {
	// Cluster gives the Capabilities, the answers to lookup, and the releases that are installed. It may be nil.
	Cluster Cluster
	// KubeVersion replaces the cluster's version, and APIVersions add to what it serves.
	KubeVersion string
	APIVersions []string
	// Rerender names releases, as NAME or NAMESPACE/NAME, to render even if they have not changed.
	Rerender []string

	// Environment is a helmfile's.
	Environment string
	// KubeContext, if set, must be the one that a helmfile names, if it names any.
	KubeContext string
	// BeforeHelmfile is called before the helmfile program is run on a file that is
	// not static, since that runs the file's exec calls. An error forbids it. If nil, the Bundle gets a warning.
	BeforeHelmfile func(file string) error
}

// A Cluster is what rendering needs to know of the cluster that it renders for. Its methods are called concurrently.
type Cluster interface {
	// Capabilities gives the server's version, and each GROUP/VERSION and GROUP/VERSION/KIND that it serves.
	Capabilities(ctx context.Context) (kubeVersion string, apiVersions []string, err error)
	// Lookup gives an object or a list, or nil if the object or its kind does not exist.
	Lookup(ctx context.Context, lookup Lookup) (map[string]any, error)
	// Installed gives what is known of the release of this name and namespace, or nil if nothing is.
	Installed(ctx context.Context, release *Release) (*Installed, error)
}

// Installed is a release as it was last applied.
type Installed struct {
	// Release has no Templates if they were not stored, and no Digest if Helm applied it.
	Release *Release
	// NextRevision is 1 until an install has succeeded.
	NextRevision int
}
