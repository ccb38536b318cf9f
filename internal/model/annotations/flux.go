package annotations

import (
	"slices"
	"strings"

	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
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
		r.keep(markOf(fluxPrune, "disabled"))
	}
	for _, pair := range [][2]string{{fluxReconcile, "disabled"}, {fluxSSA, "Ignore"}} {
		if r.flux(pair[0], pair[1]) {
			r.Paused, r.CreateOnly = markOf(pair[0], pair[1]), true
			r.keep(r.Paused)
			// To create a missing object overwrites nothing, but to create a Job is to run it.
			r.Skip = r.Skip || r.object.ID.GroupKind() == kinds.Job || r.object.ID.GroupKind() == kinds.Pod
		}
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
