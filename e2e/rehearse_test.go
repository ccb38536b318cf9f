package e2e

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"kdag.dev/kdag/internal/testing/long"
)

type rehearsed struct {
	Failures []struct{ ID string }
}

// rehearse gives kdag a temporary folder to itself, which must be empty afterwards.
func (b *bed) rehearse(code int, args ...string) output {
	b.Helper()
	temporary := b.TempDir()
	out := b.startWith(func(c *exec.Cmd) { c.Env = append(c.Env, "TMPDIR="+temporary) }, append([]string{"rehearse"}, args...)...).exits(code)
	if left, _ := os.ReadDir(temporary); len(left) > 0 {
		b.Errorf("the rehearsal left %v", left)
	}
	return out
}

func TestLongARehearsalOfALiveSetOnlyReads(t *testing.T) {
	long.Test(t)
	b := shared(t).in("rehearse")
	b.kubectl("label", "namespace", "rehearse", "pod-security.kubernetes.io/enforce=baseline")
	b.create(crd("theirs.example.com"), secret("theirs", "key: their-value"))
	mounting := func(workload, name string) string {
		return withPodSpec(workload, "volumes: [{name: v, secret: {secretName: "+name+"}}]")
	}
	stays := []string{widget("theirs.example.com", "w"), secret("db", "password: rehearsed-password")}
	b.kdag("apply", "--name", "set", b.file(append(stays, deployment("web"), deployment("relabelled"), configMap("leaves"))...))

	start := time.Now()
	good := b.file(append(stays, mounting(deployment("web"), "theirs"), deployment("relabelled"), job("migrate", "helm.sh/hook: pre-upgrade"))...)
	b.rehearse(0, "--name", "set", good).has("passed", "Restarts:\n  rehearse/deployment/web\n", "Removes:\n  rehearse/configmap/leaves",
		"job/migrate: pre-upgrade", "No container ran").lacks("Warnings")

	bad := b.file(append(stays, mounting(deployment("web"), "nobodys"), strings.ReplaceAll(deployment("relabelled"), "app: relabelled", "app: other"),
		withPodSpec(deployment("privileged"), "hostPID: true"), withPodSpec(job("seed", "argocd.argoproj.io/hook: Sync"), "serviceAccountName: nobody"),
		object("batch/v1beta1", "CronJob", "nightly", "", nil))...)
	b.rehearse(1, "--name", "set", "-o", "markdown", bad).hasLine("deployment/web", "secret/nobodys", "nothing makes").
		hasLine("deployment/relabelled", "spec.selector").
		hasLine("deployment/privileged", "PodSecurity").hasLine("job/seed", "nobody").hasLine("cronjob/nightly", "does not serve").
		lacks("rehearsed-password", "their-value")
	b.wantNone("writes to the live cluster", b.audit().since(start).in(b.namespace).where(isWrite))
}

func TestLongARehearsalFindsADroppedStoredVersion(t *testing.T) {
	long.Test(t)
	b := shared(t)
	widgets := crd("rehearsed.example.com")
	b.rehearse(1, "--from", b.file(widgets), b.file(strings.Replace(widgets, "name: v1", "name: v2", 1))).has("drops version v1")
}

func TestAnInterruptedRehearsalLeavesNothing(t *testing.T) {
	long.Test(t)
	b := shared(t)
	temporary, log := b.TempDir(), filepath.Join(b.TempDir(), "log")
	stderr, err := os.Create(log)
	must(t, err)
	slow := b.file(hinted(deployment("web"), "start: 1h"))
	p := b.startWith(func(c *exec.Cmd) { c.Env, c.Stderr = append(c.Env, "TMPDIR="+temporary), stderr }, "rehearse", "--from", slow, slow)
	b.eventually("the sandbox runs", func() bool { text, _ := os.ReadFile(log); return bytes.Contains(text, []byte("Installing the old")) })
	must(t, p.Process.Signal(os.Interrupt))
	p.exits(130)
	if left, _ := os.ReadDir(temporary); len(left) > 0 {
		t.Errorf("the rehearsal left %v", left)
	}
}

func TestLongARehearsalsVerdictIsThatOfTheRealApply(t *testing.T) {
	long.Test(t)
	b := shared(t).in("verdict")
	v1, v2 := []string{gadgetCRD}, []string{gadgetCRD}
	for seed := range *upgradeSeeds {
		for _, u := range generateUpgrades(seed) {
			v1, v2 = append(v1, u.v1), append(v2, u.v2)
		}
	}
	// Whatever the seeds give, one upgrade is refused.
	v1, v2 = append(v1, claim("data")), append(v2, strings.Replace(claim("data"), "ReadWriteOnce", "ReadWriteMany", 1))
	b.kdag("apply", "--name", "set", b.file(v1...))
	var report rehearsed
	must(t, json.Unmarshal([]byte(b.rehearse(1, "--name", "set", "-o", "json", b.file(v2...)).stdout), &report))
	var foreseen, actual []string
	for _, f := range report.Failures {
		foreseen = append(foreseen, f.ID)
	}
	for line := range strings.Lines(b.exits(1, "apply", "--name", "set", "--skip-dry-run", "-o", "json", b.file(v2...)).stdout) {
		var event struct{ ID, State string }
		if must(t, json.Unmarshal([]byte(line), &event)); event.State == "failed" {
			actual = append(actual, event.ID)
		}
	}
	slices.Sort(actual)
	if slices.Sort(foreseen); !slices.Equal(foreseen, actual) {
		t.Errorf("the rehearsal failed %v, and the apply %v", foreseen, actual)
	}
	t.Logf("%d of %d objects fail in both", len(actual), len(v2))
}

func TestLongARehearsalReadsThePasswordOnceForBothCharts(t *testing.T) {
	long.Test(t)
	b, archives := shared(t), t.TempDir()
	for _, version := range []string{"1.0.0", "2.0.0"} {
		chart, err := loader.LoadDir(b.chart(version, configMap("of-"+version)))
		must(t, err)
		_, err = chartutil.Save(chart, archives)
		must(t, err)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "from-standard-input" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		http.FileServer(http.Dir(archives)).ServeHTTP(w, r)
	}))
	defer server.Close()
	b.startWith(func(c *exec.Cmd) { c.Stdin = strings.NewReader("from-standard-input\n") }, "rehearse", "--release", "app", "--username", "me", "--password-stdin",
		"--from", server.URL+"/app-1.0.0.tgz", "--chart", server.URL+"/app-2.0.0.tgz").exits(0).has("configmap/of-1.0.0").lacks("from-standard-input")
}
