package generate

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"kdag.dev/kdag/internal/model/redact"
	"kdag.dev/kdag/object"
)

// A leaf is one scalar field of an object.
type leaf struct {
	// path leads to it. An index of a list is written as a number.
	path []string
	text string
}

func (l leaf) name() string { return strings.Join(l.path, separator) }

// leavesOf lists the scalar fields of an unstructured value, in a fixed order.
func leavesOf(value any, path ...string) (leaves []leaf) {
	switch value := value.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			leaves = append(leaves, leavesOf(value[name], append(slices.Clip(path), name)...)...)
		}
	case []any:
		for i, item := range value {
			leaves = append(leaves, leavesOf(item, append(slices.Clip(path), strconv.Itoa(i))...)...)
		}
	case nil:
	default:
		return []leaf{{path, fmt.Sprint(value)}}
	}
	return leaves
}

// IsSecret reports whether an object is a Secret. It works before the object has an ID.
func IsSecret(o *object.Object) bool { return o.GetAPIVersion() == "v1" && o.GetKind() == "Secret" }

// isSecretValue reports whether a path leads to a value of a Secret.
func isSecretValue(o *object.Object, path []string) bool {
	return IsSecret(o) && len(path) == 2 && (path[0] == "data" || path[0] == "stringData")
}

// textAt returns the field of an object, which may be nil, or "". A Secret's value is found in data and in stringData
// alike, and is given in the form that the path asks for.
func textAt(content map[string]any, path []string) string {
	if content["kind"] == "Secret" && len(path) == 2 && (path[0] == "data" || path[0] == "stringData") {
		value := redact.SecretValues(content)[path[1]]
		if path[0] == "data" {
			return base64.StdEncoding.EncodeToString([]byte(value))
		}
		return value
	}
	var value any = content
	for _, step := range path {
		if items, isList := value.([]any); isList {
			i, err := strconv.Atoi(step)
			if err != nil || i >= len(items) {
				return ""
			}
			value = items[i]
		} else {
			fields, _ := value.(map[string]any)
			value = fields[step]
		}
	}
	if value == nil {
		return ""
	}
	return fmt.Sprint(value)
}

// setText changes a string field that exists.
func setText(value any, path []string, text string) any {
	switch value := value.(type) {
	case map[string]any:
		value[path[0]] = setText(value[path[0]], path[1:], text)
	case []any:
		i, _ := strconv.Atoi(path[0]) // the path came from leavesOf
		value[i] = setText(value[i], path[1:], text)
	case string:
		return text
	}
	return value
}

// sameName reports whether two objects of one release have the same identity.
func sameName(a, b *object.Object) bool {
	return a.GetKind() == b.GetKind() && a.GetName() == b.GetName() &&
		cmp.Or(a.GetNamespace(), a.HomeNamespace) == cmp.Or(b.GetNamespace(), b.HomeNamespace)
}

// counterpart finds, among the objects of another render, the one that corresponds to an object of this one, or nil.
// That is the one with its name, or else the one in its place in the same template, since a name may be generated or changed.
func counterpart(o *object.Object, these func() []*object.Object, others []*object.Object) *object.Object {
	in := func(objects []*object.Object, o *object.Object) int {
		return slices.IndexFunc(objects, func(other *object.Object) bool { return sameName(o, other) })
	}
	if i := in(others, o); i >= 0 {
		return others[i]
	}
	if len(others) == 0 {
		return nil
	}
	unmatched := func(objects, against []*object.Object) []*object.Object {
		return slices.DeleteFunc(slices.Clone(objects), func(other *object.Object) bool {
			return other.Source.File != o.Source.File || other.GetKind() != o.GetKind() || in(against, other) >= 0
		})
	}
	mine, theirs := unmatched(these(), others), unmatched(others, these())
	if i := in(mine, o); i >= 0 && len(mine) == len(theirs) {
		return theirs[i]
	}
	// A Secret that has moved to another template under another name is known by its keys, if no other that came or went has them.
	alike := func(objects, against []*object.Object) []*object.Object {
		return slices.DeleteFunc(slices.Clone(objects), func(other *object.Object) bool {
			return !IsSecret(o) || !IsSecret(other) || in(against, other) >= 0 || !slices.Equal(keysOf(o), keysOf(other))
		})
	}
	if came, went := alike(these(), others), alike(others, these()); len(came) == 1 && len(went) == 1 {
		return went[0]
	}
	return nil
}

func keysOf(secret *object.Object) []string {
	return slices.Sorted(maps.Keys(redact.SecretValues(secret.Object)))
}
