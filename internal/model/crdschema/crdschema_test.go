package crdschema_test

import (
	"strings"
	"testing"

	"kdag.dev/kdag/internal/model/crdschema"
	"kdag.dev/kdag/internal/testing/fixture"
)

func withSpec(schema string) map[string]any {
	return fixture.Manifest("CustomResourceDefinition/widgets.example.com",
		"spec: {versions: [{name: v1, schema: {openAPIV3Schema: {properties: {spec: "+schema+"}}}}]}").Object
}

func TestWhatANewSchemaDropsAndPrunes(t *testing.T) {
	const open, a, ab = "{x-kubernetes-preserve-unknown-fields: true}", "{properties: {a: {}}}", "{properties: {a: {}, b: {}}}"
	for _, test := range []struct{ old, next, stored, dropped, pruned string }{
		{a, ab, "{a: 1}", "", ""},
		{ab, a, "{a: 1}", ".spec.b", ""},
		{ab, a, "{a: 1, b: 2}", ".spec.b", ".spec.b"},
		{ab, open, "{a: 1, b: 2}", "", ""},
		{open, a, "{a: 1, b: 2}", ".spec.*", ".spec.b"},
		{"{properties: {a: {}, b: {default: 2}}}", a, "{b: 2}", ".spec.b", ""},
		{"{items: " + ab + "}", "{items: " + a + "}", "[{a: 1}, {b: 2}]", ".spec[].b", ".spec[].b"},
		{"{additionalProperties: " + ab + "}", "{additionalProperties: " + a + "}", "{x: {b: 2}}", ".spec.*.b", ".spec.x.b"},
		{"{items: " + a + "}", "{type: string}", "[{a: 1}]", ".spec[].a", ".spec[].a"},
		{ab, "{additionalProperties: {type: string}}", "{b: x}", "", ""},
	} {
		old, next, stored := withSpec(test.old), withSpec(test.next), fixture.Manifest("Widget/a/a", "spec: "+test.stored+", status: {gone: 1}").Object
		dropped, pruned := strings.Join(crdschema.Dropped(old, next), " "), strings.Join(crdschema.Pruned(old, next, "v1", stored), " ")
		if dropped != test.dropped || pruned != test.pruned {
			t.Errorf("%+v: drops %q and prunes %q", test, dropped, pruned)
		}
	}
}
