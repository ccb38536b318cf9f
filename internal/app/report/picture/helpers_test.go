package picture_test

import (
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"kdag.dev/kdag/internal/app/report/picture"
	"kdag.dev/kdag/internal/testing/corpus"
	"kdag.dev/kdag/manifest"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// planOf plans the apply of a file, and returns its cycles too.
func planOf(t testing.TB, path string) (*planner.Plan, [][]planner.Edge) {
	t.Helper()
	bundle, err := manifest.Load(t.Context(), []manifest.Input{{Path: path}}, manifest.Options{Helm: manifest.HelmOptions{KubeVersion: "1.34.0"}})
	if err != nil {
		t.Fatal(err)
	}
	plan, err := planner.Apply(bundle.Objects, planner.Options{})
	if cycle, ok := errors.AsType[*planner.CycleError](err); ok {
		return plan, cycle.Loops
	} else if err != nil {
		t.Fatal(err)
	}
	return plan, nil
}

// removalOf plans the delete of what a plan installs.
func removalOf(t testing.TB, install *planner.Plan) *planner.Plan {
	t.Helper()
	var objects []*object.Object
	for _, step := range install.Steps {
		if step.Object != nil {
			objects = append(objects, step.Object)
		}
	}
	removal, err := planner.Delete(objects, planner.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return removal
}

var kubeflowPlan, platformPlan *planner.Plan

// kubeflow gives a plan that the tests share, and must not change.
func kubeflow(t testing.TB) *planner.Plan {
	t.Helper()
	if kubeflowPlan == nil {
		kubeflowPlan, _ = planOf(t, corpus.Path(t, "kubeflow", "install.yaml"))
	}
	return kubeflowPlan
}

// platform gives the plan of a helmfile of fifteen charts, which the tests share too.
func platform(t testing.TB) *planner.Plan {
	t.Helper()
	if platformPlan == nil {
		platformPlan, _ = planOf(t, corpus.Path(t, "platform", "helmfile.yaml"))
	}
	return platformPlan
}

// pageOf draws the apply of a file as HTML.
func pageOf(t testing.TB, path string) string {
	t.Helper()
	plan, cycles := planOf(t, path)
	return drawn(t, plan, picture.Options{Format: "html", Cycles: cycles})
}

func drawn(t testing.TB, plan *planner.Plan, o picture.Options) string {
	t.Helper()
	var out strings.Builder
	if err := picture.Write(t.Context(), &out, plan, o); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// graphviz has the real dot draw source as SVG, without a complaint.
func graphviz(t testing.TB, source string) string {
	t.Helper()
	corpus.Program(t, "dot")
	var complaints strings.Builder
	dot := exec.CommandContext(t.Context(), "dot", "-Tsvg")
	dot.Stdin, dot.Stderr = strings.NewReader(source), &complaints
	svg, err := dot.Output()
	if err != nil || complaints.Len() > 0 {
		t.Fatalf("dot: %v: %.300s", err, complaints.String())
	}
	return string(svg)
}

func configMap(name string) object.ID {
	return object.ID{Kind: "ConfigMap", Namespace: "shop", Name: name}
}

func step(name string, level int) planner.Step {
	return planner.Step{ID: configMap(name), Level: level, Action: planner.ActionApply}
}

// edge has a rule named after its ends, by which a test can find it.
func edge(from, to string, holds, until planner.Moment) planner.Edge {
	return planner.Edge{From: configMap(from), To: configMap(to), Holds: holds, Until: until, Rule: from + "-to-" + to, Hard: true}
}

// padded adds unrelated objects to a plan until it has size of them.
func padded(plan planner.Plan, size int) *planner.Plan {
	for i := len(plan.Steps); i < size; i++ {
		plan.Steps = append(plan.Steps, step(fmt.Sprintf("filler-%d", i), 0))
	}
	return &plan
}

func wantAll(t testing.TB, got string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			t.Errorf("%q is missing from:\n%.3000s", want, got)
		}
	}
}

func wantNone(t testing.TB, got string, unwanted ...string) {
	t.Helper()
	for _, text := range unwanted {
		if strings.Contains(got, text) {
			t.Errorf("%q is in:\n%.3000s", text, got)
		}
	}
}
