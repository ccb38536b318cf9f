package cli

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/spf13/cobra"

	"kdag.dev/kdag/object"
)

func pipeWithNoReader(t *testing.T) *os.File {
	t.Helper()
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := reader.Close(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = writer.Close() })
	return writer
}

func TestOnlyAClosedStandardOutputIsForgiven(t *testing.T) {
	stdout := pipeWithNoReader(t)
	_, closed := stdout.WriteString("text")
	cluster := &url.Error{Op: "Patch", URL: "https://cluster", Err: &net.OpError{Op: "write", Net: "tcp", Err: os.NewSyscallError("write", syscall.EPIPE)}}
	for name, c := range map[string]struct {
		err  error
		want int
	}{
		"closed":                {closed, 0},
		"closed, wrapped":       {errors.Join(fmt.Errorf("draw: %w", closed), closed), 0},
		"cluster":               {fmt.Errorf("cannot reach the cluster: %w", cluster), exitFailed},
		"another file":          {&os.PathError{Op: "write", Path: "run.html", Err: syscall.EPIPE}, exitFailed},
		"full disk":             {&os.PathError{Op: "write", Path: stdout.Name(), Err: syscall.ENOSPC}, exitFailed},
		"closed, and a failure": {errors.Join(closed, errors.New("timed out")), exitFailed},
		"closed, and a cluster": {fmt.Errorf("%w, and %w", closed, cluster), exitFailed},
		"closed, and bad input": {errors.Join(closed, object.Faults{{Message: "no kind"}}), exitBadInput},
	} {
		stderr, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
		if err != nil {
			t.Fatal(err)
		}
		got := (&app{stdout: &stream{file: stdout}, stderr: &stream{file: stderr}}).exit(t.Context(), &cobra.Command{}, runError{c.err})
		said, err := os.ReadFile(stderr.Name())
		if err = errors.Join(err, stderr.Close()); err != nil {
			t.Fatal(err)
		}
		if got != c.want || strings.HasPrefix(string(said), "error:") != (c.want != 0) {
			t.Errorf("%s: exit code %d, want %d; stderr has %q", name, got, c.want, said)
		}
	}
}

func TestCommandsSucceedWhenTheirReaderHasGone(t *testing.T) {
	const shop = " ../../../examples/shop"
	for _, line := range []string{"version", "schema", "completion bash", "render" + shop, "plan --offline" + shop, "plan --offline -o json" + shop,
		"check -o json" + shop, "graph" + shop, "graph -o html" + shop, "why" + shop + " deployment/web"} {
		var stderr strings.Builder
		command := exec.CommandContext(t.Context(), "kdag", strings.Fields(line)...)
		command.Env, command.Stdout, command.Stderr = []string{"HOME=" + t.TempDir()}, pipeWithNoReader(t), &stderr
		if err := command.Run(); err != nil {
			t.Errorf("kdag %s: %v: %s", line, err, &stderr)
		}
	}
}
