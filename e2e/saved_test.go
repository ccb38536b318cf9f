package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"kdag.dev/kdag/internal/testing/long"
)

func (b *bed) savePlan(args ...string) string {
	b.Helper()
	file := filepath.Join(b.TempDir(), "plan")
	b.kdag(append([]string{"plan", "--name", "set", "--out", file}, args...)...)
	return file
}

func TestASavedPlanDoesJustWhatItShows(t *testing.T) {
	b := shared(t).in("saved")
	b.kdag("apply", "--name", "set", b.file(deployment("web"), deployment("old"), secret("db", "password: first-password")))
	input := b.file(deployment("web"), secret("db", "password: second-password"), configMap("new"))
	plan := b.savePlan(input, "-m", "reviewed")
	must(t, os.Remove(input))
	if info, err := os.Stat(plan); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the file is %v, %v", info, err)
	}
	for _, format := range []string{"text", "markdown", "json"} {
		b.kdag("show", plan, "-o", format).has("old", "new", "prune").lacks("second-password", inBase64("second-password"), inBase64("first-password"))
	}
	b.exits(2, "apply", "--plan", plan, "--no-prune").has("--no-prune cannot go with --plan")

	b.kubectl("delete", "pods", "--all")
	b.wantWritten(func() { b.startWith(func(c *exec.Cmd) { c.Dir = t.TempDir() }, "apply", "--plan", plan).exits(0) },
		"configmaps/new", "deployments/old", "secrets/db")
	b.kdag("history", "--name", "set").hasLine("2", "reviewed")
	b.exits(2, "apply", "--plan", plan).has("another apply came between")

	b.kdag("apply", "--plan", b.savePlan("--delete")).has("Delete finished")
	b.wantGone("deployment/web", "secret/set")
}

func TestAStalePlanWritesNothing(t *testing.T) {
	long.Test(t)
	b := shared(t).in("stale-plan")
	first, next := b.file(deployment("web"), configMap("settings"), configMap("leaves")), b.file(deployment("web"), configMap("settings"), configMap("new"))
	for reason, meanwhile := range map[string][]string{
		"deployment/web has been edited":        {"set image deployment/web main=example.com/app:2"},
		"configmap/settings has been edited":    {"label configmap/settings by=hand"},
		"configmap/settings has been recreated": {"delete configmap/settings", "create configmap settings --from-literal=key=value"},
		"configmap/leaves has been edited":      {"annotate configmap/leaves kdag.dev/keep=true"},
		"configmap/new has been created":        {"create configmap new"},
	} {
		b.kubectl("delete", "configmaps", "settings", "leaves", "new", "--ignore-not-found")
		b.kdag("apply", "--name", "set", first)
		plan := b.savePlan(next)
		for _, command := range meanwhile {
			b.kubectl(strings.Fields(command)...)
		}
		start := time.Now()
		b.exits(2, "apply", "--plan", plan).has(reason)
		b.wantNone("writes of a stale plan", b.audit().since(start).in(b.namespace).writes())
	}
}

func TestLongAPlanIsStaleInAnotherCluster(t *testing.T) {
	long.Test(t)
	b := fresh(t)
	other, err := b.sandbox()
	must(t, err)
	here := newBed(t, other).in("other-cluster")
	here.kdag("apply", "--name", "set", here.file(configMap("settings")))
	plan := here.savePlan(here.file(configMap("settings"), configMap("new")))
	b.exits(2, "apply", "--plan", plan).has("another cluster")
}

func TestApplyWithDiffShowsItFirstAndAsks(t *testing.T) {
	b := shared(t).in("apply-diff")
	b.kdag("apply", "--name", "set", "--diff", b.file(deployment("web"))).hasLine("+", "example.com/app:1").lacks("part-of", "terminationMessagePath")
	next := b.file(strings.Replace(deployment("web"), "app:1", "app:2", 1))
	b.onTerminal("n\n", 1, "apply", "--name", "set", "--diff", next).hasLine("+", "app:2").has("Go ahead?").lacks("imagePullPolicy")
	b.wantField("deployment/web", "{..image}", "example.com/app:1")
	b.onTerminal("y\n", 0, "apply", "--name", "set", "--diff", next)
	b.wantField("deployment/web", "{..image}", "example.com/app:2")
}

func TestAGeneratedConfigMapWithANewHashIsOneDiff(t *testing.T) {
	b := shared(t).in("generated")
	generated := func(level string) string {
		return b.tree(map[string]string{"kustomization.yaml": "configMapGenerator: [{name: settings, literals: [a=1, b=2, level=" + level + "]}]"})
	}
	b.kdag("apply", "--name", "set", generated("info"))
	b.kdag("plan", "--name", "set", "--diff", generated("debug")).has("-  level: info", "+  level: debug", "takes the place of").lacks("+  a:")
}

func TestAPlanIsStaleOnceASecretThatItWritesHasChanged(t *testing.T) {
	long.Test(t)
	b := shared(t).in("stale-secret")
	edit := func(password string) {
		b.kubectl("patch", "secret/db", "-p", `{"stringData": {"password": "`+password+`"}}`)
	}
	b.kdag("apply", "--name", "set", b.file(secret("db", "password: first-password")))
	edit("second-password")
	plan := b.savePlan(b.file(secret("db", "password: planned-password")))
	edit("third-password")
	b.exits(2, "apply", "--plan", plan).has("secret/db has been edited")

	plan = b.savePlan(b.file(secret("db", "password: planned-password"), annotatedSecret("token", "helm.sh/hook: pre-upgrade")))
	b.create(secret("token", "password: their-password"))
	b.exits(2, "apply", "--plan", plan).has("secret/token has been created")
	b.wantField("secrets db token", "{..password}", inBase64("third-password")+" "+inBase64("their-password"))
}
