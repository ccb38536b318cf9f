package e2e

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"kdag.dev/kdag/internal/model/timing"
	"kdag.dev/kdag/internal/sandbox"
	"kdag.dev/kdag/internal/testing/long"
)

// In these cases the test plays the operator. Their kinds have fixed names, so each has a cluster of its own.

// operatorCase installs a case's CRD.
func operatorCase(t *testing.T, name string) *bed {
	long.Test(t)
	b := fresh(t).withCase("operators/" + name)
	b.kdag("apply", "crd.yaml")
	return b
}

// startDeploy starts an apply, and returns when it has written that generation of an object.
func (b *bed) startDeploy(object string, generation int, args ...string) *process {
	running := b.start(append([]string{"apply", "--name", "app", "--yes"}, args...)...)
	b.eventually(object+" is written", func() bool {
		got, _ := b.tryKubectl("get", object, "-o", "jsonpath={.metadata.generation}") // it may not exist yet
		return got == strconv.Itoa(generation)
	})
	return running
}

func (b *bed) reportAsOperator(object, status string) {
	b.kubectl("patch", object, "--subresource=status", "--field-manager=manager", "--type=merge", "-p", `{"status":`+status+"}")
}

func (b *bed) createAsOperator(owner, file string) {
	b.edit(file, "OWNER-UID", b.get(owner, "{.metadata.uid}"))
	b.kubectl("create", "--field-manager=manager", "-f", file)
}

func postgresStatus(phase string, ready int) string {
	return fmt.Sprintf(`{"phase":%q,"readyInstances":%d,"conditions":[{"type":"Ready","status":%q}]}`, phase, ready, []string{"False", "True"}[ready])
}

func rabbitStatus(generation int, reconciled string) string {
	return fmt.Sprintf(`{"observedGeneration":%d,"conditions":[{"type":"AllReplicasReady","status":"True"},{"type":"ClusterAvailable","status":"True"},`+
		`{"type":"ReconcileSuccess",%s}]}`, generation, cmp.Or(reconciled, `"status":"True"`))
}

const postgres, rabbit, healthyPostgres = "cluster/db", "rabbitmqcluster/bus", "Cluster in healthy state"

func TestLongCaseBadUpgradeReadyCNPG(t *testing.T) {
	b := operatorCase(t, "bad-upgrade-ready-cnpg")
	install := b.startDeploy(postgres, 1, "v1.yaml")
	b.createAsOperator(postgres, "old-pod.yaml")
	b.reportAsOperator(postgres, postgresStatus(healthyPostgres, 1))
	install.exits(0)
	upgrade := b.startDeploy(postgres, 2, "v2.yaml", "--fail-fast")
	b.reportAsOperator(postgres, `{"image":"example.com/postgres:17.5-typo"}`)
	b.reportAsOperator(postgres, postgresStatus("Upgrading cluster", 0))
	b.kubectl("delete", "pod", "db-1")
	b.createAsOperator(postgres, "new-pod.yaml")
	upgrade.exits(1).has("pod db-1 cannot get its image")
}

func TestLongCaseBadUpgradeReadyRabbitMQ(t *testing.T) {
	b := operatorCase(t, "bad-upgrade-ready-rabbitmq")
	install := b.startDeploy(rabbit, 1, "v1.yaml")
	b.createAsOperator(rabbit, "server.yaml")
	b.reportAsOperator(rabbit, rabbitStatus(1, ""))
	install.exits(0)
	upgrade := b.startDeploy(rabbit, 2, "v2.yaml", "--fail-fast")
	b.kubectl("patch", "sts/bus-server", "--field-manager=manager", "-p", `{"spec":{"template":{"metadata":{"annotations":{"sandbox.kdag.dev/fail":"image"}}}}}`)
	b.reportAsOperator(rabbit, rabbitStatus(2, ""))
	upgrade.exits(1).has("pod bus-server-0 cannot get its image")
	b.exits(1, "status", "--name", "app", "--exit-code").has("pod bus-server-0 cannot get its image")
	b.failsToDeploy("v2.yaml", "--fail-fast")
}

func TestLongCaseOwnedPodCauseNotShown(t *testing.T) {
	b := operatorCase(t, "owned-pod-cause-not-shown")
	install := b.startDeploy(postgres, 1, "app.yaml", "--fail-fast")
	b.reportAsOperator(postgres, postgresStatus("Setting up primary", 0))
	b.createAsOperator(postgres, "job.yaml")
	install.exits(1).has("Setting up primary", "cannot get its image")
}

func TestLongCaseRefusedChangeReadsAsUnseen(t *testing.T) {
	b := operatorCase(t, "refused-change-reads-as-unseen")
	install := b.startDeploy(rabbit, 1, "v1.yaml")
	b.reportAsOperator(rabbit, rabbitStatus(1, ""))
	install.exits(0)
	upgrade := b.startDeploy(rabbit, 2, "v2.yaml", "--fail-fast")
	b.reportAsOperator(rabbit, rabbitStatus(1, `"status":"False","reason":"UnsupportedOperation","message":"cannot shrink","lastTransitionTime":"`+
		time.Now().UTC().Format(time.RFC3339)+`"`))
	upgrade.exits(1).has("cannot shrink").lacks("timed out")
	b.exits(1, "status", "--name", "app", "--exit-code").has("cannot shrink")
}

func TestLongCaseRespelledQuantityConflicts(t *testing.T) {
	b := operatorCase(t, "respelled-quantity-conflicts")
	install := b.startDeploy(rabbit, 1, "v1.yaml")
	b.kubectl("patch", rabbit, "--field-manager=manager", "--type=merge", "-p", `{"spec":{"persistence":{"storage":"2Gi"},"resources":{"requests":{"cpu":"1"}}}}`)
	b.reportAsOperator(rabbit, rabbitStatus(2, ""))
	install.exits(0)
	b.kdag("status", "--name", "app", "--exit-code")
	b.deploy("v1.yaml")
	upgrade := b.startDeploy(rabbit, 3, "v2.yaml")
	b.reportAsOperator(rabbit, rabbitStatus(3, ""))
	upgrade.exits(0)
}

func TestLongCaseWokenClusterReadyAtOnce(t *testing.T) {
	b := operatorCase(t, "woken-cluster-ready-at-once")
	install := b.startDeploy(postgres, 1, "asleep.yaml")
	b.reportAsOperator(postgres, `{"phase":"`+healthyPostgres+`","instances":1,"conditions":[{"type":"Ready","status":"True"}]}`)
	install.exits(0)
	// The status stays that of the hibernated cluster, as it does until a slow operator reacts.
	b.exits(1, "apply", "--name", "app", "awake.yaml", "--timeout", "10s").has("0 of 1 instances are ready")
	b.reportAsOperator(postgres, postgresStatus(healthyPostgres, 1))
	b.deploy("awake.yaml")

	// A change to an annotation leaves the generation as it is, and the operator must still get its time to react.
	b.edit("awake.yaml", "{name: db}", "{name: db, annotations: {kubectl.kubernetes.io/restartedAt: today}}")
	b.deploy("awake.yaml")
	ended := time.Now()
	writes := b.audit().where(func(r sandbox.Request) bool { return r.Verb == "patch" && r.Resource == "clusters" })
	if waited := ended.Sub(writes[len(writes)-1].Received); waited < timing.Real.Quiet {
		t.Errorf("the apply ended %s after its write", waited)
	}
}

func TestLongCaseSlowOperatorExitsZero(t *testing.T) {
	long.Test(t)
	b := fresh(t).withCase("operators/slow-operator-exits-zero")
	b.failsToDeploy("app.yaml").has("no status after", "deployment/operator is ready")
	// The sandbox stands in for a real program.
	b.edit("app.yaml", "example.com/operator:1", "rabbitmqoperator/cluster-operator:2")
	b.deploy("app.yaml").lacks("nverified")
}

func TestCaseFailedUpdateLandsAndResetsImage(t *testing.T) {
	b := shared(t).in("failed-update").withCase("operators/failed-update-lands-and-resets-image", "brokers.example.com", "brokers.update.example.com",
		"group: example.com", "group: update.example.com", "example.com/v1", "update.example.com/v1")
	b.kdag("apply", "crd-4.yaml")
	b.deploy("v1.yaml")
	b.kdag("apply", "crd-5.yaml")
	probe := b.file(object("update.example.com/v1", "Broker", "probe", "spec: {cpu: '1'}", nil))
	b.eventually("the new default is served", func() bool {
		return strings.Contains(b.kubectl("create", "--dry-run=server", "-o", "yaml", "-f", probe), "broker:5")
	})
	b.failsToDeploy("v2.yaml").has("cpu must be spelled 500m")
	b.wantField("brokers.update.example.com/bus", "{.spec.image} {.spec.replicas}", "example.com/broker:4 1")
}

func TestLongCaseReadyBeforeMinReplicas(t *testing.T) {
	long.Test(t)
	b := shared(t).in("min-replicas").withCase("operators/ready-before-min-replicas", "start: 6s", "start: 1s")
	b.deploy("web")
	b.deploy("web", "--set", "min=4")
	b.wantField("deployment/web", "{.status.readyReplicas}", "4")
}

func TestCaseOperatorStartsBeforeItsCRDs(t *testing.T) {
	b := shared(t).in("operator-crds").withCase("operators/operator-starts-before-its-crds", "namespace: default", "namespace: operator-crds",
		"[example.com]", "[late.example.com]", "kindas", "widgets")
	b.deploy("operator.yaml", b.file(crd("late.example.com"))).lacks("warning")
	b.kdag("why", "operator.yaml", b.file(crd("late.example.com")), "deployment/operator").hasLine("operator-crd")
	b.inOrder(b.applied("customresourcedefinitions/widgets.late.example.com"), b.applied("deployments/operator"))
}

func TestALabelThatAControllerAddsToASelectorStays(t *testing.T) {
	long.Test(t)
	b := shared(t).in("selector-label")
	service := func(app string, port int) string {
		return b.file(fmt.Sprintf("{apiVersion: v1, kind: Service, metadata: {name: active}, spec: {selector: {app: %s}, ports: [{port: %d}]}}", app, port))
	}
	pin := func(hash string) {
		b.kubectl("patch", "service/active", "--field-manager=rollouts-controller", "--type=merge", "-p", `{"spec":{"selector":{"hash":"`+hash+`"}}}`)
	}
	b.kdag("apply", "--name", "app", service("web", 80))
	pin("one")
	b.kdag("status", "--name", "app", "--exit-code")
	b.kdag("apply", "--name", "app", service("web", 81))
	b.wantField("service/active", "{.spec.selector.hash} {.spec.ports[0].port}", "one 81")
	pin("two")
	b.kdag("apply", "--name", "app", service("shop", 81))
	b.wantField("service/active", "{.spec.selector}", `{"app":"shop"}`)
}

func TestAnEmptyMapThatAnOperatorDropsIsNoDrift(t *testing.T) {
	long.Test(t)
	b := shared(t).in("dropped-map")
	const group = "dropped-map.example.com"
	b.kdag("apply", "--name", "app", b.file(definition(group, "Widget"),
		object(group+"/v1", "Widget", "w", "spec: {size: 1, annotations: {}}", []string{"kdag.dev/ready: applied"})))
	b.kubectl("patch", "widgets."+group+"/w", "--field-manager=operator", "--type=merge", "-p", `{"spec":{"annotations":null}}`)
	b.kdag("status", "--name", "app", "--exit-code")
}

func TestLongASilentOperatorOutsideTheInputFailsItsResource(t *testing.T) {
	long.Test(t)
	b := shared(t).in("silent-outside")
	b.kdag("apply", "--name", "operator", b.operatorWith("leader-after=1h"))
	resource := b.file(widget(b.namespace+".example.com", "w"))
	for range 2 {
		b.exits(1, "apply", "--name", "app", resource).has("no status after", "deployment/operator is ready")
	}
}
