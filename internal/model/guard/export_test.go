package guard

import (
	"slices"
)

// CheckNames lists the checks.
func CheckNames() (names []string) {
	for _, c := range checks {
		names = append(names, c.name)
	}
	for _, c := range overwriteChecks {
		names = append(names, c.name)
	}
	return names
}

// Without takes one check out while a function runs.
func Without(name string, run func()) {
	defer func(all []check) { checks = all }(checks)
	checks = slices.DeleteFunc(slices.Clone(checks), func(c check) bool { return c.name == name })
	defer func(all []overwriteCheck) { overwriteChecks = all }(overwriteChecks)
	overwriteChecks = slices.DeleteFunc(slices.Clone(overwriteChecks), func(c overwriteCheck) bool { return c.name == name })
	run()
}
