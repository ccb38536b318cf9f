package generate

import (
	"slices"
	"strings"
	"testing"
)

// A template has $1 and $2 where two generated values go. Its pattern gives back the rendered text, finds the values of an earlier render,
// and takes nothing from any other text that the text does not have.
func FuzzPattern(f *testing.F) {
	f.Add("$1", "rotated\n", "")
	f.Add("db://app:$1@host/$2", "db://app:by-hand@other/Pq7Rs8Tu9Vw0", "by-hand")
	f.Add("user: $1\npassword: $2\nagain: $1$2\n", "password: x\nuser: \n", "x")
	f.Add("hash-$3 $1", "-----BEGIN KEY-----a-----END KEY-----", "\x00")
	f.Add("", "\xff", "")
	f.Fuzz(func(t *testing.T, template, other, known string) {
		if len(template)+len(other) > 400 {
			t.Skip("a long text only takes longer")
		}
		// $3 stands for a value that differs between two renders, and comes from no one call.
		render := func(values ...string) string {
			return strings.NewReplacer("$1", values[0], "$2", values[1], "$3", values[2]).Replace(template)
		}
		first, second := []string{"Ab1Cd2Ef3Gh4", "Ij5Kl6Mn7Op8", "0f0f"}, []string{"Qr9St0Uv1Wx2", "Yz3Za4Yb5Xc6", "9e9e9"}
		earlier := []string{"Wd7Ve8Uf9Tg0", "Sh1Ri2Qj3Pk4", ""}
		var all traces
		for n := range 2 {
			all = append(all, trace{slot{key{"randAlphaNum", n}, 0, first[n]}, second[n], n})
		}
		p := all.split(render(first...), render(second...))
		if got := p.fill(make([]string, len(p.slots))); got != render(first...) {
			t.Fatalf("the pattern %q gives %q", p.fixed, got)
		}
		if !strings.Contains(template, "$3") {
			if got := p.fill(p.match(render(earlier...), nil)); got != render(earlier...) {
				t.Errorf("the earlier text is restored as %q", got)
			}
		}
		values := p.match(other, func(slot) []string { return strings.Fields(known) })
		if len(values) != len(p.slots) || slices.ContainsFunc(values, func(value string) bool { return !strings.Contains(other, value) }) {
			t.Errorf("got %q for %d slots", values, len(p.slots))
		}
	})
}
