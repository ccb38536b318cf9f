// Package annotations reads what an object's annotations say about its order and
// handling. Each tool's annotations are a dialect, in a file of its own.
package annotations

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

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

type reader struct {
	*Declaration
	object      *object.Object
	annotations map[string]string
}

func (r *reader) has(key string) bool {
	_, ok := r.annotations[key]
	return ok
}

func (r *reader) is(key, value string) bool {
	return strings.EqualFold(strings.TrimSpace(r.annotations[key]), value)
}

// list splits a value at commas and line ends.
func (r *reader) list(key string) []string {
	var items []string
	for item := range strings.FieldsFuncSeq(r.annotations[key], func(c rune) bool { return c == ',' || c == '\n' }) {
		item = strings.TrimSpace(item)
		if item != "" {
			items = append(items, item)
		}
	}
	return items
}

func (r *reader) keys(match func(key string) bool) []string {
	var keys []string
	for key := range maps.Keys(r.annotations) {
		if match(key) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

func (r *reader) about(key, format string, args ...any) object.Fault {
	source := SourceOf(r.object, key)
	if !r.has(key) {
		source = r.object.SourceOf("metadata", "labels", key)
	}
	return object.Fault{Source: source, Message: fmt.Sprintf("%s: %s: ", r.object.ID.Short(), key) + fmt.Sprintf(format, args...)}
}

func (r *reader) fault(key, format string, args ...any) {
	r.Faults = append(r.Faults, r.about(key, format, args...))
}

func (r *reader) warn(key, format string, args ...any) {
	r.Warnings = append(r.Warnings, r.about(key, format, args...))
}

func (r *reader) refuse(key, format string, args ...any) {
	r.Unhonoured = append(r.Unhonoured, r.about(key, format, args...))
}

// unhonoured refuses each annotation that starts with one of the prefixes.
func (r *reader) unhonoured(prefixes ...string) {
	for _, prefix := range prefixes {
		for _, key := range r.keys(func(key string) bool { return strings.HasPrefix(key, prefix) }) {
			r.refuse(key, "kdag does not honour this annotation")
		}
	}
}

func (r *reader) wave(key string) {
	if !r.has(key) {
		return
	}
	number, err := strconv.Atoi(strings.TrimSpace(r.annotations[key]))
	if err != nil {
		r.fault(key, "%q is not an integer", r.annotations[key])
		return
	}
	r.Waves = append(r.Waves, Wave{number, key})
}

func (r *reader) keepIf(key, value string) {
	if r.is(key, value) {
		r.keep(MarkOf(key, value))
	}
}

func (r *reader) keep(mark Mark) { r.KeepOnDelete, r.KeepOnPrune = mark, mark }
