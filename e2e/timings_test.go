package e2e

import (
	"fmt"
	"testing"

	"kdag.dev/kdag/internal/testing/long"
)

// The linker ignores -X for a variable that does not exist, so this checks that the binary has the timings that the tests assume.
func TestTheBinaryHasTheTimingsOfItsSuite(t *testing.T) {
	b := shared(t).in("timings")
	p := b.start("apply", "--name", "set", b.file(configMap("first"), configMap("last", "kdag.dev/after: secret/gate")))
	b.eventually("it is under way", func() bool { return b.exists("configmap/first") })
	b.wantField("lease/kdag-set", "{.spec.leaseDurationSeconds}", fmt.Sprint(b.waits.LeaseSpan.Seconds()))
	b.create(secret("gate", "a: b"))
	p.exits(0)
}

// The tests that depend on a wait run again here, with the timings that users get.
func TestLongRealTimings(t *testing.T) {
	long.Test(t)
	t.Parallel()
	for name, test := range map[string]func(*testing.T){
		"binary":           TestTheBinaryHasTheTimingsOfItsSuite,
		"status grace":     TestAnUnverifiedObjectReleasesItsWaveAndIsStillWatched,
		"recovery grace":   TestAStatusFromBeforeTheWriteProvesNothing,
		"declared grace":   TestCasePostHookAfterAResourceWithNoStatus,
		"stuck grace":      TestAPassedDeadlineFailsOnceNothingElseMoves,
		"stuck pod":        TestCaseSTSStuckPod,
		"park grace":       TestWhatNothingMakesFailsWithASuggestion,
		"fail fast":        TestFailFastEndsTheRun,
		"fail fast spares": TestFailFastSparesAPodThatCrashesWhileItsDatabaseStarts,
		"lease":            TestASetsOwnWebhookDoesNotCostItTheLock,
	} {
		t.Run(name, test)
	}
}
