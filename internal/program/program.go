// Package program runs the user's own programs: helmfile, its hooks, sops and post-renderers.
package program

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// A Call is one run of a program.
type Call struct {
	// Args begins with the program: a name on PATH, or a path from Dir.
	Args  []string
	Dir   string
	Stdin []byte
	// Env is added to kdag's own environment.
	Env []string
	// Kubeconfig is the program's KUBECONFIG. If it is empty, the program gets one that reaches no cluster.
	Kubeconfig string
}

// noCluster makes a client fail before it dials, with an error that says why. An empty kubeconfig would let it use a pod's ServiceAccount.
const noCluster = `{"apiVersion": "v1", "kind": "Config", "current-context": "none", "contexts": [{"name": "none", "context": {"cluster": "none"}}],
"clusters": [{"name": "none", "cluster": {"server": "https://no-cluster.invalid", "certificate-authority": "/this-kdag-command-must-not-reach-a-cluster"}}]}`

// grace is how long a program gets to end after an interrupt, and how long its children may hold its output open.
const grace = 2 * time.Second

// Run returns what the program printed. That may hold secret values, and the error does not.
func (c Call) Run(ctx context.Context) (stdout, stderr []byte, err error) {
	command := exec.CommandContext(ctx, c.Args[0], c.Args[1:]...)
	command.Dir, command.Stdin, command.Env = c.Dir, bytes.NewReader(c.Stdin), os.Environ()
	if c.Kubeconfig == "" {
		file, err := os.CreateTemp("", "kdag-no-cluster-")
		if err != nil {
			return nil, nil, err
		}
		defer func() { _ = os.Remove(file.Name()) }() // it holds nothing private
		_, err = file.WriteString(noCluster)
		if err := errors.Join(err, file.Close()); err != nil {
			return nil, nil, err
		}
		c.Kubeconfig = file.Name()
		command.Env = slices.DeleteFunc(command.Env, func(variable string) bool { return strings.HasPrefix(variable, "HELM_KUBE") })
	}
	command.Env = slices.Concat(command.Env, c.Env, []string{"KUBECONFIG=" + c.Kubeconfig})
	var out, log bytes.Buffer
	command.Stdout, command.Stderr, command.WaitDelay = &out, &log, grace
	command.Cancel = func() error { return command.Process.Signal(os.Interrupt) }
	switch err = command.Run(); {
	case ctx.Err() != nil:
		err = ctx.Err()
	case errors.Is(err, exec.ErrWaitDelay): // it succeeded, and left a process running
		err = nil
	case errors.Is(err, exec.ErrNotFound):
		err = fmt.Errorf("the program %s is not on PATH", c.Args[0])
	}
	return out.Bytes(), log.Bytes(), err
}

// LastLines returns at most so many lines of a program's output, without the empty ones.
func LastLines(output []byte, most int) []string {
	lines := slices.DeleteFunc(strings.Split(string(output), "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
	return lines[max(0, len(lines)-most):]
}

// Explain adds the last lines of a program's output to its error.
func Explain(err error, output []byte, most int) error {
	if lines := LastLines(output, most); len(lines) > 0 {
		return fmt.Errorf("%w: %s", err, strings.Join(strings.Fields(strings.Join(lines, " ")), " "))
	}
	return err
}
