package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// launchCommand makes this program a go-between that measures one command.
// Linux counts a parent's peak memory into its child's, and the benchmark,
// which holds the sandbox's models, is far larger than a fresh copy of itself.
const launchCommand = "launch"

const (
	loopPause = time.Second
	killGrace = 10 * time.Second
)

// A usage is what a command, or a loop of it, took.
type usage struct {
	Started, Ended time.Time
	PeakBytes      int64
	CPU            time.Duration
	Passes         int
}

// launch runs a command, and writes its usage to the file report even if it fails.
func launch(ctx context.Context, report string, args []string) error {
	command := exec.CommandContext(ctx, args[0], args[1:]...)
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	u := usage{Started: time.Now(), Passes: 1}
	runErr := command.Run()
	u.Ended = time.Now()
	if command.ProcessState != nil {
		u.PeakBytes, u.CPU = peakBytes(command.ProcessState), command.ProcessState.UserTime()+command.ProcessState.SystemTime()
	}
	text, err := json.Marshal(u)
	if err != nil {
		return err
	}
	return errors.Join(runErr, os.WriteFile(report, text, 0o600))
}

// A shell runs commands that can reach one sandbox, or no cluster at all.
type shell struct {
	// home keeps a tool's caches for one race, and the user's kubeconfig out of sight.
	home       string
	kubeconfig string
	// env has more variables for each command.
	env []string
}

func (b *bench) newShell(kubeconfig string) (shell, error) {
	home, err := os.MkdirTemp(b.dir, "home-")
	return shell{home: home, kubeconfig: kubeconfig}, err
}

// stdout is the file that holds the last command's output.
func (s shell) stdout() string { return filepath.Join(s.home, "stdout") }

// loop runs a tool once or, if it loops, until it succeeds or ctx ends.
func (s shell) loop(ctx context.Context, t tool, args []string) (usage, error) {
	total, err := s.run(ctx, t.path, args...)
	for err != nil && t.loops {
		select {
		case <-ctx.Done():
			return total, fmt.Errorf("%w in pass %d: %w", ctx.Err(), total.Passes, err)
		case <-time.After(loopPause):
		}
		var pass usage
		pass, err = s.run(ctx, t.path, args...)
		total.Ended, total.PeakBytes = pass.Ended, max(total.PeakBytes, pass.PeakBytes)
		total.Passes++
	}
	return total, err
}

func (s shell) run(ctx context.Context, program string, args ...string) (u usage, err error) {
	self, err := os.Executable()
	if err != nil {
		return u, err
	}
	stdout, err := os.Create(s.stdout())
	if err != nil {
		return u, err
	}
	defer func() { err = errors.Join(err, stdout.Close()) }()
	report := filepath.Join(s.home, "usage.json")
	var stderr strings.Builder
	command := exec.CommandContext(ctx, self, append([]string{launchCommand, report, program}, args...)...)
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.home, "TMPDIR=" + s.home,
		"KUBECONFIG=" + s.kubeconfig, "HELM_PLUGINS=" + os.Getenv("HELM_PLUGINS")}
	command.Env, command.Stdout, command.Stderr = append(command.Env, s.env...), stdout, &stderr
	// The go-between must live to kill the tool.
	command.Cancel = func() error { return command.Process.Signal(os.Interrupt) }
	command.WaitDelay = killGrace
	runErr := command.Run()
	if runErr != nil {
		runErr = errors.Join(ctx.Err(), fmt.Errorf("%w: %s", runErr, ending(stderr.String())))
	}
	text, err := os.ReadFile(report)
	if err == nil {
		err = json.Unmarshal(text, &u)
	}
	return u, errors.Join(runErr, err)
}

// ending gives the last of a program's output, on one line.
func ending(output string) string {
	const length = 600
	return strings.Join(strings.Fields(output[max(0, len(output)-length):]), " ")
}
