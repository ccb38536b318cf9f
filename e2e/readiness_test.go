package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"kdag.dev/kdag/internal/sandbox"
	"kdag.dev/kdag/internal/testing/long"
)

// definition is a CRD with no printer columns, as those of Argo Rollouts and Gateway API have none that show readiness.
func definition(group, kind string) string {
	return strings.NewReplacer("Widget", kind, "widgets", strings.ToLower(kind)+"s").Replace(crd(group))
}

// scripted is a custom resource that gets a status after a delay.
func scripted(group, kind, name, spec string, after time.Duration, status string, annotations ...string) string {
	hint := fmt.Sprintf("sandbox.kdag.dev/status: [{after: %s, status: {%s}}]", after, status)
	return object(group+"/v1", kind, name, "spec: {"+spec+"}", append(annotations, hint))
}

func wave(n int) string { return fmt.Sprintf("argocd.argoproj.io/sync-wave: %d", n) }

func TestResourcesThatTurnBadAfterTheirWriteFailTheRun(t *testing.T) {
	b := shared(t).in("turn-bad")
	const argo, gateway = "argoproj.io", "gateway.networking.k8s.io"
	withinTheGrace := b.waits.StatusGrace / 5
	routes := strings.Replace(definition(gateway, "HTTPRoute"), "annotations: {", "annotations: {api-approved.kubernetes.io: unapproved", 1)
	out := b.exits(1, "apply", b.file(definition(argo, "Rollout"), definition(argo, "Application"), routes, configMap("next", wave(1)),
		scripted(argo, "Rollout", "web", "", withinTheGrace, `phase: Degraded, message: ProgressDeadlineExceeded, conditions: [{type: Available, status: 'True'}]`),
		scripted(argo, "Application", "shop", "", withinTheGrace, `health: {status: Degraded}, sync: {status: Synced}`),
		scripted(gateway, "HTTPRoute", "edge", "", withinTheGrace, `parents: [{conditions: [{type: Accepted, status: 'False', reason: NotAllowedByListeners}]}]`)))
	out.failedFor("rollout/web", "ProgressDeadlineExceeded").failedFor("application/shop", "health is Degraded").
		failedFor("httproute/edge", "NotAllowedByListeners").lacks("timed out")
	b.wantGone("configmap/next")
}

func TestAHealthySealedSecretLetsTheNextWaveGo(t *testing.T) {
	b := shared(t).in("sealed")
	sealed := scripted("bitnami.com", "SealedSecret", "db", "", b.waits.StatusGrace/5, `conditions: [{type: Synced, status: 'True'}]`, wave(-1))
	b.create(definition("bitnami.com", "SealedSecret"))
	b.kdag("apply", b.file(sealed, configMap("next"))).hasLine("ready", "sealedsecret/db").lacks("unverified")
	unsealed := b.audit().in("sealed").where(func(r sandbox.Request) bool { return r.Subresource == "status" })
	b.inOrder(moment{"its status", unsealed[0]}, b.applied("sealed/configmaps/next"))
}

func TestAnUnverifiedObjectReleasesItsWaveAndIsStillWatched(t *testing.T) {
	long.Test(t)
	b := shared(t).in("turns-late")
	const group = "turns-late.example.com"
	b.kdag("apply", b.file(promising(crd(group)), widget(group, "mute"), configMap("next", wave(1)))).
		hasLine("unverified", "widget/mute").has("warning: kdag cannot tell", "readiness: [{apiVersion: turns-late.example.com/v1, kind: Widget, current: ")
	b.wantPresent("configmap/next")

	pastTheGrace := b.waits.StatusGrace + 3*time.Second
	late := scripted(group, "Widget", "late", "", pastTheGrace, "phase: Failed, message: no licence")
	b.exits(1, "apply", b.file(late, startsAfter(deployment("slow"), 2*pastTheGrace))).failedFor("widget/late", "no licence")
}

func TestAStatusFromBeforeTheWriteProvesNothing(t *testing.T) {
	long.Test(t)
	b := shared(t).in("stale")
	const group = "stale.example.com"
	version := func(n int, after time.Duration, phase string) string {
		return b.file(promising(crd(group)), scripted(group, "Widget", "w", fmt.Sprint("size: ", n), after, "phase: "+phase))
	}
	b.kdag("apply", version(1, 0, "Ready"))
	b.exits(1, "apply", version(2, b.waits.StatusGrace/3, "Failed")).failedFor("widget/w", "phase is Failed")
	b.kdag("apply", version(3, b.waits.StatusGrace+2*time.Second, "Ready")).hasLine("ready", "widget/w")
	b.kdag("apply", version(4, time.Hour, "Failed")).hasLine("unverified", "widget/w").hasLine("widget/w", "before this write")
}

func TestAPassedDeadlineFailsOnceNothingElseMoves(t *testing.T) {
	long.Test(t)
	b := shared(t).in("deadline")
	late := func(name string, start time.Duration) string {
		return withSpec(startsAfter(deployment(name), start), "progressDeadlineSeconds: 1")
	}
	pastTheGrace := b.waits.StuckGrace + 4*time.Second
	b.exits(1, "apply", b.file(late("never", time.Hour), late("slow", pastTheGrace), startsAfter(deployment("db"), pastTheGrace))).
		failedFor("deployment/never", "progress deadline").hasLine("ready", "deployment/slow").lacks("timed out")
}

func TestFailFastEndsTheRun(t *testing.T) {
	long.Test(t)
	t.Parallel()
	for name, c := range map[string]struct{ workload, cause string }{
		"crash":    {hinted(deployment("web"), "fail: crash"), "CrashLoopBackOff"},
		"pull":     {hinted(deployment("web"), "fail: image"), "ImagePullBackOff"},
		"deadline": {withSpec(hinted(deployment("web"), "start: 1h"), "progressDeadlineSeconds: 2"), "progress deadline"},
	} {
		t.Run(name, func(t *testing.T) {
			b := shared(t).in("fast-" + name)
			b.exits(1, "apply", "--fail-fast", b.file(c.workload, hinted(deployment("slow"), "start: 1h"))).
				failedFor("deployment/web", c.cause).lacks("timed out", "interrupted")
		})
	}
}

func TestFailFastSparesAPodThatCrashesWhileItsDatabaseStarts(t *testing.T) {
	b := shared(t).in("fast-spared")
	b.kdag("apply", "--fail-fast", b.file(hinted(deployment("web"), `crashes: "2"`), hinted(deployment("db"), "start: 3s"))).hasLine("ready", "deployment/web")
}

func TestStatusGivesCausesDriftAndAnExitCode(t *testing.T) {
	b := shared(t).in("health")
	status := []string{"status", "--name", "app", "--exit-code"}
	b.kdag("apply", "--name", "app", b.file(deployment("web"), configMap("settings"), secret("db", "password: first-secret")))
	b.kdag(status...)

	b.kubectl("set", "image", "deployment/web", "main=example.com/app:2")
	b.kubectl("patch", "secret/db", "-p", `{"stringData": {"password": "other-secret"}}`)
	b.exits(3, status...).hasLine(`.spec.template.spec.containers[name="main"].image`, "kubectl-set").
		hasLine(".data.password", "kubectl-patch").lacks("first-secret", "other-secret")
	b.kdag("status", "--name", "app", "-o", "json").has(`"manager": "kubectl-set"`)

	b.kubectl("delete", "configmap/settings")
	b.exits(1, status...).hasLine("missing", "configmap/settings")
}

// The next tests are named for the files that they read.

func TestLongCaseConfigTimeoutsBoundAWebhook(t *testing.T) {
	long.Test(t)
	fresh(t).exits(1, "apply", "--timeout", "10s", caseFile("config-timeouts-bound-a-webhook")).wantBefore(
		"failed  validatingwebhookconfiguration/policy", "failed  default/deployment/guard")
}

func TestCasePostHookAfterAResourceWithNoStatus(t *testing.T) {
	b := shared(t).in("post-hook")
	// A run that waited for the whole of the grace would time out.
	timeout := b.waits.DeclaredGrace * 3 / 4
	b.kdag("apply", "--name", "app", "--timeout", timeout.String(), caseFile("post-hook-after-a-resource-with-no-status")).
		hasLine("unverified", "thing/main").hasLine("ready", "job/check")
}

func TestCaseStatusShowsACrashLoop(t *testing.T) {
	long.Test(t)
	b, file := shared(t).in("crash-status"), caseFile("status-shows-a-crash-loop")
	crashing, err := os.ReadFile(file)
	must(t, err)
	b.kdag("apply", "--name", "app", b.file(strings.Replace(string(crashing), "sandbox.kdag.dev/fail: crash", "", 1)))
	b.exits(1, "apply", "--name", "app", file).has("log: ")
	b.exits(1, "status", "--name", "app", "--exit-code").hasLine("failed", "deployment/web", "progress deadline", "CrashLoopBackOff")
}

// failedFor looks for a cause under an object's name in the summary.
func (o output) failedFor(object, cause string) output {
	o.t.Helper()
	if !regexp.MustCompile(`Failed: \S*` + regexp.QuoteMeta(object) + ` .*\n.*` + regexp.QuoteMeta(cause)).MatchString(o.stdout) {
		o.t.Errorf("%s has not failed for %q in:\n%s", object, cause, o)
	}
	return o
}

func (o output) wantBefore(first, second string) {
	o.t.Helper()
	if i, j := strings.Index(o.String(), first), strings.Index(o.String(), second); i < 0 || j < i {
		o.t.Errorf("want %q and then %q in:\n%s", first, second, o)
	}
}
