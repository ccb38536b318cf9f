package picture_test

import (
	"strings"
	"testing"
	"time"

	"kdag.dev/kdag/executor"
	"kdag.dev/kdag/internal/app/report/picture"
	"kdag.dev/kdag/internal/testing/long"
	"kdag.dev/kdag/manifest"
	"kdag.dev/kdag/planner"
)

func failedRun() *executor.Result {
	const second = time.Second
	return &executor.Result{
		Elapsed: 10 * second,
		Outcomes: []executor.Outcome{
			{ID: configMap("frontend"), Action: planner.ActionApply, State: executor.Skipped, Cause: configMap("web")},
			{
				ID: configMap("web"), Action: planner.ActionUpdate, State: executor.Failed, Source: manifest.Source{File: "web.yaml", Line: 7},
				Message: "cannot pull the image", Details: []string{"Back-off pulling", "not found"},
				Started: 4 * second, Written: 5 * second, Ended: 10 * second,
			},
			{ID: configMap("db"), Action: planner.ActionCreate, State: executor.Ready, Started: second, Written: 2 * second, Ended: 4 * second},
		},
		Warnings:     []string{"a soft edge was released"},
		CriticalPath: []executor.Link{{ID: configMap("db"), Took: 4 * second}, {ID: configMap("web"), Took: 6 * second}},
	}
}

func timeline(t *testing.T, result *executor.Result, title string) string {
	t.Helper()
	var out strings.Builder
	if err := picture.Timeline(&out, result, title); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestTimeline(t *testing.T) {
	summary, table, _ := strings.Cut(timeline(t, failedRun(), "apply shop"), `id="objects"`)
	wantAll(t, summary, "apply shop", "3 objects in 10s", "1 failed", "web.yaml:7", "cannot pull the image",
		"Back-off pulling\nnot found", "a soft edge was released")

	rows := strings.Split(table, "<tr class=")[1:]
	if len(rows) != 3 {
		t.Fatalf("got %d rows, want 3", len(rows))
	}
	wantAll(t, rows[0], `"ready critical"`, `class="writing" x="10.00%" width="10.00%"`, `class="settling" x="20.00%" width="20.00%"`)
	wantAll(t, rows[1], `"failed critical"`, `class="settling" x="50.00%" width="50.00%"`)
	wantAll(t, rows[2], `"skipped"`, "held back by shop/configmap/web")
	wantNone(t, rows[2], "<rect")
}

func TestTimelineOfAnEmptyRun(t *testing.T) {
	got := timeline(t, &executor.Result{}, "")
	wantAll(t, got, "0 objects in 0s")
	wantNone(t, got, "NaN", "Failures", "Critical path")
}

func TestLongAFailureListsWhatItHeldBack(t *testing.T) {
	long.Test(t)
	result := failedRun()
	result.Outcomes = append(result.Outcomes,
		executor.Outcome{ID: configMap("queue"), State: executor.Failed, Message: "was refused"},
		executor.Outcome{ID: configMap("worker"), State: executor.Skipped, Cause: configMap("queue")},
		executor.Outcome{ID: configMap("hook"), State: executor.Unfinished, Cause: configMap("queue")},
	)
	onEachScreen(t, func(t *testing.T, tab *tab) {
		tab.open(timeline(t, result, ""))
		web, queue := tab.shown(".failure:nth-of-type(1)"), tab.shown(".failure:nth-of-type(2)")
		wantAll(t, web, "cannot pull", "Skipped because of it (1)\nshop/configmap/frontend")
		wantNone(t, web, "worker", "Unfinished")
		wantAll(t, queue, "Skipped because of it (1)\nshop/configmap/worker", "Unfinished because of it (1)\nshop/configmap/hook")
		wantAll(t, tab.shown("#slowest"), "shop/configmap/web took 6s")
	})
}

func TestLongTimelineCanBeRead(t *testing.T) {
	long.Test(t)
	result := failedRun()
	for _, state := range []executor.State{executor.Failed, executor.Unfinished, executor.Unverified, executor.Kept, executor.Gone, executor.Pending} {
		long := strings.Repeat(string(state), 30)
		result.Outcomes = append(result.Outcomes, executor.Outcome{ID: configMap(long), State: state, Message: long, Started: time.Second})
	}
	onEachScreen(t, func(t *testing.T, tab *tab) {
		tab.open(timeline(t, result, ""))
		tab.wantNoSidewaysScroll()
		tab.wantLegible()
		wantAll(t, tab.shown("#objects .skipped"), "shop/configmap/frontend", "skipped", "held back by shop/configmap/web")
		if row := tab.bounds("#objects .skipped"); row.Height > 80 {
			t.Errorf("name, state and cause are spread over %.0f px", row.Height)
		}
	})
}

func TestLongAReadyObjectHasNoStaleNote(t *testing.T) {
	long.Test(t)
	page := timeline(t, &executor.Result{Outcomes: []executor.Outcome{
		{ID: configMap("claim"), State: executor.Ready, Message: "is not bound yet"},
		{ID: configMap("late"), State: executor.Unfinished, Message: "has no status yet"},
	}}, "")
	onEachScreen(t, func(t *testing.T, tab *tab) {
		tab.open(page)
		wantNone(t, tab.shown("main"), "is not bound yet")
		wantAll(t, tab.shown("main"), "has no status yet")
	})
}

func TestLongTimelineInABrowser(t *testing.T) {
	long.Test(t)
	result := failedRun()
	for _, pair := range hostileNames {
		name := strings.ReplaceAll(pair[0], "\n", `\n`)
		result.Outcomes = append(result.Outcomes, executor.Outcome{ID: configMap(pair[0]), State: executor.Failed, Message: name, Details: []string{name}})
	}
	page := timeline(t, result, hostileNames[1][0])
	wantNone(t, page, "<img", "<script", "\x1b", "\u202e")
	tab := newTab(t)
	tab.open(page)
	wantHostileNames(t, tab.text("#objects"))
	tab.wantQuiet()
}

func TestLongAnObjectIsListedUnderEachFailureThatItWaitsFor(t *testing.T) {
	long.Test(t)
	result := failedRun()
	result.Outcomes[0].OtherCauses = []manifest.ID{configMap("queue")}
	result.Outcomes = append(result.Outcomes, executor.Outcome{ID: configMap("queue"), State: executor.Failed, Message: "was refused"})
	onEachScreen(t, func(t *testing.T, tab *tab) {
		tab.open(timeline(t, result, ""))
		for _, failure := range []string{".failure:nth-of-type(1)", ".failure:nth-of-type(2)"} {
			wantAll(t, tab.shown(failure), "Skipped because of it (1)\nshop/configmap/frontend")
		}
		wantAll(t, tab.shown("#objects .skipped"), "held back by shop/configmap/web, shop/configmap/queue")
	})
}

func TestLongAnInterruptedRunSaysSoFirst(t *testing.T) {
	long.Test(t)
	result := &executor.Result{Interrupted: true, Elapsed: 3 * time.Second, Outcomes: []executor.Outcome{
		{ID: configMap("db"), State: executor.Unfinished, Started: time.Second},
		{ID: configMap("web"), State: executor.Pending},
	}}
	wantNone(t, timeline(t, failedRun(), ""), "nterrupted")
	onEachScreen(t, func(t *testing.T, tab *tab) {
		tab.open(timeline(t, result, "kdag apply on staging"))
		if got := tab.shown("body"); !strings.HasPrefix(got, "Interrupted: kdag apply on staging") {
			t.Errorf("the page starts with %.60q", got)
		}
		wantAll(t, tab.shown("main > :first-child"), "interrupted after 3s, with 1 object unfinished and 1 not touched")
		tab.wantLegible()
	})
}
