package planner_test

import (
	"slices"
	"testing"

	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

func mustPlan(t *testing.T, makePlan func([]*object.Object, planner.Options) (*planner.Plan, error), input ...string) *planner.Plan {
	t.Helper()
	plan, err := makePlan(load(t, input...), planner.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func TestAHelmPostHookMustFollowWritesAndPrefersReadiness(t *testing.T) {
	for hook, loose := range map[string]bool{"helm.sh/hook: post-install": true, "argocd.argoproj.io/hook: PostSync": false} {
		plan := mustPlan(t, planner.Apply, workload("Deployment web", ""), workload("Job migrate, annotations: {"+hook+"}", ""))
		ready := plan.Edges[slices.IndexFunc(plan.Edges, func(e planner.Edge) bool { return e.To.Name == "wave 0" })]
		if ready.Hard == loose || loose && ready.GiveUp != planner.OnStall {
			t.Errorf("%s: got %+v", hook, ready)
		}
		if loose {
			wantEdges(t, plan, "job/migrate > writes of wave 0", "writes of wave 0 > deployment/web wave applied")
		}
	}
}

func TestAPostHookThatPatchesInACADoesNotWaitForWhatTheWebhookHolds(t *testing.T) {
	plan := mustPlan(t, planner.Apply, backend("v", ""), webhook("Validating", "v", "secrets", ""), doc("Secret held"),
		grant("patch", "admissionregistration.k8s.io", "validatingwebhookconfigurations", "update"),
		workload("Job system/patch, annotations: {helm.sh/hook: post-install}", "serviceAccountName: patch"))
	wantEdges(t, plan, "secret/held > validating/v admission", "!wave 0 > secret/held", "!writes of wave 0 > secret/held", "wave 0 > validating/v")
}

func TestAnInstallHooksWeightDoesNotOrderItsDelete(t *testing.T) {
	plan := mustPlan(t, planner.Delete, marked("ServiceAccount a", "helm.sh/hook: pre-install, helm.sh/hook-weight: '1'"),
		workload("Deployment operator", "serviceAccountName: a"))
	wantEdges(t, plan, "serviceaccount/a > deployment/operator in-use")
}

func TestAConfigEdgeLeavesHooksInTheirPhases(t *testing.T) {
	plan := mustPlan(t, planner.Apply, doc("ConfigMap platform/a"), doc("ConfigMap apps/a"), marked("ConfigMap apps/hook", "helm.sh/hook: pre-install"),
		doc("Config c", "edges: [{objects: {namespace: apps}, after: {namespace: platform}}]"))
	wantEdges(t, plan, "apps/configmap/a > platform/configmap/a config", "!apps/configmap/hook > platform/configmap/a")
	if codes(plan.Findings) != "warning edge-dropped" {
		t.Error(plan.Findings)
	}
}

func TestAWerfDependencyOutranksWeightsAndNotPhases(t *testing.T) {
	plan := mustPlan(t, planner.Apply, marked("ConfigMap db", "werf.io/weight: '10'"), marked("ConfigMap first", "werf.io/weight: '-1'"),
		marked("ConfigMap web", "werf.io/deploy-dependency-db: 'state=ready,name=db,external=false'"), marked("ConfigMap hook", "helm.sh/hook: pre-install"))
	wantEdges(t, plan, "configmap/web > configmap/db depends-on", "configmap/web > pre-install wave 0", "!configmap/web > wave -1")
}

func TestMoreKeepMarks(t *testing.T) {
	plan := mustPlan(t, planner.Delete, marked("ConfigMap a", "werf.io/resource-policy: 'skip-update,skip-delete'"),
		marked("ConfigMap b", "kustomize.toolkit.fluxcd.io/reconcile: disabled"),
		doc("ConfigMap c, labels: {kustomize.toolkit.fluxcd.io/prune: disabled}"))
	for _, step := range plan.Steps {
		if step.Action != planner.ActionKeep {
			t.Errorf("%s: %s", step.ID, step.Action)
		}
	}
}
