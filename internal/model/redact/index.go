package redact

import (
	"cmp"
	"slices"
	"strings"
)

// An index finds values in a text in a time that does not grow with their number.
type index struct {
	// namespaces has each spelling of each value, with the namespace of its Secret.
	namespaces map[string]string
	// lengths gives, for the first bytes of the long spellings, the lengths that they come in.
	lengths map[string][]int
}

func (x *index) add(value, namespace string) {
	if x.namespaces == nil {
		x.namespaces, x.lengths = map[string]string{}, map[string][]int{}
	}
	for _, form := range Spellings(value) {
		if have, known := x.namespaces[form]; form == "" || known && have <= namespace {
			continue
		}
		x.namespaces[form] = namespace
		if len(form) >= distinctive && !slices.Contains(x.lengths[form[:distinctive]], len(form)) {
			x.lengths[form[:distinctive]] = append(x.lengths[form[:distinctive]], len(form))
		}
	}
}

// longIn returns the distinctive spellings in a text, longest first.
func (x *index) longIn(text string) []string {
	var found []string
	for at := 0; at+distinctive <= len(text) && len(x.lengths) > 0; at++ {
		for _, length := range x.lengths[text[at:at+distinctive]] {
			found = x.appendIfKnown(found, text[at:], length)
		}
	}
	return longestFirst(found)
}

// shortIn returns the other spellings in a text, longest first.
func (x *index) shortIn(text string) []string {
	var found []string
	for at := 0; at < len(text) && len(x.namespaces) > 0; at++ {
		for length := 1; length < distinctive; length++ {
			found = x.appendIfKnown(found, text[at:], length)
		}
	}
	return longestFirst(found)
}

func (x *index) appendIfKnown(found []string, text string, length int) []string {
	if length <= len(text) {
		if _, known := x.namespaces[text[:length]]; known {
			return append(found, text[:length])
		}
	}
	return found
}

func longestFirst(forms []string) []string {
	slices.SortFunc(forms, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return slices.Compact(forms)
}
