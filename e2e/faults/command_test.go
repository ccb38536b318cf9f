package faults_test

import (
	"context"
	"errors"
	"flag"
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"kdag.dev/kdag/e2e/faults/proxy"
	"kdag.dev/kdag/e2e/faults/sequence"
	"kdag.dev/kdag/internal/testing/binary"
)

var otherBinary = flag.String("kdag", "", "play the sequences with this binary, in place of one that is built")

// kdag is built on first use, into a folder that TestMain removes.
var (
	binaryFolder string
	kdag         = sync.OnceValues(func() (string, error) {
		if *otherBinary != "" {
			return *otherBinary, nil
		}
		return binary.Build(binaryFolder, "short")
	})
)

// jsonLine matches what would fill the log.
var jsonLine = regexp.MustCompile(`(?m)^ *["{}\]].*\n`)

// An exit is how a process of kdag ended.
type exit struct {
	code           int
	killed         bool
	stdout, stderr string
}

func (e exit) ok() bool { return e.code == 0 }

// runBinary runs kdag through a proxy of its own, which deals the schedule's faults, and the kill. It also kills kdag when ctx ends.
func runBinary(ctx context.Context, t *testing.T, schedule proxy.Schedule, kill sequence.Kill, args ...string) exit {
	path, err := kdag()
	must(t, err)
	folder := t.TempDir()
	ctx, sigkill := context.WithTimeout(ctx, runTimeout+hangAfter)
	defer sigkill()
	var requests, writes int
	p, err := proxy.Start(proxy.Options{Upstream: shared.Config(), HTTP2: true, Schedule: func(r proxy.Request) proxy.Decision {
		if kill.Requests > 0 && requests >= kill.Requests || kill.Writes > 0 && writes >= kill.Writes {
			sigkill()
			return proxy.Decision{Fault: proxy.Hang}
		}
		if requests++; r.Method != http.MethodGet && !strings.Contains(r.Query, "dryRun") {
			writes++
		}
		return schedule(r)
	}})
	must(t, err)
	defer p.Close()

	kubeconfig, config := filepath.Join(folder, "kubeconfig"), p.Config()
	must(t, clientcmd.WriteToFile(clientcmdapi.Config{
		CurrentContext: "proxy",
		Contexts:       map[string]*clientcmdapi.Context{"proxy": {Cluster: "proxy"}},
		Clusters:       map[string]*clientcmdapi.Cluster{"proxy": {Server: config.Host, CertificateAuthorityData: config.CAData}},
	}, kubeconfig))
	var stdout, stderr strings.Builder
	command := exec.CommandContext(ctx, path, args...)
	command.Env, command.Stdout, command.Stderr = []string{"KUBECONFIG=" + kubeconfig, "HOME=" + folder}, &stdout, &stderr
	if err := command.Run(); command.ProcessState == nil {
		t.Fatal(err)
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		t.Errorf("kdag %v hangs past its timeout", args)
	}
	e := exit{command.ProcessState.ExitCode(), !command.ProcessState.Exited(), stdout.String(), stderr.String()}
	t.Logf("kdag %s: exit code %d, after %d requests and %d writes\n%s%s", strings.Join(args, " "), e.code, requests,
		writes, e.stderr, jsonLine.ReplaceAllString(e.stdout, ""))
	if strings.Contains(e.stderr, "goroutine ") || strings.Contains(e.stdout+e.stderr, "hidden-value") {
		t.Errorf("kdag %v panics, or shows a Secret's value", args)
	}
	return e
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
