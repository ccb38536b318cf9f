// Package faults_test runs kdag against a sandbox through a proxy that spoils
// requests, and checks what must hold whatever goes wrong. See docs/testing.md.
package faults_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/dynamic"
	"k8s.io/klog/v2"

	"kdag.dev/kdag/internal/sandbox"
)

var (
	seedCount = flag.Uint64("seeds", 3, "how many seeds to run")
	firstSeed = flag.Uint64("first", 1, "the seed to start from")
	onlySeed  = flag.Uint64("seed", 0, "replay this one seed")
)

var (
	// shared is the one sandbox, in which each test has names of its own.
	shared *sandbox.Sandbox
	// observer goes round the proxy.
	observer *dynamic.DynamicClient
)

func TestMain(m *testing.M) {
	if err := runInSandbox(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runInSandbox(m *testing.M) (err error) {
	// The tests mostly wait, so the number of cores is no useful default.
	if err := flag.Set("test.parallel", "24"); err != nil {
		return err
	}
	flag.Parse()
	klog.SetLogger(logr.Discard())
	shared, err = sandbox.Start(context.Background(), sandbox.Options{PodStart: 200 * time.Millisecond, Progress: os.Stderr})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, shared.Stop(), checkNoChildren(), os.RemoveAll(binaryFolder)) }()
	if binaryFolder, err = os.MkdirTemp("", "kdag-binary-"); err != nil {
		return err
	}
	config := shared.DirectConfig()
	config.QPS = -1
	if observer, err = dynamic.NewForConfig(config); err != nil {
		return err
	}
	return checkNoTemporaryFiles(func() { m.Run() })
}
