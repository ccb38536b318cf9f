package generate

import (
	"maps"
	"slices"
)

// Wrapped lists the names of the functions that a render replaces.
func Wrapped() []string { return slices.Sorted(maps.Keys(new(callLog).functions())) }
