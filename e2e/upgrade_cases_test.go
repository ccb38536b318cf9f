package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"kdag.dev/kdag/internal/sandbox"
	"kdag.dev/kdag/internal/testing/long"
)

// Each test here is named for the folder of testdata/upgrades that it reads.

// An upgrade is a bed with one such folder.
type upgrade struct {
	*bed
	folder string
}

func upgradeIn(b *bed, folder string) upgrade {
	return upgrade{b, filepath.Join("testdata/upgrades", folder)}
}

func upgradeCase(t *testing.T, folder string) upgrade { return upgradeIn(shared(t).in(folder), folder) }

// run gives a command the set's name, and finds the files among its arguments in the folder.
func (u upgrade) run(code int, command string, args ...string) output {
	u.Helper()
	args = slices.Clone(args)
	for i, arg := range args {
		if _, err := os.Stat(filepath.Join(u.folder, arg)); err == nil {
			args[i] = filepath.Join(u.folder, arg)
		}
	}
	return u.exits(code, append([]string{command, "--name", "app"}, args...)...)
}

func (u upgrade) apply(args ...string) output {
	u.Helper()
	return u.run(0, "apply", append(args, "--yes")...)
}

// wantSettled checks that a further plan has no changes, and that a further apply writes nothing but the set's lock and record.
func (u upgrade) wantSettled(args ...string) {
	u.Helper()
	u.run(0, "plan", append(args, "--exit-code")...)
	start := time.Now()
	u.apply(args...)
	u.wantNone("writes by a further apply", u.audit().since(start).in(u.namespace).writes().where(func(r sandbox.Request) bool {
		return !strings.HasPrefix(r.Name, "kdag") && r.Resource != "leases" && r.Name != "app"
	}))
}

const webPod = "{.spec.template.spec"

func TestCaseAccountStays(t *testing.T) {
	long.Test(t)
	u := upgradeCase(t, "account-stays")
	u.apply("v1.yaml")
	u.run(0, "plan", "--diff", "v2.yaml").hasLine("-", "serviceAccountName")
	u.apply("v2.yaml")
	u.wantField("deployment/web", webPod+".serviceAccountName}"+webPod+".serviceAccount}", "")
	u.wantSettled("v2.yaml")
}

func TestCaseCheckPassesWrongBuiltinKind(t *testing.T) {
	u := upgradeCase(t, "check-passes-wrong-builtin-kind")
	for _, name := range []string{"kind-typo", "no-such-version", "wrong-group"} {
		u.exits(1, "check", filepath.Join(u.folder, name+".yaml")).has("Kubernetes has no kind", "write kind")
	}
}

func TestCaseClaimTemplateGrows(t *testing.T) {
	long.Test(t)
	u := upgradeCase(t, "claim-template-grows")
	u.apply("v1.yaml")
	claim, pod := u.get("pvc/data-db-0", "{.metadata.uid}"), u.get("pod/db-0", "{.metadata.uid}")
	u.run(1, "apply", "v2.yaml").has("spec.volumeClaimTemplates", "kdag.dev/replace")
	u.run(0, "plan", "v3.yaml").has("keeps its pods").hasLine("data-db-0", "stays at 1Gi")
	u.apply("v3.yaml").hasLine("data-db-0", "stays at 1Gi")
	u.wantField("pvc/data-db-0", "{.metadata.uid}", claim)
	u.wantField("pod/db-0", "{.metadata.uid}", pod)
	u.wantField("statefulset/db", "{.spec.volumeClaimTemplates[0].spec.resources.requests.storage}", "2Gi")
}

func TestCaseCRDWithoutFieldHistory(t *testing.T) {
	b := caseFolder(t, "upgrades/crd-without-field-history")
	b.kdag("apply", "--name", "app", "v1.yaml")
	b.kubectl("patch", "crd/widgets.example.com", "--type=merge", "-p", `{"metadata":{"managedFields":[{}]}}`)
	b.edit("v1.yaml", "description: first", "description: second")
	b.kdag("apply", "--name", "app", "--yes", "--timeout", "25s", "v1.yaml").hasLine("ready", "widgets.example.com")
}

func TestCaseDuplicateEnv(t *testing.T) {
	u := upgradeCase(t, "duplicate-env")
	u.apply("v1.yaml").hasLine("v1.yaml:", "more than once in env")
	u.wantField("deployment/web", webPod+".containers[0].env[*].value}", "debug")
	u.wantSettled("v1.yaml")
}

func TestCaseEmptyObject(t *testing.T) {
	long.Test(t)
	u := upgradeCase(t, "empty-object")
	u.apply("crd.yaml", "v1.yaml")
	u.apply("crd.yaml", "v2.yaml")
	u.wantField("gadgets.a.example.com/one", "{.spec.sync}", "{}")
	u.wantSettled("crd.yaml", "v2.yaml")
}

func TestCaseFailedJobNeverRetried(t *testing.T) {
	long.Test(t)
	u := upgradeCase(t, "failed-job-never-retried")
	first := u.start("apply", "--name", "app", filepath.Join(u.folder, "app.yaml"))
	u.hintPods("fail", "crash")
	first.exits(1)
	u.eventually("the Job has failed", func() bool {
		return u.get("jobs", `{.items[*].status.conditions[?(@.type=="Failed")].status}`) == "True"
	})
	u.run(0, "plan", "app.yaml").has("has failed, and runs again")
	u.apply("app.yaml")
	u.wantField("jobs", "{.items[*].status.succeeded}", "1")
}

func TestCaseHandAddedFieldsNotDrift(t *testing.T) {
	long.Test(t)
	u := upgradeCase(t, "hand-added-fields-not-drift")
	u.apply("app.yaml")
	u.kubectl("set", "env", "deployment/web", "DISABLE_AUTH=1")
	u.kubectl("patch", "service/web", "-p", `{"spec":{"type":"LoadBalancer"}}`)
	u.kubectl("label", "service/web", "team=shop")
	u.run(3, "status", "--exit-code").hasLine("DISABLE_AUTH", "added by kubectl-set").hasLine("labels.team", "leaves it")
	u.run(3, "plan", "--exit-code", "app.yaml").hasLine("removes", "DISABLE_AUTH").hasLine("removes", ".spec.type").hasLine("leaves", "labels.team")
	u.apply("app.yaml").hasLine("removes", "DISABLE_AUTH", "kubectl-set")
	u.wantField("deployment/web", webPod+".containers[0].env}", "")
	u.wantField("service/web", "{.spec.type} {.metadata.labels.team}", "ClusterIP shop")
	u.wantSettled("app.yaml")
	u.run(0, "status", "--exit-code")
}

func TestCaseHandEditBlocks(t *testing.T) {
	long.Test(t)
	u := upgradeCase(t, "hand-edit-blocks")
	u.apply("v1.yaml")
	u.kubectl("set", "env", "deployment/web", "TOKEN=stopgap")
	u.run(0, "plan", "v2.yaml").hasLine("removes", "TOKEN")
	u.apply("v2.yaml")
	u.wantField("deployment/web", webPod+".containers[0].env[0].value}", "")
	u.wantSettled("v2.yaml")
}

func TestCaseHeadlessStays(t *testing.T) {
	u := upgradeCase(t, "headless-stays")
	u.apply("v1.yaml")
	u.run(0, "plan", "v2.yaml").has("clusterIP")
	if u.apply("v2.yaml"); u.get("service/web", "{.spec.clusterIP}") == "None" {
		t.Error("the Service is still headless")
	}
}

func TestCaseHPAHandover(t *testing.T) {
	long.Test(t)
	u := upgradeCase(t, "hpa-handover")
	u.apply("v1.yaml")
	pods := u.kubectl("get", "pods", "-o", "name")
	u.apply("v2.yaml")
	u.wantField("deployment/web", "{.spec.replicas} {.metadata.generation}", "4 1")
	if now := u.kubectl("get", "pods", "-o", "name"); now != pods {
		t.Errorf("the pods were %s, and are %s", pods, now)
	}
	u.wantSettled("v2.yaml")
}

func TestCaseHPARemoved(t *testing.T) {
	long.Test(t)
	u := upgradeCase(t, "hpa-removed")
	u.apply("v1.yaml")
	u.eventually("the autoscaler has scaled", func() bool { return u.get("deployment/web", "{.spec.replicas}") == "2" })
	u.run(0, "plan", "v2.yaml").hasLine("no autoscaler any more", "from 2 replicas")
	u.apply("v2.yaml")
	u.wantField("deployment/web", "{.spec.replicas}", "5")
	u.wantSettled("v2.yaml")
}

func TestCaseKubectlCreateLeftovers(t *testing.T) {
	u := upgradeCase(t, "kubectl-create-leftovers")
	u.kubectl("create", "-f", filepath.Join(u.folder, "v1.yaml"))
	u.apply("v1.yaml")
	u.apply("v2.yaml")
	u.wantField("configmap/settings", "{.data.debug}", "")
}

func TestCaseKustomizeNumberKey(t *testing.T) {
	u := upgradeCase(t, "kustomize-number-key")
	u.exits(2, "render", filepath.Join(u.folder, "app")).hasLine("cm.yaml:", "9000", "quotes")
}

func TestCasePhantomUpdate(t *testing.T) {
	u := upgradeCase(t, "phantom-update")
	file := filepath.Join(u.folder, "v1.yaml")
	u.kdag("apply", file)
	u.kdag("apply", file).lacks("(updated)")
	u.wantField("networkpolicy/deny", "{.metadata.generation}", "1")
}

func TestCasePlanGreenOnUnservedKind(t *testing.T) {
	u := upgradeCase(t, "plan-green-on-unserved-kind")
	u.run(1, "plan", "typo.yaml").has("does not serve", "write kind")
	u.run(1, "plan", "old.yaml").has("does not serve")
	u.run(1, "plan", "nons.yaml").has("does not exist", "--create-namespace")
	u.run(0, "plan", "--create-namespace", "nons.yaml")
}

func TestCaseRenameDeadlock(t *testing.T) {
	u := upgradeCase(t, "rename-deadlock")
	u.apply("v1.yaml")
	u.run(0, "plan", "v2.yaml").hasLine("old-web", "goes first", "node port")
	u.apply("v2.yaml")
	u.wantGone("service/old-web")
}

func TestCaseReplaceUnrecognised(t *testing.T) {
	long.Test(t)
	u := upgradeCase(t, "replace-unrecognised")
	u.apply("crd.yaml", "v1.yaml")
	u.apply("crd.yaml", "v2.yaml")
	u.wantField("gadgets.e.example.com/one", "{.spec.region}", "west")
}

func TestCaseRolloutUndo(t *testing.T) {
	long.Test(t)
	u := upgradeCase(t, "rollout-undo")
	u.apply("v1.yaml")
	u.apply("v2.yaml")
	u.kubectl("rollout", "undo", "deployment/web")
	u.apply("v2.yaml")
	u.wantField("deployment/web", webPod+".containers[0].env}", "")
	u.wantSettled("v2.yaml")
}

func TestCaseSelectorOutage(t *testing.T) {
	u := upgradeCase(t, "selector-outage")
	u.apply("v1")
	selector := u.get("service/web", "{.spec.selector}")
	u.run(1, "apply", "v2").has("spec.selector")
	u.wantField("service/web", "{.spec.selector}", selector)
}

func TestCaseStrategyRecreate(t *testing.T) {
	long.Test(t)
	u := upgradeCase(t, "strategy-recreate")
	u.apply("v1.yaml")
	uid := u.get("deployment/web", "{.metadata.uid}")
	u.run(0, "plan", "v2.yaml").has("is updated whole")
	u.apply("v2.yaml")
	u.wantField("deployment/web", "{.spec.strategy} {.metadata.uid}", `{"type":"Recreate"} `+uid)
	u.wantSettled("v2.yaml")
}

func TestCaseSTSStuckPod(t *testing.T) {
	long.Test(t)
	u := upgradeCase(t, "sts-stuck-pod")
	u.apply("v1.yaml")
	u.run(1, "apply", "--timeout", "8s", "v2.yaml")
	u.eventually("a pod is stuck", func() bool { return strings.Contains(u.get("pods", "{..waiting.reason}"), "Image") })
	u.run(0, "plan", "v3.yaml").has("old revision")
	u.apply("v3.yaml").hasLine("old revision", "was deleted")
}

func TestLongCaseTTLJobNotRerunInNewNamespace(t *testing.T) {
	long.Test(t)
	u := upgradeIn(fresh(t), "ttl-job-not-rerun-in-new-namespace")
	u.apply("app.yaml")
	u.kubectl("delete", "namespace/x")
	start := time.Now()
	u.apply("app.yaml")
	if len(u.audit().since(start).writes().where(func(r sandbox.Request) bool { return r.Resource == "jobs" })) == 0 {
		t.Error("the Job did not run in the new namespace")
	}
}

func TestCaseVersionDropped(t *testing.T) {
	long.Test(t)
	u := upgradeCase(t, "version-dropped")
	u.apply("v1.yaml")
	u.apply("v2.yaml")
	u.wantField("gadgets.v1.d.example.com/one", "{.spec.debug}", "")
	u.wantSettled("v2.yaml")
}
