package payload

import (
	"slices"
)

// plainMaps are those that the server stores in the same way whether they are empty or absent.
var plainMaps = []string{"matchLabels", "labels", "annotations", "nodeSelector", "limits", "requests"}

// withoutEmpties drops the empty lists and plain maps of a built-in kind's spec. The server
// does not store them, and so would count each apply that has one as a change.
func withoutEmpties(value any) (_ any, changed bool) {
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			list, isList := item.([]any)
			mapping, isMap := item.(map[string]any)
			if isList && len(list) == 0 || isMap && len(mapping) == 0 && slices.Contains(plainMaps, key) {
				value, changed = Without(value, key), true
			} else if clean, differs := withoutEmpties(item); differs {
				value, changed = With(value, clean, key), true
			}
		}
		return value, changed
	case []any:
		for i, item := range value {
			if clean, differs := withoutEmpties(item); differs {
				value, changed = slices.Clone(value), true
				value[i] = clean
			}
		}
		return value, changed
	}
	return value, false
}
