package object

import (
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// An Object is one manifest, with its identity and the place where it was written.
type Object struct {
	unstructured.Unstructured

	ID     ID
	Source Source

	// Release is nil for an object that no chart made. Helm's ownership marks are
	// not in the content, which is what helm template prints.
	Release *Release
	// FromCRDs is set on an object from a chart's crds/ folder.
	FromCRDs bool
	// CreateOnly is set on an object that its chart renders only when it does not exist. It is neither updated nor pruned.
	CreateOnly bool
	// SameIDHooks are Helm hooks that have this object's ID, and run in other phases than it.
	SameIDHooks []*Object

	// Lines finds the lines of its fields. It is nil for an object that was generated, or built by hand.
	Lines Lines
	// Template is the one that a "# Source:" comment of helm template names.
	Template string
	// HomeNamespace is that of its release or its KfDef. It is used, before the default namespace, if the object names none.
	HomeNamespace string
	// Selection is that of its Bundle. With it, a run that is given only the objects does not prune the releases that were left out.
	Selection *Selection
	// Uninstalled is that of its Bundle.
	Uninstalled []*Release
	// Flux is the Kustomization or HelmRelease that applies it, in an Input of the mode Flux. AlsoInFlux has any others that do.
	Flux       *FluxObject
	AlsoInFlux []*FluxObject
}

// Lines gives the lines of the text that an object was read from.
type Lines interface {
	// LineOf gives the line of the field at path, or of the nearest one above it.
	LineOf(path ...string) int
	// OnlyLineWith gives the line of a word that occurs exactly once. It is cheaper than LineOf.
	OnlyLineWith(word string) (line int, ok bool)
}

// SourceOf gives the place of the field at path, or of the nearest field above
// it that was written down. A list item is named by its index.
func (o *Object) SourceOf(path ...string) Source {
	source := o.Source
	if o.Lines == nil || len(path) == 0 {
		return source
	}
	// Annotations are asked for often, and their keys are distinct enough to find without parsing.
	if len(path) == 3 && path[0] == "metadata" && path[1] == "annotations" && o.HasAnnotation(path[2]) {
		if line, ok := o.Lines.OnlyLineWith(path[2]); ok {
			source.Line = line
			return source
		}
	}
	source.Line = o.Lines.LineOf(path...)
	return source
}

// HasAnnotation looks for one annotation. Unlike GetAnnotations, it works when another one is not a string.
func (o *Object) HasAnnotation(key string) bool {
	_, ok, err := unstructured.NestedString(o.Object, "metadata", "annotations", key)
	return ok && err == nil
}

// A Source is a place in the input.
type Source struct {
	File string
	Line int // from 1; 0 when unknown
	// Base is the folder of the kustomize base or Component that brought the
	// object in, or else the folder of File.
	Base string
	// Application is the position, from 1, of the object's application in its
	// KfDef, and 0 for all other input.
	Application int
}

// FromKfDef reports whether the place is in an application of a KfDef.
func (s Source) FromKfDef() bool { return s.Application > 0 }

// String gives file:line.
func (s Source) String() string {
	if s.Line == 0 {
		return s.File
	}
	return s.File + ":" + strconv.Itoa(s.Line)
}

// A Fault is one thing wrong with the input.
type Fault struct {
	Source  Source
	Message string
}

// String gives file:line: message.
func (f Fault) String() string {
	if f.Source.File == "" {
		return f.Message
	}
	return f.Source.String() + ": " + f.Message
}

// Faults is the error for bad input. It holds every fault found, not only the first.
type Faults []Fault

// Error gives one fault on each line.
func (f Faults) Error() string {
	lines := make([]string, len(f))
	for i, fault := range f {
		lines[i] = fault.String()
	}
	return strings.Join(lines, "\n")
}

// WithSameIDHooks lists each object, and after it its SameIDHooks.
func WithSameIDHooks(objects []*Object) (all []*Object) {
	for _, o := range objects {
		all = append(append(all, o), o.SameIDHooks...)
	}
	return all
}
