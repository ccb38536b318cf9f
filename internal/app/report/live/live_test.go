//go:build unix

package live_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"golang.org/x/term"

	"kdag.dev/kdag/executor"
	"kdag.dev/kdag/internal/app/report"
	"kdag.dev/kdag/internal/app/report/live"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

var (
	// query matches the requests for attributes, status, modes, version, keyboard and colours.
	query = regexp.MustCompile(`\x1b\[([>=]?\d*c|\??\d+n|\??\d+\$p|>\d*q|\?u)|\x1b\]\d+;\?`)
	color = regexp.MustCompile(`\x1b\[[\d;]*[1-9][\d;]*m`)
)

const heading = "Applying to staging"

// midway starts a run of pods in ten releases, in which the first half are ready and the rest are awaited.
func midway(screen *terminal, info report.RunInfo, pods int) report.Progress {
	plan := &planner.Plan{}
	for i := range pods {
		id := object.ID{Kind: "Pod", Namespace: "shop", Name: fmt.Sprintf("web-%d", i)}
		release := &object.Release{Namespace: "shop", Name: fmt.Sprint("r", i*10/pods)}
		plan.Steps = append(plan.Steps, planner.Step{ID: id, Object: &object.Object{ID: id, Release: release}, Action: planner.ActionCreate})
	}
	info.Verb, info.Context = "apply", "staging"
	progress := live.New(screen.tty, info)
	screen.t.Cleanup(progress.Close)
	progress.Plan(plan)
	for i, s := range plan.Steps {
		e := executor.Event{Time: time.Now(), Type: executor.Waiting, ID: s.ID, Message: "has not started"}
		switch {
		case i < pods/2:
			e.Type, e.State, e.Message = executor.Settled, executor.Ready, ""
		case i == pods-1:
			e.Message = "cannot pull \x1b[2Jits image, for a reason that takes a while to tell, and then some more"
		}
		progress.Event(e)
	}
	return progress
}

func TestViewDrawsResizesAndClearsItself(t *testing.T) {
	screen := newTerminal(t)
	before, err := term.GetState(int(screen.tty.Fd()))
	if err != nil {
		t.Fatal(err)
	}
	progress := midway(screen, report.RunInfo{Color: true}, 100)
	progress.Event(executor.Event{Type: executor.Warned, Message: "mind the gap"})
	screen.await(heading+"\nwarning: mind the gap\n\n█", "50/100", "r4 10/10", "r9  0/10",
		"shop/pod/web-50  has not started", `cannot pull \x1b[2Jits image`, "… and 40 more")
	if during, err := term.GetState(int(screen.tty.Fd())); err != nil || *during != *before {
		t.Errorf("the terminal's mode changed (%v)", err)
	}

	screen.resize(40, 16)
	if got := screen.await("its image, …", "… and 44 more"); strings.Count(got, "50/100") != 1 {
		t.Errorf("the narrow screen has leftovers:\n%s", got)
	}
	screen.resize(120, 30)
	screen.await("and then some more", "… and 40 more")

	progress.Event(executor.Event{Type: executor.Warned, Message: "last words"})
	fmt.Fprint(screen.tty, "^C")
	progress.Close()
	fmt.Fprintln(screen.tty, "summary")
	// The heading scrolled away while the screen was small.
	if got, want := screen.await("summary"), "warning: mind the gap\nwarning: last words\nsummary"; got != want {
		t.Errorf("it left:\n%s\nwant:\n%s", got, want)
	}
	if raw := screen.written(); !color.MatchString(raw) || strings.Contains(raw, "\x1b[?1049h") {
		t.Errorf("want colour, and no alternate screen: %q", raw)
	}
}

func TestHugeRunWithNoColor(t *testing.T) {
	screen := newTerminal(t)
	midway(screen, report.RunInfo{}, 100_000)
	screen.await(heading, "50000/100000", "r9     0/10000", "… and 49990 more")
	if code := color.FindString(screen.written()); code != "" {
		t.Errorf("it wrote %q", code)
	}
}

func TestVerboseLinesStayAboveTheView(t *testing.T) {
	screen := newTerminal(t)
	midway(screen, report.RunInfo{Verbose: true}, 2)
	screen.await(heading, "[1/2] ready   shop/pod/web-0", "r5 0/1")
}

func TestNothingIsDrawnWhenQuietOrWithoutAPlan(t *testing.T) {
	screen := newTerminal(t)
	midway(screen, report.RunInfo{Quiet: true}, 10).Close()
	progress := live.New(screen.tty, report.RunInfo{Verb: "apply", Context: "staging"})
	progress.Event(executor.Event{Type: executor.Warned, Message: "early"})
	progress.Close()
	screen.await("early")
	if got, want := screen.written(), heading+"\r\nwarning: early\r\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
