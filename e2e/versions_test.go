package e2e

import (
	"testing"

	"kdag.dev/kdag/internal/testing/long"
)

// The core tests run again here, on the oldest Kubernetes or on the version that -kubernetes gives.
func TestLongCoreOnAnotherKubernetes(t *testing.T) {
	long.Test(t)
	t.Parallel()
	for name, test := range map[string]func(*testing.T){
		"CRD and instance":     TestCaseCRDAndInstance,
		"webhook chain":        TestCaseWebhookChain,
		"Job makes Secret":     TestCaseJobMakesSecret,
		"operator finalizer":   TestCaseOperatorFinalizer,
		"strategy Recreate":    TestCaseStrategyRecreate,
		"hand edit":            TestCaseHandEditBlocks,
		"rename":               TestCaseRenameDeadlock,
		"claim template grows": TestCaseClaimTemplateGrows,
		"drift":                TestASecondApplyWritesOnlyWhatDrifted,
		"prune":                TestPruneKeepsARenamedClaimAndANamespaceInUse,
		"kept token":           TestTheAccountOfAKeptTokenStays,
		"saved plan":           TestASavedPlanDoesJustWhatItShows,
		"rollback":             TestRollbackOfOneReleaseTouchesNoOther,
	} {
		t.Run(name, test)
	}
}
