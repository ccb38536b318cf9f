package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"kdag.dev/kdag/internal/app/plain"
	"kdag.dev/kdag/object"
)

// name is how people read an ID.
func name(id object.ID) string { return plain.Line(id.Short()) }

// position is file:line, or empty for something that is not in the input.
func position(source object.Source) string {
	if source.File == "" {
		return ""
	}
	return source.String()
}

func place(source object.Source) string { return plain.Line(position(source)) }

// because appends an untrusted reason to a phrase, if there is one.
func because(phrase, reason string) string {
	if reason == "" {
		return phrase
	}
	return phrase + ": " + plain.Line(reason)
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// capitalized is for kdag's own words, which start with an ASCII letter.
func capitalized(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

// enumerate joins words as a sentence would.
func enumerate(words []string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " and " + words[len(words)-1]
}

// Duration writes a time span with no more digits than a person can use.
func Duration(d time.Duration) string {
	if tenths := d.Round(100 * time.Millisecond); tenths < time.Minute {
		return fmt.Sprintf("%.1fs", max(tenths, 0).Seconds())
	}
	seconds := int(d.Round(time.Second).Seconds())
	return fmt.Sprintf("%dm%02ds", seconds/60, seconds%60)
}

// TimeLeft words the time until a run's timeout.
func TimeLeft(d time.Duration) string {
	return max(d, 0).Round(time.Second).String() + " until the timeout"
}

// fold keeps the first items of a long list. It never hides only one, which
// would take as much room as showing it.
func fold[T any](items []T, limit int, expand bool) (shown []T, hidden int) {
	if expand || len(items) <= limit+1 {
		return items, 0
	}
	return items[:limit], len(items) - limit
}

// filter may return items itself. It counts first: growing a list of 100,000 steps takes five times its size.
func filter[T any](items []T, keep func(T) bool) []T {
	size := 0
	for _, item := range items {
		if keep(item) {
			size++
		}
	}
	if size == len(items) {
		return slices.Clip(items)
	}
	kept := slices.Grow([]T(nil), size)
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// groupBy gathers the items that share a key, in the order first seen.
func groupBy[T any, K comparable](items []T, key func(T) K) [][]T {
	var groups [][]T
	index, sizes := map[K]int{}, map[K]int{}
	for _, item := range items {
		sizes[key(item)]++
	}
	for _, item := range items {
		k := key(item)
		i, seen := index[k]
		if !seen {
			i, index[k], groups = len(groups), len(groups), append(groups, make([]T, 0, sizes[k]))
		}
		groups[i] = append(groups[i], item)
	}
	return groups
}

const kindsShown = 3

// commonKinds sums objects up as "40 Service, 12 Deployment, 3 Job, 9 others".
func commonKinds(ids []object.ID) string {
	counts := map[string]int{}
	for _, id := range ids {
		counts[id.Kind]++
	}
	byCount := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b))
	})
	shown, _ := fold(byCount, kindsShown, false)
	var parts []string
	others := len(ids)
	for _, kind := range shown {
		parts = append(parts, fmt.Sprintf("%d %s", counts[kind], plain.Line(kind)))
		others -= counts[kind]
	}
	if others > 0 {
		parts = append(parts, count(others, "other"))
	}
	return strings.Join(parts, ", ")
}
