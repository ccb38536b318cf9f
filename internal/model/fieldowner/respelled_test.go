package fieldowner

import "testing"

func TestWhatCountsAsRespelled(t *testing.T) {
	type fields = map[string]any
	for _, test := range []struct {
		now, written any
		want         bool
	}{
		{"2Gi", "2048Mi", true}, {"1", int64(1), true}, {"500m", 0.5, true}, {"1h0m0s", "1h", true},
		{[]any{fields{"cpu": "1", "resources": fields{}}}, []any{fields{"cpu": "1000m", "debug": false}}, true},
		{"4Gi", "2048Mi", false}, {"1.1", "1.10", false}, {"2048Mi", "2Gi", false}, {fields{"a": "b"}, fields{}, false}, {fields{}, "text", false},
	} {
		if got := respells(test.now, test.written); got != test.want {
			t.Errorf("%v for %v: got %t", test.now, test.written, got)
		}
	}
}
