package helmfile

import (
	"strings"
	"testing"
)

// A selector that is accepted is its terms, all of which must hold. Each term compares one label, and an absent label differs from every value.
func FuzzSelector(f *testing.F) {
	for _, selector := range []string{"name=web", "name!=web", "name=web,tier!=data", "a.b/c=d+e", "", ",", "name=", "=web", "name==web", "a!!=b", "name=web\n"} {
		f.Add(selector, "name", "web")
	}
	f.Fuzz(func(t *testing.T, selector, name, value string) {
		if checkSelectors([]string{selector}) != nil {
			return
		}
		want := true
		for text := range strings.SplitSeq(selector, ",") {
			left, right, _ := strings.Cut(text, "=")
			key, isNegated := strings.CutSuffix(left, "!")
			if key == "" || right == "" || strings.ContainsAny(key+right, "=! \n") {
				t.Fatalf("the term %q is accepted", text)
			}
			want = want && (key == name && right == value) != isNegated
		}
		release := &Release{Labels: map[string]string{name: value}}
		if pick([]*Release{release}, []string{selector}, false); release.Picked != want {
			t.Errorf("%q picks a release with %q=%q: %t", selector, name, value, release.Picked)
		}
	})
}
