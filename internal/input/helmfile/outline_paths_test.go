package helmfile

import "testing"

func TestALostPathMayBeTheUnknownPartOfAName(t *testing.T) {
	for _, test := range []struct {
		value any
		name  string
		want  bool
	}{
		{"/etc/a.yaml", "*", true},
		{"a.yaml,/etc/b.yaml", "*.yaml", true},
		{map[string]any{"files": []any{1, "../a.yaml"}}, "parts/*", true},
		{"..", "parts/*", true},
		{"a.yaml", "*/../a.yaml", true},
		{map[string]any{"/etc/a.yaml": true}, "*", true},
		{"FILE=/etc/a.yaml", "*", true},
		{"/healthz", "parts/*", false},
		{"/healthz", unknownName + "/*", false},
		{"/", "*", false},
		{"https://example.com/a", "*", false},
		{"Loading... v1..v2", "*", false},
		{"parts/a.yaml", "../*", false},
	} {
		var lost lostPaths
		lost.addValues(test.value)
		if lost.mayNameFile() {
			t.Errorf("%v counts although no name is computed", test.value)
		}
		if lost.addName(test.name); lost.mayNameFile() != test.want {
			t.Errorf("%+v: got %v", test, !test.want)
		}
	}
}
