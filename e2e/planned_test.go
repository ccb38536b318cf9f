package e2e

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"kdag.dev/kdag/executor"
	"kdag.dev/kdag/internal/sandbox"
	"kdag.dev/kdag/internal/testing/long"
	"kdag.dev/kdag/manifest"
	"kdag.dev/kdag/planner"
)

// A shownStep is an entry of a plan's JSON.
type shownStep struct {
	ID             manifest.ID
	Action, Reason string
}

// allows reports whether a step told the user of a request.
func (s shownStep) allows(r sandbox.Request) bool {
	if !strings.HasPrefix(r.Resource, strings.ToLower(s.ID.Kind)) || r.Name != s.ID.Name || r.Namespace != s.ID.Namespace && r.Resource != "namespaces" {
		return false
	}
	if r.Verb == "delete" {
		return slices.Contains([]string{"delete", "prune", "replace"}, s.Action) || strings.HasPrefix(s.Reason, "is deleted")
	}
	return slices.Contains([]string{"apply", "create", "update", "replace"}, s.Action)
}

// isBookkeeping reports a request about the record or the lock of the set "set", about Helm's record of a release, or one that asks who the user is.
func isBookkeeping(r sandbox.Request) bool {
	return r.Resource == "secrets" && (r.Name == "set" || strings.HasPrefix(r.Name, "set.kdag.") || strings.HasPrefix(r.Name, "sh.helm.release.")) ||
		r.Resource == "leases" && r.Name == "kdag-set" || r.Resource == "selfsubjectreviews"
}

// wantShown fails for each write since a time that no step allows. So that a run
// which did nothing cannot pass, it also wants some writes, each as "VERB RESOURCE/NAME".
func (b *bed) wantShown(steps []shownStep, start time.Time, want ...string) {
	b.Helper()
	var made []string
	for _, r := range b.audit().since(start).writes() {
		if isBookkeeping(r) {
			continue
		}
		if !slices.ContainsFunc(steps, func(s shownStep) bool { return s.allows(r) }) {
			b.Errorf("%s %s is not in the plan %v", r.Verb, r.URI, steps)
		}
		if r.Code < 300 {
			made = append(made, r.Verb+" "+r.Resource+"/"+r.Name)
		}
	}
	for _, write := range want {
		if !slices.Contains(made, write) {
			b.Errorf("no %q among %q", write, made)
		}
	}
}

// asPlanned plans an apply or a delete of the set "set", runs it, and compares the two.
func (b *bed) asPlanned(command string, args []string, want ...string) output {
	b.Helper()
	start, planArgs := time.Now(), []string{"plan", "--name", "set", "-o", "json"}
	if command == "delete" {
		planArgs = append(planArgs, "--delete")
	}
	var plan struct{ Objects []shownStep }
	must(b.T, json.Unmarshal([]byte(b.kdag(append(planArgs, args...)...).stdout), &plan))
	out := b.kdag(append([]string{command, "--name", "set", "--yes"}, args...)...)
	b.wantShown(plan.Objects, start, want...)
	return out
}

func (b *bed) applyAsPlanned(documents []string, want ...string) output {
	b.Helper()
	return b.asPlanned("apply", []string{b.file(documents...)}, want...)
}

// The cases take turns on a cluster of their own, so that every write in its audit log is that of one run.
func TestLongARunWritesOnlyWhatItsPlanShows(t *testing.T) {
	long.Test(t)
	cluster := fresh(t)
	for name, test := range map[string]func(*bed){
		"namespaces": plannedNamespaces, "webhook": plannedRepair, "stuck-pod": plannedStuckPod, "claims": plannedGrowth,
		"hooks": plannedHooks, "replicas": plannedReclaim, "removals": plannedRemovals,
	} {
		t.Run(name, func(t *testing.T) {
			b := *cluster
			b.T = t
			test(b.in("planned-" + name))
		})
	}
}

func plannedNamespaces(b *bed) {
	b.namespace = "planned-record"
	b.asPlanned("apply", []string{"--create-namespace", b.file(configMap("default/planned"))}, "create namespaces/planned-record")

	b.namespace = "planned-in-input"
	b.applyAsPlanned([]string{namespace(b.namespace), configMap("a")}, "patch namespaces/planned-in-input")

	b.namespace = "planned-release"
	helmfile := b.helmfile(b.chart("1.0.0", configMap("a")), "web")
	b.namespace = "planned-namespaces"
	b.asPlanned("apply", []string{helmfile}, "create namespaces/planned-release")
}

func plannedRepair(b *bed) {
	// It sees only creates, so that the first run can release its lock while the webhook is still starting.
	webhook := strings.Replace(guard("planned", b.namespace+"/guard", "leases"), "operations: ['*']", "operations: [CREATE]", 1)
	b.kdag("apply", "--name", "set", b.file(webhook, service("guard"), deployment("guard")))
	// The sandbox may inject the CA after that run has ended. Until a run has seen it, kdag sends the same manifest again to compare.
	b.eventually("the CA is injected", func() bool { return b.get("validatingwebhookconfiguration/planned", "{..caBundle}") != "" })
	b.kdag("apply", "--name", "set", b.file(webhook, service("guard"), deployment("guard")))
	b.kubectl("delete", "deployment/guard")
	probe := b.file(object("coordination.k8s.io/v1", "Lease", "probe", "", nil))
	b.eventually("the webhook refuses", func() bool {
		out, _ := b.tryKubectl("create", "--dry-run=server", "-f", probe)
		return strings.Contains(out, "failed calling webhook")
	})
	b.applyAsPlanned([]string{webhook, service("guard"), deployment("guard")}, "patch deployments/guard").has("refuses the set's lock")
}

func plannedDatabase(annotations ...string) string {
	return strings.Replace(deployment("db", annotations...), "Deployment", "StatefulSet", 1)
}

func plannedStuckPod(b *bed) {
	b.kdag("apply", "--name", "set", b.file(hinted(plannedDatabase("kapp.k14s.io/disable-wait: "), "fail: image")))
	b.eventually("the pod is stuck", func() bool { return strings.Contains(b.get("pods", "{..waiting.reason}"), "Image") })
	b.applyAsPlanned([]string{plannedDatabase()}, "delete pods/db-0")
}

func plannedGrowth(b *bed) {
	provisioner := b.get("storageclasses", "{.items[0].provisioner}")
	b.create(object("storage.k8s.io/v1", "StorageClass", "planned", "allowVolumeExpansion: true\nprovisioner: "+provisioner, nil))
	db := func(size string) string {
		return withSpec(plannedDatabase("kdag.dev/replace: true"), "volumeClaimTemplates: [{metadata: {name: data}, "+
			"spec: {storageClassName: planned, accessModes: [ReadWriteOnce], resources: {requests: {storage: "+size+"}}}}]")
	}
	b.kdag("apply", "--name", "set", b.file(db("1Gi")))
	b.applyAsPlanned([]string{db("2Gi")}, "patch persistentvolumeclaims/data-db-0", "delete statefulsets/db")
}

func plannedHooks(b *bed) {
	hooks := []string{
		job("cleaned", "helm.sh/hook: pre-install,pre-upgrade", "helm.sh/hook-delete-policy: hook-succeeded"),
		configMap("lasting", "helm.sh/hook: pre-install,pre-upgrade"),
		configMap("farewell", "helm.sh/hook: pre-delete", "helm.sh/hook-delete-policy: hook-succeeded"),
	}
	b.applyAsPlanned(append(hooks, configMap("a")), "delete jobs/cleaned")
	hooks[1] = configMap("lasting", "helm.sh/hook: pre-install,pre-upgrade", "note: changed")
	b.applyAsPlanned(append(hooks, configMap("a"), configMap("b")), "delete jobs/cleaned", "patch configmaps/lasting")
	b.asPlanned("delete", nil, "patch configmaps/farewell", "delete configmaps/farewell")
}

func plannedReclaim(b *bed) {
	web := withSpec(deployment("web"), "replicas: 1")
	spec := "spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, minReplicas: 2, maxReplicas: 2}"
	b.kdag("apply", "--name", "set", b.file(web, object("autoscaling/v1", "HorizontalPodAutoscaler", "web", spec, nil)))
	b.eventually("the autoscaler has scaled", func() bool { return b.get("deployment/web", "{.spec.replicas}") == "2" })
	b.applyAsPlanned([]string{web}, "patch deployments/web", "delete horizontalpodautoscalers/web")
	b.wantField("deployment/web", "{.spec.replicas}", "1")
}

func plannedRemovals(b *bed) {
	b.applyAsPlanned([]string{configMap("a"), configMap("b"), configMap("kept", "kdag.dev/keep: true")}, "patch configmaps/b")
	b.applyAsPlanned([]string{configMap("a")}, "delete configmaps/b")
	b.asPlanned("delete", nil, "delete configmaps/a")

	b.applyAsPlanned([]string{configMap("c")}, "patch configmaps/c")
	var steps []shownStep
	start := time.Now()
	_, err := b.connect().Forget(b.Context(), executor.Options{Name: "set", Namespace: b.namespace, OnPlan: func(plan *planner.Plan) {
		for _, step := range plan.Steps {
			steps = append(steps, shownStep{step.ID, string(step.Action), step.Reason})
		}
	}})
	must(b.T, err)
	b.wantShown(steps, start, "patch configmaps/c")
}
