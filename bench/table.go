package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	notMeasured    = "–"
	versionTimeout = 10 * time.Second
)

func (b *bench) print(ctx context.Context, out io.Writer) {
	fmt.Fprintf(out, "Medians, at %v latency and %v pod start, on %s.\n", latency, podStart, machine())
	if len(b.tools) > 0 {
		fmt.Fprintf(out, "Install, second apply and delete are of `%s`, with %s.\n", b.input, b.versions(ctx))
	}
	fmt.Fprint(out, "\n| Work | Tool | Time | Range | Runs | Tool exited | Passes | Requests | Objects written | Peak memory | API server's CPU |\n")
	fmt.Fprint(out, "|---|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|\n")
	for _, work := range works {
		for _, name := range []string{kdag, baseline, kubectl, kapp, helmfile, helm, bare, podStarts, lowerBound} {
			b.printRow(out, entry{work, name})
		}
	}
	fmt.Fprintln(out)
	if b.baseline != "" {
		b.printBaseline(out)
	}
	b.printTargets(out)
	for _, note := range slices.Concat(b.notes, b.failures) {
		fmt.Fprintf(out, "\n%s\n", note)
	}
}

func (r *results) printRow(out io.Writer, e entry) {
	s, measured := r.median(e)
	if !measured {
		return
	}
	var times []time.Duration
	for _, run := range r.samples[e] {
		times = append(times, run.elapsed)
	}
	requests, written, serverCPU := notMeasured, notMeasured, notMeasured
	if s.requests > 0 {
		requests, written, serverCPU = strconv.Itoa(s.requests), strconv.Itoa(s.written), seconds(s.serverCPU)
	}
	fmt.Fprintf(out, "| %s | %s | %s | %.1f–%.1f s | %d | %s | %d | %s | %s | %s | %s |\n", e.work, e.tool, seconds(s.elapsed),
		slices.Min(times).Seconds(), slices.Max(times).Seconds(), len(times), seconds(s.exited), s.passes, requests, written, megabytes(s.peakBytes), serverCPU)
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.2f s", d.Seconds()) }

func megabytes(bytes int64) string {
	if bytes == 0 {
		return notMeasured
	}
	return fmt.Sprintf("%.0f MB", float64(bytes)/1e6)
}

func (b *bench) versions(ctx context.Context) string {
	var versions []string
	for _, t := range b.tools {
		version, err := b.versionOf(ctx, t)
		if err != nil {
			version = "version unknown"
		}
		versions = append(versions, fmt.Sprintf("%s (`%s`)", t.name, version))
	}
	return strings.Join(versions, ", ")
}

func (b *bench) versionOf(ctx context.Context, t tool) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, versionTimeout)
	defer cancel()
	offline, err := b.newShell("")
	if err != nil {
		return "", err
	}
	if _, err := offline.run(ctx, t.path, t.version...); err != nil {
		return "", err
	}
	text, err := os.ReadFile(offline.stdout())
	first, _, _ := strings.Cut(string(text), "\n")
	return first, err
}

func machine() string {
	parts := []string{runtime.GOOS + "/" + runtime.GOARCH, strconv.Itoa(runtime.NumCPU()) + " cores"}
	if model := procField("/proc/cpuinfo", "model name"); model != "" {
		parts = append(parts, model)
	}
	if kibibytes, err := strconv.Atoi(strings.TrimSuffix(procField("/proc/meminfo", "MemTotal"), " kB")); err == nil {
		parts = append(parts, fmt.Sprintf("%.0f GiB", float64(kibibytes)/(1<<20)))
	}
	return strings.Join(parts, ", ")
}

func procField(path, name string) string {
	text, _ := os.ReadFile(path) // only Linux has these files, and the line reads well without them
	for line := range strings.Lines(string(text)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return ""
}
