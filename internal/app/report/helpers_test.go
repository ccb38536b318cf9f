package report_test

import (
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"kdag.dev/kdag/internal/app/report"
	"kdag.dev/kdag/manifest"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func golden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name+".golden")
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if got != string(want) {
		t.Errorf("output differs; -update rewrites the file:\n%s", udiff.Unified(path, "got", string(want), got))
	}
}

func load(t *testing.T, path string) []*object.Object {
	t.Helper()
	bundle, err := manifest.Load(t.Context(), []manifest.Input{{Path: path}}, manifest.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return bundle.Objects
}

func planned(t *testing.T, plan func([]*object.Object, planner.Options) (*planner.Plan, error), name string) *planner.Plan {
	t.Helper()
	p, err := plan(load(t, "testdata/"+name+".yaml"), planner.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func stepOf(t *testing.T, plan *planner.Plan, short string) *planner.Step {
	t.Helper()
	for i, s := range plan.Steps {
		if s.ID.Short() == short {
			return &plan.Steps[i]
		}
	}
	t.Fatalf("%s is not in the plan", short)
	return nil
}

func printed(t *testing.T, write func(io.Writer) error) string {
	t.Helper()
	var out strings.Builder
	if err := write(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func planAs(t *testing.T, plan *planner.Plan, o report.PlanOptions) string {
	t.Helper()
	return printed(t, func(w io.Writer) error { return report.Plan(w, plan, o) })
}

func inShop(kind, name string) object.ID {
	return object.ID{Kind: kind, Namespace: "shop", Name: name}
}

// numbered makes steps at level 0, named for their action.
func numbered(n int, kind string, action planner.Action) []planner.Step {
	steps := make([]planner.Step, n)
	for i := range steps {
		steps[i] = planner.Step{ID: inShop(kind, fmt.Sprintf("%s-%02d", action, i)), Action: action}
	}
	return steps
}

var applying = report.RunInfo{
	Verb: "apply", Context: "staging", Server: "https://staging.example.com",
	Command: "kdag apply app.yaml", Kubectl: "kubectl --context staging",
}
