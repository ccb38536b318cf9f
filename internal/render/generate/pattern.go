package generate

import (
	"cmp"
	"slices"
	"strings"
)

// A pattern is a text, split into fixed parts and the slots between them. It has one more fixed part than slots.
type pattern struct {
	fixed []string
	slots []slot
}

// A slot is the place of one generated value in a text.
type slot struct {
	// key is zero for a part that differs between two renders, and is not the result of any one call.
	key
	// index is 1 for the key of a certificate.
	index int
	// text is what the render had there.
	text string
}

func (s slot) traced() bool { return s.function != "" }

// A trace is a value that two renders gave to the same call.
type trace struct {
	slot
	other string
	order int
}

// traces holds the results that differ between two renders: the longest first, and of equal ones the earliest.
type traces []trace

func tracesOf(a, b *callLog) (all traces) {
	for order, c := range a.calls {
		for i, value := range c.values {
			if other := b.byKey[c.key]; other != nil && other.values[i] != value && value != "" && other.values[i] != "" {
				all = append(all, trace{slot{c.key, i, value}, other.values[i], order})
			}
		}
	}
	slices.SortStableFunc(all, func(x, y trace) int { return len(y.text) - len(x.text) })
	return all
}

// before returns the results of the calls that were made before one.
func (all traces) before(k key) traces {
	at := slices.IndexFunc(all, func(t trace) bool { return t.key == k })
	return slices.DeleteFunc(slices.Clone(all), func(t trace) bool { return at < 0 || t.order >= all[at].order })
}

// split finds the pattern of a text, given that text from two renders.
func (all traces) split(a, b string) pattern {
	p, start := pattern{}, 0
	for i, j := 0, 0; ; {
		at := slices.IndexFunc(all, func(t trace) bool { return strings.HasPrefix(a[i:], t.text) && strings.HasPrefix(b[j:], t.other) })
		switch {
		case at >= 0:
			p.fixed, p.slots = append(p.fixed, a[start:i]), append(p.slots, all[at].slot)
			i, j = i+len(all[at].text), j+len(all[at].other)
			start = i
		case i < len(a) && j < len(b) && a[i] == b[j]:
			i, j = i+1, j+1
		case i == len(a) && j == len(b):
			p.fixed = append(p.fixed, a[start:])
			return p
		default:
			// The untraced part is widened to whole words, since two random texts may begin or end alike.
			from, to := i, len(a)-commonSuffix(a[i:], b[j:])
			for from > start && isTokenByte(a[from-1]) {
				from--
			}
			for to < len(a) && isTokenByte(a[to]) {
				to++
			}
			p.fixed, p.slots = append(p.fixed, a[start:from], a[to:]), append(p.slots, slot{text: a[from:to]})
			return p
		}
	}
}

func isWordByte(c byte) bool { return c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z' }

func isTokenByte(c byte) bool { return isWordByte(c) || c == '-' || c == '_' || c == '+' }

func commonPrefix(a, b string) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

func commonSuffix(a, b string) (n int) {
	for n < min(len(a), len(b)) && a[len(a)-1-n] == b[len(b)-1-n] {
		n++
	}
	return n
}

// fill returns the pattern's text, with the values that are not empty in place of the rendered ones.
func (p pattern) fill(values []string) string {
	text := p.fixed[0]
	for i, s := range p.slots {
		text += cmp.Or(values[i], s.text) + p.fixed[i+1]
	}
	return text
}

// isOneSlot reports a text that is one generated value, apart from a line end after it.
func (p pattern) isOneSlot() bool {
	return len(p.slots) == 1 && p.fixed[0] == "" && (p.fixed[1] == "" || p.fixed[1] == "\n")
}
