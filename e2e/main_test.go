// Package e2e runs the kdag binary against a real control plane, the sandbox.
// Order is proved from the API server's audit log, never from kdag's own events.
package e2e

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"testing"
	"time"

	"kdag.dev/kdag/internal/sandbox"
)

const podStart = 500 * time.Millisecond

var kubernetes = flag.String("kubernetes", "", "the version of every sandbox, such as 1.21 (default: the newest)")

var (
	binary string
	// serviceAccountFolder is where that binary looks for a pod's credentials.
	serviceAccountFolder string
	// Tests that keep to a namespace of their own share one sandbox.
	sharedBox  *sandbox.Sandbox
	sharedErr  error
	sharedOnce sync.Once
	// ownBoxes bounds the other sandboxes, each of which is a whole control plane.
	ownBoxes = make(chan struct{}, 2)
)

func TestMain(m *testing.M) {
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) (err error) {
	// These tests mostly wait, so more of them than there are cores can run at once.
	if err := flag.Set("test.parallel", "8"); err != nil {
		return err
	}
	folder, err := os.MkdirTemp("", "kdag-e2e")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	binary, serviceAccountFolder = filepath.Join(folder, "kdag"), folder
	link := "-ldflags=-X 'kdag.dev/kdag/internal/app/cli.serviceAccountFolder=" + folder + "'"
	info, _ := debug.ReadBuildInfo()
	race := info != nil && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	if out, err := exec.Command("go", "build", fmt.Sprintf("-race=%t", race), link, "-o", binary, "../cmd/kdag").CombinedOutput(); err != nil {
		return fmt.Errorf("build kdag: %w\n%s", err, out)
	}
	if m.Run() != 0 {
		err = errors.New("tests failed")
	}
	if sharedBox != nil {
		err = errors.Join(err, sharedBox.Stop())
	}
	return err
}

// shared runs the test in parallel with others, on a cluster that they all use.
func shared(t *testing.T) *bed {
	t.Parallel()
	sharedOnce.Do(func() {
		sharedBox, sharedErr = sandbox.Start(context.Background(), sandbox.Options{Kubernetes: *kubernetes, PodStart: podStart, Progress: os.Stderr})
	})
	must(t, sharedErr)
	return newBed(t, sharedBox)
}

// fresh runs the test in parallel with others, on a cluster of its own.
func fresh(t *testing.T) *bed {
	t.Parallel()
	return alone(t)
}

// alone gives the test a cluster of its own.
func alone(t *testing.T) *bed { return aloneWith(t, sandbox.Options{PodStart: podStart}) }

func aloneWith(t *testing.T, options sandbox.Options) *bed {
	ownBoxes <- struct{}{}
	t.Cleanup(func() { <-ownBoxes })
	options.Progress, options.Kubernetes = os.Stderr, cmp.Or(options.Kubernetes, *kubernetes)
	box, err := sandbox.Start(t.Context(), options)
	must(t, err)
	t.Cleanup(func() { must(t, box.Stop()) })
	return newBed(t, box)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
