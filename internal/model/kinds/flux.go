package kinds

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The kinds of Flux that make other objects.
var (
	FluxKustomization = schema.GroupKind{Group: "kustomize.toolkit.fluxcd.io", Kind: "Kustomization"}
	FluxHelmRelease   = schema.GroupKind{Group: "helm.toolkit.fluxcd.io", Kind: "HelmRelease"}
	FluxResourceSet   = schema.GroupKind{Group: "fluxcd.controlplane.io", Kind: "ResourceSet"}
)

// IsFlux reports a kind of Flux or of the Flux Operator.
func IsFlux(kind schema.GroupKind) bool {
	return strings.HasSuffix(kind.Group, ".fluxcd.io") || kind.Group == FluxResourceSet.Group
}
