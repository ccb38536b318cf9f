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
	"strings"
	"sync"
	"testing"
	"time"

	"kdag.dev/kdag/internal/model/timing"
	"kdag.dev/kdag/internal/sandbox"
	"kdag.dev/kdag/internal/testing/binary"
)

const podStart = 500 * time.Millisecond

var (
	kubernetes = flag.String("kubernetes", "", "the version of every sandbox, such as 1.21 (default: the newest)")
	otherKdag  = flag.String("kdag", "", "test this binary, such as an earlier release, in place of one built from the source")
	sharers    = flag.Int("sharers", 12, "how many tests use the shared sandbox at once")
)

// A suite is a build of kdag, and the sandbox for the tests that keep to a namespace of their own. Both are made on first use.
type suite struct {
	waits timing.Timings
	// version is that of its sandboxes, unless -kubernetes is given. Empty means the newest.
	version string
	binary  func() (string, error)
	sandbox func() (*sandbox.Sandbox, error)
	// ownBoxes bounds the other sandboxes, each of which is a whole control plane.
	ownBoxes chan struct{}
	// removeBinary and stopSandbox are nil until there is something to clean up.
	removeBinary, stopSandbox func() error
}

var (
	shortSuite        = newSuite("short", timing.Short, 3, "")
	longSuite         = newSuite("real", timing.Real, 2, "")
	otherVersionSuite = newSuite("short", timing.Short, 2, sandbox.Versions()[0])
	// sharedSlots bounds the tests that use a shared sandbox.
	sharedSlots chan struct{}
)

func newSuite(timings string, waits timing.Timings, ownBoxes int, version string) *suite {
	s := &suite{version: version, waits: waits, ownBoxes: make(chan struct{}, ownBoxes)}
	s.binary = sync.OnceValues(func() (string, error) {
		if *otherKdag != "" {
			return *otherKdag, nil
		}
		folder, err := os.MkdirTemp("", "kdag-e2e")
		if err != nil {
			return "", err
		}
		s.removeBinary = func() error { return os.RemoveAll(folder) }
		return binary.Build(folder, timings)
	})
	s.sandbox = sync.OnceValues(func() (*sandbox.Sandbox, error) {
		box, err := sandbox.Start(context.Background(), sandbox.Options{Kubernetes: cmp.Or(*kubernetes, version), PodStart: podStart, Progress: os.Stderr})
		if err == nil {
			s.stopSandbox = box.Stop
		}
		return box, err
	})
	return s
}

// suiteOf chooses by the name of the test. One that starts with TestLong runs with the timings that users get.
func suiteOf(t *testing.T) *suite {
	switch {
	case strings.HasPrefix(t.Name(), "TestLongCoreOnAnotherKubernetes"):
		return otherVersionSuite
	case strings.HasPrefix(t.Name(), "TestLong"):
		return longSuite
	}
	return shortSuite
}

func TestMain(m *testing.M) {
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) (err error) {
	// sharedSlots and ownBoxes are the limits. Under go test's own limit, a test that waits for a sandbox would block one that needs none.
	if err := flag.Set("test.parallel", "10000"); err != nil {
		return err
	}
	flag.Parse()
	sharedSlots = make(chan struct{}, *sharers)
	m.Run()
	for _, s := range []*suite{shortSuite, longSuite, otherVersionSuite} {
		for _, cleanUp := range []func() error{s.stopSandbox, s.removeBinary} {
			if cleanUp != nil {
				err = errors.Join(err, cleanUp())
			}
		}
	}
	return err
}

// occupy takes one of the slots until the test ends. It logs the time in the slot, since go test's own figure includes the wait for it.
func occupy(t *testing.T, slots chan struct{}) {
	slots <- struct{}{}
	start := time.Now()
	t.Cleanup(func() {
		<-slots
		t.Logf("used its sandbox for %.1fs", time.Since(start).Seconds())
	})
}

// shared runs the test in parallel with others, on a cluster that they all use.
func shared(t *testing.T) *bed {
	t.Parallel()
	box, err := suiteOf(t).sandbox()
	must(t, err)
	occupy(t, sharedSlots)
	b := newBed(t, box)
	b.isShared = true
	return b
}

// fresh runs the test in parallel with others, on a cluster of its own.
func fresh(t *testing.T) *bed {
	t.Parallel()
	return alone(t)
}

// alone gives the test a cluster of its own.
func alone(t *testing.T) *bed { return aloneWith(t, sandbox.Options{PodStart: podStart}) }

func aloneWith(t *testing.T, options sandbox.Options) *bed {
	occupy(t, suiteOf(t).ownBoxes)
	options.Progress, options.Kubernetes = os.Stderr, cmp.Or(options.Kubernetes, *kubernetes, suiteOf(t).version)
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
