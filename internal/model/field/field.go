// Package field reads unstructured objects without copying them. A field that
// is absent or of another type reads as empty: judging it is the server's job.
package field

import "k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

func at[T any](object map[string]any, path []string) (T, bool) {
	value, _, _ := unstructured.NestedFieldNoCopy(object, path...)
	typed, ok := value.(T)
	return typed, ok
}

// String returns the text at path.
func String(object map[string]any, path ...string) string {
	text, _ := at[string](object, path)
	return text
}

// Bool returns the truth value at path.
func Bool(object map[string]any, path ...string) bool {
	value, _ := at[bool](object, path)
	return value
}

// Int returns the whole number at path, or the fallback.
func Int(object map[string]any, fallback int64, path ...string) int64 {
	if number, ok := at[int64](object, path); ok {
		return number
	}
	return fallback
}

// Map returns the mapping at path.
func Map(object map[string]any, path ...string) map[string]any {
	mapping, _ := at[map[string]any](object, path)
	return mapping
}

// Maps returns the mappings in the list at path.
func Maps(object map[string]any, path ...string) []map[string]any {
	return items[map[string]any](object, path)
}

// Strings returns the texts in the list at path.
func Strings(object map[string]any, path ...string) []string {
	return items[string](object, path)
}

// StringMap returns the text values of the mapping at path.
func StringMap(object map[string]any, path ...string) map[string]string {
	mapping := Map(object, path...)
	if len(mapping) == 0 {
		return nil
	}
	texts := make(map[string]string, len(mapping))
	for key, value := range mapping {
		texts[key], _ = value.(string)
	}
	return texts
}

func items[T any](object map[string]any, path []string) []T {
	list, _ := at[[]any](object, path)
	var typed []T
	for _, item := range list {
		if value, ok := item.(T); ok {
			typed = append(typed, value)
		}
	}
	return typed
}

// Copy copies the maps and lists of an unstructured value, whatever the types of the leaves.
func Copy[T any](value T) T {
	switch original := any(value).(type) {
	case map[string]any:
		fields := make(map[string]any, len(original))
		for key, field := range original {
			fields[key] = Copy(field)
		}
		return any(fields).(T)
	case []any:
		items := make([]any, len(original))
		for i, item := range original {
			items[i] = Copy(item)
		}
		return any(items).(T)
	}
	return value
}
