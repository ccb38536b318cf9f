package main

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
)

// The names of the contestants.
const (
	kdag     = "kdag"
	baseline = "baseline"
	kubectl  = "kubectl"
	kapp     = "kapp"
	helmfile = "helmfile"
	helm     = "helm"
	bare     = "bare"
	// These two are figures that are worked out, and no programs.
	podStarts  = "declared pod starts"
	lowerBound = "lower bound"
)

// A tool is a program with its best settings.
type tool struct {
	name, path             string
	apply, delete, version []string
	// loops means that a failed command is run again after a second, as people do.
	loops bool
}

// kdags gives the binary that was built and, if there is one, the baseline.
func (b *bench) kdags() []tool {
	built := tool{
		name: kdag, path: b.kdag,
		apply:   []string{"apply", "--name", "bench", "-f", b.input},
		delete:  []string{"delete", "--name", "bench", "--delete-data", "--yes"},
		version: []string{"version"},
	}
	if b.baseline == "" {
		return []tool{built}
	}
	other := built
	other.name, other.path = baseline, b.baseline
	return []tool{built, other}
}

// findTools leaves out, aloud, a peer that is not on PATH.
func (b *bench) findTools() {
	if !slices.Contains(b.races, "kubeflow") {
		return
	}
	kappTuning := []string{"-a", "bench", "--yes", "--apply-concurrency=32", "--wait-concurrency=32", "--wait-check-interval=1s", "--diff-anchored"}
	if slices.Contains(b.toolNames, kdag) {
		b.tools = b.kdags()
	}
	for _, t := range []tool{{
		name: kubectl, path: kubectl, loops: true,
		apply:   []string{"apply", "--server-side", "--force-conflicts", "-f", b.input},
		delete:  []string{"delete", "--ignore-not-found", "-f", b.input},
		version: []string{"version", "--client"},
	}, {
		name: kapp, path: kapp, loops: true,
		apply:   append([]string{"deploy", "-f", b.input}, kappTuning...),
		delete:  append([]string{"delete"}, kappTuning...),
		version: []string{"version"},
	}} {
		if slices.Contains(b.toolNames, t.name) && b.onPath(t.path) {
			b.tools = append(b.tools, t)
		}
	}
}

func (b *bench) onPath(program string) bool {
	_, err := exec.LookPath(program)
	if err != nil {
		b.note(program + " is not on PATH, so it was left out.")
	}
	return err == nil
}

func (b *bench) note(text string) {
	if !slices.Contains(b.notes, text) {
		fmt.Fprintln(os.Stderr, text)
		b.notes = append(b.notes, text)
	}
}
