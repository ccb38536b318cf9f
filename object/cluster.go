package object

import "context"

// A Cluster is what rendering needs to know of the cluster that it renders for. Its methods are called concurrently.
type Cluster interface {
	// Capabilities gives the server's version, and each GROUP/VERSION and GROUP/VERSION/KIND that it serves.
	// An API that is registered and does not answer is given as GROUP/VERSION and GROUP/VERSION/*.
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
	// UninstalledByHelm is set if Helm's records of it have gone. Unless its workloads are running, the next render is an install.
	UninstalledByHelm bool
}

// A Lookup is one call of a template's lookup function. An empty Name asks for a list.
type Lookup struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name,omitempty"`
}

// A Renderer renders the charts of a loaded input again.
type Renderer interface {
	// RenderFor returns the objects as they are for a cluster. What the caller has
	// changed in them since they were loaded stays changed, and what it left out stays out.
	RenderFor(ctx context.Context, cluster Cluster, objects []*Object) ([]*Object, error)
}
