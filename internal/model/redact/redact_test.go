package redact_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kdag.dev/kdag/internal/model/redact"
	"kdag.dev/kdag/object"
)

func TestHide(t *testing.T) {
	secret := &object.Object{ID: object.ID{Kind: "Secret"}, Unstructured: unstructured.Unstructured{Object: map[string]any{
		"data":       map[string]any{"a": "aHVudGVyMi1sb25n"},
		"stringData": map[string]any{"b": "root", "c": "1", "d": "a \"quoted\" <value>", "e": "the first line of a key\nthe second line of a key\n", "f": ""},
	}}}
	hider := redact.New([]*object.Object{secret}, []string{"from-the-environment"})
	for text, want := range map[string]string{
		"xhunter2-longx aHVudGVyMi1sb25n":  "x(hidden)x (hidden)",
		"root, chroot and cm9vdA==":        "(hidden), chroot and (hidden)",
		`0 of 1 pods; invalid value "1"`:   `0 of 1 pods; invalid value "(hidden)"`,
		`"a \"quoted\" \u003cvalue\u003e"`: `"(hidden)"`,
		"log: the second line of a key":    "log: (hidden)",
		"url?token=from-the-environment":   "url?token=(hidden)",
	} {
		if got := hider.Hide(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
