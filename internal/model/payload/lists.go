package payload

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/object"
)

// listKeys gives the fields that identify an item, for the lists of built-in kinds in which the
// server's validation allows a repeat and a server-side apply does not.
var listKeys = map[string][]string{
	"env":              {"name"},
	"imagePullSecrets": {"name"},
	"hostAliases":      {"ip"},
	"volumeMounts":     {"mountPath"},
	"ports":            {"containerPort", "protocol"},
	"secrets":          {"name"},
}

// A Repeat is a list item that a later one with the same key overrides.
type Repeat struct {
	// Path leads to the item, with a list's index as text.
	Path []string
	Key  string
	// LostName is set on a port whose name the later one does not have.
	LostName string
}

// Repeats lists the items in a manifest's lists that a later item overrides.
func Repeats(obj *object.Object) (found []Repeat) {
	if hasKeyedLists(obj.ID.GroupKind()) {
		lastWins(obj.Object, nil, func(r Repeat) { found = append(found, r) })
	}
	return found
}

func hasKeyedLists(kind schema.GroupKind) bool {
	return kinds.IsWorkload(kind) || kind == kinds.ServiceAccount
}

// lastWins returns value without its repeats, and reports whether it had any.
func lastWins(value any, path []string, report func(Repeat)) (_ any, changed bool) {
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			if clean, differs := lastWins(item, append(path, key), report); differs {
				value, changed = With(value, clean, key), true
			}
		}
		return value, changed
	case []any:
		list := value
		for i, item := range value {
			if clean, differs := lastWins(item, append(path, strconv.Itoa(i)), report); differs {
				list, changed = slices.Clone(list), true
				list[i] = clean
			}
		}
		unique := withoutRepeats(list, path, report)
		return unique, changed || len(unique) < len(list)
	}
	return value, false
}

func withoutRepeats(list []any, path []string, report func(Repeat)) []any {
	name := path[len(path)-1]
	if listKeys[name] == nil || len(list) < 2 {
		return list
	}
	var unique []any
	var indexes []int
	at := map[string]int{}
	for i, item := range list {
		mapping, _ := item.(map[string]any)
		key := keyOf(mapping, listKeys[name])
		first, repeated := at[key]
		if !repeated || key == "" {
			at[key], unique, indexes = len(unique), append(unique, item), append(indexes, i)
			continue
		}
		earlier, _ := unique[first].(map[string]any)
		if names, _ := earlier["hostnames"].([]any); name == "hostAliases" { // a hosts file has both lines
			more, _ := mapping["hostnames"].([]any)
			mapping = With(mapping, slices.Concat(names, more), "hostnames")
		} else {
			r := Repeat{Path: append(slices.Clone(path), strconv.Itoa(indexes[first])), Key: key}
			if lost := field.String(earlier, "name"); name == "ports" && lost != field.String(mapping, "name") {
				r.LostName = lost
			}
			report(r)
		}
		// The item keeps the earlier place, unless it refers to a variable that may come in between.
		unique[first], indexes[first] = mapping, i
		if strings.Contains(field.String(mapping, "value"), "$(") {
			unique[first], at[key], unique, indexes = nil, len(unique), append(unique, mapping), append(indexes, i)
		}
	}
	return slices.DeleteFunc(unique, func(item any) bool { return item == nil })
}

func keyOf(item map[string]any, fields []string) string {
	if item[fields[0]] == nil {
		return ""
	}
	key := fmt.Sprint(item[fields[0]])
	if len(fields) > 1 {
		key += "/" + cmp.Or(field.String(item, "protocol"), "TCP")
	}
	return key
}
