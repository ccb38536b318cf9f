package e2e

import (
	"testing"
	"time"

	"kdag.dev/kdag/internal/sandbox"
	"kdag.dev/kdag/internal/testing/long"
)

// Each test here is named for the folder of testdata/defaults that it reads.

// The set creates the Namespace that holds its record. Over a slow connection the run reads the cluster again after it has taken the lock,
// and must not mistake the Namespace that it has just created for someone else's change.
func TestLongCaseSavedPlanMakesItselfStale(t *testing.T) {
	long.Test(t)
	t.Parallel()
	b := aloneWith(t, sandbox.Options{PodStart: podStart, Latency: 300 * time.Millisecond}).withCase("defaults/saved-plan-makes-itself-stale")
	b.kdag("plan", "--name", "shop/app", "--out", "app.plan", "app.yaml")
	b.kdag("apply", "--plan", "app.plan")
	b.wantPresent("namespace/shop", "configmap/settings -n shop", "secret/app -n shop")
}
