package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"
)

func TestAnOutputFileNeverReplacesAnInput(t *testing.T) {
	b := shared(t).in("output-file")
	input := b.file(configMap("settings"))
	before, err := os.ReadFile(input)
	must(t, err)
	b.exits(2, "apply", input, "--report", input).has("would overwrite")
	b.exits(2, "plan", filepath.Dir(input), "--out", input).has("would overwrite")
	b.exits(2, "plan", b.chart("1.0.0", greeting), "--key-file", input, "--out", input).has("would overwrite")
	if after, _ := os.ReadFile(input); !bytes.Equal(before, after) {
		t.Errorf("the input is now %q", after)
	}
	b.wantGone("configmap/settings")
}

func TestOutputThatCannotBeWrittenIsAFailure(t *testing.T) {
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Skip("this system has no /dev/full")
	}
	b := shared(t).in("full")
	for _, command := range []string{"plan", "apply", "render", "graph"} {
		b.startWith(func(c *exec.Cmd) { c.Stdout = full }, command, b.file(configMap("settings"))).exits(1).has("no space left")
	}
}

func TestSIGTERMEndsARunThatNobodyReads(t *testing.T) {
	if _, err := os.Stat("/proc/self/wchan"); err != nil {
		t.Skip("this system does not show what a process waits for")
	}
	b := shared(t).in("unread")
	unread, pipe, err := os.Pipe()
	must(t, err)
	defer unread.Close() //nolint:errcheck // never read
	// The pipe is full before kdag writes to it.
	must(t, pipe.SetWriteDeadline(time.Now().Add(100*time.Millisecond)))
	_, _ = pipe.Write(make([]byte, 4<<20))
	p := b.startWith(func(c *exec.Cmd) { c.Stdout, c.Stderr = pipe, pipe }, "apply", "-o", "json", b.file(hinted(deployment("slow"), "start: 1h")))
	defer pipe.Close() //nolint:errcheck // only handed on
	b.eventually("kdag is blocked on the pipe", p.isWritingToAPipe)
	must(t, p.Process.Signal(syscall.SIGTERM))
	p.exits(130)
}

// isWritingToAPipe reports whether Linux shows a thread of the process as blocked in a write to a pipe.
func (p *process) isWritingToAPipe() bool {
	threads, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/wchan", p.Process.Pid))
	must(p.t, err)
	return slices.ContainsFunc(threads, func(path string) bool {
		waitsIn, _ := os.ReadFile(path) // a thread may end meanwhile
		return bytes.Contains(waitsIn, []byte("pipe_w"))
	})
}
