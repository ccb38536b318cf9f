// Package check finds what an API server is certain to refuse. When in doubt it
// says nothing, and it never quotes a value but an object's name.
package check

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"kdag.dev/kdag/internal/model/payload"
)

// A Problem is one thing wrong with an object.
type Problem struct {
	Path    []string // a list item is named by its index
	Message string
	// Unknown marks a field that a newer server may know.
	Unknown bool
}

// String gives the field and what is wrong with it.
func (p Problem) String() string {
	var field strings.Builder
	for i, step := range p.Path {
		switch _, err := strconv.Atoi(step); {
		case err == nil:
			field.WriteString("[" + step + "]")
		case strings.ContainsAny(step, "./ \n"):
			field.WriteString("[" + strconv.Quote(step) + "]")
		case i > 0:
			field.WriteString("." + step)
		default:
			field.WriteString(step)
		}
	}
	return field.String() + ": " + p.Message
}

// Content checks all of an object but its identity. crd is the definition of its
// kind, or nil.
func Content(object *unstructured.Unstructured, crd map[string]any) []Problem {
	var w walker
	fields := payload.Without(object.Object, "status") // the status is never sent
	kind := object.GroupVersionKind()
	if goType, ok := builtinTypes()[kind]; ok {
		w.value(fields, goType)
	} else {
		w.at("metadata", func() { w.value(fields["metadata"], reflect.TypeFor[metav1.ObjectMeta]()) })
		w.customResource(fields, schemaOf(crd, kind.Version), true)
	}
	w.labelsAndAnnotations(fields)
	if kind.Group == "" && (kind.Kind == "Secret" || kind.Kind == "ConfigMap") {
		w.dataKeys(fields)
	}
	return w.problems
}

// checkFields checks the value of a top-level field against the Go type T.
func checkFields[T any](value any, field string) []Problem {
	w := walker{path: []string{field}}
	w.value(value, reflect.TypeFor[T]())
	return w.problems
}

// Suggest gives "; did you mean …?" if one of known is close to name, and else "".
func Suggest(name string, known []string) string {
	best, bestDistance := "", min(len(name)/3, 2)+1
	for _, candidate := range slices.Sorted(slices.Values(known)) {
		if gap := len(candidate) - len(name); gap > bestDistance || -gap > bestDistance {
			continue
		}
		if distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate)); distance < bestDistance {
			best, bestDistance = candidate, distance
		}
	}
	if best == "" {
		return ""
	}
	return "; did you mean " + best + "?"
}

// A walker goes through one object, and knows where it is.
type walker struct {
	path     []string
	problems []Problem
}

func (w *walker) at(step string, visit func()) {
	w.path = append(w.path, step)
	visit()
	w.path = w.path[:len(w.path)-1]
}

func (w *walker) report(message string, below ...string) {
	w.problems = append(w.problems, Problem{Path: slices.Concat(w.path, below), Message: message})
}

func (w *walker) unknown(field string, known []string) {
	w.report("unknown field"+Suggest(field, known), field)
	w.problems[len(w.problems)-1].Unknown = true
}

// Spec reads the spec of an object that only kdag reads, such as a KfDef.
func Spec[T any](object map[string]any) (spec T, problems []Problem) {
	if problems := checkFields[T](object["spec"], "spec"); len(problems) > 0 {
		return spec, problems
	}
	fields, _ := object["spec"].(map[string]any)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &spec); err != nil {
		problems = append(problems, At(err.Error(), "spec"))
	}
	return spec, problems
}

// At makes a Problem of a field.
func At(message string, path ...string) Problem {
	return Problem{Path: path, Message: message}
}
