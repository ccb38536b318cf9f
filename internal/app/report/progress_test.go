package report_test

import (
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"kdag.dev/kdag/executor"
	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/app/report"
	"kdag.dev/kdag/planner"
)

const pullError = `cannot pull example.com/app:1: manifest unknown`

// failingBranch plays a run of that case, on the fake clock.
func failingBranch(t *testing.T, plan *planner.Plan, progress report.Progress) {
	emit := func(kind run.EventType, short string, state executor.State, message string) {
		progress.Event(executor.Event{Time: time.Now(), Type: kind, ID: stepOf(t, plan, short).ID, Action: planner.ActionCreate, State: state, Message: message})
	}
	write := func(short string) {
		emit(executor.Started, short, "", "")
		time.Sleep(100 * time.Millisecond)
		emit(executor.Written, short, "", "")
	}
	const broken, healthy = "branches/deployment/broken", "branches/deployment/healthy"
	progress.Event(executor.Event{Time: time.Now(), Type: executor.Warned, Message: "a warning before the plan"})
	progress.Plan(plan)
	write("namespace/branches")
	emit(executor.Settled, "namespace/branches", executor.Ready, "")
	write(broken)
	emit(executor.Waiting, healthy, "", "failed calling webhook, for a moment")
	write(healthy)
	emit(executor.Waiting, healthy, "", "0 of 1 pods available")
	for range 2 {
		emit(executor.Waiting, broken, "", "0 of 1 pods available")
		emit(executor.Waiting, broken, "", "ImagePullBackOff")
		time.Sleep(6 * time.Second)
	}
	emit(executor.Settled, healthy, executor.Ready, "")
	write("branches/configmap/after-healthy")
	emit(executor.Settled, "branches/configmap/after-healthy", executor.Ready, "")
	time.Sleep(10 * time.Second)
	emit(executor.Settled, broken, executor.Failed, pullError)
	emit(executor.Settled, "branches/configmap/after-broken", executor.Skipped, "")
	progress.Close()
	// Nothing may be printed once it is closed.
	time.Sleep(time.Minute)
}

func TestProgress(t *testing.T) {
	plan := planned(t, planner.Apply, "failing-branch")
	quiet, verbose := applying, applying
	quiet.Quiet, verbose.Verbose = true, true
	for name, printer := range map[string]func(io.Writer) report.Progress{
		"lines":         func(w io.Writer) report.Progress { return report.Lines(w, applying) },
		"lines-quiet":   func(w io.Writer) report.Progress { return report.Lines(w, quiet) },
		"lines-verbose": func(w io.Writer) report.Progress { return report.Lines(w, verbose) },
		"events":        report.JSONEvents,
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var out strings.Builder
				failingBranch(t, plan, printer(&out))
				golden(t, name, out.String())
			})
		})
	}
}

func TestWarningIsOutBeforeAPrompt(t *testing.T) {
	var out strings.Builder
	progress := report.Lines(&out, report.RunInfo{Quiet: true})
	defer progress.Close()
	progress.Event(executor.Event{Type: executor.Warned, ID: inShop("Pod", "a"), Message: "is odd"})
	if got, want := out.String(), "warning: shop/pod/a: is odd\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFailureHooksJoinTheCount(t *testing.T) {
	plan := planned(t, planner.Apply, "release")
	var tracker report.Tracker
	tracker.Plan(plan)
	before := tracker.Total
	for _, s := range plan.Steps {
		if s.Action != planner.ActionGroup {
			tracker.Event(executor.Event{Type: executor.Settled, ID: s.ID, State: executor.Failed})
		}
	}
	alert := stepOf(t, plan.OnFailure, "shop/job/alert").ID
	tracker.Event(executor.Event{Type: executor.Started, ID: alert})
	if tracker.Done != before || tracker.Total != before+1 || tracker.Active != 1 {
		t.Errorf("after %d steps and the start of a hook, the tally is %+v", before, tracker.Tally)
	}
	if level, _ := tracker.Level(alert); level <= plan.Steps[len(plan.Steps)-1].Level {
		t.Errorf("the hook is at level %d, which is not after the rest", level)
	}
}

// A synctest bubble fails at once if an event waits for the reader.
func TestReaderThatStallsAndLeavesDoesNotHoldTheRun(t *testing.T) {
	plan := &planner.Plan{Steps: numbered(100, "ConfigMap", planner.ActionCreate)}
	for _, printer := range []func(io.Writer) report.Progress{
		report.JSONEvents,
		func(w io.Writer) report.Progress { return report.Lines(w, report.RunInfo{Quiet: true}) },
	} {
		synctest.Test(t, func(t *testing.T) {
			reader, writer := io.Pipe()
			progress := printer(writer)
			progress.Plan(plan)
			for _, s := range plan.Steps {
				progress.Event(executor.Event{Type: executor.Settled, ID: s.ID, State: executor.Failed})
			}
			if n, err := reader.Read(make([]byte, 10)); n != 10 {
				t.Errorf("read %d bytes: %v", n, err)
			}
			if err := reader.Close(); err != nil {
				t.Fatal(err)
			}
			progress.Event(executor.Event{Type: executor.Warned, Message: "into a closed pipe"})
			progress.Close()
			if report.Plan(writer, plan, report.PlanOptions{}) == nil {
				t.Error("Plan hides a write error")
			}
		})
	}
}

func TestHeartbeatOfAHugeRunIsShort(t *testing.T) {
	plan := &planner.Plan{Steps: numbered(100_000, "Pod", planner.ActionCreate)}
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		progress := report.Lines(&out, applying)
		progress.Plan(plan)
		for _, s := range plan.Steps {
			progress.Event(executor.Event{Time: time.Now(), Type: executor.Started, ID: s.ID})
		}
		progress.Event(executor.Event{Type: executor.Waiting, ID: plan.Steps[77_777].ID, Message: "has not started"})
		time.Sleep(11 * time.Second)
		progress.Close()
		golden(t, "lines-huge", out.String())
	})
}

func BenchmarkLines(b *testing.B) {
	plan := &planner.Plan{Steps: numbered(100_000, "Pod", planner.ActionCreate)}
	for b.Loop() {
		progress := report.Lines(io.Discard, applying)
		progress.Plan(plan)
		for _, kind := range []run.EventType{executor.Started, executor.Written, executor.Waiting, executor.Settled} {
			for _, s := range plan.Steps {
				progress.Event(executor.Event{Type: kind, ID: s.ID, State: executor.Ready, Message: "0 of 1 pods available"})
			}
		}
		progress.Close()
	}
}
