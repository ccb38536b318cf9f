package change

import (
	"fmt"
	"strings"

	"kdag.dev/kdag/object"
)

// How many fields, and how many objects, a message names.
const fieldsShown, idsShown = 8, 3

// JoinTruncated lists the first few texts, and counts the rest.
func JoinTruncated(texts []string) string { return firstOf(texts, fieldsShown) }

func listOf(ids []object.ID) string {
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
