package e2e

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"kdag.dev/kdag/internal/sandbox"
	"kdag.dev/kdag/internal/testing/long"
)

// Each test here checks what the opening comment of its file says.

func caseFile(name string) string { return "testdata/cases/" + name + ".yaml" }

func TestLongCaseAPIService(t *testing.T) {
	long.Test(t)
	b, file := fresh(t), caseFile("apiservice")
	b.kdag("apply", file)
	b.wantField("apiservice/v1.metrics.example.com", `{.status.conditions[?(@.type=="Available")].status}`, "True")
	b.kdag("delete", "--yes", file)
	if first := b.audit().writes().where(func(r sandbox.Request) bool { return r.Verb == "delete" })[0]; first.Resource != "apiservices" {
		t.Errorf("the first delete was %s", first.URI)
	}
	b.wantGone("namespace/metrics")
}

func TestLongCaseBackendNeedsItsWebhook(t *testing.T) {
	long.Test(t)
	b := fresh(t)
	b.kdag("apply", caseFile("backend-needs-its-webhook"))
	b.inOrder(b.applied("validatingwebhookconfigurations/widgets"), b.up("db/deployments/manager"), b.applied("db/widgets/first"))
}

func TestCaseControllerOwnedFields(t *testing.T) {
	long.Test(t)
	b, file := shared(t), caseFile("controller-owned-fields")
	b.kdag("apply", file)
	state := func() []string {
		return []string{b.get("clusterrole/combined", "{.rules}"), b.get("validatingwebhookconfiguration/owned", "{.webhooks[0].clientConfig.caBundle}"),
			b.get("deployment/web -n owned", "{.spec.replicas} {.metadata.generation}")}
	}
	b.eventually("the controllers have had their say", func() bool { s := state(); return strings.Contains(s[0], "pods") && len(s[1]) > 4 && s[2][0] == '3' })
	before := state()
	b.kdag("apply", file).lacks("conflict", "reverts", "updated")
	// A named set adds its label, and must leave the same fields alone.
	b.kdag("apply", "--name", "owned", file).lacks("conflict", "reverts")
	b.kdag("plan", "--name", "owned", "--exit-code", file)
	if after := state(); !slices.Equal(before, after) {
		t.Errorf("the second apply changed %q to %q", before, after)
	}
}

func TestCaseCRDAndInstance(t *testing.T) {
	b, file := fresh(t), caseFile("crd-and-instance")
	b.kdag("plan", "--diff", file).hasLine("create", "widget/first").has("+  size: 1")
	start := time.Now()
	b.kdag("apply", file)
	b.wantNone("refused", b.audit().since(start).refused())
	b.wantPresent("widget/first -n shop")
	if writes := b.audit().writes(); len(writes) != 3 {
		t.Errorf("%d writes for 3 objects", len(writes))
	}
}

func TestCaseCycle(t *testing.T) {
	b := shared(t)
	b.exits(2, "apply", caseFile("cycle")).lacks("downstream", "unrelated").
		hasLine("cycle.yaml:8", "configmap/a waits for default/configmap/b").
		hasLine("cycle.yaml:16", "configmap/b waits for default/configmap/c").
		hasLine("cycle.yaml:24", "configmap/c waits for default/configmap/a")
	b.wantGone("configmap/unrelated")
}

func TestCaseDeclaredBeatsInferred(t *testing.T) {
	b := shared(t)
	b.kdag("apply", caseFile("declared-beats-inferred")).hasLine("warning", "job/migrate does not wait for default/configmap/settings")
	b.inOrder(b.up("jobs/migrate"), b.applied("configmaps/settings"))
}

func TestCaseFailingBranch(t *testing.T) {
	long.Test(t)
	b := shared(t)
	out := b.exits(1, "apply", "--timeout", "15s", caseFile("failing-branch")).hasLine("skipped", "after-broken")
	if pulls := strings.Count(out.String(), "failed to resolve"); pulls != 1 || !strings.Contains(out.stdout, "after-broken") {
		t.Errorf("the pull error is given %d times:\n%s", pulls, out)
	}
	b.wantPresent("configmap/after-healthy -n branches")
	b.wantGone("configmap/after-broken -n branches")
}

func TestCaseInvalidSecret(t *testing.T) {
	b := shared(t)
	const canary = "canary-not-a-real-password"
	for _, command := range []string{"apply", "plan", "graph", "check", "delete"} {
		b.exits(2, command, caseFile("invalid-secret")).hasLine("invalid-secret.yaml:6", "port").lacks(canary, base64.StdEncoding.EncodeToString([]byte(canary)))
	}
	b.wantGone("secret/db")
}

func TestCaseJobMakesSecret(t *testing.T) {
	b := shared(t)
	b.kdag("apply", caseFile("job-makes-secret")).hasLine("ready", "job/certgen")
	b.inOrder(b.applied("edge/deployments/proxy"), b.up("edge/jobs/certgen"), b.applied("edge/configmaps/done"))
	b.inOrder(b.applied("edge/jobs/certgen"), b.up("edge/deployments/proxy"))
}

func TestCaseNeverReadyByDesign(t *testing.T) {
	out := shared(t).kdag("apply", "--verbose", caseFile("never-ready-by-design"))
	for object, note := range map[string]string{"persistentvolumeclaim/spare": "not bound", "service/db": "no address", "ingress/db": "no address",
		"deployment/paused": "paused", "deployment/off": "no pods", "job/later": "suspended", "poddisruptionbudget/db": "disruption"} {
		out.hasLine(object+":", note)
	}
}

func TestCaseOperatorFinalizer(t *testing.T) {
	long.Test(t)
	b, file := fresh(t), caseFile("operator-finalizer")
	b.kdag("apply", file)
	b.kdag("delete", "--yes", file)
	lifts := b.audit().where(func(r sandbox.Request) bool {
		return r.User == sandbox.ModelUser && r.Resource == "widgets" && r.Code < 300
	})
	lifted := moment{"the finalizer's removal", lifts[len(lifts)-1]}
	for _, part := range []string{"ops/deployments", "ops/serviceaccounts", "clusterroles", "clusterrolebindings"} {
		b.inOrder(b.deleted("ops/widgets/first"), lifted, b.deleted(part+"/widget-operator"))
	}
	b.wantGone("namespace/ops", "crd/widgets.example.com")
}

func TestCaseQuotaRace(t *testing.T) {
	b := shared(t)
	b.kdag("apply", caseFile("quota-race")).lacks("warning", "Conflict", "cannot be fulfilled")
	if services := strings.Fields(b.get("services -n quota", "{.items[*].metadata.name}")); len(services) != 20 {
		t.Errorf("got %v", services)
	}
}

func TestLongCaseSidecarInjector(t *testing.T) {
	long.Test(t)
	b := fresh(t)
	b.kdag("apply", caseFile("sidecar-injector")).lacks("test pod")
	b.wantField("pods -n mesh", `{.items[*].metadata.annotations.sandbox\.kdag\.dev/mutated-by}`, "injector")
	b.inOrder(b.applied("plain/deployments/web"), b.up("system/deployments/injector"), b.applied("mesh/deployments/web"))
}

func TestCaseUnevenChains(t *testing.T) {
	long.Test(t)
	b := shared(t)
	out := b.kdag("apply", caseFile("uneven-chains"))
	// With a barrier after each level, c would wait for the slow first link of a.
	b.inOrder(b.up("chains/deployments/c0"), b.applied("chains/deployments/c1"), b.up("chains/deployments/a0"), b.applied("chains/deployments/a1"))
	_, path, _ := strings.Cut(out.stdout, "Critical path")
	links := regexp.MustCompile(`deployment/(\w)(\d)`).FindAllStringSubmatch(path, -1)
	if len(links) != 3 || slices.ContainsFunc(links, func(link []string) bool { return link[1] != links[0][1] }) {
		t.Errorf("the critical path is not one whole chain:%s", path)
	}
}

func TestCaseWebhookChain(t *testing.T) {
	b, file := fresh(t), caseFile("webhook-chain")
	var chain []string
	for _, e := range b.kdag("graph", "-o", "json", file).document().Edges {
		if e.Holds == "ready" {
			chain = append(chain, e.From+" → "+e.To)
		}
	}
	if !slices.Equal(chain, []string{"/namespaces/shop/Service/guard → apps/namespaces/shop/Deployment/guard",
		"admissionregistration.k8s.io/ValidatingWebhookConfiguration/widgets → /namespaces/shop/Service/guard"}) {
		t.Errorf("the chain is %q", chain)
	}
	b.kdag("apply", file)
	b.inOrder(b.applied("shop/configmaps/unrelated"), b.up("shop/deployments/guard"), b.applied("shop/widgets/first"))
}

func TestLongCaseWebhookMatchesOwnBackend(t *testing.T) {
	long.Test(t)
	b, file := fresh(t), caseFile("webhook-matches-own-backend")
	b.kdag("apply", "--schedule", "levels", file)
	b.inOrder(b.up("policy/deployments/guard"), b.applied("validatingwebhookconfigurations/policy"), b.applied("apps/deployments/web"))
	b.wantField("deployment/web -n apps", "{.status.availableReplicas}", "1")
	b.kdag("delete", "--yes", file)
	b.wantGone("namespace/policy", "namespace/apps")
}
