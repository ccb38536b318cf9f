package faults_test

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"kdag.dev/kdag/e2e/faults/proxy"
	"kdag.dev/kdag/e2e/faults/sequence"
	"kdag.dev/kdag/internal/testing/long"
	"kdag.dev/kdag/manifest"
)

func TestADeleteLeavesNoHelmRecordWhereverTheInstallWasKilled(t *testing.T) {
	long.Test(t)
	t.Parallel()
	chart := t.TempDir()
	must(t, errors.Join(os.Mkdir(filepath.Join(chart, "templates"), 0o700),
		os.WriteFile(filepath.Join(chart, "Chart.yaml"), []byte("{apiVersion: v2, name: app, version: 1.0.0}"), 0o600),
		os.WriteFile(filepath.Join(chart, "templates", "a.yaml"), []byte("{apiVersion: v1, kind: ConfigMap, metadata: {name: app}}"), 0o600)))
	// afterHelm is the first write at which a killed install has written Helm's record.
	afterHelm := 0
	for writes, killed := 1, true; killed; writes++ {
		var hadRecord bool
		if killed, hadRecord = deleteAfterKills(t, chart, writes); killed && hadRecord {
			afterHelm = cmp.Or(afterHelm, writes)
		}
	}
	if afterHelm == 0 {
		t.Fatal("no install was killed after it had written Helm's record")
	}
	// The next apply replaces the killed revision, and may be killed too.
	for writes, killed := 1, true; killed; writes++ {
		killed, _ = deleteAfterKills(t, chart, afterHelm, writes)
	}
}

// deleteAfterKills applies a chart to a new set once for each number, kills it after so many writes, and checks that a delete leaves no record for Helm.
// It reports whether the last apply was killed, and whether Helm then had a record.
func deleteAfterKills(t *testing.T, chart string, writes ...int) (killed, hadRecord bool) {
	t.Helper()
	name := "killed-at"
	for _, count := range writes {
		name += fmt.Sprint("-", count)
	}
	for _, count := range writes {
		// The release is not in the record's namespace, so the run saves the record once more before it ends.
		install := runBinary(t.Context(), t, proxy.Calm, sequence.Kill{Writes: count}, "apply", "--name", "default/"+name, "-n", name, chart)
		if killed, hadRecord = install.killed, len(readHelmRecords(t, []string{name})) > 0; !killed && (!install.ok() || !hadRecord) {
			t.Fatal("an install that was not killed has failed, or has left no record for Helm")
		}
		remove(t, manifest.ID{Group: "coordination.k8s.io", Kind: "Lease", Namespace: "default", Name: "kdag-" + name})
	}
	if !runBinary(t.Context(), t, proxy.Calm, sequence.Kill{}, "delete", "--name", "default/"+name, "--yes").ok() {
		t.Errorf("the delete fails after kills at writes %v", writes)
	}
	if len(readHelmRecords(t, []string{name})) > 0 {
		t.Errorf("Helm still has a record, after kills at writes %v", writes)
	}
	return killed, hadRecord
}
