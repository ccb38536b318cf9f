package check

import (
	"reflect"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsv1beta1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
)

// builtinTypes gives the Go type of each built-in kind, in each version.
var builtinTypes = sync.OnceValue(func() map[schema.GroupVersionKind]reflect.Type {
	types := map[schema.GroupVersionKind]reflect.Type{
		apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"):      reflect.TypeFor[apiextensionsv1.CustomResourceDefinition](),
		apiextensionsv1beta1.SchemeGroupVersion.WithKind("CustomResourceDefinition"): reflect.TypeFor[apiextensionsv1beta1.CustomResourceDefinition](),
	}
	for kind, goType := range scheme.Scheme.AllKnownTypes() {
		if reflect.PointerTo(goType).Implements(reflect.TypeFor[metav1.Object]()) {
			types[kind] = goType
		}
	}
	return types
})

// spellings gives each built-in kind by its lower-case form.
var spellings = sync.OnceValue(func() map[schema.GroupKind]string {
	kinds := map[schema.GroupKind]string{}
	for kind := range builtinTypes() {
		kinds[schema.GroupKind{Group: kind.Group, Kind: strings.ToLower(kind.Kind)}] = kind.Kind
	}
	return kinds
})

// spelling gives the built-in kind that differs from kind in letter case at most, or "".
func spelling(kind schema.GroupKind) string {
	kind.Kind = strings.ToLower(kind.Kind)
	return spellings()[kind]
}
