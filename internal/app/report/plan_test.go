package report_test

import (
	"encoding/json"
	"io"
	"slices"
	"strings"
	"testing"

	"kdag.dev/kdag/internal/app/report"
	"kdag.dev/kdag/internal/testing/corpus"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// upgrade is a plan as a look at the cluster leaves it.
func upgrade(t *testing.T) *planner.Plan {
	plan := planned(t, planner.Apply, "release")
	stepOf(t, plan, "namespace/shop").Action = planner.ActionUnchanged
	stepOf(t, plan, "shop/persistentvolumeclaim/data").Action = planner.ActionUnchanged
	stepOf(t, plan, "shop/job/migrate").Action = planner.ActionCreate
	stepOf(t, plan, "shop/deployment/web").Action = planner.ActionCreate
	settings := stepOf(t, plan, "shop/configmap/settings")
	settings.Action, settings.Diff = planner.ActionUpdate, "--- live\n+++ applied\n@@ -1,2 +1,2 @@\n data:\n-  theme: light\n+  theme: dark\n"
	next := plan.Steps[len(plan.Steps)-1].Level + 1
	plan.Steps = append(plan.Steps,
		planner.Step{ID: inShop("Service", "old"), Level: next, Action: planner.ActionPrune},
		planner.Step{ID: inShop("PersistentVolumeClaim", "old"), Level: next, Action: planner.ActionKeep, Reason: "holds data"})
	plan.Findings = append(plan.Findings, planner.Finding{
		Severity: planner.Warning, Code: "example", Object: settings.ID, Source: settings.Object.Source,
		Message: "something is odd", Remedy: "make it even",
	})
	return plan
}

func TestPlanFormats(t *testing.T) {
	for name, o := range map[string]report.PlanOptions{
		"plan-upgrade":          {},
		"plan-upgrade-color":    {Color: true},
		"plan-upgrade-markdown": {Format: "markdown"},
		"plan-upgrade-json":     {Format: "json"},
	} {
		t.Run(name, func(t *testing.T) { golden(t, name, planAs(t, upgrade(t), o)) })
	}
	golden(t, "plan-webhook", planAs(t, planned(t, planner.Apply, "webhook-chain"), report.PlanOptions{Levels: true}))
	golden(t, "plan-delete", planAs(t, planned(t, planner.Delete, "release"), report.PlanOptions{}))
}

func TestEmptyPlan(t *testing.T) {
	if got := planAs(t, &planner.Plan{}, report.PlanOptions{}); got != "No changes: nothing to do\n" {
		t.Errorf("text is %q", got)
	}
	got := strings.Join(strings.Fields(planAs(t, &planner.Plan{}, report.PlanOptions{Format: "json"})), "")
	if want := `{"objects":[],"edges":[],"findings":[]}`; got != want {
		t.Errorf("JSON is %s, want %s", got, want)
	}
}

func TestUnknownFormat(t *testing.T) {
	if report.Plan(io.Discard, &planner.Plan{}, report.PlanOptions{Format: "yaml"}) == nil {
		t.Error("Plan took an unknown format")
	}
	if report.Findings(io.Discard, nil, "yaml") == nil {
		t.Error("Findings took an unknown format")
	}
}

func TestFoldingNeverHidesAnUpdate(t *testing.T) {
	plan := &planner.Plan{Steps: slices.Concat(
		numbered(40, "ConfigMap", planner.ActionUnchanged),
		numbered(20, "Secret", planner.ActionCreate),
		numbered(2, "Role", planner.ActionCreate),
		numbered(12, "Service", planner.ActionUpdate),
	)}
	golden(t, "plan-folded", planAs(t, plan, report.PlanOptions{}))

	expanded := planAs(t, plan, report.PlanOptions{Expand: true})
	for _, s := range plan.Steps {
		if s.Action != planner.ActionUnchanged && !strings.Contains(expanded, s.ID.Short()+"\n") {
			t.Errorf("--expand hides %s", s.ID.Short())
		}
	}
}

func TestRemovalsNameAllThatIsWeighty(t *testing.T) {
	plan := &planner.Plan{Steps: slices.Concat(numbered(30, "ConfigMap", planner.ActionDelete), numbered(30, "Secret", planner.ActionDelete), []planner.Step{
		{ID: inShop("PersistentVolumeClaim", "data"), Action: planner.ActionDelete},
		{ID: object.ID{Kind: "PersistentVolume", Name: "disk"}, Action: planner.ActionDelete},
		{ID: object.ID{Kind: "Namespace", Name: "shop"}, Action: planner.ActionDelete},
		{ID: object.ID{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition", Name: "widgets.example.com"}, Action: planner.ActionDelete},
		{ID: inShop("Widget", "stray"), Action: planner.ActionDelete, Reason: "goes with its CRD"},
		{ID: inShop("Secret", "licence"), Action: planner.ActionKeep, Reason: "marked keep"},
		{ID: inShop("Service", "old"), Action: planner.ActionUnchanged, Reason: "already gone"},
	})}
	var out strings.Builder
	report.Removals(&out, plan)
	golden(t, "removals", out.String())
}

func TestKubeflowPlanIsShortAndItsJSONWhole(t *testing.T) {
	objects := load(t, corpus.Path(t, "kubeflow", "install.yaml"))
	plan, err := planner.Apply(objects, planner.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if lines := strings.Count(planAs(t, plan, report.PlanOptions{}), "\n"); lines > len(objects)/2 {
		t.Errorf("%d objects take %d lines", len(objects), lines)
	}
	var document struct {
		Objects []struct{ ID object.ID }
		Edges   []struct{ From, To object.ID }
	}
	if err := json.Unmarshal([]byte(planAs(t, plan, report.PlanOptions{Format: "json"})), &document); err != nil {
		t.Fatal(err)
	}
	if len(document.Objects) != len(objects) || len(document.Edges) != len(plan.Edges) {
		t.Errorf("JSON has %d objects and %d edges, want %d and %d", len(document.Objects), len(document.Edges), len(objects), len(plan.Edges))
	}
}

func TestFindings(t *testing.T) {
	findings, err := planner.Check(load(t, "testdata/cycle.yaml"), "default", planner.Options{})
	if err != nil {
		t.Fatal(err)
	}
	findings = append(findings, planner.Finding{Severity: planner.Note, Code: "general", Message: "100% about no one object"})
	for format, whenNone := range map[string]string{"text": "", "github": "", "json": "{\n  \"findings\": []\n}\n"} {
		golden(t, "findings-"+format, printed(t, func(w io.Writer) error { return report.Findings(w, findings, format) }))
		if got := printed(t, func(w io.Writer) error { return report.Findings(w, nil, format) }); got != whenNone {
			t.Errorf("%s prints %q for no findings", format, got)
		}
	}
}
