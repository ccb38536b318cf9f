package planner_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"kdag.dev/kdag/internal/testing/corpus"
	"kdag.dev/kdag/manifest"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

func marked(head, annotations string) string {
	return doc(head + ", annotations: {" + annotations + "}")
}

func TestBadDeclarationsAreAllReportedWithTheirLines(t *testing.T) {
	bad := []string{"argocd.argoproj.io/sync-wave: first", "werf.io/weight: '1.5'", "helm.sh/hook: pre-delet", "argocd.argoproj.io/hook: ''",
		"helm.sh/hook: test, helm.sh/hook-delete-policy: never", "kapp.k14s.io/change-rule: upsert after db", "config.kubernetes.io/depends-on: Deployment/db",
		"werf.io/deploy-dependency-a: 'kind=Job,name=a'", "kdag.dev/after: db", "kdag.dev/after: 'job/a:aplied'",
		"kdag.dev/ready: 'status.x =='", "kdag.dev/keep: always",
		"kdag.dev/ignore-fields: 'spec[a'"}
	var input []string
	for i, annotation := range bad {
		input = append(input, marked(fmt.Sprintf("ConfigMap c%02d", i), annotation))
	}
	_, err := planner.Apply(load(t, input...), planner.Options{})
	faults, _ := errors.AsType[object.Faults](err)
	if len(faults) != len(bad) {
		t.Fatalf("got %d faults for %d mistakes:\n%v", len(faults), len(bad), err)
	}
	for i, fault := range faults {
		if want := 5*i + 3; fault.Source.Line != want {
			t.Errorf("%v: want line %d", fault, want)
		}
	}
}

func TestBadConfigs(t *testing.T) {
	for body, want := range map[string]string{
		"edges:\n- objects: {name: a}\n  after:\n    lables: {}": ":7: Config.edges.0.after.lables: unknown field",
		"timeout: soon":                 ":4: Config.timeout",
		"disable: [{rule: depends-on}]": ":4: Config.disable.0.rule",
		"keep: [{}]":                    ":4: Config.keep.0",
		"readiness:\n- kind: Widget\n  current: status.ok\n  failed: 'a ==== b'": ":7: Config.readiness.0.failed: CEL does not compile",
	} {
		if _, err := planner.Apply(load(t, doc("Config c", body), doc("ConfigMap a")), planner.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestWhatIsNotHonouredOrMatchesNothingIsAFinding(t *testing.T) {
	for input, want := range map[string]string{
		marked("ConfigMap a", "kapp.k14s.io/change-rule: upsert after upserting nothing"):     "warning selector-matches-nothing",
		marked("ConfigMap a", "kapp.k14s.io/change-rule: upsert after deleting old"):          "error unhonoured-annotation",
		marked("ConfigMap a", "config.kubernetes.io/apply-time-mutation: x"):                  "error unhonoured-annotation",
		marked("ConfigMap a", "db.external-dependency.werf.io/resource: secret/db"):           "error unhonoured-annotation",
		marked("ConfigMap a", "kdag.dev/afer: job/a"):                                         "warning unhonoured-annotation",
		marked("ConfigMap a", "helm.sh/hook-weight: '1'"):                                     "warning unhonoured-annotation",
		marked("ConfigMap a", "helm.sh/hook: 'pre-install,post-install'"):                     "",
		marked("ConfigMap a", "kdag.dev/after: secret/outside"):                               "note outside-dependency",
		doc("ConfigMap a") + "\n---\n" + doc("Config c", "sortOrder: [{labels: {tier: db}}]"): "warning selector-matches-nothing",
	} {
		if plan, err := planner.Apply(load(t, input), planner.Options{}); err != nil || codes(plan.Findings) != want {
			t.Errorf("got %v, %v, want %s for:\n%s", err, plan.Findings, want, input)
		}
	}
}

func TestAContradictionBetweenDialectsShowsBoth(t *testing.T) {
	for other, input := range map[string][]string{
		"kapp.k14s.io/change-rule": {marked("ConfigMap a", "argocd.argoproj.io/sync-wave: '1', kapp.k14s.io/change-group: a"),
			marked("ConfigMap b", "kapp.k14s.io/change-rule: upsert after upserting a")},
		"werf.io/weight": {marked("ConfigMap a", "argocd.argoproj.io/sync-wave: '1', werf.io/weight: '2'"),
			marked("ConfigMap b", "argocd.argoproj.io/sync-wave: '2', werf.io/weight: '1'")},
	} {
		_, err := planner.Apply(load(t, input...), planner.Options{})
		if cycle, ok := errors.AsType[*planner.CycleError](err); !ok || !strings.Contains(cycle.Error(), "sync-wave") || !strings.Contains(cycle.Error(), other) {
			t.Errorf("got %v, want a cycle with sync-wave and %s", err, other)
		}
	}
}

func TestADeclaredOrderThatWouldLockTheClusterIsAnError(t *testing.T) {
	early := strings.Replace(webhook("Validating", "v", "pods", ""), "name: v, ", "name: v, annotations: {argocd.argoproj.io/sync-wave: '-1'}", 1)
	plan, err := planner.Apply(load(t, early, backend("v", "")), planner.Options{})
	if err != nil || !strings.Contains(codes(plan.Findings), "error webhook-lock") {
		t.Errorf("got %v, %v", err, plan.Findings)
	}
}

func TestOnlyAddsWhatItDependsOn(t *testing.T) {
	objects := load(t, doc("Namespace a"), doc("Secret a/tls"), workload("Deployment a/web, labels: {tier: front}", mountsCert),
		doc("ConfigMap a/other"), doc("ConfigMap b/other"))
	steps := map[string]int{"deploy/web": 3, "a/deployment/web": 3, "tier=front": 3, "configmaps": 3,
		"namespace=b": 1, "kind=Secret,namespace=a": 2, "/Namespace/a": 1}
	for only, want := range steps {
		if plan, err := planner.Apply(objects, planner.Options{Only: []string{only}}); err != nil || len(plan.Steps) != want {
			t.Errorf("%s: got %d steps and %v, want %d", only, len(plan.Steps), err, want)
		}
	}
	if _, err := planner.Apply(objects, planner.Options{Only: []string{"deployment/wob"}}); err == nil || !strings.Contains(err.Error(), "a/deployment/web") {
		t.Errorf("got %v, want a suggestion", err)
	}
}

func TestGroupsCostEdgesInProportionToTheirMembers(t *testing.T) {
	const size = 10_000
	for _, halves := range [][2]string{
		{"argocd.argoproj.io/sync-wave: '0'", "argocd.argoproj.io/sync-wave: '1'"},
		{"kapp.k14s.io/change-group: first", "kapp.k14s.io/change-rule: upsert after upserting first"},
	} {
		input := make([]string, size)
		for i := range input {
			input[i] = marked(fmt.Sprint("ConfigMap c", i), halves[i%2])
		}
		plan, err := planner.Apply(load(t, input...), planner.Options{})
		if err != nil || len(plan.Edges) != size || plan.Steps[len(plan.Steps)-1].Level != 1 {
			t.Errorf("%s: got %d edges and %v", halves[1], len(plan.Edges), err)
		}
	}
}

func loadCorpus(t *testing.T, path ...string) []*object.Object {
	bundle, err := manifest.Load(t.Context(), []manifest.Input{{Path: corpus.Path(t, path...)}}, manifest.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return bundle.Objects
}

func TestKappGatekeeperPlansInItsDeclaredOrder(t *testing.T) {
	plan, err := planner.Apply(loadCorpus(t, "kapp-gatekeeper", "install.yaml"), planner.Options{})
	if err != nil {
		t.Fatal(err)
	}
	const constraints = "crd/k8srequiredlabels.constraints.gatekeeper.sh"
	wantEdges(t, plan, "change-group deployment > gatekeeper-deployment/gatekeeper-controller-manager change-rule ready",
		"constrainttemplate/k8srequiredlabels > change-group deployment", constraints+" > change-group deployment",
		"validating/gatekeeper-validating-webhook-configuration > change-group namespace")
	for _, step := range plan.Steps {
		if awaited := step.Action == planner.ActionAwait; awaited != (abbreviate(step.ID.Short()) == constraints) {
			t.Errorf("%s: %s", step.ID, step.Action)
		}
	}
}

func TestAKfDefPlansWholeInEitherOrder(t *testing.T) {
	objects := loadCorpus(t, "kubeflow-1.2", "kfdef.yaml")
	for order, groups := range map[planner.Order]int{"": 0, planner.ApplicationOrder: 15} {
		if plan, err := planner.Apply(objects, planner.Options{Order: order}); err != nil || len(plan.Steps) != 560+groups {
			t.Errorf("order %q: got %d steps and %v", order, len(plan.Steps), err)
		}
	}
}
