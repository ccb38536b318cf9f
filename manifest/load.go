package manifest

import (
	"context"

	"kdag.dev/kdag/internal/input"
	"kdag.dev/kdag/internal/input/chart"
	"kdag.dev/kdag/internal/input/kustomize"
	"kdag.dev/kdag/internal/render"
	"kdag.dev/kdag/object"
)

// The types of package object, under the names that a program which loads manifests would look for.
//
//nolint:revive // one comment serves all the aliases
type (
	ID          = object.ID
	Object      = object.Object
	Source      = object.Source
	Fault       = object.Fault
	Faults      = object.Faults
	Release     = object.Release
	Bundle      = object.Bundle
	Input       = object.Input
	Chart       = object.Chart
	Mode        = object.Mode
	Options     = object.LoadOptions
	HelmOptions = object.HelmOptions
	Cluster     = object.Cluster
)

// The modes of an Input. See [object.Mode].
const (
	Auto      = object.Auto
	Files     = object.Files
	Kustomize = object.Kustomize
	Flux      = object.Flux
)

// Load reads, renders and checks inputs.
//
// For bad input the error is Faults, and the Bundle holds the objects that have
// an identity all the same, so that a caller can add faults of its own. The only
// other errors are those of ctx and of a Cluster. The Bundle is never nil.
//
// Charts are rendered as helm template does, unless the options give a Cluster. When the
// objects are applied, the executor renders them again for its cluster, so passwords are kept.
//
// Kustomize writes notices to os.Stderr and to the standard logger. While it
// runs, Load may point both at a filter that passes on all other lines.
func Load(ctx context.Context, inputs []Input, o Options) (*Bundle, error) {
	return render.Load(ctx, input.Read(ctx, inputs, o), o.Helm.Cluster)
}

// IsChart reports whether an Input names one Helm chart: it has a Chart, or it
// is a bare path to a chart's folder or archive, or an oci:// address.
func IsChart(in Input) bool { return chart.IsInput(in) && !kustomize.IsInput(in) }
