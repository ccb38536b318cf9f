// Package crdschema compares two copies of a CRD, and finds what the API server would prune from stored objects.
package crdschema

import (
	"maps"
	"reflect"
	"slices"

	"kdag.dev/kdag/internal/model/field"
)

// Versions lists the names of a CRD's versions.
func Versions(crd map[string]any) (names []string) {
	for _, version := range field.Maps(crd, "spec", "versions") {
		names = append(names, field.String(version, "name"))
	}
	if legacy := field.String(crd, "spec", "version"); legacy != "" && !slices.Contains(names, legacy) {
		names = append(names, legacy)
	}
	return names
}

// Dropped describes what one copy of a CRD has and the next lacks: versions, the conversion webhook, and fields.
func Dropped(crd, next map[string]any) (dropped []string) {
	for _, version := range Versions(crd) {
		if !slices.Contains(Versions(next), version) {
			dropped = append(dropped, "version "+version)
			continue
		}
		for _, path := range DroppedFields(crd, next, version) {
			if !slices.Contains(dropped, path) {
				dropped = append(dropped, path)
			}
		}
	}
	if field.String(crd, "spec", "conversion", "strategy") == "Webhook" && field.String(next, "spec", "conversion", "strategy") != "Webhook" {
		dropped = append(dropped, "the conversion webhook")
	}
	return dropped
}

// DroppedFields lists the outermost fields of one version that a CRD stores and the next copy would prune.
func DroppedFields(crd, next map[string]any, version string) []string {
	return droppedBelow("", schemaOf(crd, version), schemaOf(next, version))
}

// A schema is one node of an OpenAPI schema.
type schema map[string]any

const preserveUnknown = "x-kubernetes-preserve-unknown-fields"

// keepsAll is the schema of a value from which nothing is pruned.
var keepsAll = schema{preserveUnknown: true}

func schemaOf(crd map[string]any, version string) schema {
	preserves, given := field.Map(crd, "spec")["preserveUnknownFields"].(bool)
	if preserves || !given && field.String(crd, "apiVersion") == "apiextensions.k8s.io/v1beta1" {
		return keepsAll
	}
	for _, v := range field.Maps(crd, "spec", "versions") {
		if own := field.Map(v, "schema", "openAPIV3Schema"); own != nil && field.String(v, "name") == version {
			return own
		}
	}
	if shared := field.Map(crd, "spec", "validation", "openAPIV3Schema"); shared != nil {
		return shared
	}
	return keepsAll
}

// child returns the schema of a key, or nil if the server prunes that key. The path is that of s.
func (s schema) child(path, key string) schema {
	isResource := path == "" || field.Bool(s, "x-kubernetes-embedded-resource")
	switch {
	case isResource && slices.Contains([]string{"apiVersion", "kind", "metadata"}, key):
		return keepsAll
	case field.Map(s, "properties", key) != nil:
		return field.Map(s, "properties", key)
	case field.Map(s, "additionalProperties") != nil:
		return field.Map(s, "additionalProperties")
	case field.Bool(s, preserveUnknown), field.Bool(s, "additionalProperties"):
		return keepsAll
	}
	return nil
}

func (s schema) items() schema {
	if items := field.Map(s, "items"); items != nil {
		return items
	}
	if field.String(s, "type") != "" && !field.Bool(s, preserveUnknown) {
		return schema{} // it is no list any more, and the server empties each item
	}
	return keepsAll
}

// anyKey stands for the keys that a schema does not name.
const anyKey = "*"

func droppedBelow(path string, old, next schema) (dropped []string) {
	if field.Map(old, "items") != nil {
		return droppedBelow(path+"[]", old.items(), next.items())
	}
	for _, key := range append(slices.Sorted(maps.Keys(field.Map(old, "properties"))), anyKey) {
		switch was, now := old.child(path, key), next.child(path, key); {
		case was == nil:
		case now == nil:
			dropped = append(dropped, path+"."+key)
		case key != anyKey || field.Map(old, "additionalProperties") != nil:
			dropped = append(dropped, droppedBelow(path+"."+key, was, now)...)
		}
	}
	return dropped
}

// Pruned lists the fields of a stored object that the next copy of its CRD would prune.
// It leaves out the status, which a controller writes again, and values that are only the present copy's defaults.
func Pruned(crd, next map[string]any, version string, stored map[string]any) []string {
	stored = maps.Clone(stored)
	delete(stored, "status")
	return prunedBelow("", schemaOf(crd, version), schemaOf(next, version), stored)
}

func prunedBelow(path string, old, next schema, value any) (pruned []string) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			pruned = append(pruned, prunedBelow(path+"[]", old.items(), next.items(), item)...)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if was, now := old.child(path, key), next.child(path, key); now != nil {
				pruned = append(pruned, prunedBelow(path+"."+key, was, now, value[key])...)
			} else if !reflect.DeepEqual(value[key], was["default"]) {
				pruned = append(pruned, path+"."+key)
			}
		}
	}
	return pruned
}
