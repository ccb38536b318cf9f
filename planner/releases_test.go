package planner_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"kdag.dev/kdag/internal/model/rules"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// release loads documents as the objects of a chart, installed in the default namespace.
func release(t *testing.T, r object.Release, documents ...string) []*object.Object {
	r.Namespace, r.Digest, r.Revision, r.Source = "default", "digest", max(r.Revision, 1), object.Source{File: "helmfile.yaml", Line: 1}
	objects := load(t, documents...)
	for _, o := range objects {
		o.Release, o.FromCRDs = &r, o.ID.Kind == "CustomResourceDefinition"
		for _, hook := range o.SameIDHooks {
			hook.Release = &r
		}
	}
	return objects
}

func hookJob(name, phases string, more ...string) string {
	return workload("Job "+name+", annotations: {helm.sh/hook: '"+phases+"', "+strings.Join(more, ", ")+"}", "")
}

func planOf(
	t *testing.T, makePlan func([]*object.Object, planner.Options) (*planner.Plan, error), options planner.Options, releases ...[]*object.Object,
) *planner.Plan {
	t.Helper()
	plan, err := makePlan(slices.Concat(releases...), options)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func stepOf(t *testing.T, plan *planner.Plan, name string) planner.Step {
	t.Helper()
	i := slices.IndexFunc(plan.Steps, func(s planner.Step) bool { return s.ID.Name == name })
	if i < 0 {
		t.Fatalf("the plan has no step %s", name)
	}
	return plan.Steps[i]
}

func TestPhasesOrderOnlyTheirOwnRelease(t *testing.T) {
	plan := planOf(t, planner.Apply, planner.Options{}, load(t, doc("ConfigMap plain")),
		release(t, object.Release{Name: "a"}, widgets(""), hookJob("a-pre", "pre-install", "helm.sh/hook-weight: '5'"), doc("ConfigMap a")),
		release(t, object.Release{Name: "b"}, doc("ConfigMap b"), hookJob("b-post", "post-install")))
	wantEdges(t, plan, "job/a-pre > CRDs of a", "configmap/a > pre-install hooks (weight 5) of a", "job/b-post > main objects of b",
		"!configmap/b >", "!configmap/plain >", "!main objects of b > configmap/a")
}

func TestEachReleaseHasItsOwnHooks(t *testing.T) {
	both := func(name string, revision int) []*object.Object {
		return release(t, object.Release{Name: name, Revision: revision}, hookJob(name+"-install", "pre-install"), hookJob(name+"-upgrade", "pre-upgrade"))
	}
	plan := planOf(t, planner.Apply, planner.Options{}.WithFacts(rules.Facts{ReleaseHooks: map[string]string{"default/same": "none"}}),
		both("new", 1), both("old", 2), both("same", 2))
	wantSteps(t, plan, "apply job/new-install", "apply job/old-upgrade")
}

func TestRenderedReleasesAreScopesToo(t *testing.T) {
	from := func(chart, document string) string { return "# Source: " + chart + "/templates/a.yaml\n" + document }
	plan := mustPlan(t, planner.Apply, from("a", doc("ConfigMap a")), from("a", hookJob("a", "pre-install")), from("b", doc("ConfigMap b")))
	wantEdges(t, plan, "configmap/a > pre-install hooks of a", "!configmap/b >")
}

func TestHelmHooksOfOneWeightRunByNameAndOnlyJobsAreAwaited(t *testing.T) {
	plan := mustPlan(t, planner.Apply, hookJob("2-migrate", "pre-install"), hookJob("1-create", "pre-install"),
		marked("Widget 0-secret", "helm.sh/hook: pre-install"), doc("ConfigMap store"))
	wantEdges(t, plan, "job/2-migrate > job/1-create wave ready", "job/1-create > widget/0-secret wave applied",
		"pre-install wave 0 > widget/0-secret wave applied", "pre-install wave 0 > job/1-create wave ready")
}

func TestAChartsMalformedHooksMeanWhatTheyDoToHelm(t *testing.T) {
	plan := planOf(t, planner.Apply, planner.Options{}, release(t, object.Release{Name: "a"},
		hookJob("odd", "Pre-Install", "helm.sh/hook-weight: '1.5'", "helm.sh/hook-delete-policy: 'Hook-Succeeded,never'", "argocd.argoproj.io/hook: PostSync"),
		hookJob("old", "crd-install,pre-install"), hookJob("empty", "")))
	wantSteps(t, plan, "apply job/odd")
	if got, want := *plan.Steps[0].Handling.Hook, (planner.Hook{Phase: "pre-install", DeleteOnSuccess: true}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestNeeds(t *testing.T) {
	db := release(t, object.Release{Name: "db"}, workload("Deployment db", ""), doc("Widget default/monitor"), webhook("Validating", "v", "secrets", notSystem))
	app := release(t, object.Release{Name: "app", Needs: []string{"default/db"}}, widgets(""), backend("v", ""), hookJob("migrate", "pre-install"))
	plan := planOf(t, planner.Apply, planner.Options{}, db, app)
	wantEdges(t, plan, "job/migrate > release db needs ready", "release db > deployment/db needs ready",
		"!release db > widget/monitor", "!release db > validating/v", "validating/v > service/v webhook-service")
	if len(plan.Findings) > 0 {
		t.Error(plan.Findings)
	}
	wantEdges(t, planOf(t, planner.Delete, planner.Options{}, db, app), "deployment/db > releases that need db", "releases that need db > deployment/v")
}

func TestCheckNotesANeedThatIsInferred(t *testing.T) {
	findings, err := planner.Check(slices.Concat(release(t, object.Release{Name: "crds"}, widgets("")),
		release(t, object.Release{Name: "app", Needs: []string{"default/crds"}}, doc("Widget default/w"))), "default", planner.Options{})
	if got := codes(findings); err != nil || got != "note inferred-need" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestAChartsCRDsAreKept(t *testing.T) {
	wantSteps(t, planOf(t, planner.Delete, planner.Options{}, release(t, object.Release{Name: "a"}, widgets(""))), "keep crd/widgets.example.com")
}

func TestAJobWaitsForAServiceThatItNames(t *testing.T) {
	for container, waits := range map[string]bool{
		"env: [{name: DB_HOST, value: db}]":                  true,
		"env: [{name: URL, value: 'postgres://u:p@db/app'}]": true,
		"args: [--target, 'db:5432']":                        true,
		"command: [psql, -h, db]":                            true,
		"args: [db-0.db.system.svc.cluster.local]":           true,
		"args: [db.system]":                                  true,
		"envFrom: [{secretRef: {name: url}}]":                true,
		"args: [db, migrate]":                                false,
		"env: [{name: HOST, value: db.other}]":               false,
		"env: [{name: HOST, value: db-replica}]":             false,
	} {
		plan := mustPlan(t, planner.Apply, backend("db", ""), doc("Secret system/url", "data: {url: ZGI6NTQzMg==}"),
			doc("Job system/migrate", "spec: {template: {spec: {containers: [{name: c, image: i, "+container+"}]}}}"))
		if slices.ContainsFunc(plan.Edges, func(e planner.Edge) bool { return e.Rule == "job-service" && e.To.Kind == "Deployment" && !e.Hard }) != waits {
			t.Errorf("%s: want a wait: %t", container, waits)
		}
	}
	wantEdges(t, mustPlan(t, planner.Apply, backend("db", ""), grant("certgen", "", "secrets", "create"),
		doc("Job system/certgen", "spec: {template: {spec: {serviceAccountName: certgen, containers: [{name: c, image: i, args: [--host=db]}]}}}")),
		"!job/certgen > deployment/db")
}

func TestAConfigSetsHandlingBySelector(t *testing.T) {
	plan := planOf(t, planner.Apply, planner.Options{}, release(t, object.Release{Name: "a", NoWait: true}, doc("Secret once"), workload("Deployment web", "")),
		load(t, doc("Config c", "createOnly: [{kind: Secret}]", "replace: [{release: a, kind: Deployment}]",
			"ignoreFields: [{objects: {name: web}, fields: [spec.replicas]}]")))
	for name, want := range map[string]planner.Handling{
		"once": {NoWait: true, CreateOnly: true},
		"web":  {NoWait: true, Replace: true, Yield: [][]string{{"spec", "replicas"}}},
	} {
		if got := stepOf(t, plan, name).Handling; !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}

func TestDeleteHooksFollowNeedsInReverse(t *testing.T) {
	withHooks := func(name string, needs ...string) []*object.Object {
		return release(t, object.Release{Name: name, Needs: needs}, doc("ConfigMap "+name),
			hookJob(name+"-backup", "pre-delete"), hookJob(name+"-cleanup", "post-delete"))
	}
	between := release(t, object.Release{Name: "api", Needs: []string{"default/db"}}, doc("ConfigMap api"))
	plan := planOf(t, planner.Delete, planner.Options{}, withHooks("db"), between, withHooks("app", "default/api"))
	order := []string{"app-backup", "db-backup", "app", "app-cleanup", "api", "db", "db-cleanup"}
	for i, name := range order[1:] {
		if stepOf(t, plan, name).Level <= stepOf(t, plan, order[i]).Level {
			t.Errorf("%s does not follow %s", name, order[i])
		}
	}
	if len(plan.Findings) > 0 {
		t.Error(plan.Findings)
	}
}

func TestWhatAPreHookNeedsComesFirstOnlyInAnInstall(t *testing.T) {
	documents := []string{doc("Secret db"),
		workload("Job migrate, annotations: {helm.sh/hook: 'pre-install,pre-upgrade'}", "volumes: [{name: v, secret: {secretName: db}}]")}
	for revision, first := range map[int]string{1: "db", 2: "migrate"} {
		plan := planOf(t, planner.Apply, planner.Options{}, release(t, object.Release{Name: "a", Revision: revision}, documents...))
		earliest := slices.MinFunc(plan.Steps, func(a, b planner.Step) int { return a.Level - b.Level })
		if len(plan.Findings) > 0 || earliest.ID.Name != first {
			t.Errorf("revision %d begins with %s, and has the findings %v", revision, earliest.ID, plan.Findings)
		}
	}
}

func TestADaemonSetThatNeedsAWebhooksReleaseIsNoPartOfItsBackend(t *testing.T) {
	webhook := "apiVersion: admissionregistration.k8s.io/v1\nkind: ValidatingWebhookConfiguration\nmetadata: {name: guard}\n" +
		"webhooks: [{name: a.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {service: {name: guard, namespace: default}}," +
		" rules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}]"
	service := "apiVersion: v1\nkind: Service\nmetadata: {name: guard}\nspec: {selector: {app: guard}, ports: [{port: 443}]}"
	objects := slices.Concat(release(t, object.Release{Name: "guard", Namespace: "default"}, webhook, service, workload("Deployment guard", "")),
		release(t, object.Release{Name: "ingress", Namespace: "default", Needs: []string{"default/guard"}}, workload("DaemonSet ingress", "hostNetwork: true")))
	if plan := planOf(t, planner.Apply, planner.Options{}, objects); len(plan.Findings) > 0 {
		t.Errorf("got %v", plan.Findings)
	}
}
