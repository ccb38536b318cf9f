package selector

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"kdag.dev/kdag/object"
)

// suggestions is how many near misses an error offers.
const suggestions = 5

// Find returns the one ID that text names. If there is none, or several, the
// error gives the nearest. A bare name is enough where only one object has it.
func Find(text string, ids []object.ID) (object.ID, error) {
	s, err := ParseObject(text)
	if err != nil {
		s = Selector{Name: text}
	}
	var matches []object.ID
	for _, id := range ids {
		if id.String() == text {
			return id, nil
		}
		if s.Name != "" && s.MatchesID(id) {
			matches = append(matches, id)
		}
	}
	switch len(matches) {
	case 1:
		return matches[0], nil
	case 0:
		return object.ID{}, fmt.Errorf("no object is called %q%s", text, Nearest(text, ids))
	}
	return object.ID{}, fmt.Errorf("%q could be any of %d objects:%s", text, len(matches), list(matches[:min(len(matches), 2*suggestions)]))
}

// Nearest words the IDs most like text as the end of an error message.
func Nearest(text string, ids []object.ID) string {
	if len(ids) == 0 {
		return ""
	}
	text = strings.ToLower(text)
	distances := make(map[object.ID]int, len(ids))
	for _, id := range ids {
		// Compare as many parts as were typed.
		parts := strings.Split(id.Short(), "/")
		tail := strings.Join(parts[max(0, len(parts)-1-strings.Count(text, "/")):], "/")
		edits := levenshtein.ComputeDistance(text, tail)
		if strings.Contains(tail, text) {
			edits = min(edits, 1)
		}
		// Two swapped letters are two edits, and should beat two others.
		distances[id] = 2 * edits
		if slices.Equal(slices.Sorted(slices.Values([]byte(text))), slices.Sorted(slices.Values([]byte(tail)))) {
			distances[id]--
		}
	}
	sorted := slices.SortedFunc(slices.Values(ids), func(a, b object.ID) int {
		return cmp.Or(cmp.Compare(distances[a], distances[b]), a.Compare(b))
	})
	return "; the nearest are:" + list(sorted[:min(len(sorted), suggestions)])
}

func list(ids []object.ID) string {
	var text strings.Builder
	for _, id := range ids {
		name := id.Short()
		if slices.ContainsFunc(ids, func(other object.ID) bool { return other != id && other.Short() == name }) {
			name = id.String()
		}
		text.WriteString("\n  " + name)
	}
	return text.String()
}

// NearestRelease words the name of a release that is most like text as the end of an error message. It is empty if there are none.
func NearestRelease(text string, names []string) string {
	if len(names) == 0 {
		return ""
	}
	// The sorted letters count too, so that two swapped letters are a small difference.
	sorted := func(s string) string { return string(slices.Sorted(slices.Values([]rune(s)))) }
	distance := func(name string) int {
		return levenshtein.ComputeDistance(text, name) + levenshtein.ComputeDistance(sorted(text), sorted(name))
	}
	return "; did you mean release " + slices.MinFunc(names, func(a, b string) int { return distance(a) - distance(b) }) + "?"
}
