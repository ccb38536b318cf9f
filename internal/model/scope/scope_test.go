package scope_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/internal/model/scope"
	"kdag.dev/kdag/internal/testing/fixture"
	"kdag.dev/kdag/object"
)

func widgets(scope string) []*object.Object {
	return []*object.Object{fixture.Manifest("CustomResourceDefinition/widgets.example.com", "spec: {group: example.com, names: {kind: Widget}, "+scope+"}")}
}

func served(namespaced bool) scope.Served {
	return func(schema.GroupKind) (bool, bool) { return namespaced, true }
}

func TestWhereAnIDsScopeComesFrom(t *testing.T) {
	for name, c := range map[string]struct {
		resolver  scope.Resolver
		id, want  string
		isUnknown bool
	}{
		"no default namespace":            {resolver: scope.New(nil, "", nil), id: "ConfigMap/a", want: "default"},
		"the default namespace":           {resolver: scope.New(nil, "shop", nil), id: "ConfigMap/a", want: "shop"},
		"its own namespace":               {resolver: scope.New(nil, "shop", nil), id: "ConfigMap/own/a", want: "own"},
		"a built-in kind, not the server": {resolver: scope.New(nil, "shop", served(true)), id: "Namespace/own/a"},
		"the input, not the server":       {resolver: scope.New(widgets("scope: Cluster"), "shop", served(true)), id: "Widget/own/a"},
		"a CRD that gives no scope":       {resolver: scope.New(widgets(""), "shop", served(false)), id: "Widget/a", want: "shop"},
		"the server, namespaced":          {resolver: scope.New(nil, "shop", served(true)), id: "Widget/a", want: "shop"},
		"the server, cluster-scoped":      {resolver: scope.New(nil, "shop", served(false)), id: "Widget/own/a"},
		"an unknown kind":                 {resolver: scope.New(nil, "shop", nil), id: "Widget/a", isUnknown: true},
		"an unknown kind in a namespace":  {resolver: scope.New(nil, "shop", nil), id: "Widget/own/a", want: "own", isUnknown: true},
	} {
		if id, known := c.resolver.ID(fixture.ID(c.id)); id.Namespace != c.want || known == c.isUnknown {
			t.Errorf("%s: got namespace %q, known: %t", name, id.Namespace, known)
		}
	}
}

func TestAReleasesNamespaceComesBeforeTheDefault(t *testing.T) {
	for name, want := range map[string]string{"ConfigMap/a": "home", "ConfigMap/own/a": "own", "Namespace/a": "", "Widget/a": "home"} {
		o := fixture.Manifest(name, "")
		o.Release, o.HomeNamespace = &object.Release{Name: "web", Namespace: "home"}, "home"
		if got, _ := scope.New(nil, "shop", nil).Namespace(o); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestSettleChangesACopyAndItsHooks(t *testing.T) {
	for name, want := range map[string]string{"ConfigMap/a": "shop", "Namespace/own/a": ""} {
		o, resolver := fixture.Manifest(name, ""), scope.New(nil, "shop", nil)
		o.SameIDHooks = []*object.Object{fixture.Manifest(name, "")}
		settled, _ := resolver.Settle(o)
		for _, got := range []*object.Object{settled, settled.SameIDHooks[0]} {
			if got.ID.Namespace != want || got.GetNamespace() != want {
				t.Errorf("%s: got the ID %s, and the namespace %q", name, got.ID, got.GetNamespace())
			}
		}
		if o.ID != fixture.ID(name) || o.GetNamespace() != o.ID.Namespace || o.SameIDHooks[0].ID != o.ID {
			t.Errorf("%s: the given object was changed", name)
		}
		if again, _ := resolver.Settle(settled); again != settled {
			t.Errorf("%s: a settled object was copied", name)
		}
	}
}
