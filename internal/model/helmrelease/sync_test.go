package helmrelease_test

import (
	"fmt"
	"testing"

	"kdag.dev/kdag/internal/model/helmrelease"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/record"
)

func records(statuses ...string) (r helmrelease.Records) {
	for i, status := range statuses {
		o := &live.Object{}
		o.Labels = map[string]string{"version": fmt.Sprint(i + 1), "status": status}
		r = append(r, o)
	}
	return r
}

// release has a stored revision for each outcome. Helm has the first so many of them.
func release(written int, outcomes ...string) (r record.Release) {
	for i, outcome := range outcomes {
		r.Append(record.ReleaseRevision{Number: i + 1, Outcome: outcome, Blobs: []record.Blob{{}}})
	}
	r.Helm.Latest = written
	return r
}

func numbers(r helmrelease.Records) (list []int) {
	for _, o := range r {
		list = append(list, helmrelease.Number(o))
	}
	return list
}

func TestWhichRecordsAreWrittenSupersededAndRemoved(t *testing.T) {
	const good, bad = record.Succeeded, record.Failed
	for name, test := range map[string]struct {
		have  helmrelease.Records
		entry record.Release
		limit int
		want  string
	}{
		"unchanged":                 {records("deployed"), release(1, good), 10, "[] [] []"},
		"an upgrade":                {records("deployed"), release(1, good, good), 10, "[2] [1] []"},
		"a failed upgrade":          {records("deployed"), release(1, good, bad), 10, "[2] [] []"},
		"still running":             {records("deployed"), release(1, good, record.Running), 10, "[] [] []"},
		"an older kdag's set":       {nil, release(0, good, bad, good), 10, "[1 2 3] [] []"},
		"past the limit":            {records("superseded", "deployed"), release(2, good, good, good), 2, "[3] [2] [1]"},
		"the deployed record stays": {records("deployed", "failed"), release(2, good, bad, bad), 1, "[3] [] [2]"},
		"no history":                {records("deployed"), release(1, good, good), 0, "[] [] [1]"},
	} {
		sync := test.have.Sync(test.entry, true, test.limit)
		var written []int
		for _, revision := range sync.Write {
			written = append(written, revision.Number)
		}
		if got := fmt.Sprint(written, numbers(sync.Supersede), numbers(sync.Remove)); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}
