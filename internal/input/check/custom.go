package check

import (
	"maps"
	"slices"
	"strconv"
)

// schemaOf gives the schema that a CRD has for a version, if it is one that
// makes the server refuse unknown fields.
func schemaOf(crd map[string]any, version string) map[string]any {
	spec := mapAt(crd, "spec")
	if crd["apiVersion"] != "apiextensions.k8s.io/v1" || spec["preserveUnknownFields"] == true {
		return nil
	}
	versions, _ := spec["versions"].([]any)
	for _, entry := range versions {
		if fields, _ := entry.(map[string]any); fields["name"] == version {
			return mapAt(mapAt(fields, "schema"), "openAPIV3Schema")
		}
	}
	return nil
}

// customResource reports the fields that schema does not declare. It leaves
// types and constraints to the server, whose webhooks may first put them right.
func (w *walker) customResource(value any, schema map[string]any, isResource bool) {
	if schema == nil || schema["x-kubernetes-preserve-unknown-fields"] == true {
		return
	}
	if items, ok := value.([]any); ok {
		for i, item := range items {
			w.at(strconv.Itoa(i), func() { w.customResource(item, mapAt(schema, "items"), false) })
		}
		return
	}
	isResource = isResource || schema["x-kubernetes-embedded-resource"] == true
	properties := mapAt(schema, "properties")
	fields, _ := value.(map[string]any)
	for name, field := range fields {
		_, declared := properties[name]
		switch {
		case field == nil, isResource && (name == "apiVersion" || name == "kind" || name == "metadata"):
		case declared:
			w.at(name, func() { w.customResource(field, mapAt(properties, name), false) })
		case schema["additionalProperties"] != nil:
			w.at(name, func() { w.customResource(field, mapAt(schema, "additionalProperties"), false) })
		case len(properties) > 0:
			w.unknown(name, slices.Collect(maps.Keys(properties)))
		}
	}
}

func mapAt(fields map[string]any, name string) map[string]any {
	value, _ := fields[name].(map[string]any)
	return value
}
