package e2e

import (
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"kdag.dev/kdag/internal/testing/long"
)

func releaseCase(t *testing.T, name string) *bed { return caseFolder(t, "releases/"+name) }

func (b *bed) uid(object string) string { return b.get(object, "{.metadata.uid}") }

func (b *bed) failsToDeploy(args ...string) output {
	b.Helper()
	return b.exits(1, append([]string{"apply", "--name", "app", "--yes"}, args...)...)
}

func (b *bed) rollBack(args ...string) output {
	b.Helper()
	return b.kdag(append([]string{"rollback", "--name", "app", "--yes"}, args...)...)
}

func TestCaseAdoptAfterFailedUpgradeOrphans(t *testing.T) {
	long.Test(t)
	b := releaseCase(t, "adopt-after-failed-upgrade-orphans")
	b.helm("install", "app", "web")
	if b.program("helm", "upgrade", "app", "web", "--set", "policy=allow-web,broken=true").Run() == nil {
		t.Fatal("Helm's upgrade succeeded")
	}
	b.deploy("web", "--set", "policy=allow-web", "--adopt")
	b.wantGone("networkpolicy/allow-all")
	b.wantHelmHistory("app", "1 superseded", "2 failed", "3 deployed")
}

func TestCaseAdoptionDropsHelmsValues(t *testing.T) {
	b := releaseCase(t, "adoption-drops-helms-values")
	b.helm("install", "app", "chart", "--set", "size=large")
	b.refuses(2, "chart", "--adopt").has("helm get values app")
}

func TestCaseAdoptionMissesConfigMapDriver(t *testing.T) {
	long.Test(t)
	b := releaseCase(t, "adoption-misses-configmap-driver")
	b.helmDriver = "configmap"
	b.helm("install", "app", "chart")
	b.deploy("chart", "--adopt", "--set", "legacy=false")
	b.wantField("configmaps -l app.kubernetes.io/managed-by=Helm", "{..data}", `{"phase":"upgrade"}`)
	b.wantHelmHistory("app", "1 superseded", "2 deployed")
	b.teardown()
	b.wantNoHelmRecords("")
}

// withABrokenRelease installs the releases a and b, and then fails to upgrade a. It returns a function that deploys one of them.
func (b *bed) withABrokenRelease() func(code int, release, values string, args ...string) {
	chart := filepath.Join(b.workDir, "app")
	b.deploy(b.helmfile(chart, "a, values: [{greeting: v1}]", "b, values: [{greeting: v1}]"))
	deploy := func(code int, release, values string, args ...string) {
		b.Helper()
		file := b.helmfile(chart, "a, values: [{"+values+"}]", "b, values: [{"+values+"}]")
		b.exits(code, append([]string{"apply", "--name", "app", "--yes", file, "--only", "release=" + release}, args...)...)
	}
	deploy(1, "a", "greeting: v2, fail: image", "--timeout", "5s")
	return deploy
}

const greetings = "{.items[*].spec.template.metadata.annotations.greeting}"

func TestCaseAutomaticRollbackRestoresFailedRelease(t *testing.T) {
	long.Test(t)
	b := releaseCase(t, "automatic-rollback-restores-failed-release")
	deploy := b.withABrokenRelease()
	deploy(0, "b", "greeting: v2")
	b.kdag("list").hasLine(b.namespace+"/app", "failed releases: "+b.namespace+"/a")
	deploy(1, "a", "greeting: v3, fail: image", "--fail-fast", "--rollback-on-failure")
	b.wantField("deployments a b", greetings, "v1 v2")
	// The set's last good revision has the version of a that had failed.
	b.rollBack()
	b.wantField("deployments a b", greetings, "v1 v2")
}

func TestCaseOtherReleaseEvictsLastGoodVersion(t *testing.T) {
	long.Test(t)
	b := releaseCase(t, "other-release-evicts-last-good-version")
	deploy := b.withABrokenRelease()
	deploy(0, "b", "greeting: v2", "--history", "2")
	deploy(0, "b", "greeting: v3")
	b.kdag("history", "--name", "app").lacks("\n1 ", "\n2 ")
	b.rollBack("--only", "release=a")
	b.wantField("deployments a b", greetings, "v1 v3")
}

func TestCaseDeleteHangsAfterFailedInstall(t *testing.T) {
	long.Test(t)
	b := releaseCase(t, "delete-hangs-after-failed-install")
	b.failsToDeploy("mesh")
	b.teardown().hasLine("job/sweep", "skipped", "serviceaccount/sweeper")
	b.wantNoHelmRecords("")
}

func TestCaseForgetThenHelmDeletesKeptClaim(t *testing.T) {
	long.Test(t)
	b := releaseCase(t, "forget-then-helm-deletes-kept-claim")
	b.helm("install", "app", "./shop", "--set", "archive=true")
	b.deploy("shop", "--adopt", "--set", "archive=true")
	b.deploy("shop")
	b.kdag("forget", "--name", "app")
	b.helm("upgrade", "--install", "app", "./shop", "--reset-values")
	b.wantField("pvc/archive", "{.metadata.name}{.metadata.deletionTimestamp}", "archive")
}

func TestCaseForgetThenHelmInstalls(t *testing.T) {
	long.Test(t)
	b := releaseCase(t, "forget-then-helm-installs")
	b.deploy("shop")
	seed := b.uid("job/seed")
	b.kdag("forget", "--name", "app")
	b.helm("upgrade", "--install", "app", "./shop")
	b.wantField("job/seed", "{.metadata.uid}", seed)
}

func TestCaseHelmUninstallAfterAdopt(t *testing.T) {
	long.Test(t)
	b := releaseCase(t, "helm-uninstall-after-adopt")
	b.helm("install", "app", "./shop")
	b.deploy("shop", "--adopt")
	b.helm("uninstall", "app")
	b.wantField("pvc/data", "{.metadata.name}{.metadata.deletionTimestamp}", "data")
}

func TestCaseHelmfileAtomicIgnored(t *testing.T) {
	long.Test(t)
	b := shared(t).in("atomic-case").withCase("releases/helmfile-atomic-ignored", "namespace: shop", "namespace: atomic-case")
	b.deploy("v1.yaml")
	b.failsToDeploy("v2.yaml")
	b.wantField("deployment/web", "{..image}", "example.com/web:1")
}

func TestCaseHookAccountRecreated(t *testing.T) {
	b := releaseCase(t, "hook-account-recreated")
	b.deploy("operator")
	account := b.uid("serviceaccount/operator")
	b.deploy("operator", "--set", "level=debug")
	b.wantField("serviceaccount/operator", "{.metadata.uid}", account)
}

func TestCaseHookWaitsForLaterAccount(t *testing.T) {
	b := releaseCase(t, "hook-waits-for-later-account")
	b.deploy("flags").lacks("warning")
	b.inOrder(b.applied("serviceaccounts/flags-runner"), b.applied("jobs/migrate"), b.applied("deployments/flags"))
}

func TestCaseInstallOnlyHookSecretPruned(t *testing.T) {
	b := releaseCase(t, "install-only-hook-secret-pruned")
	b.deploy("chart", "--release", "web")
	password := b.key("web-password", "password")
	b.deploy("chart", "--release", "web", "--set", "size=large")
	b.wantKey("web-password", "password", password)
}

// interruptMigration installs the chart shop, and stops an upgrade while its migration runs. It returns the upgrade's input.
func (b *bed) interruptMigration() []string {
	b.deploy("shop")
	input := []string{"shop", "--set", "tag=2,mig=6s"}
	upgrade := b.start(append([]string{"apply", "--name", "app", "--yes"}, input...)...)
	b.eventually("the migration runs", func() bool { return b.get("pods -l job-name=migrate", "{..uid}") != "" })
	must(b.T, upgrade.Process.Signal(syscall.SIGTERM))
	upgrade.exits(130)
	return input
}

func TestCaseInterruptedMigrationIsKilled(t *testing.T) {
	long.Test(t)
	b := releaseCase(t, "interrupted-migration-is-killed")
	input := b.interruptMigration()
	first := b.uid("job/migrate")
	b.deploy(input...)
	b.wantField("job/migrate", "{.metadata.uid} {.status.succeeded}", first+" 1")
}

func TestCaseRollbackBesideRunningMigration(t *testing.T) {
	long.Test(t)
	b := releaseCase(t, "rollback-beside-running-migration")
	b.interruptMigration()
	b.rollBack().has("waiting for the hook")
	b.inOrder(b.up("jobs/migrate"), b.applied("jobs/unmigrate"))
}

func TestCaseRetryKillsRunningHook(t *testing.T) {
	long.Test(t)
	b := releaseCase(t, "retry-kills-running-hook")
	b.deploy("ledger")
	b.failsToDeploy("ledger", "--set", "tag=2", "--timeout", "4s")
	first := b.uid("job/migrate")
	b.failsToDeploy("ledger", "--set", "tag=2", "--timeout", "4s")
	b.failsToDeploy("ledger", "--set", "tag=3", "--timeout", "4s").has("is still running, so nothing was written")
	b.wantField("job/migrate", "{.metadata.uid} {.status.active}", first+" 1")
}

func TestAHookThatCannotStartDoesNotBlockItsFix(t *testing.T) {
	long.Test(t)
	b := shared(t).in("stuck-hook")
	migrate := job("migrate", "helm.sh/hook: pre-install")
	b.failsToDeploy(b.chart("1.0.0", greeting, hinted(migrate, "fail: image")), "--timeout", "6s")
	b.deploy(b.chart("1.0.1", greeting, migrate))
}

func TestCasePlanMissesHookChange(t *testing.T) {
	b := releaseCase(t, "plan-misses-hook-change")
	b.deploy("shop")
	b.kdag("plan", "--name", "app", "--exit-code", "shop")
	b.exits(3, "plan", "--name", "app", "--exit-code", "shop", "--set", "schema=2").lacks("No changes")
}

func TestLongCasePostHookBehindCrashLoop(t *testing.T) {
	long.Test(t)
	b := releaseCase(t, "post-hook-behind-crash-loop")
	b.deploy("flow")
	b.failsToDeploy("flow", "--set", "tag=2", "--fail-fast").has("crashes")
	b.wantField("job/migrate", "{.status.succeeded}", "1")
}

func TestCaseReleaseRollbackDoesNothing(t *testing.T) {
	long.Test(t)
	b := shared(t).in("release-rollback").withCase("releases/release-rollback-does-nothing", "namespace: default", "namespace: release-rollback")
	for _, file := range []string{"r1.yaml", "r2.yaml", "r3.yaml"} {
		b.deploy(file)
	}
	b.kdag("rollback", "--name", "app", "--only", "deployment/cart", "--dry-run", "--diff").has("+", "service:1")
	b.rollBack("--only", "release=cart")
	b.wantField("deployments cart mail", "{..image}", "example.com/service:1 example.com/service:2")
	b.kdag("history", "--name", "app", "--release", "cart").hasLine("3", "rollback to 1")
}

func TestCaseRenameRerunsInstallHooks(t *testing.T) {
	long.Test(t)
	b := releaseCase(t, "rename-reruns-install-hooks")
	b.deploy("app.yaml")
	seed := b.uid("job/seed")
	b.kdag("forget", "--name", "app")
	b.kdag("apply", "--name", "store", "app.yaml")
	b.wantField("job/seed", "{.metadata.uid}", seed)
}

func TestCaseRollbackLeavesHookConfig(t *testing.T) {
	long.Test(t)
	b := releaseCase(t, "rollback-leaves-hook-config")
	b.deploy("shop")
	b.deploy("shop", "--set", "tag=2,db=wrong.example.com")
	b.rollBack()
	b.wantField("configmap/shop-env", "{.data.DB}", "db.example.com")
}

func TestCaseRollbackSkipsUnstoredRevision(t *testing.T) {
	long.Test(t)
	b := releaseCase(t, "rollback-skips-unstored-revision")
	b.deploy("v1.yaml")
	b.limitSecrets(b.namespace, 0)
	b.deploy("v2.yaml")
	b.failsToDeploy("v3.yaml", "--rollback-on-failure", "--fail-fast").has("revision 2, the last good one, is not stored")
	b.exits(2, "rollback", "--name", "app", "--yes").has("revision 2", "no stored objects")
}

func TestCaseTwoPhaseHookRunsOnce(t *testing.T) {
	long.Test(t)
	b := shared(t).in("two-phase").withCase("releases/two-phase-hook-runs-once", "start: 3s", "start: 0s")
	b.deploy("shop")
	b.kdag("plan", "--name", "app", "shop", "--set", "tag=2").has("job/flush (pre-upgrade)", "job/flush (post-upgrade)")
	start := time.Now()
	b.deploy("shop", "--set", "tag=2")
	var order []string
	for _, r := range b.audit().since(start).in(b.namespace).writes() {
		if r.Verb == "patch" && r.Resource != "leases" && r.Resource != "secrets" {
			order = append(order, r.Name)
		}
	}
	if want := []string{"flush", "web", "flush"}; !slices.Equal(order, want) {
		t.Errorf("applied %v, want %v", order, want)
	}
}

func TestCaseUnnamedApplyIsAlwaysInstall(t *testing.T) {
	b := releaseCase(t, "unnamed-apply-is-always-install")
	b.kdag("apply", "shop")
	seed := b.uid("job/seed")
	b.kdag("apply", "shop", "--set", "tag=2")
	b.wantField("job/seed", "{.metadata.uid}", seed)
	b.wantPresent("job/migrate")
}
