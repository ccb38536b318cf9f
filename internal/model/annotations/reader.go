package annotations

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"kdag.dev/kdag/object"
)

type reader struct {
	*Declaration
	object      *object.Object
	annotations map[string]string
}

func (r *reader) has(key string) bool {
	_, ok := r.annotations[key]
	return ok
}

func (r *reader) is(key, value string) bool {
	return strings.EqualFold(strings.TrimSpace(r.annotations[key]), value)
}

// list splits a value at commas and line ends.
func (r *reader) list(key string) []string {
	var items []string
	for item := range strings.FieldsFuncSeq(r.annotations[key], func(c rune) bool { return c == ',' || c == '\n' }) {
		item = strings.TrimSpace(item)
		if item != "" {
			items = append(items, item)
		}
	}
	return items
}

func (r *reader) keys(match func(key string) bool) []string {
	var keys []string
	for key := range maps.Keys(r.annotations) {
		if match(key) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

func (r *reader) about(key, format string, args ...any) object.Fault {
	source := SourceOf(r.object, key)
	if !r.has(key) {
		source = r.object.SourceOf("metadata", "labels", key)
	}
	return object.Fault{Source: source, Message: fmt.Sprintf("%s: %s: ", r.object.ID.Short(), key) + fmt.Sprintf(format, args...)}
}

func (r *reader) fault(key, format string, args ...any) {
	r.Faults = append(r.Faults, r.about(key, format, args...))
}

func (r *reader) warn(key, format string, args ...any) {
	r.Warnings = append(r.Warnings, r.about(key, format, args...))
}

func (r *reader) refuse(key, format string, args ...any) {
	r.Unhonoured = append(r.Unhonoured, r.about(key, format, args...))
}

// unhonoured refuses each annotation that starts with one of the prefixes.
func (r *reader) unhonoured(prefixes ...string) {
	for _, prefix := range prefixes {
		for _, key := range r.keys(func(key string) bool { return strings.HasPrefix(key, prefix) }) {
			r.refuse(key, "kdag does not honour this annotation")
		}
	}
}

func (r *reader) wave(key string) {
	if !r.has(key) {
		return
	}
	number, err := strconv.Atoi(strings.TrimSpace(r.annotations[key]))
	if err != nil {
		r.fault(key, "%q is not an integer", r.annotations[key])
		return
	}
	r.Waves = append(r.Waves, Wave{number, key})
}

func (r *reader) keepIf(key, value string) {
	if r.is(key, value) {
		r.keep(markOf(key, value))
	}
}

func (r *reader) keep(mark Mark) { r.KeepOnDelete, r.KeepOnPrune = mark, mark }
