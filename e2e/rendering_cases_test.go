package e2e

import (
	"encoding/base64"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"kdag.dev/kdag/internal/testing/long"
)

// Each test here is named for the folder of testdata/rendering that it reads.

// Two pipelines install one set at once. The chart keeps a live password by lookup, so the run that waited for the lock must keep the first run's.
func TestCaseQueuedRunOverwritesPassword(t *testing.T) {
	long.Test(t)
	b := caseFolder(t, "rendering/queued-run-overwrites-password")
	// The install hook holds the first run, with no Secret written yet, until the second run waits for the lock.
	b.edit("shop/templates/prepare.yaml", "start: 12s", "start: 1h")
	first := b.start("apply", "--name", "app", "--yes", "shop")
	b.eventually("the first run has started its hook", func() bool { return b.exists("job/prepare") })

	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	must(t, err)
	defer func() { must(t, log.Close()) }()
	second := b.startWith(func(c *exec.Cmd) { c.Stderr = log }, "apply", "--name", "app", "--yes", "--lock-timeout", "2m", "shop")
	b.eventually("the second run waits for the lock", func() bool {
		text, err := os.ReadFile(log.Name())
		must(t, err)
		return strings.Contains(string(text), "waiting for the lock")
	})
	b.wantGone("secret/db")
	b.hintPods("start", "0s")

	// The first run still waits for its StatefulSet when the Secret appears, so this is the first run's password.
	b.eventually("there is a password", func() bool { return b.exists("secret/db") })
	password := b.get("secret/db", "{.data.password}")
	first.exits(0)
	second.exits(0)
	b.wantField("secret/db", "{.data.password}", password)
}

// deploy applies an input as the set app.
func (b *bed) deploy(args ...string) output {
	b.Helper()
	return b.kdag(append([]string{"apply", "--name", "app", "--yes"}, args...)...)
}

// key returns the decoded value of one key of a Secret.
func (b *bed) key(secret, key string) string {
	b.Helper()
	value, err := base64.StdEncoding.DecodeString(b.get("secret/"+secret, "{.data."+key+"}"))
	must(b.T, err)
	if len(value) == 0 {
		b.Fatalf("secret/%s has no %s", secret, key)
	}
	return string(value)
}

func (b *bed) wantKey(secret, key, want string) {
	b.Helper()
	if got := b.key(secret, key); got != want {
		b.Errorf("the %s of secret/%s is %q, want %q", key, secret, got, want)
	}
}

const rotatedPassword = "rotated-after-the-leak"

func (b *bed) rotate(secret string) {
	b.kubectl("patch", "secret", secret, "-p", `{"stringData": {"password": "`+rotatedPassword+`"}}`)
}

func TestCaseAdoptionKeepsHelmsOldRender(t *testing.T) {
	b := caseFolder(t, "rendering/adoption-keeps-helms-old-render")
	b.helm("install", "app", "./app")
	password := b.key("app", "password")
	b.deploy("--adopt", "app", "--set-json", "ingress=[]")
	b.wantField("networkpolicy/app", "{.spec.ingress}", "")
	b.wantKey("app", "password", password)
}

func TestLongCaseAPIOutagePrunesObjects(t *testing.T) {
	long.Test(t)
	b := fresh(t).withCase("rendering/api-outage-prunes-objects")
	b.kdag("apply", "--name", "adapter", "adapter.yaml")
	isListed := func() bool {
		versions, _ := b.tryKubectl("api-versions") // it fails while an API is down
		return strings.Contains(versions, "\nmetrics.k8s.io/")
	}
	b.eventually("the API is listed", isListed)
	b.deploy("web")
	b.wantPresent("hpa/web")
	b.kubectl("scale", "deployment/adapter", "--replicas=0")
	b.eventually("the API is down", func() bool { return !isListed() })
	b.deploy("web")
	b.wantPresent("hpa/web")
}

func TestCaseApplyRevertsRotatedPassword(t *testing.T) {
	b := caseFolder(t, "rendering/apply-reverts-rotated-password")
	b.deploy("shop")
	b.rotate("db")
	b.deploy("shop")
	b.wantKey("db", "password", rotatedPassword)
}

func TestCaseCreateOnceObjectPruned(t *testing.T) {
	b := caseFolder(t, "rendering/create-once-object-pruned")
	b.deploy("mesh")
	uid := b.get("door/front", "{.metadata.uid}")
	b.deploy("mesh", "--set", "tag=2")
	b.wantField("door/front", "{.metadata.uid}", uid)
}

func TestCaseExpiredCertificateRestored(t *testing.T) {
	long.Test(t)
	b := caseFolder(t, "rendering/expired-certificate-restored")
	b.deploy("search")
	old := b.key("search-tls", `tls\.crt`)
	b.kubectl("delete", "secret/search-tls")
	b.deploy("search").has("certificate for search", "is renewed")
	if b.key("search-tls", `tls\.crt`) == old {
		t.Error("the expired certificate is back")
	}
}

func TestCaseInterruptSplitsCertificate(t *testing.T) {
	long.Test(t)
	b := caseFolder(t, "rendering/interrupt-splits-certificate")
	b.edit("gate/templates/gate.yaml", "start: 15s", "start: 1h")
	first := b.start("apply", "--name", "app", "--yes", "gate")
	b.eventually("it has written all", func() bool {
		return b.exists("secret/gate-tls") && b.exists("configmap/gate-ca") && b.exists("deployment/gate")
	})
	certificate, ca := b.key("gate-tls", `tls\.crt`), b.get("configmap/gate-ca", `{.data.ca\.crt}`)
	must(t, first.Process.Signal(os.Interrupt))
	first.exits(130)
	b.hintPods("start", "0s")
	b.deploy("gate")
	b.wantKey("gate-tls", `tls\.crt`, certificate)
	b.wantField("configmap/gate-ca", `{.data.ca\.crt}`, ca)
}

func TestCaseLookedUpSecretLeaks(t *testing.T) {
	long.Test(t)
	b := caseFolder(t, "rendering/looked-up-secret-leaks")
	b.create(secret("db-admin", "password: existing-pw-61c4e2"))
	b.deploy("shop").has("Log in as admin").lacks("existing-pw-61c4e2")
	b.kdag("apply", "--name", "second", "shop", "-o", "json").has("Log in as admin").lacks("existing-pw-61c4e2")
}

func TestCasePartlyRandomValueDropsChange(t *testing.T) {
	b := caseFolder(t, "rendering/partly-random-value-drops-change")
	b.deploy("--history", "0", "db", "--set", "host=old.example.com")
	before := b.key("db", "url")
	b.deploy("--history", "0", "db", "--set", "host=new.example.com")
	b.wantKey("db", "url", strings.Replace(before, "old.example.com", "new.example.com", 1))
}

func TestCasePasswordInsideSecretValueLeaks(t *testing.T) {
	b := caseFolder(t, "rendering/password-inside-secret-value-leaks")
	b.deploy("shop", "--values", "values.yaml").has("(hidden)").lacks("inner-pw-7e2f41aa")
}

func TestCasePasswordRedrawn(t *testing.T) {
	b := caseFolder(t, "rendering/password-redrawn")
	b.deploy("shop")
	password := b.key("db", "password")
	b.deploy("shop", "--set", "replicas=2").lacks("warning")
	b.wantKey("db", "password", password)
	b.wantField("deployment/web", "{.spec.replicas}", "2")
}

func TestCaseRetryLineLeaksPassword(t *testing.T) {
	b := caseFolder(t, "rendering/retry-line-leaks-password")
	b.exits(1, "apply", "--name", "app", "--yes", "--fail-fast", "shop", "--set", "password=hunter2-9f8e7d6c").has("password=(hidden)").lacks("hunter2-9f8e7d6c")
	b.wantKey("db", "password", "hunter2-9f8e7d6c")
}

func TestCaseRollbackRevivesPassword(t *testing.T) {
	long.Test(t)
	b := caseFolder(t, "rendering/rollback-revives-password")
	b.deploy("shop")
	b.rotate("db")
	b.deploy("shop", "--set", "tag=2")
	b.kdag("rollback", "--name", "app", "--yes")
	b.wantKey("db", "password", rotatedPassword)
	b.wantField("deployment/web", "{..image}", "example.com/web:1")
}

func TestCaseSavedPlanStaleLookup(t *testing.T) {
	b := caseFolder(t, "rendering/saved-plan-stale-lookup")
	b.create(secret("db-admin", "password: old-password-1111"))
	b.kdag("plan", "--name", "app", "--out", "first.plan", "shop")
	b.rotate("db-admin")
	b.exits(2, "apply", "--plan", "first.plan").has("stale", "secret/db-admin")
	b.wantGone("secret/copy")
	b.kdag("plan", "--name", "app", "--out", "second.plan", "shop")
	b.kdag("apply", "--plan", "second.plan")
	b.wantKey("copy", "password", rotatedPassword)
}

func TestCaseShortRandomKeyRedrawn(t *testing.T) {
	b := caseFolder(t, "rendering/short-random-key-redrawn")
	b.deploy("--release", "hsm", "hsm")
	pin, password := b.key("hsm", "pin"), b.key("hsm", "password")
	b.kdag("forget", "--name", "app")
	b.kdag("apply", "--name", "renamed", "--adopt", "--release", "hsm", "hsm")
	b.wantKey("hsm", "pin", pin)
	b.wantKey("hsm", "password", password)
}

func TestCaseStoredRenderUndoesLookup(t *testing.T) {
	b := caseFolder(t, "rendering/stored-render-undoes-lookup")
	b.deploy("panel")
	b.kubectl("patch", "configmap/panel-access", "--type", "merge", "-p", `{"data": {"admins": "root,ops"}}`)
	b.deploy("panel")
	b.wantField("configmap/panel-access", "{.data.admins}", "root,ops")
}

func TestCaseTemplateErrorLeaksValue(t *testing.T) {
	b := caseFolder(t, "rendering/template-error-leaks-value")
	b.exits(2, "check", "range", "--values", "values.yaml").has("range/templates/s.yaml:5").lacks("pw-4c1e")
	b.exits(2, "check", "url", "--values", "values.yaml").has("url/templates/s.yaml:6").lacks("pw-4c1e")
}

func TestCaseTemplateExhaustsMemory(t *testing.T) {
	long.Test(t)
	b := caseFolder(t, "rendering/template-exhausts-memory")
	for _, chart := range []string{"until", "repeat", "output"} {
		b.exits(2, "check", chart).hasLine(chart+"/templates/a.yaml", "release "+chart, "more than")
	}
}

func TestCaseTimeoutIgnoresRender(t *testing.T) {
	b := caseFolder(t, "rendering/timeout-ignores-render")
	// Each pass is slow, so that the timeout comes before the limit on passes.
	b.edit("slow/templates/a.yaml", "{{ range until 10 }}{{ end }}", `{{ $_ := derivePassword 1 "long" "a" "b" "c" }}`)
	b.exits(1, "apply", "--name", "app", "--timeout", "3s", "slow").hasLine("slow/templates/a.yaml", "time ended")
}

func TestCaseUpgradeRedrawsPassword(t *testing.T) {
	b := caseFolder(t, "rendering/upgrade-redraws-password")
	b.deploy("db")
	password := b.key("db-auth", "password")
	b.deploy("db", "--set", "tag=2")
	b.wantKey("db-auth", "password", password)
}
