package annotations

import (
	"slices"
	"strings"

	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/object"
)

const (
	fluxPrune     = "kustomize.toolkit.fluxcd.io/prune"
	fluxReconcile = "kustomize.toolkit.fluxcd.io/reconcile"
	fluxSSA       = "kustomize.toolkit.fluxcd.io/ssa"
	fluxForce     = "kustomize.toolkit.fluxcd.io/force"
)

func readFlux(r *reader) {
	if r.flux(fluxPrune, "disabled") {
		r.keep(MarkOf(fluxPrune, "disabled"))
	}
	if r.flux(fluxReconcile, "disabled") {
		r.keep(MarkOf(fluxReconcile, "disabled"))
		r.warn(fluxReconcile, "kdag never deletes the object, but does apply it")
	}
	if r.flux(fluxSSA, "Ignore") {
		r.keep(MarkOf(fluxSSA, "Ignore"))
		r.CreateOnly = true
	}
	r.CreateOnly = r.CreateOnly || r.flux(fluxSSA, "IfNotPresent")
	r.Replace = r.Replace || r.flux(fluxForce, "enabled")
}

// flux reads a key as Flux does: as an annotation or a label, with its value in any case.
func (r *reader) flux(key, value string) bool {
	return r.is(key, value) || strings.EqualFold(field.String(r.object.Object, "metadata", "labels", key), value)
}

func hasFluxLabel(obj *object.Object) bool {
	labels := field.Map(obj.Object, "metadata", "labels")
	return slices.ContainsFunc([]string{fluxPrune, fluxReconcile, fluxSSA, fluxForce}, func(key string) bool { return labels[key] != nil })
}
