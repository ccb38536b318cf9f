package kinds

import (
	"reflect"
	"slices"
	"sync"

	"github.com/agnivade/levenshtein"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/kubernetes/scheme"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// builtInVersions gives the versions of each kind that client-go has a type for, the stable ones first.
var builtInVersions = sync.OnceValue(func() map[schema.GroupKind][]string {
	versions := map[schema.GroupKind][]string{CRD: {"v1", "v1beta1"}, APIService: {"v1", "v1beta1"}}
	for kind, goType := range scheme.Scheme.AllKnownTypes() {
		if reflect.PointerTo(goType).Implements(reflect.TypeFor[metav1.Object]()) {
			versions[kind.GroupKind()] = append(versions[kind.GroupKind()], kind.Version)
		}
	}
	for _, list := range versions {
		slices.SortFunc(list, func(a, b string) int { return version.CompareKubeAwareVersionStrings(b, a) })
	}
	return versions
})

// Versions lists the API versions that Kubernetes has, or has had, for a built-in kind, the best first.
func Versions(kind schema.GroupKind) []string { return builtInVersions()[kind] }

// Nearest returns the built-in kind that was most likely meant: the same name in another group, or a near spelling.
func Nearest(kind schema.GroupKind) (nearest schema.GroupVersionKind, found bool) {
	best := 0
	for candidate, versions := range builtInVersions() {
		distance := levenshtein.ComputeDistance(candidate.Kind, kind.Kind)
		if distance > 2 || candidate.Group == "extensions" {
			continue
		}
		distance *= 2
		if candidate.Group != kind.Group {
			distance++
		}
		if !found || distance < best || distance == best && candidate.String() < nearest.GroupKind().String() {
			nearest, best, found = candidate.WithVersion(versions[0]), distance, true
		}
	}
	return nearest, found
}
