package report_test

import (
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"kdag.dev/kdag/executor"
	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/app/report"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

func outcomes(steps []planner.Step, state executor.State, message string) []executor.Outcome {
	var list []executor.Outcome
	for _, s := range steps {
		list = append(list, executor.Outcome{ID: s.ID, Action: s.Action, State: state, Message: message})
	}
	return list
}

func failure() *executor.Result {
	broken := object.ID{Group: "apps", Kind: "Deployment", Namespace: "shop", Name: "broken"}
	namespace := object.ID{Kind: "Namespace", Name: "shop"}
	return &executor.Result{
		Started: time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC), Elapsed: 90 * time.Second,
		Outcomes: []executor.Outcome{
			{ID: namespace, Action: planner.ActionCreate, State: executor.Ready},
			{
				ID: broken, Source: object.Source{File: "app.yaml", Line: 7}, Level: 1, Action: planner.ActionUpdate, State: executor.Failed,
				Written: time.Second, Message: pullError, Details: []string{"Warning BackOff: backing off", "log:\n\tpanic: oh no\n"},
			},
			{ID: inShop("Service", "broken"), Level: 1, Action: planner.ActionCreate, State: executor.Unfinished, Written: time.Second, Cause: broken},
			{ID: inShop("ConfigMap", "after"), Level: 2, Action: planner.ActionCreate, State: executor.Skipped, Cause: broken},
		},
		CriticalPath: []run.Link{{ID: namespace, Took: 40 * time.Millisecond}, {ID: broken, Took: 90 * time.Second}},
	}
}

func success() *executor.Result {
	steps := numbered(3, "Pod", planner.ActionCreate)
	return &executor.Result{
		Elapsed: 6 * time.Second,
		Outcomes: slices.Concat(
			outcomes(steps, executor.Ready, ""),
			outcomes(numbered(20, "ConfigMap", planner.ActionUnchanged), executor.Ready, ""),
			outcomes(numbered(9, "Ingress", planner.ActionUpdate), executor.Ready, "has no address yet"),
			outcomes(numbered(1, "Widget", planner.ActionCreate), executor.Unverified, "has no status"),
		),
		CriticalPath: []run.Link{{ID: steps[0].ID, Took: time.Second}, {ID: steps[1].ID, Took: 4500 * time.Millisecond},
			{ID: steps[2].ID, Took: 500 * time.Millisecond}},
	}
}

func summarised(result *executor.Result, info report.RunInfo) string {
	var out strings.Builder
	report.Summary(&out, result, info)
	return out.String()
}

func TestAShortRunHasACriticalPathOnlyWhenVerbose(t *testing.T) {
	result, verbose := success(), applying
	result.Elapsed, verbose.Verbose = 100*time.Millisecond, true
	if got := summarised(result, applying); strings.Contains(got, "Critical path") {
		t.Errorf("a short run has a critical path:\n%s", got)
	}
	if got := summarised(result, verbose); !strings.Contains(got, "Critical path") {
		t.Errorf("-v has no critical path:\n%s", got)
	}
}

func TestSummary(t *testing.T) {
	quiet, interrupted, deleting, sandbox := applying, applying, applying, applying
	quiet.Quiet, interrupted.Interrupted, deleting.Verb, sandbox.Kubectl = true, true, "delete", ""

	golden(t, "summary-success", summarised(success(), applying))
	golden(t, "summary-failure", summarised(failure(), applying))
	golden(t, "summary-failure-quiet", summarised(failure(), quiet))
	golden(t, "summary-json", printed(t, func(w io.Writer) error { return report.JSONSummary(w, failure(), applying) }))
	golden(t, "summary-one-cause", summarised(&executor.Result{
		Outcomes: outcomes(numbered(40, "Secret", planner.ActionCreate), executor.Failed, "connection refused"),
	}, applying))
	golden(t, "summary-interrupted", summarised(&executor.Result{Elapsed: time.Second, Outcomes: slices.Concat(
		outcomes(numbered(4, "Secret", planner.ActionCreate), executor.Ready, ""),
		outcomes(numbered(2, "Pod", planner.ActionCreate), executor.Unfinished, "has not started"),
		outcomes(numbered(14, "ConfigMap", planner.ActionCreate), executor.Pending, ""),
	)}, interrupted))
	golden(t, "summary-delete", summarised(&executor.Result{Elapsed: time.Second, Outcomes: slices.Concat(
		outcomes(numbered(4, "Pod", planner.ActionDelete), executor.Gone, ""),
		outcomes(numbered(2, "Secret", planner.ActionUnchanged), executor.Gone, "already gone"),
		outcomes(numbered(2, "PersistentVolumeClaim", planner.ActionKeep), executor.Kept, "holds data"),
	)}, deleting))

	if got := summarised(success(), quiet); got != "" {
		t.Errorf("a quiet success prints %q", got)
	}
	if got := summarised(failure(), sandbox); strings.Contains(got, "describe") {
		t.Errorf("it points at a cluster that is gone:\n%s", got)
	}
}

func TestAStepIsListedUnderEachFailureThatItWaitsFor(t *testing.T) {
	db, queue := inShop("Pod", "db"), inShop("Pod", "queue")
	result := &executor.Result{Outcomes: []executor.Outcome{
		{ID: db, State: executor.Failed, Message: "cannot pull"},
		{ID: queue, State: executor.Failed, Message: "crashes"},
		{ID: inShop("Pod", "web"), State: executor.Skipped, Cause: db, OtherCauses: []object.ID{queue}},
	}}
	const listed = "Skipped because of it:\n    shop/pod/web\n"
	if got := summarised(result, applying); strings.Count(got, listed) != 2 {
		t.Errorf("web should be under both failures:\n%s", got)
	}
	got := printed(t, func(w io.Writer) error { return report.JSONSummary(w, result, applying) })
	if want := `"cause":"` + db.String() + `","otherCauses":["` + queue.String() + `"]`; !strings.Contains(got, want) {
		t.Errorf("%s is missing from %s", want, got)
	}
	result.Outcomes[1].Message = result.Outcomes[0].Message
	if got := summarised(result, applying); strings.Count(got, "shop/pod/web") != 1 {
		t.Errorf("web should be listed once under two failures that are shown as one:\n%s", got)
	}
}
