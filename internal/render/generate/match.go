package generate

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// match returns what an earlier text has in each slot of a pattern, or "" where it has nothing.
// The fixed parts may differ, as when the host in a URL has changed. known lists, for a slot, the
// values that are known to have been generated. It may be nil.
func (p pattern) match(text string, known func(slot) []string) []string {
	if known == nil {
		known = func(slot) []string { return nil }
	}
	if values := p.matchExactly(text); values != nil {
		return values
	}
	if p.isOneSlot() {
		// All of it is the value, unless it is known to be a generated one with more around it.
		for _, value := range known(p.slots[0]) {
			if !slices.Contains(known(p.slots[0]), text) && len(value) >= distinctive && strings.Contains(text, value) {
				return []string{value}
			}
		}
		return []string{strings.TrimSuffix(text, p.fixed[1])}
	}
	var spans []span
	for i := range p.slots {
		spans = append(spans, p.spansFor(i, text, known(p.slots[i]))...)
	}
	// The best match is taken first, so that a new slot does not take the value of its neighbour.
	slices.SortStableFunc(spans, func(a, b span) int { return b.score - a.score })
	values := make([]string, len(p.slots))
	var taken []span
	for _, s := range spans {
		if values[s.slot] == "" && !slices.ContainsFunc(taken, func(t span) bool { return s.from < t.to && t.from < s.to }) {
			values[s.slot], taken = text[s.from:s.to], append(taken, s)
		}
	}
	return values
}

// matchExactly returns nil unless the text has the same fixed parts, and values of the same lengths.
func (p pattern) matchExactly(text string) (values []string) {
	for i, s := range p.slots {
		rest, found := strings.CutPrefix(text, p.fixed[i])
		if !found || len(rest) < len(s.text) {
			return nil
		}
		values, text = append(values, rest[:len(s.text)]), rest[len(s.text):]
	}
	if text != p.fixed[len(p.slots)] {
		return nil
	}
	return values
}

// A span is a part of a text that may be the value of a slot.
type span struct{ slot, from, to, score int }

const (
	// distinctive is the length from which a value is recognised with no help from the text around it.
	distinctive = 8
	// contextLength is how much of the text on each side of a slot is compared.
	contextLength = 48
)

var pemBlock = regexp.MustCompile(`(?s)-----BEGIN [A-Z ]+-----.*?-----END [A-Z ]+-----`)

// spansFor lists the parts of a text that may be the value of a slot, each scored by how well the text around it agrees.
func (p pattern) spansFor(i int, text string, known []string) (spans []span) {
	s, before, after := p.slots[i], p.fixed[i], p.fixed[i+1]
	// The start and the end of the text count as context too.
	if i == 0 {
		before = separator + separator + before
	}
	if i == len(p.slots)-1 {
		after += separator + separator
	}
	padded := separator + separator + text + separator + separator
	left := func(at int) int { return commonSuffix(before[max(0, len(before)-contextLength):], padded[:at+2]) }
	right := func(at int) int { return commonPrefix(after[:min(len(after), contextLength)], padded[at+2:]) }
	add := func(from, to, bonus int) {
		// What the chart itself writes there is not generated.
		if to-from < distinctive || !slices.ContainsFunc(p.fixed, func(fixed string) bool { return strings.Contains(fixed, text[from:to]) }) {
			spans = append(spans, span{i, from, to, 2*left(from) + right(to) + bonus})
		}
	}

	if strings.HasPrefix(s.text, pemStart) {
		isKey := func(block string) bool { return strings.HasSuffix(block, "KEY-----") }
		for _, at := range pemBlock.FindAllStringIndex(text, -1) {
			if isKey(text[at[0]:at[1]]) == isKey(s.text) {
				add(at[0], at[1], 0)
			}
		}
		return spans
	}
	for from := range len(text) {
		for _, value := range known {
			if strings.HasPrefix(text[from:], value) && (len(value) >= distinctive || left(from) > 0 && right(from+len(value)) > 0) {
				add(from, from+len(value), 6)
			}
		}
		to := from + len(s.text)
		if to > len(text) || !s.traced() {
			continue
		}
		wholeWord := !isWordByte(padded[from+1]) && !isWordByte(padded[to+2])
		delimited := (left(from) > 0 || before == "") && (right(to) > 0 || after == "")
		if (delimited || wholeWord && len(s.text) >= distinctive) && s.couldBe(text[from:to]) {
			add(from, to, 4)
		}
	}
	// A value that was set by hand may have any length. It is found by the text on both sides, on one line.
	// The word before it, such as a key, must agree. In a text of one line, all that follows it may agree instead.
	shaped := slices.Clone(spans)
	label := len(before) - len(strings.TrimRightFunc(strings.TrimRightFunc(before, isDelimiter), func(c rune) bool { return !isDelimiter(c) }))
	for from := range len(text) {
		if left(from) == 0 {
			continue
		}
		best := from
		for to := from + 1; to <= len(text) && text[to-1] != '\n'; to++ {
			if right(to) > 0 && (best == from || right(to) > right(best)) {
				best = to
			}
		}
		labelled := left(from) >= min(label, contextLength) || !strings.Contains(text, "\n") && right(best) == min(len(after), contextLength)
		holdsShaped := slices.ContainsFunc(shaped, func(other span) bool { return from <= other.from && other.to <= best })
		if best > from && labelled && !holdsShaped {
			add(from, best, 0)
		}
	}
	return spans
}

// couldBe reports whether a text of the right length has only characters that the slot's function gives.
func (s slot) couldBe(text string) bool {
	digits := s.function == "randNumeric" || s.function == "randInt" || s.function == "unixEpoch" || s.function == "adler32sum"
	for _, c := range []byte(text) {
		switch {
		case digits && (c < '0' || c > '9'), c < ' ':
			return false
		case s.function == "randAlpha" && c <= '9':
			return false
		case isWordByte(c), s.function == "randAscii", strings.IndexByte(s.text, c) >= 0:
		case !strings.ContainsRune(punctuation[s.function], rune(c)):
			return false
		}
	}
	return true
}

// punctuation gives the characters, apart from letters and digits, that a function's result may have.
var punctuation = map[string]string{"randBytes": "+/=", "b64enc": "+/=", "encryptAES": "+/=", "bcrypt": "./", "htpasswd": "./"}

func isDelimiter(c rune) bool { return c >= utf8.RuneSelf || !isWordByte(byte(c)) }
