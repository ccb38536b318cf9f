package generate

import (
	"slices"
	"strings"

	"kdag.dev/kdag/object"
)

// lookupFunction is the Function of a stored value that a chart has read from a Secret or a ConfigMap, and has written into its output.
const lookupFunction = "lookup"

// LookedUp returns the stored form of such a value.
func LookedUp(value string) object.Generated {
	return object.Generated{Function: lookupFunction, Values: []string{value}, Kept: true}
}

// LookedUpValues lists the results that LookedUp made.
func LookedUpValues(results []object.Generated) (values []string) {
	for _, g := range results {
		if g.Function == lookupFunction {
			values = append(values, g.Values...)
		}
	}
	return values
}

// Secrets lists the results that must stay out of output: those that are kept, but for times, certificates and short ones.
func Secrets(results []object.Generated) (secrets []string) {
	for _, g := range results {
		value := g.Values[len(g.Values)-1]
		if g.Kept && len(value) >= 4 && g.Function != "now" && g.Function != lookupFunction && classes[g.Function] != derived {
			secrets = append(secrets, value)
		}
	}
	return secrets
}

// Holds reports whether an object has a kept result in one of its fields.
func Holds(o *object.Object, results []object.Generated) bool {
	return slices.ContainsFunc(leavesOf(o.Object), func(l leaf) bool {
		return slices.ContainsFunc(results, func(g object.Generated) bool { return g.Kept && strings.Contains(l.text, g.Values[0]) })
	})
}
