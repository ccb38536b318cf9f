package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
)

// An entry is one row of the table: some work, done by one tool.
type entry struct{ work, tool string }

// A sample is the figures of one run.
type sample struct {
	started              time.Time
	elapsed, exited, cpu time.Duration
	// serverCPU is what the API server used meanwhile, for this tool and for its own controllers.
	serverCPU     time.Duration
	peakBytes     int64
	passes, edges int
	traffic
}

func sampleOf(u usage) sample {
	took := u.Ended.Sub(u.Started)
	return sample{started: u.Started, elapsed: took, exited: took, cpu: u.CPU, peakBytes: u.PeakBytes, passes: u.Passes}
}

// results holds all that has been measured.
type results struct {
	samples         map[entry][]sample
	failures, notes []string
}

func (r *results) record(e entry, s sample) {
	if r.samples == nil {
		r.samples = map[entry][]sample{}
	}
	r.samples[e] = append(r.samples[e], s)
	fmt.Fprintf(os.Stderr, "%s, %s, run %d: %s (exit at %s, %d passes, %d requests, %d objects written, peak %s, API server CPU %s)\n",
		e.work, e.tool, len(r.samples[e]), seconds(s.elapsed), seconds(s.exited), s.passes, s.requests, s.written, megabytes(s.peakBytes), seconds(s.serverCPU))
}

// fail notes err, unless it is nil. The other races go on.
func (r *results) fail(e entry, err error) {
	if err == nil {
		return
	}
	failure := fmt.Sprintf("%s, %s, failed: %s", e.work, e.tool, strings.ReplaceAll(err.Error(), "\n", "; "))
	fmt.Fprintln(os.Stderr, failure)
	r.failures = append(r.failures, failure)
}

// median takes each figure's own median over the runs that finished.
func (r *results) median(e entry) (_ sample, measured bool) {
	runs := r.samples[e]
	if len(runs) == 0 {
		return sample{}, false
	}
	return sample{
		elapsed:   middle(runs, func(s sample) time.Duration { return s.elapsed }),
		exited:    middle(runs, func(s sample) time.Duration { return s.exited }),
		cpu:       middle(runs, func(s sample) time.Duration { return s.cpu }),
		serverCPU: middle(runs, func(s sample) time.Duration { return s.serverCPU }),
		peakBytes: middle(runs, func(s sample) int64 { return s.peakBytes }),
		passes:    middle(runs, func(s sample) int { return s.passes }),
		edges:     middle(runs, func(s sample) int { return s.edges }),
		traffic: traffic{
			requests: middle(runs, func(s sample) int { return s.requests }),
			written:  middle(runs, func(s sample) int { return s.written }),
		},
	}, true
}

func middle[T ~int | ~int64](runs []sample, figure func(sample) T) T {
	values := make([]T, len(runs))
	for i, s := range runs {
		values[i] = figure(s)
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}
