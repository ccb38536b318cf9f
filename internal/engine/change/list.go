package change

import (
	"fmt"
	"strings"

	"kdag.dev/kdag/manifest"
)

// How many fields, and how many objects, a message names.
const fieldsShown, idsShown = 8, 3

// Some lists the first few texts, and counts the rest.
func Some(texts []string) string { return firstOf(texts, fieldsShown) }

func listOf(ids []manifest.ID) string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = id.Short()
	}
	return firstOf(names, idsShown)
}

func firstOf(texts []string, shown int) string {
	if more := len(texts) - shown; more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(texts[:shown], ", "), more)
	}
	return strings.Join(texts, ", ")
}
