package check

import (
	"reflect"
	"strings"
	"testing"

	"k8s.io/client-go/kubernetes"

	"kdag.dev/kdag/internal/model/kinds"
)

// The table must keep up with client-go, where the client of a namespaced kind
// takes a namespace.
func TestScopeAgreesWithClientGo(t *testing.T) {
	wantNamespaced := map[reflect.Type]bool{}
	for group := range reflect.TypeFor[kubernetes.Interface]().Methods() {
		if strings.HasPrefix(group.Name, "Discovery") && !strings.HasPrefix(group.Name, "DiscoveryV") {
			continue
		}
		for client := range group.Type.Out(0).Methods() {
			if create, ok := client.Type.Out(0).MethodByName("Create"); ok {
				wantNamespaced[create.Type.Out(0).Elem()] = client.Type.NumIn() == 1
			}
		}
	}
	compared := 0
	for kind, goType := range builtinTypes() {
		if want, ok := wantNamespaced[goType]; ok {
			compared++
			if namespaced, known := kinds.Namespaced(kind.GroupKind()); !known || namespaced != want {
				t.Errorf("%s: namespaced is %t and known is %t", kind, namespaced, known)
			}
		}
	}
	if compared < 100 {
		t.Errorf("only %d kinds were compared", compared)
	}
}
