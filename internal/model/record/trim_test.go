package record_test

import (
	"slices"
	"testing"

	"kdag.dev/kdag/internal/model/record"
)

func releaseWith(name string, outcomes ...string) record.Release {
	var r record.Release
	r.Name = name
	for i, outcome := range outcomes {
		r.Append(record.ReleaseRevision{Number: i + 1, Outcome: outcome, Blobs: []record.Blob{{Release: name, Parts: i + 1}}})
	}
	return r
}

func TestEachReleaseKeepsItsOwnRevisionsAndItsLastGoodOne(t *testing.T) {
	const good, bad = record.Succeeded, record.Failed
	long := releaseWith("long", good, good, good, good)
	long.HistoryMax = 3
	body := record.Body{Releases: []record.Release{releaseWith("quiet", good), releaseWith("broken", good, good, bad, bad, bad), long}}
	for limit, want := range map[int][][]int{2: {{1}, {2, 5}, {2, 3, 4}}, 0: {{1}, {5}, {4}}} {
		trimmed := body.Trimmed(limit)
		for i, r := range trimmed.Releases {
			var got []int
			for _, revision := range r.Revisions {
				got = append(got, revision.Number)
			}
			if !slices.Equal(got, want[i]) {
				t.Errorf("with a limit of %d, release %s keeps %v, want %v", limit, r.Name, got, want[i])
			}
		}
		if hasBlobs := len(trimmed.Blobs()) > 0; hasBlobs != (limit > 0) {
			t.Errorf("with a limit of %d, the blobs are %v", limit, trimmed.Blobs())
		}
	}
	if len(body.Blobs()) != 10 {
		t.Errorf("trimming changed the original: %v", body.Blobs())
	}
}
