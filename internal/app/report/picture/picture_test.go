package picture_test

import (
	"flag"
	"os"
	"strings"
	"testing"

	"kdag.dev/kdag/internal/app/report/picture"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

var (
	update     = flag.Bool("update", false, "rewrite the golden files")
	allFormats = []string{"dot", "mermaid", "svg", "html"}
)

func TestGolden(t *testing.T) {
	for _, c := range []struct{ input, group string }{{"webhook-chain", ""}, {"cycle", "namespace"}} {
		for _, format := range []string{"dot", "mermaid"} {
			golden := "testdata/" + c.input + "." + format
			t.Run(golden, func(t *testing.T) {
				plan, cycles := planOf(t, "testdata/"+c.input+".yaml")
				got := drawn(t, plan, picture.Options{Format: format, Group: c.group, Cycles: cycles, Title: c.input})
				if *update {
					if err := os.WriteFile(golden, []byte(got), 0o644); err != nil {
						t.Fatal(err)
					}
				}
				want, err := os.ReadFile(golden)
				if err != nil {
					t.Fatal(err)
				}
				if got != string(want) {
					t.Errorf("the picture has changed; if that is meant, run with -update:\n%s", got)
				}
			})
		}
	}
}

func TestOnlyTheEdgesOfACycleAreRed(t *testing.T) {
	plan, cycles := planOf(t, "testdata/cycle.yaml")
	for format, red := range map[string]string{
		"dot":     `fontcolor="#dc2626"`,
		"mermaid": "stroke:#dc2626,stroke-width:2px",
		"svg":     `url(#loop)" data-label`,
		"html":    `url(#loop)" data-label`,
	} {
		if got := strings.Count(drawn(t, plan, picture.Options{Format: format, Cycles: cycles}), red); got != 3 {
			t.Errorf("%s has %d red edges, want 3", format, got)
		}
	}
}

func triangle(bUntil, bHolds planner.Moment) planner.Plan {
	return planner.Plan{
		Steps: []planner.Step{step("c", 0), step("b", 1), step("a", 2)},
		Edges: []planner.Edge{
			edge("a", "b", planner.Start, bUntil),
			edge("b", "c", bHolds, planner.Ready),
			edge("a", "c", planner.Start, planner.Ready),
		},
	}
}

func TestFolding(t *testing.T) {
	chain := triangle(planner.Ready, planner.Start)
	for name, c := range map[string]struct {
		plan    *planner.Plan
		options picture.Options
		folded  bool
	}{
		"a small plan":        {padded(chain, 40), picture.Options{}, false},
		"a large plan":        {padded(chain, 41), picture.Options{}, true},
		"all edges":           {padded(chain, 41), picture.Options{AllEdges: true}, false},
		"an edge of a cycle":  {padded(chain, 41), picture.Options{Cycles: [][]planner.Edge{chain.Edges[2:]}}, false},
		"a readiness chain":   {padded(triangle(planner.Ready, planner.Ready), 41), picture.Options{}, true},
		"a chain with a gap":  {padded(triangle(planner.Applied, planner.Ready), 41), picture.Options{}, false},
		"a small focus in it": {padded(chain, 41), picture.Options{Focus: configMap("a")}, false},
	} {
		t.Run(name, func(t *testing.T) {
			got := drawn(t, c.plan, c.options)
			wantAll(t, got, "a-to-b", "b-to-c")
			if folded := !strings.Contains(got, "a-to-c"); folded != c.folded {
				t.Errorf("folded = %v, want %v", folded, c.folded)
			}
		})
	}
}

func TestStacking(t *testing.T) {
	plan := padded(planner.Plan{}, 81)
	wantAll(t, drawn(t, plan, picture.Options{}), `81 × ConfigMap · shop\nfiller-0\nfiller-1\nand 79 more`)
	wantNone(t, drawn(t, plan, picture.Options{AllEdges: true}), "×")
	wantNone(t, drawn(t, padded(planner.Plan{}, 80), picture.Options{}), "×")
}

func TestFocusKeepsWhatIsWaitedForAndWhatWaits(t *testing.T) {
	plan, _ := planOf(t, "testdata/webhook-chain.yaml")
	got := drawn(t, plan, picture.Options{Focus: object.ID{Kind: "Service", Namespace: "shop", Name: "guard"}})
	wantAll(t, got, "namespace/shop", "deployment/guard", "validatingwebhookconfiguration/widgets", "widget/first")
	wantNone(t, got, "unrelated", "CustomResourceDefinition")
}

func TestGroupBySource(t *testing.T) {
	plan, _ := planOf(t, "testdata/webhook-chain.yaml")
	wantAll(t, drawn(t, plan, picture.Options{Group: "source"}), `subgraph cluster_0 { label="testdata"`)
}

func TestBadOptionsWriteNothing(t *testing.T) {
	for want, options := range map[string]picture.Options{
		`unknown picture format "png"`:           {Format: "png"},
		`cannot group by "kind"`:                 {Group: "kind"},
		"shop/configmap/lost is not in the plan": {Focus: configMap("lost")},
	} {
		var out strings.Builder
		err := picture.Write(t.Context(), &out, padded(planner.Plan{}, 1), options)
		if err == nil || !strings.Contains(err.Error(), want) || out.Len() > 0 {
			t.Errorf("got %v and %d bytes, want %s and none", err, out.Len(), want)
		}
	}
}

func TestEmptyPlan(t *testing.T) {
	for _, format := range allFormats {
		wantAll(t, drawn(t, &planner.Plan{}, picture.Options{Format: format}), "0 objects, 0 edges")
	}
}

func TestEveryFormatSaysThatItIsADelete(t *testing.T) {
	for _, format := range allFormats {
		wantAll(t, drawn(t, padded(planner.Plan{}, 1), picture.Options{Format: format, Deleting: true}), "Delete order", "level 0 is deleted first")
		wantNone(t, drawn(t, padded(planner.Plan{}, 1), picture.Options{Format: format}), "Delete order")
	}
}

func TestEveryFormatExplainsItsColours(t *testing.T) {
	plan, _ := planOf(t, "testdata/webhook-chain.yaml")
	for _, format := range allFormats {
		got := drawn(t, plan, picture.Options{Format: format})
		wantAll(t, got, "hard: required", "soft: a precaution", "Namespace or CRD", "custom or other")
		wantNone(t, got, "in a cycle")
	}
}

func TestAWaveIsInThePartOfItsMembers(t *testing.T) {
	wave, other := object.ID{Name: "wave 1"}, object.ID{Kind: "ConfigMap", Namespace: "other", Name: "a"}
	plan := padded(planner.Plan{
		Steps: []planner.Step{{ID: wave, Action: planner.ActionGroup, Level: 1}, {ID: other, Action: planner.ActionApply}},
		Edges: []planner.Edge{{From: wave, To: configMap("filler-2")}},
	}, 90)
	wantNone(t, drawn(t, plan, picture.Options{Format: "html"}), "shared waves", "cluster-wide")
	plan.Edges = append(plan.Edges, planner.Edge{From: wave, To: other})
	wantAll(t, drawn(t, plan, picture.Options{Format: "html"}), `"name":"shared waves","caption":"1 group"`)
}

func TestContentStaysOut(t *testing.T) {
	plan, _ := planOf(t, "testdata/webhook-chain.yaml")
	for _, format := range allFormats {
		wantNone(t, drawn(t, plan, picture.Options{Format: format}), "example.com/app:1", "/check")
	}
}

func TestKubeflowIsWithinMermaidsDefaultLimits(t *testing.T) {
	got := drawn(t, kubeflow(t), picture.Options{Format: "mermaid", Group: "namespace"})
	if arrows := strings.Count(got, "->|"); arrows == 0 || arrows >= 500 || len(got) >= 50_000 {
		t.Errorf("got %d arrows in %d bytes, want under 500 and 50,000", arrows, len(got))
	}
}

func TestGraphvizDrawsKubeflowInGroups(t *testing.T) {
	install := kubeflow(t)
	for _, plan := range []*planner.Plan{install, removalOf(t, install)} {
		wantAll(t, textOfSVG(t, graphviz(t, drawn(t, plan, picture.Options{Group: "namespace"}))), "istio-system", "level 5")
	}
}
