package controlplane

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"time"
)

const (
	pollInterval = 25 * time.Millisecond
	logTailLines = 5
)

// process is one server, running or ended.
type process struct {
	cmd     *exec.Cmd
	logPath string
	killed  atomic.Bool
	ended   chan struct{}
	result  error // set before ended is closed
}

// spawn runs a program in dir, with its output in a log file there.
// It calls crashed if the program ends without being killed.
func spawn(dir, program string, args []string, crashed func(error)) (*process, error) {
	p := &process{
		cmd:     exec.Command(program, args...),
		logPath: filepath.Join(dir, filepath.Base(program)+".log"),
		ended:   make(chan struct{}),
	}
	log, err := os.Create(p.logPath)
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }() // The child has its own descriptor.
	p.cmd.Dir = dir
	// The user's KUBECONFIG, proxies and ETCD_* settings must not reach the servers.
	p.cmd.Env = []string{"HOME=" + dir, "TMPDIR=" + dir, "PATH=" + os.Getenv("PATH")}
	p.cmd.Stdout, p.cmd.Stderr = log, log
	p.cmd.SysProcAttr = childAttributes()

	started := make(chan error)
	go func() {
		// Linux sends the parent-death signal when the forking thread ends, so keep it.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(p.ended)
		err := p.cmd.Start()
		started <- err
		if err != nil {
			return
		}
		p.result = p.cmd.Wait()
		if !p.killed.Load() {
			crashed(p.failure())
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return p, nil
}

// kill ends the process at once: it has no data worth a graceful shutdown.
func (p *process) kill() {
	if p == nil {
		return
	}
	p.killed.Store(true)
	_ = p.cmd.Process.Kill() // It fails only if the process has ended already.
	<-p.ended
}

// await polls until ready, and gives up if the process ends.
func (p *process) await(ctx context.Context, ready func() bool) error {
	for !ready() {
		select {
		case <-p.ended:
			return p.failure()
		case <-ctx.Done():
			return p.gaveUp(context.Cause(ctx))
		case <-time.After(pollInterval):
		}
	}
	return nil
}

// gaveUp describes a wait that was stopped. After a timeout it adds the end of the log, which is deleted with the sandbox.
func (p *process) gaveUp(cause error) error {
	err := fmt.Errorf("wait for %s: %w", filepath.Base(p.cmd.Path), cause)
	if errors.Is(cause, context.DeadlineExceeded) {
		return fmt.Errorf("%w; its log ends with:\n%s", err, p.logTail())
	}
	return err
}

// failure describes an ended process by the end of its log.
func (p *process) failure() error {
	return fmt.Errorf("%s ended (%s):\n%s", filepath.Base(p.cmd.Path), fmt.Sprint(p.result), p.logTail())
}

func (p *process) logTail() string {
	log, err := os.ReadFile(p.logPath)
	if err != nil {
		return "the log is unreadable: " + err.Error()
	}
	lines := strings.Split(strings.TrimSpace(string(log)), "\n")
	return strings.Join(lines[max(0, len(lines)-logTailLines):], "\n")
}
