package record_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"kdag.dev/kdag/internal/model/record"
)

// historyOf makes a revision for each letter: s succeeded, f failed, r is running. Each has a blob, and its letter's place as its digest.
func historyOf(outcomes string) (h record.History) {
	for i, letter := range outcomes {
		r := record.Revision{Number: i + 1, Digest: fmt.Sprint(i + 1),
			Outcome: map[rune]string{'s': record.Succeeded, 'f': record.Failed, 'r': record.Running}[letter]}
		if letter != 'r' {
			r.Blobs = []record.Blob{{SHA256: r.Digest, Parts: 1}}
		}
		h.Revisions = append(h.Revisions, r)
	}
	return h
}

func describe(h record.History) string {
	var words []string
	for _, r := range h.Revisions {
		words = append(words, fmt.Sprintf("%d%.1s", r.Number, r.Outcome))
	}
	return strings.Join(words, " ")
}

func TestWhichRunsStartARevision(t *testing.T) {
	for _, c := range []struct{ before, digest, want string }{
		{"", "new", "1r"},
		{"ss", "2", "1s 2s"},
		{"ss", "1", "1s 2s 3r"},
		{"sf", "2", "1s 2f 3r"},
		{"sr", "2", "1s 2r"},
		{"sr", "new", "1s 2i 3r"},
	} {
		before := historyOf(c.before)
		if got := describe(before.Started(c.digest, 10)); got != c.want || !reflect.DeepEqual(before, historyOf(c.before)) {
			t.Errorf("%q, then %s: got %s, want %s, and the first unchanged", c.before, c.digest, got, c.want)
		}
	}
}

func TestTrimmingKeepsTheLastAndTheLastGood(t *testing.T) {
	for _, c := range []struct {
		before string
		limit  int
		want   string
		blobs  int
	}{
		{"ssss", 2, "3s 4s", 2},
		{"ssfff", 2, "2s 5f", 2},
		{"ssfff", 1, "2s 5f", 2},
		{"ss", 10, "1s 2s", 2},
		{"sf", 0, "2f", 0},
	} {
		if got := (record.Body{History: historyOf(c.before)}).Trimmed(c.limit); describe(got.History) != c.want || len(got.Blobs()) != c.blobs {
			t.Errorf("%s to %d: got %s with %d blobs, want %s with %d", c.before, c.limit, describe(got.History), len(got.Blobs()), c.want, c.blobs)
		}
	}
}
