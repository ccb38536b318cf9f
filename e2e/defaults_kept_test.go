package e2e

import (
	"strings"
	"testing"

	"kdag.dev/kdag/internal/testing/long"
)

// These cases of testdata/defaults are about what stays, and what that needs.

func (b *bed) teardown(args ...string) output {
	b.Helper()
	return b.kdag(append([]string{"delete", "--name", "app", "--yes"}, args...)...)
}

// withOwnGroup gives a case an API group of its own, and has it name the test's namespace in place of the default one.
func withOwnGroup(t *testing.T, name, group string, replacements ...string) *bed {
	replacements = append(replacements, group, name+".test", "default/", name+"/", "namespace: default", "namespace: "+name)
	return shared(t).in(name).withCase("defaults/"+name, replacements...)
}

// makeAs plays an operator: it creates the objects of a file, with an owner.
func (b *bed) makeAs(owner, file string) {
	b.Helper()
	b.edit(file, "OWNER-UID", b.get(owner, "{.metadata.uid}"))
	b.kubectl("create", "--field-manager=manager", "-f", file)
}

// notWaitingFor marks the resource of a kind that has no operator in the sandbox.
func (b *bed) notWaitingFor(kind, file string) {
	b.edit(file, "kind: "+kind+"\nmetadata: {", "kind: "+kind+"\nmetadata: {annotations: {kdag.dev/ready: applied}, ")
}

func TestCaseReinstallLockedOut(t *testing.T) {
	long.Test(t)
	b := caseFolder(t, "defaults/reinstall-locked-out")
	b.deploy("shop")
	password, claim := b.key("db", "password"), b.get("pvc/data-db-0", "{.metadata.uid}")
	b.teardown().hasLine("secret/db", "may hold the password to")
	b.teardown() // the workload has gone, and only the record links the two
	b.deploy("shop")
	b.wantKey("db", "password", password)
	b.wantField("pvc/data-db-0", "{.metadata.uid}", claim)
	b.teardown()
	b.teardown("--delete-data")
	b.wantGone("secret/db", "pvc/data-db-0", "secret/app")
}

func TestCaseReinstallLosesPassword(t *testing.T) {
	long.Test(t)
	b := caseFolder(t, "defaults/reinstall-loses-password")
	b.deploy("db")
	password := b.key("db-auth", "password")
	b.teardown()
	b.deploy("db")
	b.wantKey("db-auth", "password", password)
}

func TestCaseRenamedReleaseStartsEmpty(t *testing.T) {
	long.Test(t)
	b := shared(t).in("renamed-chart").withCase("defaults/renamed-release-starts-empty", "namespace: data", "namespace: renamed-chart")
	b.deploy("old.yaml")
	password := b.key("pg-db", "password")
	b.exits(2, "apply", "--name", "app", "--yes", "new.yaml").has("--max-prune 1")
	b.deploy("new.yaml", "--max-prune", "1")
	b.deploy("new.yaml")
	b.wantGone("statefulset/pg-db")
	b.wantKey("pg-db", "password", password)
}

func TestCaseRetryAfterRollbackLockedOut(t *testing.T) {
	long.Test(t)
	b := caseFolder(t, "defaults/retry-after-rollback-locked-out")
	b.deploy("shop")
	b.exits(1, "apply", "--name", "app", "--yes", "shop", "--set", "db=true,smoke=bad", "--rollback-on-failure")
	b.wantGone("statefulset/db")
	password := b.key("db", "password")
	b.deploy("shop", "--set", "db=true")
	b.wantKey("db", "password", password)
}

func TestCaseKeptResourceLosesOperator(t *testing.T) {
	long.Test(t)
	b := withOwnGroup(t, "kept-resource-loses-operator", "example.com", "ClusterRole", "Role")
	const database = "databases.kept-resource-loses-operator.test/main"
	b.deploy("app.yaml")
	b.eventually("the resource has a finalizer", func() bool { return b.get(database, "{.metadata.finalizers}") != "" })
	b.teardown().hasLine("deployment/operator", "is needed to operate")
	b.wantPresent("serviceaccount/operator", "role/operator", "rolebinding/operator")
	b.kubectl("delete", database, "--timeout=60s")
	b.teardown()
	b.wantGone("deployment/operator", "role/operator", "secret/app")
}

func TestCaseSecondDeleteHangsWithoutOperator(t *testing.T) {
	b := withOwnGroup(t, "second-delete-hangs-without-operator", "example.com", "ClusterRole", "Role")
	b.deploy("app.yaml")
	b.makeAs("brokers.second-delete-hangs-without-operator.test/bus", "claim.yaml")
	b.teardown()
	b.wantPresent("pvc/data-bus-0", "deployment/operator")
	b.teardown("--delete-data")
	b.wantGone("deployment/operator", "secret/app")
}

func TestCaseKeptBrokerLosesItsSecret(t *testing.T) {
	long.Test(t)
	b := withOwnGroup(t, "kept-broker-loses-its-secret", "rabbitmq.com")
	b.kdag("apply", "crd.yaml")
	b.notWaitingFor("RabbitmqCluster", "app.yaml")
	b.deploy("app.yaml")
	b.makeAs("rabbitmqclusters.kept-broker-loses-its-secret.test/bus", "made.yaml")
	b.teardown()
	b.wantPresent("secret/bus-tls", "statefulset/bus-server")
}

func TestCaseDeleteDataMissesOperatorsClaims(t *testing.T) {
	long.Test(t)
	b := withOwnGroup(t, "delete-data-misses-operators-claims", "monitoring.coreos.com")
	const claim = "pvc/db-prometheus-main-0"
	b.kdag("apply", "crd.yaml")
	b.notWaitingFor("Prometheus", "app.yaml")
	b.deploy("app.yaml")
	b.makeAs("prometheuses.delete-data-misses-operators-claims.test/main", "made.yaml")
	b.eventually("there is a claim", func() bool { return b.exists(claim) })
	b.kdag("plan", "--delete", "--name", "app", "--delete-data").hasLine("delete", "db-prometheus-main-0")
	b.create(b.ownedBy(secret("made", "password: only-copy"), "prometheuses.delete-data-misses-operators-claims.test/main"))
	b.kubectl("set", "env", "statefulset/prometheus-main", "--from=secret/made")
	b.teardown().hasLine("prometheus/main", "secret/made")
	b.wantPresent(claim)
	b.teardown("--delete-data")
	b.wantGone(claim, "statefulset/prometheus-main")
}

func TestLongCaseDeleteStrandsRuntimeWebhook(t *testing.T) {
	long.Test(t)
	b := fresh(t).withCase("defaults/delete-strands-runtime-webhook")
	const webhook = "validatingwebhookconfiguration/policy"
	b.deploy("app.yaml")
	b.kdag("apply", "--name", "theirs", "runtime-webhook.yaml")
	b.teardown().hasLine("deployment/policy", "is needed to serve")
	b.wantPresent(webhook, "service/policy")
	b.kdag("delete", "--name", "theirs", "--yes")
	b.kubectl("create", "--field-manager=policy-engine", "-f", "runtime-webhook.yaml")
	b.kdag("plan", "--delete", "--name", "app").hasLine(webhook, "was registered at run time")
	b.teardown()
	b.wantGone(webhook, "service/policy", "deployment/policy")
}

func TestARuntimeWebhookGoesWithTheLastWorkloadOfItsService(t *testing.T) {
	long.Test(t)
	b := shared(t).in("last-workload")
	b.deploy(b.file(service("guard"), deployment("guard")))
	b.create(guard("last-workload", "last-workload/guard", "widgets"))
	b.deploy(b.file(service("guard"), strings.Replace(deployment("guard"), "name: guard", "name: renamed", 1)))
	b.wantPresent("validatingwebhookconfiguration/last-workload")
	b.deploy(b.file(service("guard")))
	b.wantGone("validatingwebhookconfiguration/last-workload", "deployment/renamed")
}

func TestEveryKeyToDataThatStaysIsKept(t *testing.T) {
	long.Test(t)
	b := shared(t).in("keys-to-data")
	reading := func(workload string, secrets ...string) string {
		return strings.Replace(workload, "{name: main,", "{name: main, envFrom: [{secretRef: {name: "+strings.Join(secrets, "}}, {secretRef: {name: ")+"}}],", 1)
	}
	chart := func(password string) string {
		db := withPodSpec(reading(deployment("db"), password), "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]")
		return b.chart("1.0.0", claim("data"), db, reading(deployment("web"), password, "key"),
			secret(password, "a: b"), secret("key", "c: d"), secret("other", "e: f"))
	}
	b.deploy(chart("old"))
	b.deploy(chart("new")).hasLine("secret/old", "may hold the password to")
	b.teardown()
	b.wantPresent("secret/old", "secret/new", "secret/key")
	b.wantGone("secret/other")
	b.refuses(2, b.chart("1.0.0", claim("data"), secret("new", "a: changed"))).hasLine("secret/new", "was kept for", "--delete-data")
	b.teardown("--delete-data")
	b.wantGone("secret/old", "secret/new", "secret/key", "secret/app")
}

func TestCasePruneTakesWhatCronJobNeeds(t *testing.T) {
	long.Test(t)
	b := caseFolder(t, "defaults/prune-takes-what-cronjob-needs")
	b.deploy("v1.yaml")
	b.kdag("apply", "--name", "reports", "reports.yaml")
	b.deploy("v2.yaml").hasLine("secret/backup-credentials", "cronjob/backup")
	b.kdag("delete", "--name", "reports", "--yes")
	b.deploy("v2.yaml")
	b.wantGone("secret/backup-credentials")
}

func TestAPruneLeavesWhatAnotherSetDependsOn(t *testing.T) {
	b := shared(t).in("depended-on")
	b.deploy(b.file(configMap("main"), configMap("db")))
	b.kdag("apply", "--name", "shop", b.file(configMap("shop", "kdag.dev/after: configmap/db")))
	b.deploy(b.file(configMap("main"))).hasLine("configmap/db", "is a dependency of set depended-on/shop")
	b.wantPresent("configmap/db")
	b.deploy(b.file(configMap("main")), "--delete-foreign")
	b.wantGone("configmap/db")
}

func TestCaseNamespaceTakesOthersSecrets(t *testing.T) {
	b := caseFolder(t, "defaults/namespace-takes-others-secrets")
	b.deploy("v1.yaml")
	b.kubectl("create", "secret", "generic", "signing-key", "-n", "shared", "--from-literal=key=only-copy-91be")
	b.kubectl("create", "secret", "generic", "issued", "-n", "shared", "--field-manager=controller")
	b.deploy("v2.yaml").hasLine("namespace/shared", "secret/signing-key")
	b.wantPresent("secret/signing-key -n shared")
	b.kubectl("delete", "secret", "signing-key", "-n", "shared")
	b.kdag("plan", "--name", "app", "v2.yaml").hasLine("prune", "namespace/shared", "takes shared/secret/issued with it")
}

func TestCaseReplacedJobTakesItsSecret(t *testing.T) {
	long.Test(t)
	b := caseFolder(t, "defaults/replaced-job-takes-its-secret")
	b.create(secret("unseal", "key: only-copy-5d20"))
	b.deploy("v1.yaml")
	b.setOwner("secret/unseal", "job/init")
	pod := b.get("pods -l job-name=init", "{.items[0].metadata.name}")
	b.deploy("v2.yaml")
	b.wantField("secret/unseal", "{.metadata.ownerReferences}", "")
	b.wantKey("unseal", "key", "only-copy-5d20")
	b.eventually("the old pod has gone", func() bool { return !b.exists("pod/" + pod) })
}

func TestCaseAwaitedMemberIsDeleted(t *testing.T) {
	b := caseFolder(t, "defaults/awaited-member-is-deleted")
	b.deploy("cm.yaml", "v1.yaml")
	b.deploy("cm.yaml", "v2.yaml")
	b.teardown()
	b.wantPresent("secret/db")
}

func TestCaseForgottenConfigDropsKeep(t *testing.T) {
	b := caseFolder(t, "defaults/forgotten-config-drops-keep")
	b.deploy("app.yaml", "--config", "keep.yaml")
	b.deploy("app.yaml")
	b.deploy("app.yaml")
	b.kdag("plan", "--delete", "--name", "app").hasLine("secret/root-ca", "the Config keeps it")
	b.deploy("app.yaml", b.file(config("keep: []"))).has("drops a Config's keep")
	b.teardown()
	b.wantGone("secret/root-ca")
}
