package redact

import "testing"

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
