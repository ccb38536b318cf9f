package picture_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"kdag.dev/kdag/internal/app/report/picture"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// densePlan has each object wait for up to 20 of those before it.
func densePlan(size int) *planner.Plan {
	plan := &planner.Plan{}
	for i := range size {
		s, seen := step(fmt.Sprint("c", i), 0), map[int]bool{}
		for k := 0; i > 0 && k < 20; k++ {
			if to := (i*7919 + k*104729 + k*k*31) % i; !seen[to] {
				seen[to], s.Level = true, max(s.Level, plan.Steps[to].Level+1)
				plan.Edges = append(plan.Edges, planner.Edge{From: s.ID, To: plan.Steps[to].ID, Holds: planner.Start, Until: planner.Ready, Rule: "depends-on", Hard: true})
			}
		}
		plan.Steps = append(plan.Steps, s)
	}
	return plan
}

// Bytes allocated stand for work here, since they do not depend on the machine or its load.
func TestTheWorkOfADenseGraphGrowsAboutLinearly(t *testing.T) {
	allocated := func(plan *planner.Plan, format string) float64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		drawn(t, plan, picture.Options{Format: format})
		runtime.ReadMemStats(&after)
		return float64(after.TotalAlloc - before.TotalAlloc)
	}
	small, large := densePlan(500), densePlan(3000)
	for _, format := range []string{"svg", "html"} {
		growth := allocated(large, format) / allocated(small, format)
		t.Logf("%s: %.1f times the bytes", format, growth)
		if growth > 10 {
			t.Errorf("%s allocates %.1f times as much for 6 times the objects", format, growth)
		}
	}
}

func BenchmarkDenseSVG(b *testing.B) {
	for _, size := range []int{1000, 6000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			plan := densePlan(size)
			b.ReportAllocs()
			for b.Loop() {
				drawn(b, plan, picture.Options{Format: "svg"})
			}
		})
	}
}

func TestAnOverviewOfTangledPartsHasFewArrows(t *testing.T) {
	const parts = 41
	id := func(part int, name string) object.ID {
		return object.ID{Kind: "ConfigMap", Namespace: fmt.Sprint("n", part), Name: name}
	}
	plan := &planner.Plan{}
	for i := range parts {
		plan.Steps = append(plan.Steps, planner.Step{ID: id(i, "early")}, planner.Step{ID: id(i, "late"), Level: 1})
		for j := range parts {
			plan.Edges = append(plan.Edges, planner.Edge{From: id(i, "late"), To: id(j, "early")})
		}
	}
	overview, _, _ := strings.Cut(drawn(t, plan, picture.Options{Format: "html"}), "</template>")
	if arrows := strings.Count(overview, "data-label"); arrows == 0 || arrows > 2*parts {
		t.Errorf("the overview of %d parts has %d arrows", parts, arrows)
	}
}
