// Package annotations reads what an object's annotations say about its order and
// handling. Each tool's annotations are a dialect, in a file of its own.
package annotations

import (
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/selector"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/readiness"
)

// A Declaration is what all dialects together say of one object.
type Declaration struct {
	After []Dependency
	// Waves holds each wave or weight given; the first is the object's own.
	Waves []Wave
	// Weightless puts the object in no one wave of its phase.
	Weightless bool
	Hook       *Hook
	Groups     []string
	Rules      []ChangeRule

	Skip       bool // never applied or deleted
	Exists     bool // waited for, never applied or deleted
	CreateOnly bool
	Replace    bool
	NoWait     bool
	Ready      *readiness.Rule
	// IgnoreFields are paths to leave to any other manager that owns them.
	IgnoreFields [][]string
	// KeepOnDelete and KeepOnPrune are the marks that keep the object.
	KeepOnDelete, KeepOnPrune Mark
	// Paused is a mark that stops every write, even if only the live object has it.
	Paused Mark
	// KeepOnReplace is a mark that forbids recreating the object, though not deleting it.
	KeepOnReplace Mark

	Faults, Warnings []object.Fault
	// Unhonoured has the annotations that would change the result of an apply, and that kdag cannot follow. They stop an apply, and no delete.
	Unhonoured []object.Fault
}

// A Dependency is something that an object says it comes after.
type Dependency struct {
	// Either ID is exact, or Like must be looked up in the input.
	ID   object.ID
	Like selector.Selector
	// Applied means that the target need not be ready.
	Applied    bool
	Annotation string
}

// A Wave is a place in a numbered order.
type Wave struct {
	Number     int
	Annotation string
}

// Argo CD comes before Helm: on an object with both, Argo CD's hooks count.
var dialects = []func(*reader){readKpt, readArgo, readHelm, readKapp, readWerf, readFlux, readKdag}

var nothing = &Declaration{}

// Read reads one object. The result must not be changed.
func Read(obj *object.Object) *Declaration {
	// What such an object makes is in the input in its place.
	if obj.Flux != nil && kinds.IsFlux(obj.ID.GroupKind()) {
		return &Declaration{Skip: true}
	}
	annotations := field.StringMap(obj.Object, "metadata", "annotations")
	if annotations == nil && !hasFluxLabel(obj) && !obj.FromCRDs && !obj.CreateOnly {
		return nothing
	}
	r := reader{&Declaration{}, obj, annotations}
	if r.inChart() {
		r.annotations = forHelm(annotations)
	}
	for _, read := range dialects {
		read(&r)
	}
	// This comes last, because it outranks what any dialect asks for.
	if r.KeepOnReplace != "" {
		r.Replace = false
		if r.Hook != nil {
			r.Hook.DeleteBefore = false
		}
	}
	return r.Declaration
}

// SourceOf gives the place of one of an object's annotations.
func SourceOf(obj *object.Object, annotation string) object.Source {
	return obj.SourceOf("metadata", "annotations", annotation)
}
