// Package compat_test holds kdag to its released interface. Each file in testdata
// lists facts about the release 31dad24, one to a line, and each must still be true.
// With -record BINARY, all but annotations.txt are written from a release.
package compat_test

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"kdag.dev/kdag/internal/testing/binary"
)

var (
	released = flag.String("record", "", "rewrite the facts from this released kdag binary")
	kdag     string
)

func TestMain(m *testing.M) {
	flag.Parse()
	if err := withKdag(func() { m.Run() }); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func withKdag(run func()) (err error) {
	if kdag = *released; kdag != "" {
		run()
		return nil
	}
	dir, err := os.MkdirTemp("", "kdag-compat-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if kdag, err = binary.Build(dir, "short"); err != nil {
		return err
	}
	run()
	return nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// facts are what has been seen of the binary.
type facts map[string]bool

func (f facts) add(words ...string) { f[strings.Join(words, " ")] = true }

// include fails for each fact in the file that was not seen. Further facts are no fault.
func (f facts) include(t *testing.T, file string) {
	t.Helper()
	if *released != "" {
		must(t, os.WriteFile(file, []byte(strings.Join(slices.Sorted(maps.Keys(f)), "\n")+"\n"), 0o600))
	}
	for _, fact := range linesOf(t, file) {
		if !f[fact] {
			t.Errorf("released, and no longer true: %s", fact)
		}
	}
}

func linesOf(t *testing.T, file string) []string {
	t.Helper()
	text, err := os.ReadFile(file)
	must(t, err)
	return strings.Split(strings.TrimSpace(string(text)), "\n")
}

// A shell runs kdag with one kubeconfig, or none, and never the user's.
type shell struct {
	t          *testing.T
	kubeconfig string
}

func (s shell) command(line string) *exec.Cmd {
	command := exec.CommandContext(s.t.Context(), kdag, strings.Fields(line)...)
	command.Env = []string{"HOME=" + s.t.TempDir(), "KUBECONFIG=" + s.kubeconfig}
	if strings.HasPrefix(line, "rehearse ") {
		// It needs the user's cache, which has the control plane.
		command.Env = append(os.Environ(), "KUBECONFIG="+s.kubeconfig)
	}
	return command
}

func (s shell) run(line string) (stdout []byte, code int) {
	s.t.Helper()
	var stderr bytes.Buffer
	command := s.command(line)
	command.Stderr = &stderr
	stdout, err := command.Output()
	if command.ProcessState == nil {
		s.t.Fatal(err)
	}
	if err != nil {
		s.t.Logf("kdag %s: %v\n%s", line, err, &stderr)
	}
	return stdout, command.ProcessState.ExitCode()
}
