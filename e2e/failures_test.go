package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"kdag.dev/kdag/internal/testing/long"
)

func TestEachFailureIsFollowedToItsCause(t *testing.T) {
	long.Test(t)
	b := shared(t).in("causes")
	b.create(namespace("causes-quota"), object("v1", "ResourceQuota", "causes-quota/none", "spec: {hard: {pods: '0'}}", nil))
	timeline := filepath.Join(t.TempDir(), "run.html")
	out := b.exits(1, "apply", "--timeout", "15s", "--report", timeline, b.file(
		hinted(withPodSpec(deployment("mounts"), "volumes: [{name: v, secret: {secretName: nobody-makes-this}}]"), "assume: 'false'"),
		hinted(deployment("crashes"), "fail: crash"),
		withPodSpec(deployment("homeless"), "nodeSelector: {planet: mars}"),
		deployment("causes-quota/over"),
		configMap("waits", "config.kubernetes.io/depends-on: /namespaces/causes/Secret/outside"),
	))
	output{t: t, stdout: out.stdout}.hasLine("Secret nobody-makes-this", "does not exist").
		has("exited with code", "log:", "didn't match Pod's node affinity", "exceeded quota", "secret/outside", "kdag apply")
	page, err := os.ReadFile(timeline)
	must(t, err)
	output{t: t, stdout: string(page)}.has("deployment/crashes", "nobody-makes-this")
}

func TestAStuckDeleteNamesItsFinalizer(t *testing.T) {
	long.Test(t)
	b := shared(t)
	file := b.file(namespace("stuck"), configMap("stuck/held"), namespace("stuck-inside"))
	b.kdag("apply", file)
	b.kubectl("create", "--field-manager=some-operator", "-f", b.file(configMap("stuck-inside/unknown")))
	for _, held := range []string{"held -n stuck", "unknown -n stuck-inside"} {
		b.kubectl(append(strings.Fields("patch configmap "+held), "--field-manager=some-operator", "-p", `{"metadata": {"finalizers": ["example.com/hold"]}}`)...)
	}
	b.exits(1, "delete", "--yes", "--timeout", "15s", file).hasLine("example.com/hold", "some-operator")
	// On a busy machine the namespace controller may not have reported by then.
	b.eventually("the namespace says what it waits for", func() bool {
		return b.get("namespace/stuck-inside", `{.status.conditions[?(@.type=="NamespaceFinalizersRemaining")].status}`) == "True"
	})
	b.exits(1, "delete", "--yes", "--timeout", "10s", file).has("NamespaceFinalizersRemaining")
	b.wantField("configmap/held -n stuck", "{.metadata.finalizers[0]}", "example.com/hold")
	b.wantPresent("namespace/stuck")
}

func TestAnObjectIsParkedUntilItsKindAndNamespaceAreMade(t *testing.T) {
	b := shared(t).in("parked")
	const group = "parked.example.com"
	p := b.start("apply", "--name", "set", "--schedule", "levels", b.file(widget(group, "w"), configMap("parked-later/c"), configMap("first"),
		configMap("maker", "kdag.dev/ready: has(data.done)", "kdag.dev/after: configmap/first")))
	b.eventually("the later level has started", func() bool { return b.exists("configmap/maker") })
	b.create(crd(group), namespace("parked-later"))
	b.kubectl("patch", "configmap/maker", "-p", `{"data": {"done": "yes"}}`)
	p.exits(0)
	b.kdag("delete", "--name", "set", "--yes")
	b.wantGone("widget."+group+"/w", "configmap/c -n parked-later")
}

func TestWhatNothingMakesFailsWithASuggestion(t *testing.T) {
	b := shared(t).in("typos")
	b.kdag("apply", b.file(crd("typos.example.com")))
	b.exits(1, "apply", b.file(strings.Replace(widget("typos.example.com", "w"), "Widget", "Widgit", 1), configMap("no-such-namespace/c"), configMap("fine"))).
		has("did you mean kind Widget", "namespace no-such-namespace does not exist")
	b.wantPresent("configmap/fine")
}

func TestACRDWhoseNamesClashFailsAtOnce(t *testing.T) {
	b := shared(t)
	const group = "clash.example.com"
	b.kdag("apply", b.file(crd(group)))
	b.exits(1, "apply", b.file(strings.ReplaceAll(crd(group), "widgets", "gadgets"))).has("already in use").lacks("timed out")
}

func TestSilenceIsUnverifiedUnlessSomethingDependsOnIt(t *testing.T) {
	long.Test(t)
	b := shared(t).in("silent")
	const group = "unverified.example.com"
	b.kdag("apply", b.file(promising(crd(group)), widget(group, "w"))).hasLine("unverified", "widget/w")
	pastTheGrace := b.waits.StatusGrace + 3*time.Second
	b.exits(1, "apply", "--timeout", pastTheGrace.String(), b.file(widget(group, "w"), configMap("after", "kdag.dev/after: widget/w")))
	b.wantGone("configmap/after")
}

func TestADenialIsTriedOnceMoreWhenAllElseHasSettled(t *testing.T) {
	b := shared(t).in("denied")
	b.create(object("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicy", "denied", `spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: denied}}
    resourceRules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]
  validations: [{expression: "object.metadata.name != 'bad'", message: no bad names}]`, nil),
		object("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicyBinding", "denied", "spec: {policyName: denied, validationActions: [Deny]}", nil))
	b.eventually("the policy acts", func() bool {
		_, err := b.tryKubectl("create", "configmap", "bad", "--dry-run=server")
		return err != nil
	})
	b.exits(1, "apply", b.file(configMap("bad"), deployment("web"))).has("no bad names")
	b.wantApplied(map[string]int{"bad": 2})
	tries := b.audit().in("denied").refused()
	b.inOrder(b.up("deployments/web"), moment{"the second try", tries[len(tries)-1]})
}

func TestAFixDoesNotWaitOnWhatItFixes(t *testing.T) {
	long.Test(t)
	b := shared(t).in("locked")
	backend := []string{service("guard"), deployment("guard"), configMap("settings")}
	// Registered with no backend, this refuses everything in the namespace, the set's lock and record too.
	b.create(guard("locked", "locked/absent", "'*'"))
	b.eventually("the webhook acts", func() bool { _, err := b.tryKubectl("create", "configmap", "x", "--dry-run=server"); return err != nil })
	b.exits(1, "apply", "--timeout", "6s", b.file(backend...)).has("remove validatingwebhookconfiguration/locked")
	b.kdag("apply", "--name", "set", b.file(append(backend, guard("locked", "locked/guard", "configmaps"))...))

	// And with no name, the corrected configuration goes ahead of the backend that it refuses.
	b.kdag("forget", "--name", "set")
	b.kubectl("apply", "--server-side", "--force-conflicts", "-f", b.file(guard("locked", "locked/absent", "'*'")))
	b.eventually("the webhook acts", func() bool { _, err := b.tryKubectl("create", "configmap", "x", "--dry-run=server"); return err != nil })
	next := b.file(service("next"), deployment("next"), guard("locked", "locked/next", "configmaps"))
	b.kdag("apply", next)
	b.kdag("apply", "--name", "set", next)

	// A dead webhook goes first of all on delete.
	b.kubectl("apply", "--server-side", "--force-conflicts", "-f", b.file(guard("locked", "locked/absent", "'*'")))
	b.kdag("delete", "--name", "set", "--yes")
	b.wantGone("validatingwebhookconfiguration/locked", "deployment/next", "secret/set")
}

func TestAFailedBackendNeverGetsItsWebhookRegistered(t *testing.T) {
	b := shared(t).in("no-backend")
	b.exits(1, "apply", "--timeout", "5s", b.file(service("guard"), hinted(deployment("guard"), "fail: image"), guard("no-backend", "no-backend/guard", "pods")))
	b.wantGone("validatingwebhookconfiguration/no-backend")
}

func TestOnAnUpgradeDependantsWaitForTheBackendsRollout(t *testing.T) {
	b := shared(t).in("upgrade")
	rest := []string{service("guard"), guard("upgrade", "upgrade/guard", "secrets")}
	b.kdag("apply", b.file(append(rest, deployment("guard"))...))
	b.kdag("apply", b.file(append(rest, hinted(deployment("guard"), "start: 2s"), secret("held", "a: b"))...))
	newest := b.kubectl("get", "pods", "--sort-by=.metadata.creationTimestamp", "-o", "jsonpath={.items[-1].metadata.name}")
	b.inOrder(b.up("deployments/"+newest[:strings.LastIndex(newest, "-")]), b.applied("secrets/held"))
}

func TestAnApplyIntoATerminatingNamespaceWaitsAndAppliesAgain(t *testing.T) {
	b := shared(t)
	file := b.file(namespace("reborn"), configMap("reborn/c"))
	b.kdag("apply", "--name", "reborn", file)
	b.kubectl("delete", "namespace/reborn", "--wait=false")
	b.kdag("apply", "--name", "reborn", file).has("2 created")
	b.wantPresent("namespace/reborn", "configmap/c -n reborn")
}

func TestADeleteWithNoNameTakesARuntimeWebhookWithItsBackend(t *testing.T) {
	b := shared(t).in("dangling")
	file := b.file(service("guard"))
	b.kdag("apply", file)
	b.create(guard("dangling", "dangling/guard", "widgets"))
	b.kdag("delete", "--yes", file)
	b.inOrder(b.deleted("validatingwebhookconfigurations/dangling"), b.deleted("services/guard"))
}
