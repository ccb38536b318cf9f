package controlplane

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

const parentDirVariable = "KDAG_TEST_PARENT_DIR"

func TestEarlyExitIsExplained(t *testing.T) {
	p, err := spawn(t.TempDir(), "/bin/sh", []string{"-c", "echo bind: address already in use; exit 1"}, func(error) {})
	if err != nil {
		t.Fatal(err)
	}
	if err := p.await(t.Context(), func() bool { return false }); !lostPort(err) {
		t.Errorf("got %v, want the end of the log", err)
	}
}

func TestATimeoutIsExplained(t *testing.T) {
	p, err := spawn(t.TempDir(), "/bin/sh", []string{"-c", "echo waiting for etcd; exec sleep 300"}, func(error) {})
	if err != nil {
		t.Fatal(err)
	}
	defer p.kill()
	if err := p.await(t.Context(), func() bool { return p.logTail() != "" }); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 0)
	defer cancel()
	if err := p.await(ctx, func() bool { return false }); !errors.Is(err, context.DeadlineExceeded) || !strings.HasSuffix(err.Error(), "waiting for etcd") {
		t.Errorf("got %v, want a timeout with the end of the log", err)
	}
}

func TestChildHasItsOwnGroupAndDiesWithItsParent(t *testing.T) {
	if dir := os.Getenv(parentDirVariable); dir != "" {
		p, err := spawn(dir, "sleep", []string{"300"}, func(error) {})
		if err != nil {
			t.Fatal(err)
		}
		fmt.Println(p.cmd.Process.Pid)
		<-p.ended
		return
	}

	parent := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), parentDirVariable+"="+t.TempDir())
	output, err := parent.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	var child int
	if _, err := fmt.Fscan(bufio.NewReader(output), &child); err != nil {
		t.Fatal(err)
	}
	if group, err := syscall.Getpgid(child); err != nil || group != child {
		t.Errorf("child %d is in group %d (%v)", child, group, err)
	}

	if err := parent.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = parent.Wait() // It reports the kill.
	if err := wait.PollUntilContextTimeout(t.Context(), pollInterval, time.Minute, true, func(context.Context) (bool, error) {
		// In a container, nothing may reap the orphan.
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", child))
		return err != nil || strings.Contains(string(stat), ") Z "), nil
	}); err != nil {
		t.Errorf("the child outlived its parent: %v", err)
	}
}
