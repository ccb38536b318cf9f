package manifest

import (
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kdag.dev/kdag/manifest/internal/document"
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
	// SameIDHooks are Helm hooks that have this object's ID, and run in other phases than it.
	SameIDHooks []*Object

	written *document.Document // nil if it was generated, or built by hand
	within  []string           // its path in written, if it is an item of a List

	template      string // that helm template's comment names
	homeNamespace string // its KfDef's or its release's, which comes before Options.Namespace
}

// SourceOf gives the place of the field at path, or of the nearest field above
// it that was written down. A list item is named by its index.
func (o *Object) SourceOf(path ...string) Source {
	source := o.Source
	if o.written == nil || len(path) == 0 {
		return source
	}
	// Annotations are asked for often, and their keys are distinct enough to
	// find without parsing.
	if len(path) == 3 && path[0] == "metadata" && path[1] == "annotations" && o.within == nil {
		if o.annotated(path[2]) {
			if line, ok := o.written.OnlyLineWith(path[2]); ok {
				source.Line = line
				return source
			}
		}
	}
	source.Line = o.written.LineOf(slices.Concat(o.within, path)...)
	return source
}

// annotated looks for one annotation, even where another is not a string.
func (o *Object) annotated(key string) bool {
	_, ok, err := unstructured.NestedString(o.Object, "metadata", "annotations", key)
	return ok && err == nil
}

func (o *Object) fault(message string, path ...string) Fault {
	return Fault{Source: o.SourceOf(path...), Message: message}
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
