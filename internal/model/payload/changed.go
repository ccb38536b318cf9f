package payload

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"

	"kdag.dev/kdag/internal/model/field"
)

// ChangedSections names the parts of the spec in which a body sets something that a live object does not have.
func ChangedSections(current, body map[string]any) (names []string) {
	wanted := field.Map(body, "spec")
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		if !Contains(field.Map(current, "spec")[name], wanted[name]) {
			names = append(names, "spec."+name)
		}
	}
	return names
}

// Contains reports whether a live value has all that a manifest's sets. It allows for what
// the server does to a manifest: it adds defaults, leaves out empty values, and rewrites quantities.
func Contains(have, wanted any) bool {
	switch wanted := wanted.(type) {
	case map[string]any:
		mapping, _ := have.(map[string]any)
		for key, value := range wanted {
			if !Contains(mapping[key], value) {
				return false
			}
		}
		return true
	case []any:
		list, _ := have.([]any)
		return slices.EqualFunc(list, wanted, Contains)
	}
	if have == nil {
		return wanted == nil || reflect.ValueOf(wanted).IsZero()
	}
	haveText, wantedText := fmt.Sprint(have), fmt.Sprint(wanted)
	quantity, err := resource.ParseQuantity(wantedText)
	return haveText == wantedText || err == nil && quantity.String() == haveText
}
