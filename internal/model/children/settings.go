package children

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"kdag.dev/kdag/internal/model/live"
)

// A setting is a string, or a number of replicas, with the name of the field that holds it.
type setting struct{ name, value string }

// settingsOf lists the settings in an object's spec, in a fixed order. An object that is nil, or was not read whole, has none.
func settingsOf(o *live.Object) (settings []setting) {
	var walk func(name string, value any)
	walk = func(name string, value any) {
		switch v := value.(type) {
		case map[string]any:
			for key, item := range v {
				walk(key, item)
			}
		case []any:
			for _, item := range v {
				walk(name, item)
			}
		case string:
			if v != "" {
				settings = append(settings, setting{name, v})
			}
		case int64:
			if name == "replicas" {
				settings = append(settings, setting{name, fmt.Sprint(v)})
			}
		}
	}
	if o != nil && o.Content != nil {
		walk("", o.Content.Object["spec"])
	}
	slices.SortFunc(settings, func(a, b setting) int {
		return cmp.Or(strings.Compare(a.name, b.name), strings.Compare(a.value, b.value))
	})
	return settings
}

// A replacement is a setting whose value a write has taken out of the spec, with the values that fields of that name got instead.
type replacement struct {
	setting
	successors []string
}

// replacements leaves out a field that was only removed, since the operator's default may be the same value.
func replacements(before, after []setting) (replaced []replacement) {
	was, is := sets.New(before...), sets.New(after...)
	added, values := map[string][]string{}, sets.New[string]()
	for _, s := range after {
		values.Insert(s.value)
		if !was.Has(s) {
			added[s.name] = append(added[s.name], s.value)
		}
	}
	for _, old := range before {
		// A value that another field still has may stay in the workloads for good.
		if !is.Has(old) && len(added[old.name]) > 0 && (old.name == "replicas" || !values.Has(old.value)) {
			replaced = append(replaced, replacement{old, added[old.name]})
		}
	}
	return replaced
}
