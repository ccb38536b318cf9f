package main

import (
	"context"
	"errors"
	"os"
	"regexp"
	"slices"
	"time"

	"k8s.io/client-go/discovery"

	"kdag.dev/kdag/internal/sandbox"
	"kdag.dev/kdag/manifest"
)

const (
	latency  = 30 * time.Millisecond
	podStart = 5 * time.Second
	// settling lets the control plane finish with one step before the next is timed.
	settling = 3 * time.Second
)

// A track is a fresh sandbox and the objects that a race is about.
type track struct {
	shell
	box     *sandbox.Sandbox
	objects []*manifest.Object
	timeout time.Duration
}

// onTrack starts a sandbox for an input, which may be empty.
func (b *bench) onTrack(ctx context.Context, input string, use func(*track) error) (err error) {
	starting, cancel := context.WithTimeout(ctx, b.timeout)
	defer cancel()
	bundle := &manifest.Bundle{}
	if input != "" {
		if bundle, err = manifest.Load(starting, []manifest.Input{{Path: input}}, manifest.Options{}); err != nil {
			return err
		}
	}
	box, err := sandbox.Start(starting, sandbox.Options{Latency: latency, PodStart: podStart, Progress: os.Stderr})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, box.Stop()) }()
	shell, err := b.newShell(box.Kubeconfig())
	if err != nil {
		return err
	}
	return use(&track{shell: shell, box: box, objects: bundle.Objects, timeout: b.timeout})
}

// A step is the timed work of a race.
type step func(context.Context) (usage, error)

func (t *track) command(with tool, args []string) step {
	return func(ctx context.Context) (usage, error) { return t.loop(ctx, with, args) }
}

// untilExit times a step from its start to its end.
func (t *track) untilExit(ctx context.Context, do step) (sample, error) {
	time.Sleep(settling)
	ctx, cancel := context.WithTimeout(ctx, t.timeout)
	defer cancel()
	before, err := t.serverCPU(ctx)
	if err != nil {
		return sample{}, err
	}
	u, err := do(ctx)
	if err != nil {
		return sample{}, err
	}
	after, err := t.serverCPU(ctx)
	if err != nil {
		return sample{}, err
	}
	s := sampleOf(u)
	s.serverCPU = after - before
	s.traffic, err = t.trafficSince(u.Started)
	return s, err
}

var cpuMetric = regexp.MustCompile(`(?m)^process_cpu_seconds_total (\S+)$`)

// serverCPU returns the processor time that the API server has used so far, or zero on a system where its metrics lack that.
func (t *track) serverCPU(ctx context.Context) (time.Duration, error) {
	server, err := discovery.NewDiscoveryClientForConfig(t.box.DirectConfig())
	if err != nil {
		return 0, err
	}
	metrics, err := server.RESTClient().Get().AbsPath("/metrics").DoRaw(ctx)
	if match := cpuMetric.FindSubmatch(metrics); match != nil {
		return time.ParseDuration(string(match[1]) + "s")
	}
	return 0, err
}

// untilUp times a step until the tool has exited and every workload is up, which is what a user waits for.
func (t *track) untilUp(ctx context.Context, do step) (sample, error) {
	ctx, cancel := context.WithTimeout(ctx, settling+t.timeout)
	defer cancel()
	workloads, err := watchWorkloads(ctx, t.box.DirectConfig(), t.objects)
	if err != nil {
		return sample{}, err
	}
	s, err := t.untilExit(ctx, do)
	if err != nil {
		return s, err
	}
	up, err := workloads.wait(ctx)
	s.elapsed = max(s.elapsed, up.Sub(s.started))
	return s, err
}

// awaitWorkloads waits until each of the track's workloads is up.
func (t *track) awaitWorkloads(ctx context.Context) error {
	_, err := t.untilUp(ctx, func(context.Context) (usage, error) { return usage{Started: time.Now()}, nil })
	return err
}

// A traffic is what the audit log shows of a step.
type traffic struct {
	requests int
	// written counts the input's objects that were created, changed or deleted.
	written int
}

func (t *track) trafficSince(start time.Time) (traffic, error) {
	requests, err := t.box.Audit()
	if err != nil {
		return traffic{}, err
	}
	// The log has resources where the input has kinds, so they meet without either.
	inInput := map[manifest.ID]bool{}
	for _, object := range t.objects {
		id := object.ID
		id.Kind = ""
		inInput[id] = true
	}
	var sum traffic
	written := map[manifest.ID]bool{}
	for _, r := range requests {
		if r.User != sandbox.ClientUser || r.Received.Before(start) {
			continue
		}
		sum.requests++
		id := manifest.ID{Group: r.Group, Namespace: r.Namespace, Name: r.Name}
		if r.Resource == "namespaces" {
			id.Namespace = ""
		}
		if !inInput[id] || !isAcceptedWrite(r) {
			continue
		}
		id.Kind = r.Resource
		written[id] = true
	}
	sum.written = len(written)
	return sum, nil
}

func isAcceptedWrite(r sandbox.Request) bool {
	return r.Code/100 == 2 && !r.DryRun && slices.Contains([]string{"create", "update", "patch", "delete"}, r.Verb)
}
