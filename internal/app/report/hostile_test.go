package report_test

import (
	"encoding/json"
	"io"
	"strings"
	"testing"
	"time"

	"kdag.dev/kdag/executor"
	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/app/plain"
	"kdag.dev/kdag/internal/app/report"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

const hostile = "\x1b[2J\u009b\u202e\r'\"</details>|```[a](b)*@all #1 %0A,\n::error::x"

var (
	hostileID     = object.ID{Group: hostile, Kind: hostile, Namespace: hostile, Name: hostile}
	hostileSource = object.Source{File: hostile, Line: 1}
)

func hostilePlan() *planner.Plan {
	other := inShop("Role", hostile)
	return &planner.Plan{
		Steps: []planner.Step{
			{ID: hostileID, Object: &object.Object{Source: hostileSource}, Action: planner.ActionUpdate, Reason: hostile, Diff: hostile},
			{ID: other, Action: planner.ActionCreate, Handling: planner.Handling{Hook: &planner.Hook{Phase: hostile}}},
			{ID: inShop("Secret", hostile), Action: planner.ActionKeep, Reason: hostile},
		},
		Edges:    []planner.Edge{{From: hostileID, To: other, Holds: planner.Start, Until: planner.Ready, Rule: hostile, Reason: hostile, Source: hostileSource}},
		Findings: []planner.Finding{{Severity: planner.Error, Code: hostile, Object: hostileID, Source: hostileSource, Message: hostile, Remedy: hostile}},
	}
}

func TestHostileTextNeverActsOnATerminal(t *testing.T) {
	plan := hostilePlan()
	plan.Steps = append(plan.Steps, numbered(30, hostile, planner.ActionPrune)...)
	info := report.RunInfo{Verb: "apply", Context: hostile, Server: hostile, Command: hostile, Kubectl: hostile, Verbose: true}
	result := &executor.Result{
		Outcomes: []executor.Outcome{
			{ID: hostileID, Source: hostileSource, State: executor.Failed, Hook: hostile, Message: hostile, Details: []string{hostile}, Written: time.Second},
			{ID: inShop("Role", hostile), State: executor.Skipped, Cause: hostileID},
			{ID: inShop("Secret", hostile), State: executor.Kept, Message: hostile},
		},
		Warnings: []string{hostile}, CriticalPath: []run.Link{{ID: hostileID}},
	}
	var out strings.Builder
	add := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	for _, format := range []string{"text", "json", "markdown"} {
		add(report.Plan(&out, plan, report.PlanOptions{Format: format}))
	}
	for _, format := range []string{"text", "json", "github"} {
		add(report.Findings(&out, plan.Findings, format))
	}
	add(report.Why(&out, plan, hostileID))
	add(report.Why(&out, plan, hostileID, plan.Steps[1].ID))
	add(report.JSONSummary(&out, result, info))
	report.Removals(&out, plan)
	report.Summary(&out, result, info)
	for _, progress := range []report.Progress{report.Lines(&out, info), report.JSONEvents(&out)} {
		progress.Plan(plan)
		for _, kind := range []run.EventType{executor.Started, executor.Waiting, executor.Warned, executor.Settled} {
			progress.Event(executor.Event{Type: kind, ID: hostileID, State: executor.Failed, Message: hostile})
		}
		progress.Close()
	}
	for line := range strings.SplitSeq(out.String(), "\n") {
		if plain.Line(line) != line {
			t.Errorf("unsafe: %q", line)
		}
		// GitHub Actions obeys such a line in any log.
		if strings.HasPrefix(strings.TrimSpace(line), "::error::x") {
			t.Errorf("a workflow command got through: %q", line)
		}
	}
}

func TestHostileTextStaysTextInMarkup(t *testing.T) {
	golden(t, "hostile-markdown", planAs(t, hostilePlan(), report.PlanOptions{Format: "markdown"}))
	golden(t, "hostile-github", printed(t, func(w io.Writer) error { return report.Findings(w, hostilePlan().Findings, "github") }))
}

func TestHostileTextSurvivesJSON(t *testing.T) {
	var document struct{ Findings []struct{ Message string } }
	if err := json.Unmarshal([]byte(planAs(t, hostilePlan(), report.PlanOptions{Format: "json"})), &document); err != nil {
		t.Fatal(err)
	}
	if got := document.Findings[0].Message; got != hostile {
		t.Errorf("got %q, want %q", got, hostile)
	}
}

func TestSuggestedCommandQuotesTheName(t *testing.T) {
	result := &executor.Result{Outcomes: []executor.Outcome{{ID: inShop("Role", "it's $(odd)"), State: executor.Failed, Written: time.Second}}}
	if got, want := summarised(result, applying), `describe 'role/it'\''s $(odd)' -n shop`; !strings.Contains(got, want) {
		t.Errorf("no %s in:\n%s", want, got)
	}
}
