package pods_test

import (
	"testing"

	"kdag.dev/kdag/internal/model/pods"
)

func TestPVCOrdinal(t *testing.T) {
	named := func(name string) map[string]any { return map[string]any{"metadata": map[string]any{"name": name}} }
	statefulSet := named("db")
	statefulSet["spec"] = map[string]any{"replicas": int64(1), "volumeClaimTemplates": []any{named("data"), named("write-log")}}
	for name, want := range map[string]int64{"data-db-0": 0, "data-db-12": 12, "write-log-db-3": 3} {
		if got, ok := pods.PVCOrdinal(statefulSet, name); !ok || got != want {
			t.Errorf("%s: got %d, %t; want %d", name, got, ok, want)
		}
	}
	names := []string{"", "0", "data-db", "data-db-", "data-db-x", "data-db-01", "data-db--1",
		"data-db-+1", "data-db-1-0", "data-db2-0", "log-db-0", "data-db-99999999999999999999"}
	for _, name := range names {
		if got, ok := pods.PVCOrdinal(statefulSet, name); ok {
			t.Errorf("%q: got ordinal %d, want no match", name, got)
		}
	}
	if _, ok := pods.PVCOrdinal(named("db"), "data-db-0"); ok {
		t.Error("a StatefulSet with no templates has a PVC")
	}
}
