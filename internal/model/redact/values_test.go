package redact

import (
	"encoding/base64"
	"strings"
	"testing"
)

func TestAGeneratedStringIsFoundInAnotherCaseAndShortened(t *testing.T) {
	for text, want := range map[string]string{
		"<abcdefghijkl>":         "abcdefghijkl",
		"é ABCDEFGH, and cdefgh": "ABCDEFGH",
		"abcdef and defghijk":    "defghijk",
		"abcde":                  "",
	} {
		if got := PartIn(text, "AbCdEfGhIjKl"); got != want {
			t.Errorf("in %q: got %q, want %q", text, got, want)
		}
	}
}

func TestAValueIsHiddenInsideALongerEncodedText(t *testing.T) {
	hider := New(nil, []string{"a-long-enough-password"})
	for _, lead := range []string{"", "u", "u:", "me:"} {
		if got := hider.Hide(base64.StdEncoding.EncodeToString([]byte(lead + "a-long-enough-password!"))); !strings.Contains(got, Mask) {
			t.Errorf("after %q: got %s", lead, got)
		}
	}
}
