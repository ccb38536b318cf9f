package readiness_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"kdag.dev/kdag/internal/model/config"
	"kdag.dev/kdag/manifest"
	"kdag.dev/kdag/readiness"
)

type example struct {
	Name, Reason   string
	Want           readiness.State
	Serving, Stuck bool
	Object         *unstructured.Unstructured
}

// checkExamples judges the objects of one file, and returns them.
func checkExamples(t *testing.T, path string) []example {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var examples []example
	if err := yaml.UnmarshalStrict(text, &examples); err != nil {
		t.Fatal(err)
	}
	for _, e := range examples {
		got := readiness.Of(e.Object)
		if got.State != e.Want || got.Serving != e.Serving || got.Stuck != e.Stuck || !strings.Contains(got.Reason, e.Reason) {
			t.Errorf("%s: got %+v, want %s, %q, serving %v, stuck %v", e.Name, got, e.Want, e.Reason, e.Serving, e.Stuck)
		}
	}
	return examples
}

func TestBuiltInVerdicts(t *testing.T) { checkExamples(t, "testdata/verdicts.yaml") }

func TestGeneralRules(t *testing.T) { checkExamples(t, "testdata/conventions.yaml") }

func TestEachRuleFileIsAConfigWithExamples(t *testing.T) {
	paths, _ := filepath.Glob("rules/*.yaml")
	if len(paths) == 0 {
		t.Fatal("found no rules")
	}
	for _, path := range paths {
		group := strings.TrimSuffix(filepath.Base(path), ".yaml")
		t.Run(group, func(t *testing.T) {
			bundle, err := manifest.Load(t.Context(), []manifest.Input{{Path: path}}, manifest.Options{})
			if err != nil {
				t.Fatal(err)
			}
			var rules config.Config
			if faults := rules.Add(bundle.Objects[0]); faults != nil {
				t.Fatal(faults)
			}
			for _, entry := range rules.Readiness {
				if entry.Objects.Group != group {
					t.Errorf("%s is in the wrong file", entry.Objects)
				}
			}
			states := map[readiness.State]bool{}
			for _, e := range checkExamples(t, filepath.Join("testdata", path)) {
				states[e.Want] = true
			}
			if len(states) < 2 {
				t.Error("want examples of two verdicts at least")
			}
		})
	}
}

func TestUndatedMarksAStatusThatNamesNoGeneration(t *testing.T) {
	for fields, want := range map[string]bool{
		"status: {phase: Ready}":                        true,
		"status: {phase: Failed}":                       true,
		"status: {phase: Ready, observedGeneration: 2}": false,
		"status: {conditions: [{type: Ready, status: 'True', observedGeneration: 2}]}": false,
		"spec: {paused: true}, status: {phase: Ready}":                                 false,
	} {
		if got := readiness.Of(parse(t, "metadata: {generation: 2}, "+fields)); got.Undated != want {
			t.Errorf("%s: got %+v", fields, got)
		}
	}
}

func TestOfInstanceReadsWhatTheColumnsName(t *testing.T) {
	crd := parse(t, `spec: {versions: [{name: v1, additionalPrinterColumns: [
		{name: Propagated, jsonPath: '.status.conditions[?(@.type=="Propagated")].status'},
		{name: Limited, jsonPath: .status.limited}, {name: Status, jsonPath: .status.summary}, {name: Ready, jsonPath: '.status.['}]}]}`)
	for fields, want := range map[string]readiness.State{
		"status: {conditions: [{type: Propagated, status: 'True'}]}":  readiness.Ready,
		"status: {conditions: [{type: Propagated, status: 'False'}]}": readiness.InProgress,
		"status: {summary: Reconcile failed}":                         readiness.InProgress,
		"status: {summary: Reconcile succeeded, limited: false}":      readiness.Ready,
		"status: {summary: Blue}":                                     readiness.Silent,
	} {
		obj := parse(t, fields)
		if got := readiness.OfInstance(obj, crd); got.State != want || readiness.Of(obj).State != readiness.Silent {
			t.Errorf("%s: got %+v, want %s, and silence without the CRD", fields, got, want)
		}
	}
}

func TestAStatusThatIsItsOwnGenerationIsNotStale(t *testing.T) {
	for _, c := range []struct {
		version, generation string
		want                readiness.State
	}{
		{"{name: v1}", "2", readiness.Ready},
		{"{name: v1}", "3", readiness.InProgress},
		{"{name: v1, subresources: {status: {}}}", "2", readiness.InProgress},
	} {
		obj := parse(t, "metadata: {generation: "+c.generation+"}, status: {observedGeneration: 1, phase: Ready}")
		if got := readiness.OfInstance(obj, parse(t, "spec: {versions: ["+c.version+"]}")); got.State != c.want {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func parse(t *testing.T, fields string) *unstructured.Unstructured {
	t.Helper()
	obj := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte("{apiVersion: example.com/v1, kind: Widget, "+fields+"}"), obj); err != nil {
		t.Fatal(err)
	}
	return obj
}

func TestRule(t *testing.T) {
	rule, err := readiness.Compile(readiness.Expressions{Current: "status.up >= spec.size", Failed: "status.broken", InProgress: "self.status.busy"})
	if err != nil {
		t.Fatal(err)
	}
	for fields, want := range map[string]readiness.State{
		"spec: {size: 2}":                                readiness.InProgress,
		"spec: {size: 2}, status: {up: 1}":               readiness.InProgress,
		"spec: {size: 2}, status: {up: 2}":               readiness.Ready,
		"spec: {size: 2}, status: {up: 2, broken: true}": readiness.Failed,
		"status: {up: 2, broken: true, busy: true}":      readiness.InProgress,
		"metadata: {generation: 2}, spec: {size: 2}, status: {up: 2, observedGeneration: 1}": readiness.InProgress,
	} {
		if got := rule.Of(parse(t, fields)); got.State != want {
			t.Errorf("%s: got %+v, want %s", fields, got, want)
		}
	}
}

func TestARuleWithoutCurrentAddsToTheBuiltInVerdict(t *testing.T) {
	rule, err := readiness.Compile(readiness.Expressions{
		Stuck: "conditions.Licensed.status == 'False'", Stopped: "spec.off", Applied: "spec.external", Message: "conditions.Licensed.message"})
	if err != nil {
		t.Fatal(err)
	}
	for fields, want := range map[string]readiness.Verdict{
		"status: {phase: Pending}": {State: readiness.InProgress, Reason: "phase is Pending", Undated: true},
		"status: {phase: Ready, conditions: [{type: Licensed, status: 'False', message: expired}]}": {
			State: readiness.InProgress, Reason: "expired", Stuck: true, Undated: true},
		"metadata: {generation: 2}, spec: {'off': true}, status: {observedGeneration: 1}": {State: readiness.Ready, Reason: "is stopped on purpose"},
		"spec: {external: true}": {State: readiness.Ready},
	} {
		if got := rule.Of(parse(t, fields)); got != want {
			t.Errorf("%s: got %+v, want %+v", fields, got, want)
		}
	}
}

func TestBadExpressionsDoNotCompile(t *testing.T) {
	for _, source := range []string{"", "status.phase ==", "staus.ready", "1 + 1"} {
		if _, err := readiness.Compile(readiness.Expressions{Current: source}); err == nil {
			t.Errorf("%q compiled", source)
		}
	}
}

func TestPromisedReadsTheColumnsOfOneVersion(t *testing.T) {
	crd := parse(t, `spec: {versions: [
		{name: v1, additionalPrinterColumns: [{jsonPath: '.status.conditions[?(@.type=="Ready")].status'}]},
		{name: v2, additionalPrinterColumns: [{jsonPath: .metadata.creationTimestamp}]}]}`)
	if readiness.Expected(schema.FromAPIVersionAndKind("example.com/v1", "Widget"), crd) != readiness.WillReport ||
		readiness.Expected(schema.FromAPIVersionAndKind("example.com/v2", "Widget"), crd) == readiness.WillReport {
		t.Error("want a promise from v1 alone")
	}
}
