package e2e

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"kdag.dev/kdag/internal/sandbox"
	"kdag.dev/kdag/internal/testing/corpus"
	"kdag.dev/kdag/internal/testing/long"
)

// These cases of testdata/defaults are about overwrites, and about runs that must not start.

// refuses checks that an apply of the set app exits with a code, and has written nothing at all.
func (b *bed) refuses(code int, args ...string) (out output) {
	b.Helper()
	start := time.Now()
	out = b.exits(code, append([]string{"apply", "--name", "app", "--yes"}, args...)...)
	b.wantNone("writes", b.audit().since(start).in(b.namespace).writes())
	return out
}

// createOnceServed waits out the moment in which a new CRD has no route.
func (b *bed) createOnceServed(file string) {
	b.eventually("the kind is served", func() bool { _, err := b.tryKubectl("create", "-f", file); return err == nil })
}

func TestCaseChartCRDsDowngrade(t *testing.T) {
	long.Test(t)
	b := withOwnGroup(t, "chart-crds-downgrade", "example.com")
	b.kubectl("apply", "-f", "crd-new.yaml")
	b.createOnceServed("backup.yaml")
	b.deploy("operator").hasLine("stays as it is", ".spec.encryptionKeyRef")
	b.wantField("backups.chart-crds-downgrade.test/nightly", "{.spec.encryptionKeyRef}", "vault-7")
	b.kdag("status", "--name", "app").lacks("taken")

	// The same copy, from a plain file, is refused while a stored object has the field.
	older := "operator/crds/backup.yaml"
	b.exits(2, "apply", older).hasLine("drops the field .spec.encryptionKeyRef", "backup/nightly", "--delete-data")
}

func TestCaseChartDowngradesSharedCRD(t *testing.T) {
	long.Test(t)
	b := withOwnGroup(t, "chart-downgrades-shared-crd", "watch.example.com")
	b.kubectl("apply", "--server-side", "-f", "crd.yaml")
	b.createOnceServed("scrape.yaml")
	b.deploy("logs")
	b.wantField("scrapes.chart-downgrades-shared-crd.test/billing", "{.spec.token}", "billing-token")
	b.exits(2, "apply", "logs/crds/scrapes.yaml")
	b.kdag("apply", "logs/crds/scrapes.yaml", "--delete-data")
}

func TestCaseSecondInstallRefusedForCRDs(t *testing.T) {
	long.Test(t)
	b := withOwnGroup(t, "second-install-refused-for-crds", "db.example.com")
	const crd = "crd/rings.second-install-refused-for-crds.test"
	b.create(namespace("second-team"))
	b.deploy("operator")
	generation := b.get(crd, "{.metadata.generation} {.metadata.labels}")
	b.deploy("operator", "-n", "second-team")
	b.deploy("operator").lacks("updated")
	b.wantField(crd, "{.metadata.generation} {.metadata.labels}", generation)
}

func TestCaseSubchartsBundleSameCRD(t *testing.T) {
	b := withOwnGroup(t, "subcharts-bundle-same-crd", "watch.example.com")
	b.deploy("stack")
	b.wantPresent("crd/scrapes.subcharts-bundle-same-crd.test")
}

func TestCaseFirstApplyDropsSecretKeys(t *testing.T) {
	b := caseFolder(t, "defaults/first-apply-drops-secret-keys")
	b.kubectl("create", "secret", "generic", "app-env", "--from-literal=LOG_LEVEL=info", "--from-literal=MASTER_KEY=only-copy-4f9a1c")
	b.deploy("app.yaml").has("leaves .data.MASTER_KEY")
	b.deploy("app.yaml")
	b.wantKey("app-env", "MASTER_KEY", "only-copy-4f9a1c")
}

func TestAChartDoesNotOverwriteSomeonesSecret(t *testing.T) {
	b := shared(t).in("someones-secret")
	b.create(secret("db", "password: only-copy"))
	chart := b.chart("1.0.0", secret("db", "password: changeme"))
	b.refuses(2, chart).hasLine("secret/db", "would overwrite its password", "--adopt")
	b.deploy(chart, "--adopt")
	b.wantKey("db", "password", "changeme")
}

func TestCaseCreateOnlyMemberPrunedAfterMove(t *testing.T) {
	b := caseFolder(t, "defaults/create-only-member-pruned-after-move")
	b.kdag("apply", "--name", "first", "cm.yaml", "secret.yaml")
	b.refuses(2, "secret.yaml").has("--adopt")
	b.deploy("secret.yaml", "--adopt")
	b.kdag("apply", "--name", "first", "--yes", "cm.yaml")
	b.wantPresent("secret/db")
}

func TestCaseMigrationBeforeRefusedUpgrade(t *testing.T) {
	b := caseFolder(t, "defaults/migration-before-refused-upgrade")
	b.deploy("shop")
	b.refuses(1, "shop", "--set", "tag=2,label=web-v2").has("deployment/web", "immutable", "--skip-dry-run")
	b.exits(1, "apply", "--name", "app", "shop", "--set", "tag=2,label=web-v2", "--skip-dry-run")
	b.wantPresent("job/migrate")
}

func TestCaseRefusedStatefulSetEmptiesItsService(t *testing.T) {
	b := caseFolder(t, "defaults/refused-statefulset-empties-its-service")
	b.deploy("v1.yaml")
	b.refuses(1, "v2.yaml").has("statefulset/web")
}

func TestARefusedUpdateShowsOnlyWhatTheManifestChanges(t *testing.T) {
	b := shared(t).in("refused-diff")
	sized := func(size string) string {
		return b.file(object("apps/v1", "StatefulSet", "db", `spec:
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      hostNetwork: false
      containers: [{name: main, image: db, ports: [{containerPort: 5432}], resources: {requests: {cpu: 0.5, memory: 1024Mi}}}]
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: `+size+`}}}}]`, nil))
	}
	b.deploy(sized("8Gi"))
	out := b.exits(1, "plan", "--name", "app", "--diff", sized("16Gi")).has("the manifest changes spec.volumeClaimTemplates)", "replace in a Config")
	if changed := regexp.MustCompile(`(?m)^[-+] .*`).FindAllString(out.stdout, -1); len(changed) != 2 {
		t.Errorf("the diff changes %q", changed)
	}
}

func TestDryRunsAreOnlyForAnUpgrade(t *testing.T) {
	b := shared(t).in("dry-runs")
	dryRuns := func(documents ...string) int {
		start := time.Now()
		b.deploy(b.file(documents...))
		return len(b.audit().since(start).in(b.namespace).where(func(r sandbox.Request) bool { return r.DryRun }))
	}
	install, unchanged := dryRuns(configMap("a"), configMap("b")), dryRuns(configMap("a"), configMap("b"))
	if upgrade := dryRuns(configMap("a"), configMap("b", "new: value")); install != 0 || unchanged != 0 || upgrade != 1 {
		t.Errorf("an install made %d dry runs, an unchanged apply %d, and an upgrade of one object %d", install, unchanged, upgrade)
	}
}

func TestCaseStuckJobBlocksFix(t *testing.T) {
	long.Test(t)
	b := caseFolder(t, "defaults/stuck-job-blocks-fix")
	b.deploy("seed")
	b.exits(1, "apply", "--name", "app", "seed", "--set", "tag=typo", "--fail-fast")
	b.deploy("seed", "--set", "tag=2")
	b.wantField("job/seed", "{..image}", "example.com/seed:2")
}

func TestCaseOtherEnvironmentPrunes(t *testing.T) {
	long.Test(t)
	corpus.Program(t, "helmfile")
	b := shared(t).in("other-environment").withCase("defaults/other-environment-prunes", "namespace: shop", "namespace: other-environment")
	b.deploy("-e", "prod", "helmfile.yaml.gotmpl")
	b.refuses(2, "helmfile.yaml.gotmpl").has("-e prod", "--change-environment")
	b.deploy("helmfile.yaml.gotmpl", "--change-environment")
	b.wantPresent("statefulset/db") // its condition is false
	b.refuses(2, "-e", "prod", "helmfile.yaml.gotmpl")
}

func TestCaseWrongInputPrunesSmallSet(t *testing.T) {
	b := caseFolder(t, "defaults/wrong-input-prunes-small-set")
	b.deploy("billing.yaml")
	b.refuses(2, "blog.yaml").has("has none of the objects", "--max-prune")
}

func TestTheOnlyMemberOfASetMayBeRenamedUnlessItHoldsData(t *testing.T) {
	b := shared(t).in("only-member")
	b.kdag("apply", "--name", "settings", b.file(configMap("old")))
	b.kdag("apply", "--name", "settings", "--yes", b.file(configMap("new")))
	b.deploy(b.file(claim("old")))
	b.refuses(2, "--delete-data", b.file(claim("new"))).has("has none of the objects")
}

func TestAReleaseDoesNotMoveToAnotherNamespace(t *testing.T) {
	b := shared(t).in("moving")
	chart := b.chart("1.0.0", greeting)
	b.deploy(b.helmfile(chart, "a", "b"))
	releases := "releases: [{chart: " + chart + ", name: a, namespace: moving}, {chart: " + chart + ", name: b, namespace: moved}]"
	moved := filepath.Join(b.tree(map[string]string{"helmfile.yaml": releases}), "helmfile.yaml")
	b.refuses(2, moved).has("release b is in namespace moving", "--max-prune 1")
	b.deploy(moved, "--max-prune", "1")
	b.wantGone("configmap/b")
}

func TestCaseForgottenNameWritesOverSet(t *testing.T) {
	b := caseFolder(t, "defaults/forgotten-name-writes-over-set")
	b.deploy("v1.yaml")
	b.kubectl("delete", "job", "seed")
	b.exits(2, "apply", "--yes", "v2.yaml").hasLine("deployment/web", "/app", "--name")
	b.wantGone("job/seed")
}

func TestCaseDeleteOfWrongNamespaceSucceeds(t *testing.T) {
	b := caseFolder(t, "defaults/delete-of-wrong-namespace-succeeds")
	b.kdag("apply", "--name", "far-away", "app.yaml")
	b.exits(2, "delete", "--name", "far-away", "--yes", "-n", "default").has("--name " + b.namespace + "/far-away")
	b.kdag("delete", "--name", "default/far-away", "--yes")
	b.wantPresent("deployment/web")
}

func TestCaseHistoryFillsSecretQuota(t *testing.T) {
	b := caseFolder(t, "defaults/history-fills-secret-quota")
	b.limitSecrets(b.namespace, 4)
	for i := range 3 {
		b.deploy(b.file(configMap("main", fmt.Sprintf("version: v%d", i))))
	}
	b.deploy(b.file(configMap("main", "version: v2")), "secret.yaml").has("the oldest revision of the set is dropped")
	b.kdag("render", "--name", "app", "--revision", "3").has("version: v2")
}

func TestCaseFluxReconcileDisabledIsApplied(t *testing.T) {
	b := caseFolder(t, "defaults/flux-reconcile-disabled-is-applied")
	b.deploy("plain.yaml")
	b.kubectl("patch", "configmap", "flags", "-p", `{"data": {"payments": "off-during-incident"}}`)
	b.deploy("marked.yaml")
	b.kubectl("annotate", "configmap", "flags", "kustomize.toolkit.fluxcd.io/reconcile=disabled")
	b.deploy("plain.yaml").has("stays as it is")
	b.wantField("configmap/flags", "{.data.payments}", "off-during-incident")
}

func TestCasesOfAnnotationsThatCannotBeHonoured(t *testing.T) {
	b := shared(t).in("unhonoured")
	for file, annotation := range map[string]string{
		"kapp-versioned-leaves-old-pods/v1.yaml":    "kapp.k14s.io/versioned",
		"kpt-mutation-placeholder-applied/app.yaml": "apply-time-mutation",
		"werf-skip-create-is-created/app.yaml":      "werf.io/",
	} {
		b.withCase("defaults").refuses(2, file).has(file+":", annotation)
	}
}

func TestCasePlanHidesServerWarnings(t *testing.T) {
	b := caseFolder(t, "defaults/plan-hides-server-warnings")
	b.kubectl("label", "namespace", b.namespace, "pod-security.kubernetes.io/warn=restricted")
	b.kdag("plan", "--name", "web", "--diff", "web.yaml").hasLine("deployment/web", "PodSecurity")
}

func TestCaseGeneratedNumberKeyNotNamed(t *testing.T) {
	caseFolder(t, "defaults/generated-number-key-not-named").kdag("render", "app").has(`"9000": default/web:80`)
}

func TestCaseKfDefArchiveReadsLocalFiles(t *testing.T) {
	b := caseFolder(t, "defaults/kfdef-archive-reads-local-files")
	private := filepath.Join(b.tree(map[string]string{"credentials": "local-file-content"}), "credentials")
	repo := b.tree(map[string]string{"repo/app/kustomization.yaml": "configMapGenerator: [{name: settings, files: [" + private + "]}]"})
	must(t, exec.CommandContext(t.Context(), "tar", "-C", repo, "-czf", filepath.Join(b.workDir, "manifests.tar.gz"), "repo").Run())
	b.exits(2, "render", "kfdef.yaml").has("outside the KfDef's repos").lacks("local-file-content")
	b.kdag("render", "kfdef.yaml", "--load-restrictor", "LoadRestrictionsNone").has("local-file-content")
}
