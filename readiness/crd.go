package readiness

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/jsonpath"

	"kdag.dev/kdag/internal/model/field"
)

// promised reports whether a CRD shows, by a printer column for a condition or
// a phase, that its instances of that version will report readiness.
func promised(crd *unstructured.Unstructured, version string) bool {
	return slices.ContainsFunc(field.Maps(versionOf(crd, version), "additionalPrinterColumns"), func(column map[string]any) bool {
		path := field.String(column, "jsonPath")
		return strings.HasPrefix(path, ".status.conditions") || path == ".status.phase" || path == ".status.state"
	})
}

// An Expectation says whether an object that is Silent is likely to stay so.
type Expectation int

const (
	// NoStatus means that nothing suggests that the kind reports readiness.
	NoStatus Expectation = iota
	// MayReport means that its schema has a place for that, which many operators leave empty.
	MayReport
	// WillReport means that its CRD shows a status, or that kdag has a rule for the kind.
	WillReport
)

// Expected says what status to expect of a kind. The CRD may be empty.
func Expected(kind schema.GroupVersionKind, crd *unstructured.Unstructured) Expectation {
	if shippedRule(kind.GroupKind()) != nil || promised(crd, kind.Version) {
		return WillReport
	}
	version := versionOf(crd, kind.Version)
	for name := range field.Map(version, "schema", "openAPIV3Schema", "properties", "status", "properties") {
		if isMain(name) || flagWords[name] || name == "conditions" || name == "parents" || name == "ancestors" {
			return MayReport
		}
	}
	for _, column := range field.Maps(version, "additionalPrinterColumns") {
		if showsReadiness(field.String(column, "name"), field.String(column, "jsonPath")) {
			return MayReport
		}
	}
	return NoStatus
}

// OfInstance is [Of] for a custom resource whose CRD is at hand. Where Of is
// Silent, it reads the conditions and fields that the printer columns name.
func OfInstance(object, crd *unstructured.Unstructured) Verdict {
	verdict, version := Of(object), versionOf(crd, object.GroupVersionKind().Version)
	// With no status subresource, the write of a status is itself a new generation.
	if verdict == unobserved && version != nil && field.Map(version, "subresources", "status") == nil {
		earlier := object.DeepCopy()
		earlier.SetGeneration(object.GetGeneration() - 1)
		verdict = Of(earlier)
		verdict.Undated = verdict != unobserved
	}
	if verdict.State != Silent {
		return verdict
	}
	var shown []phase
	for _, column := range field.Maps(version, "additionalPrinterColumns") {
		name, path := field.String(column, "name"), field.String(column, "jsonPath")
		if !showsReadiness(name, path) {
			continue
		}
		switch value := cell(object, path); value {
		case "":
		case "True":
			shown = append(shown, phase{name, value, good})
		case "False":
			shown = append(shown, phase{name, value, busy})
		default:
			shown = append(shown, phase{name, value, senseOf(value)})
		}
	}
	switch worst := worstOf(shown); worst.sense {
	case unclear:
		return verdict
	case good:
		verdict = settled("")
	default:
		verdict = waiting("%s", worst.describe(field.Map(object.Object, "status")))
	}
	verdict.Undated = !dated(object)
	return verdict
}

// showsReadiness reports whether a column is headed Status, Ready or the like, or
// shows a condition that is named for something done, such as Propagated.
func showsReadiness(name, path string) bool {
	last := lastWord(name)
	done := strings.HasPrefix(path, ".status.conditions") && strings.HasSuffix(path, ".status") &&
		strings.HasSuffix(last, "ed") && senseOf(name) == unclear && !stoppedWords[last]
	return strings.HasPrefix(path, ".status.") && (holdsPhase(name) || namesGoal(name) || done)
}

// cell gives what kubectl get would print. A path that the server cannot use prints nothing there too.
func cell(object *unstructured.Unstructured, path string) string {
	query := jsonpath.New("").AllowMissingKeys(true)
	if query.Parse(fmt.Sprintf("{%s}", path)) != nil {
		return ""
	}
	found, err := query.FindResults(object.Object)
	if err != nil || len(found) == 0 || len(found[0]) == 0 {
		return ""
	}
	return truthOf(found[0][0].Interface())
}

func versionOf(crd *unstructured.Unstructured, name string) map[string]any {
	for _, version := range field.Maps(crd.Object, "spec", "versions") {
		if field.String(version, "name") == name {
			return version
		}
	}
	return nil
}
