package check

import (
	"maps"
	"slices"
	"strconv"

	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/payload"
)

// schemaOf gives the schema that a CRD has for a version, if it is one that
// makes the server refuse unknown fields.
func schemaOf(crd map[string]any, version string) map[string]any {
	if crd["apiVersion"] != "apiextensions.k8s.io/v1" || field.Bool(crd, "spec", "preserveUnknownFields") {
		return nil
	}
	return payload.Schema(crd, version)
}

// customResource reports the fields that schema does not declare. It leaves
// types and constraints to the server, whose webhooks may first put them right.
func (w *walker) customResource(value any, schema map[string]any, isResource bool) {
	if schema == nil || schema["x-kubernetes-preserve-unknown-fields"] == true {
		return
	}
	if items, ok := value.([]any); ok {
		for i, item := range items {
			w.at(strconv.Itoa(i), func() { w.customResource(item, field.Map(schema, "items"), false) })
		}
		return
	}
	isResource = isResource || schema["x-kubernetes-embedded-resource"] == true
	properties := field.Map(schema, "properties")
	fields, _ := value.(map[string]any)
	for name, inner := range fields {
		_, declared := properties[name]
		switch {
		case inner == nil, isResource && (name == "apiVersion" || name == "kind" || name == "metadata"):
		case declared:
			w.at(name, func() { w.customResource(inner, field.Map(properties, name), false) })
		case schema["additionalProperties"] != nil:
			w.at(name, func() { w.customResource(inner, field.Map(schema, "additionalProperties"), false) })
		case len(properties) > 0:
			w.unknown(name, slices.Collect(maps.Keys(properties)))
		}
	}
}
