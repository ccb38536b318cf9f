package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Each test here is named for the folder of testdata/rendering that it reads.

// Two pipelines install one set at once. The chart keeps a live password by lookup, so the run that waited for the lock must keep the first run's.
func TestCaseQueuedRunOverwritesPassword(t *testing.T) {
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
