package change_test

import (
	"fmt"
	"slices"
	"testing"

	"kdag.dev/kdag/internal/engine/change"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/internal/testing/fixture"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// wantStage wants the steps of a stage, each as "ACTION KIND/NAME", in any order. With none, it wants no such stage.
func (s *scene) wantStage(changes *change.ChangeSet, kind change.StageKind, want ...string) {
	s.Helper()
	var got []string
	if stage := changes.Stage(kind); stage.Plan != nil {
		for _, step := range stage.Steps {
			got = append(got, fmt.Sprintf("%s %s/%s", step.Action, step.ID.Kind, step.ID.Name))
		}
	}
	slices.Sort(got)
	if !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		s.Errorf("stage %d has %q, want %q", kind, got, want)
	}
	s.wantEachStepShownOnce(changes)
}

func (s *scene) wantEachStepShownOnce(changes *change.ChangeSet) {
	s.Helper()
	shown := map[object.ID]int{}
	for _, step := range changes.Plan.Steps {
		shown[step.ID]++
	}
	for _, stage := range changes.Stages {
		steps := slices.Clone(stage.Steps)
		for _, side := range stage.Side {
			steps = append(steps, side.Step)
		}
		for _, step := range steps {
			if shown[step.ID] != 1 {
				s.Errorf("the plan shows %s of stage %d %d times", step.ID, stage.Kind, shown[step.ID])
			}
		}
	}
}

func TestBootstrapMakesTheRecordsNamespace(t *testing.T) {
	s := newScene(t)
	s.CreateNamespace = true
	s.wantStage(s.decide(stays), change.Bootstrap)
	s.cluster.Set(live.NamespaceID("shop"), nil, nil)
	s.wantStage(s.decide(stays), change.Bootstrap, "create Namespace/shop")
	s.wantStage(s.decide(fixture.Manifest("Namespace/other", "")), change.Bootstrap, "create Namespace/shop")
	s.CreateNamespace = false
	s.wantStage(s.decide(stays), change.Bootstrap)
	s.wantStage(s.decide(stays, fixture.Manifest("Namespace/shop", "")), change.Bootstrap, "apply Namespace/shop")
}

func TestAReleasesNamespaceIsAStepAndNoMember(t *testing.T) {
	s, inside := newScene(t), fixture.Manifest("ConfigMap/web/a", "")
	s.cluster.Set(live.NamespaceID("web"), nil, nil)
	s.wantStage(s.decide(inside), change.Namespaces)
	inside.Release = &object.Release{Name: "web", Namespace: "web", Digest: "digest", CreateNamespace: true}
	changes := s.decide(inside)
	s.wantStage(changes, change.Namespaces, "create Namespace/web")
	if _, member := changes.Next.ByID()[live.NamespaceID("web")]; member || changes.Plan.Steps[0].ID != live.NamespaceID("web") {
		t.Errorf("want it first in the plan, which starts with %s, and not among %v", changes.Plan.Steps[0].ID, changes.Next.Members)
	}
	s.wantStage(s.decide(inside, fixture.Manifest("Namespace/web", "")), change.Namespaces)
}

func TestRepairHasAnInstalledWebhookAndWhatItsBackendNeeds(t *testing.T) {
	webhook := fixture.Manifest("ValidatingWebhookConfiguration/guard", `webhooks: [{name: guard.example.com,
  clientConfig: {service: {namespace: shop, name: guard}},
  rules: [{apiGroups: [coordination.k8s.io], apiVersions: [v1], operations: ["*"], resources: [leases]}]}]`)
	input := []*object.Object{webhook, stays, configMap("certificate"),
		fixture.Manifest("Service/shop/guard", "spec: {selector: {app: guard}, ports: [{port: 443}]}"),
		fixture.Manifest("Deployment/shop/guard", `spec: {template: {metadata: {labels: {app: guard}},
  spec: {containers: [{name: main}], volumes: [{name: tls, configMap: {name: certificate}}]}}}`)}
	s := newScene(t)
	s.wantStage(s.decide(input...), change.Repair)
	s.wantStage(s.installed(webhook).decide(input...), change.Repair,
		"apply ValidatingWebhookConfiguration/guard", "apply Service/guard", "apply Deployment/guard", "apply ConfigMap/certificate")
}

func TestReclaimHasTheWorkloadWhoseAutoscalerIsPruned(t *testing.T) {
	web, other := fixture.Manifest("Deployment/shop/web", "spec: {replicas: 2}"), fixture.Manifest("Deployment/shop/other", "spec: {replicas: 2}")
	autoscaler := fixture.Manifest("HorizontalPodAutoscaler/shop/web", "spec: {scaleTargetRef: {kind: Deployment, name: web}}")
	autoscaler.SetAPIVersion("autoscaling/v2")
	autoscaler.ID.Group = "autoscaling"
	s := newScene(t).installed(web, other, autoscaler)
	s.cluster.Autoscalers = map[string][]*live.Object{"shop": {s.cluster.Objects[autoscaler.ID]}}
	s.wantStage(s.decide(web, other), change.Reclaim, "apply Deployment/web")
	s.wantStage(s.decide(web, other, autoscaler), change.Reclaim)
	s.NoPrune = true
	s.wantStage(s.decide(web, other), change.Reclaim)
}

func TestThePlanShowsThatAHookIsDeleted(t *testing.T) {
	hook := fixture.Annotated(fixture.Annotated(configMap("hook"), "helm.sh/hook", "pre-install"), "helm.sh/hook-delete-policy", "hook-succeeded")
	s := newScene(t)
	s.wantStep(s.decide(stays, hook), hook, planner.ActionApply, "is deleted after it has succeeded")
}

func database(size, status string) *object.Object {
	return fixture.Manifest("StatefulSet/shop/db", `spec: {replicas: 3, selector: {matchLabels: {app: db}},
  volumeClaimTemplates: [{metadata: {name: data}, spec: {resources: {requests: {storage: `+size+`}}}}]}, `+status)
}

func (s *scene) wantSideSteps(changes *change.ChangeSet, want ...string) {
	s.Helper()
	var got []string
	for _, side := range changes.Stage(change.Main).Side {
		got = append(got, fmt.Sprint(side.Action, " ", side.ID.Name, " ", side.When))
	}
	if !slices.Equal(got, want) {
		s.Errorf("the side steps are %q, want %q", got, want)
	}
	s.wantEachStepShownOnce(changes)
}

func TestAPodThatMayBlockARolloutIsASideStep(t *testing.T) {
	db := database("1Gi", "")
	pod := func(name, revision, ready string, owner object.ID) *live.Object {
		content := fmt.Sprintf("metadata: {labels: {controller-revision-hash: %s}}, status: {conditions: [{type: Ready, status: %q}]}", revision, ready)
		pod := fixture.Live(fixture.Manifest("Pod/shop/"+name, content), "kube-controller-manager", record.Name{}, owner)
		pod.OwnerReferences[0].Controller = new(true)
		return pod
	}
	s := newScene(t).installed(database("1Gi", "status: {replicas: 3, readyReplicas: 1, currentRevision: one, updateRevision: two}"))
	s.cluster.Pods = map[string][]*live.Object{"shop": {pod("db-0", "one", "True", db.ID), pod("db-1", "one", "False", db.ID),
		pod("db-2", "two", "False", db.ID), pod("cache-0", "one", "False", fixture.ID("StatefulSet/shop/cache"))}}
	// The pod of the latest revision becomes an old one only if this run changes the StatefulSet.
	s.wantSideSteps(s.decide(db), "replace db-1 []", "replace db-2 [update replace]")
}

func TestAPVCThatGrowsIsASideStep(t *testing.T) {
	pvc := func(name, app, size string) *live.Object {
		content := fmt.Sprintf("metadata: {labels: {app: %s}}, spec: {resources: {requests: {storage: %s}}}", app, size)
		return fixture.Live(fixture.Manifest("PersistentVolumeClaim/shop/"+name, content), "kube-controller-manager", record.Name{})
	}
	s, larger := newScene(t).installed(database("1Gi", "")), fixture.Annotated(database("2Gi", ""), "kdag.dev/replace", "true")
	unlisted := s.decide(larger)
	if !slices.ContainsFunc(unlisted.Plan.Findings, func(f planner.Finding) bool { return f.Code == "claims-unchanged" }) {
		t.Errorf("with PVCs that could not be listed, the findings are %v", unlisted.Plan.Findings)
	}
	s.cluster.Claims = map[string][]*live.Object{"shop": {pvc("data-db-0", "db", "1Gi"), pvc("data-db-1", "db", "5Gi"), pvc("data-db-2", "other", "1Gi")}}
	s.wantSideSteps(s.decide(larger), "update data-db-0 [replace]")
	s.wantSideSteps(s.decide(database("2Gi", ""))) // it may not be replaced
}
