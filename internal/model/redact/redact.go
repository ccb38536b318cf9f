// Package redact keeps Secret values out of text that a server wrote, which may echo them.
package redact

import (
	"encoding/base64"
	"encoding/json"
	"iter"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/object"
)

// Mask stands for a hidden value.
const Mask = "(hidden)"

const (
	// A value this long is hidden wherever it appears. A shorter one, such as
	// "admin", only as a word of its own, or the text around it would give it away.
	distinctive = 8
	// One shorter than this, such as "1", is hidden only in quotes.
	wordLike = 3
)

// A Hider hides a set of values, which may grow. It is safe for concurrent use.
type Hider struct {
	mu sync.RWMutex
	// others holds the values that are not from a Secret, and that make an object one that holds a secret.
	others []string
	// pending holds the Secrets that are not in the index yet, since most runs hide nothing.
	pending []*object.Object
	index   index
	// parts holds the values that are hidden in text, and that do not make an object one that holds a secret.
	parts    index
	releases map[*object.Release]bool
	// names holds the short IDs of objects, which are printed as they are everywhere.
	names map[string]bool
}

// New hides the values of the Secrets among objects, and some others.
func New(objects []*object.Object, others []string) *Hider {
	h := &Hider{names: map[string]bool{}, releases: map[*object.Release]bool{}}
	h.AddOthers(others)
	h.Add(objects)
	return h
}

// AddOthers hides more values that are not from a Secret. Find and Reveals then report them.
func (h *Hider) AddOthers(values []string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, value := range values {
		if value != "" {
			h.others = append(h.others, value)
			h.index.add(value, "")
		}
	}
}

// AddParts hides more values in text. Find and Reveals do not report them.
func (h *Hider) AddParts(values []string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, value := range values {
		h.parts.add(value, "")
	}
}

// Add hides the values of the Secrets among objects too, and the Hidden values of their releases.
func (h *Hider) Add(objects []*object.Object) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, obj := range objects {
		h.names[obj.ID.Short()] = true
		if obj.ID.GroupKind() == kinds.Secret {
			h.pending = append(h.pending, obj)
		}
		if obj.Release != nil && !h.releases[obj.Release] {
			h.releases[obj.Release] = true
			for _, value := range obj.Release.Hidden {
				h.parts.add(value, "")
			}
		}
	}
}

// AddNames spares the names of more objects, where a Secret's value is part of one.
func (h *Hider) AddNames(ids iter.Seq[object.ID]) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for id := range ids {
		h.names[id.Short()] = true
	}
}

// readLock indexes what is pending, and takes the lock for reading.
func (h *Hider) readLock() {
	for h.mu.RLock(); len(h.pending) > 0; h.mu.RLock() {
		h.mu.RUnlock()
		h.mu.Lock()
		for _, secret := range h.pending {
			for _, value := range field.StringMap(secret.Object, "stringData") {
				h.index.add(value, secret.ID.Namespace)
			}
			for _, encoded := range field.StringMap(secret.Object, "data") {
				decoded, _ := base64.StdEncoding.DecodeString(encoded) // the encoded form is hidden either way
				h.index.add(encoded, secret.ID.Namespace)
				h.index.add(string(decoded), secret.ID.Namespace)
			}
		}
		h.pending = nil
		h.mu.Unlock()
	}
}

// longestPassword bounds the values that get more spellings, so that a large file in a Secret costs no more.
const longestPassword = 256

// Spellings returns the forms in which a value may be echoed.
func Spellings(value string) []string {
	quoted, _ := json.Marshal(value) // a string always encodes
	unquote := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	forms := []string{value, strings.TrimSpace(value), base64.StdEncoding.EncodeToString([]byte(value)),
		unquote(string(quoted)), unquote(strconv.Quote(value)), url.QueryEscape(value)}
	// Inside a longer text that is encoded, as in basic authentication, the base64 of a value depends on where it starts.
	for skip := 0; skip < 3 && len(value) >= distinctive+2 && len(value) <= longestPassword; skip++ {
		whole := value[skip : skip+(len(value)-skip)/3*3]
		forms = append(forms, base64.StdEncoding.EncodeToString([]byte(whole)))
	}
	for line := range strings.Lines(value) {
		line = strings.TrimSpace(line)
		if len(line) >= 2*distinctive {
			forms = append(forms, line)
		}
	}
	return forms
}

// anyText reports whether any string in an unstructured value passes a test.
func anyText(value any, test func(string) bool) bool {
	switch value := value.(type) {
	case map[string]any:
		for _, item := range value {
			if anyText(item, test) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return anyText(item, test) })
	case string:
		return test(value)
	}
	return false
}

// Reveals reports whether an unstructured value holds one of the values that are not from a Secret.
func (h *Hider) Reveals(value any) bool {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return len(h.others) > 0 && anyText(value, func(text string) bool {
		return slices.ContainsFunc(h.others, func(other string) bool { return strings.Contains(text, other) })
	})
}

// OthersIn lists the values that are not from a Secret, and that an unstructured value holds in any of their Spellings.
func (h *Hider) OthersIn(value any) []string {
	h.mu.RLock()
	defer h.mu.RUnlock()
	if len(h.others) == 0 {
		return nil
	}
	text, _ := json.Marshal(value) // it came from JSON
	return UsedIn(h.others, text)
}

// Find reports whether an unstructured value holds a hidden value, short ones of
// Secrets aside. The namespace is that of the Secret, or "" for any other value.
func (h *Hider) Find(value any) (namespace string, found bool) {
	reveals := h.Reveals(value)
	h.readLock()
	defer h.mu.RUnlock()
	anyText(value, func(text string) bool {
		for _, form := range h.index.longIn(text) {
			if from := h.index.namespaces[form]; !found || from < namespace {
				namespace, found = from, true
			}
		}
		return false // all are looked at, so that the result does not depend on the order of a map
	})
	return namespace, found || reveals
}

// Hide replaces each value in text, plain, quoted or in base64.
func (h *Hider) Hide(text string) string { return h.hide(text, true) }

// HideLong is Hide for kdag's own wording. It leaves short values, since to mask
// "data" in a sentence that everyone knows would give the value away.
func (h *Hider) HideLong(text string) string { return h.hide(text, false) }

var objectName = regexp.MustCompile(`[a-z0-9][a-z0-9-]*(/[a-z0-9]([a-z0-9.:-]*[a-z0-9])?){1,2}`)

func (h *Hider) hide(text string, short bool) string {
	if text == "" {
		return text
	}
	h.readLock()
	defer h.mu.RUnlock()
	hidden := h.replace(text, short)
	// A value with a slash may reach beyond a name, and then no name is spared.
	if hidden == text || slices.ContainsFunc(h.longIn(text), func(form string) bool { return strings.Contains(form, "/") }) {
		return hidden
	}
	var out strings.Builder
	done := 0
	for _, at := range objectName.FindAllStringIndex(text, -1) {
		if name := text[at[0]:at[1]]; h.names[name] {
			out.WriteString(h.replace(text[done:at[0]], short) + name)
			done = at[1]
		}
	}
	return out.String() + h.replace(text[done:], short)
}

func (h *Hider) replace(text string, short bool) string {
	for _, form := range h.longIn(text) {
		text = strings.ReplaceAll(text, form, Mask)
	}
	if !short {
		return text
	}
	for _, form := range longestFirst(append(h.index.shortIn(text), h.parts.shortIn(text)...)) {
		if len(form) >= wordLike {
			text = replaceWord(text, form)
		} else {
			text = strings.ReplaceAll(text, `"`+form+`"`, `"`+Mask+`"`)
		}
	}
	return text
}

func replaceWord(text, word string) string {
	inWord := func(at int) bool {
		return at >= 0 && at < len(text) && (unicode.IsLetter(rune(text[at])) || unicode.IsDigit(rune(text[at])))
	}
	var out strings.Builder
	for at := 0; at < len(text); {
		if strings.HasPrefix(text[at:], word) && !inWord(at-1) && !inWord(at+len(word)) {
			out.WriteString(Mask)
			at += len(word)
		} else {
			out.WriteByte(text[at])
			at++
		}
	}
	return out.String()
}

func (h *Hider) longIn(text string) []string {
	return longestFirst(append(h.index.longIn(text), h.parts.longIn(text)...))
}
