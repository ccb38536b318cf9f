//go:build unix

package manual_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"kdag.dev/kdag/internal/sandbox"
	"kdag.dev/kdag/internal/testing/long"
)

// commandTimeout is longer than a sandbox may take to start.
const commandTimeout = 8 * time.Minute

// notRun matches the commands that cannot run here, and says why.
var notRun = map[*regexp.Regexp]string{
	regexp.MustCompile(`^go test `):               "the suite would run itself",
	regexp.MustCompile(`^go install `):            "it writes outside the test's folders",
	regexp.MustCompile(`^go run \./bench\b`):      "it takes many minutes, and wants the machine to itself",
	regexp.MustCompile(`^goreleaser `):            "it needs GoReleaser, and builds for six platforms",
	regexp.MustCompile(`^helm `):                  "it needs Helm and the reader's own chart",
	regexp.MustCompile(`^kdag sandbox\s*(#.*)?$`): "it runs until Ctrl-C",
}

// The pages that a new user reads first. The long test runs them all.
func TestTheFirstPagesRun(t *testing.T) {
	first := slices.DeleteFunc(readPages(t), func(p page) bool {
		return !slices.Contains([]string{"README.md", "tutorial.md"}, filepath.Base(p.name))
	})
	if len(first) != 2 {
		t.Fatalf("found %d of the two pages", len(first))
	}
	runPages(t, first)
}

// A reader may use one cluster for every page, so each page must work whatever the others have left there.
func TestLongAllPagesRunOnOneCluster(t *testing.T) {
	long.Test(t)
	runPages(t, readPages(t))
}

// runPages runs the commands of each page in turn, on a new cluster.
func runPages(t *testing.T, pages []page) {
	box, err := sandbox.Start(t.Context(), sandbox.Options{PodStart: 100 * time.Millisecond})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := box.Stop(); err != nil {
			t.Error(err)
		}
	})
	path := []string{filepath.Dir(kdag), os.Getenv("PATH")}
	if box.Kubectl() != "" {
		path = append(path, filepath.Dir(box.Kubectl()))
	}
	env := append(os.Environ(), "PATH="+strings.Join(path, string(os.PathListSeparator)), "KUBECONFIG="+box.Kubeconfig(), "KUBECACHEDIR="+t.TempDir())

	for _, p := range pages {
		t.Run(filepath.Base(p.name), func(t *testing.T) {
			dir := t.TempDir()
			if err := os.CopyFS(filepath.Join(dir, "examples"), os.DirFS(filepath.Join(root, "examples"))); err != nil {
				t.Fatal(err)
			}
			for _, c := range p.commands {
				if reason := reasonNotToRun(c); reason != "" {
					t.Logf("not run, as %s: %s", reason, c.text)
				} else if output, err := run(t.Context(), dir, env, c); err != nil {
					t.Fatalf("%s:%d: %s: %v\n%s", p.name, c.line, c.text, err, output)
				} else {
					t.Logf("$ %s\n%s", c.text, output)
				}
			}
		})
	}
}

func reasonNotToRun(c command) string {
	for pattern, reason := range notRun {
		if pattern.MatchString(c.text) {
			return reason
		}
	}
	return ""
}

func run(ctx context.Context, dir string, env []string, c command) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	// The binary on PATH is built from that very package.
	shell := exec.CommandContext(ctx, "bash", "-o", "pipefail", "-c", strings.ReplaceAll(c.text, "go run ./cmd/kdag", "kdag"))
	shell.Dir, shell.Env = dir, env
	// In a session of its own, a pipeline has no terminal to ask on, and can be stopped whole.
	shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	shell.Cancel = func() error { return syscall.Kill(-shell.Process.Pid, syscall.SIGTERM) }
	shell.WaitDelay = 20 * time.Second
	return shell.CombinedOutput()
}
