package live

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"charm.land/lipgloss/v2"

	"kdag.dev/kdag/internal/app/report"
	"kdag.dev/kdag/object"
)

func busyFrame(sections int) frame {
	start := time.Unix(0, 0)
	f := frame{Tally: report.Tally{Total: 600, Done: 300, Active: 60, Failed: 1}, started: start, now: start.Add(75 * time.Second)}
	f.deadline = start.Add(10 * time.Minute)
	for i := range sections {
		f.sections = append(f.sections, report.SectionTally{Section: report.Section{Namespace: fmt.Sprint("team", i)},
			Tally: report.Tally{Total: 20, Done: max(0, min(20, 10*(sections-i-1)))}})
	}
	f.awaited = []report.Awaited{
		{ID: object.ID{Kind: "Pod", Namespace: "shop", Name: "web"}, Since: start, Reason: "cannot pull its image", Trouble: true},
		{ID: object.ID{Kind: "Role", Name: strings.Repeat("長", 40)}, Since: start.Add(70 * time.Second), Reason: strings.Repeat("slow ", 20)},
		{ID: object.ID{Kind: "Job", Namespace: "shop", Name: "migrate"}, Since: f.now},
	}
	return f
}

func TestFrame(t *testing.T) {
	got := strings.Join(busyFrame(3).draw(stylesFor(false), 60, 22), "\n")
	want := `█████▒░░░░ 300/600  1m15s  1 failed  8m45s until the timeout
team0 20/20   team1 10/20   team2  0/20

1m15s shop/pod/web
        cannot pull its image
   5s …長長長長長長長長長長長長長長長長  slow slow slow slo…
   0s shop/job/migrate
      … and 57 more`
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestFrameFitsAnyScreen(t *testing.T) {
	f := busyFrame(500)
	for _, width := range []int{0, 1, 2, 9, 20, 41, 79, 200} {
		for _, height := range []int{-1, 0, 1, 2, 3, 4, 5, 8, 22} {
			lines := f.draw(stylesFor(true), width, height)
			if len(lines) > max(height, 0) || lipgloss.Width(strings.Join(lines, "\n")) > width {
				t.Errorf("too large for %d×%d:\n%s", width, height, strings.Join(lines, "\n"))
			}
		}
	}
	if got := strings.Join(f.draw(stylesFor(false), 79, 22), "\n"); !strings.Contains(got, "team498") {
		t.Errorf("the namespace in progress is not shown:\n%s", got)
	}
}
