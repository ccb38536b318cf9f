package faults_test

import (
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
	for writes, killed := 1, true; killed; writes++ {
		// The release is not in the record's namespace, so the run saves the record once more before it ends.
		name := fmt.Sprint("killed-at-", writes)
		install := runBinary(t.Context(), t, proxy.Calm, sequence.Kill{Writes: writes}, "apply", "--name", "default/"+name, "-n", name, chart)
		if killed = install.killed; !killed && (!install.ok() || len(readHelmRecords(t, []string{name})) == 0) {
			t.Fatal("an install that was not killed has failed, or has left no record for Helm")
		}
		remove(t, manifest.ID{Group: "coordination.k8s.io", Kind: "Lease", Namespace: "default", Name: "kdag-" + name})
		if !runBinary(t.Context(), t, proxy.Calm, sequence.Kill{}, "delete", "--name", "default/"+name, "--yes").ok() {
			t.Errorf("the delete fails after a kill at write %d", writes)
		}
		if len(readHelmRecords(t, []string{name})) > 0 {
			t.Errorf("Helm still has a record, after a kill at write %d", writes)
		}
	}
}
