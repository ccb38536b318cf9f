package diff_test

import (
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"kdag.dev/kdag/internal/model/diff"
	"kdag.dev/kdag/internal/model/redact"
	"kdag.dev/kdag/object"
)

func TestARotatedValueIsHiddenOnBothSides(t *testing.T) {
	var before, after map[string]any
	for text, obj := range map[string]*map[string]any{
		"{env: [{name: A, value: old-canary}], args: [--key=old-canary, same]}":                                &before,
		"{env: [{name: NEW, value: shown}, {name: A, value: new-canary}], args: [same, -v, --key=new-canary]}": &after,
	} {
		if err := yaml.Unmarshal([]byte(text), obj); err != nil {
			t.Fatal(err)
		}
	}
	got := diff.Between(object.ID{Kind: "Pod", Name: "p"}, before, after, redact.New(nil, []string{"new-canary"}))
	if strings.Contains(got, "canary") || !strings.Contains(got, "+  value: shown") || !strings.Contains(got, "(hidden) before") {
		t.Error(got)
	}
}
