// Package diff shows how an object would change, with no Secret value in sight.
package diff

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"kdag.dev/kdag/internal/model/record"

	"github.com/aymanbagabas/go-udiff"
	"sigs.k8s.io/yaml"

	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/payload"
	"kdag.dev/kdag/internal/model/redact"
	"kdag.dev/kdag/object"
)

// Other tools keep a copy of the whole object in these, a Secret's values included.
var copies = []string{"kubectl.kubernetes.io/last-applied-configuration", "kapp.k14s.io/original",
	"kapp.k14s.io/original-diff", "kapp.k14s.io/original-diff-full"}

// Comparable returns an object without what changes by itself, or only records other changes.
func Comparable(obj map[string]any) map[string]any {
	obj = payload.Without(obj, "status")
	for _, name := range []string{"managedFields", "resourceVersion", "generation", "uid", "creationTimestamp"} {
		obj = payload.Without(obj, "metadata", name)
	}
	for _, name := range copies {
		obj = payload.Without(obj, "metadata", "annotations", name)
	}
	if len(field.Map(obj, "metadata", "annotations")) == 0 {
		obj = payload.Without(obj, "metadata", "annotations")
	}
	return obj
}

// Overlay guesses at the result of an apply that the server would not try. It leaves the server's defaults in place.
func Overlay(live, applied map[string]any) map[string]any {
	merged := maps.Clone(live)
	for key, value := range applied {
		if !payload.Contains(live[key], value) {
			merged[key] = overlaid(live[key], value)
		}
	}
	return merged
}

func overlaid(live, applied any) any {
	switch applied := applied.(type) {
	case map[string]any:
		if present, isMap := live.(map[string]any); isMap {
			return Overlay(present, applied)
		}
	case []any:
		present, _ := live.([]any)
		items := make([]any, len(applied))
		for i, item := range applied {
			items[i] = overlaid(sameItem(present, item, i), item)
		}
		return items
	}
	return applied
}

// sameItem finds a list item's live version: the one at its place if that has the same name or none, or else one of its name.
func sameItem(present []any, item any, index int) any {
	nameOf := func(item any) string {
		mapping, _ := item.(map[string]any)
		return cmp.Or(field.String(mapping, "name"), field.String(mapping, "metadata", "name"))
	}
	if index >= len(present) || nameOf(present[index]) != nameOf(item) {
		index = slices.IndexFunc(present, func(other any) bool { return nameOf(item) != "" && nameOf(other) == nameOf(item) })
	}
	if index < 0 {
		return nil
	}
	return present[index]
}

// Between gives a unified diff. Before is nil for an object that is new.
func Between(id object.ID, before, after map[string]any, hider *redact.Hider) string {
	before, after = withoutSetLabel(Comparable(before)), withoutSetLabel(Comparable(after))
	if id.GroupKind() == kinds.Secret {
		before, after = masked(before, after, " before"), masked(after, before, " after")
	}
	return udiff.Unified("live "+id.Short(), "planned "+id.Short(), text(before, after, hider, " before"), text(after, before, hider, " after"))
}

func withoutSetLabel(obj map[string]any) map[string]any {
	obj = payload.Without(obj, "metadata", "labels", record.PartOfLabel)
	if len(field.Map(obj, "metadata", "labels")) == 0 {
		return payload.Without(obj, "metadata", "labels")
	}
	return obj
}

// masked hides a Secret's values, in a way that still shows which keys change.
func masked(secret, other map[string]any, side string) map[string]any {
	for key, value := range field.Map(secret, "data") {
		mask := redact.Mask
		if counterpart, both := field.Map(other, "data")[key]; both && !reflect.DeepEqual(value, counterpart) {
			mask += side
		}
		secret = payload.With(secret, mask, "data", key)
	}
	return secret
}

func text(obj, other map[string]any, hider *redact.Hider, side string) string {
	if obj == nil {
		return ""
	}
	encoded, err := yaml.Marshal(hidden(obj, other, hider, side))
	if err != nil {
		return err.Error() + "\n"
	}
	return string(encoded)
}

// hidden hides values before they are encoded, since YAML may fold a long one over lines.
// Where a value that is hidden now had another before, that was a secret too.
func hidden(value, counterpart any, hider *redact.Hider, side string) any {
	switch value := value.(type) {
	case map[string]any:
		others, _ := counterpart.(map[string]any)
		clean := make(map[string]any, len(value))
		for key, item := range value {
			clean[key] = hidden(item, others[key], hider, side)
		}
		return clean
	case []any:
		others, _ := counterpart.([]any)
		clean := make([]any, len(value))
		for i, item := range value {
			clean[i] = hidden(item, partner(item, i, others, hider), hider, side)
		}
		return clean
	case string:
		clean := hider.Hide(value)
		switch other, isText := counterpart.(string); {
		case !isText || other == value:
		case hider.Reveals(other) || hider.Reveals(value):
			return redact.Mask + side
		case hider.Hide(other) == clean: // only the hidden part changes, which must still show
			return strings.ReplaceAll(clean, redact.Mask, redact.Mask+side)
		}
		return clean
	}
	return value
}

// partner finds a list item's other version: by name, or else by place. Text
// has no name, so it is paired with any that holds a hidden value, to be safe.
func partner(item any, index int, others []any, hider *redact.Hider) any {
	named, _ := item.(map[string]any)
	_, isText := item.(string)
	for _, other := range others {
		candidate, _ := other.(map[string]any)
		if name := field.String(named, "name"); name != "" && name == field.String(candidate, "name") || isText && other == item {
			return other
		}
	}
	if i := slices.IndexFunc(others, hider.Reveals); isText && i >= 0 {
		return others[i]
	}
	if index < len(others) {
		return others[index]
	}
	return nil
}
