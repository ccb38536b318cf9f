package e2e

import (
	"fmt"
	"strings"
	"testing"

	"kdag.dev/kdag/internal/testing/long"
)

// setOwner gives a live object an owner, as a controller would.
func (b *bed) setOwner(object, owner string) {
	b.Helper()
	reference := b.get(owner, "apiVersion: {.apiVersion}, kind: {.kind}, name: {.metadata.name}, uid: {.metadata.uid}")
	b.kubectl("patch", object, "--type=merge", "--field-manager=operator", "-p", "metadata: {ownerReferences: [{"+reference+"}]}")
}

// establish makes a group's CRD as someone other than kdag.
func (b *bed) establish(group string) {
	b.Helper()
	b.create(crd(group))
	b.eventually("the kind is served", func() bool { _, err := b.tryKubectl("get", "widgets."+group); return err == nil })
}

// gated keeps a workload's pods from starting until there is a Secret named gate.
func gated(workload string) string {
	return withPodSpec(hinted(workload, "assume: 'false'"), "volumes: [{name: gate, secret: {secretName: gate}}]")
}

func TestTheOwnerOfAKeptObjectStays(t *testing.T) {
	long.Test(t)
	b := shared(t).in("owner-of-marked")
	b.kdag("apply", "--name", "set", b.file(deployment("web"), configMap("other")))
	b.create(b.ownedBy(annotatedSecret("db", keepMark), "deployment/web"))
	b.kdag("delete", "--name", "set", "--yes", "--delete-data", "--delete-foreign").hasLine("deployment/web", "secret/db")
	b.wantPresent("deployment/web", "secret/db")
	b.wantGone("configmap/other")
}

func TestTheAccountOfAKeptTokenStays(t *testing.T) {
	b := shared(t).in("account-of-marked")
	token := object("v1", "Secret", "token", "type: kubernetes.io/service-account-token", []string{"kubernetes.io/service-account.name: ci", keepMark})
	b.kdag("apply", "--name", "set", b.file(object("v1", "ServiceAccount", "ci", "", nil), token))
	b.kdag("delete", "--name", "set", "--yes").hasLine("serviceaccount/ci", "secret/token")
	b.wantPresent("serviceaccount/ci", "secret/token")
}

func TestTheOwnerOfAKeptObjectIsNotReplaced(t *testing.T) {
	b := shared(t).in("replace-owner")
	web, db := deployment("web", "kdag.dev/replace: true"), annotatedSecret("db", keepMark)
	b.kdag("apply", "--name", "set", b.file(web, db))
	b.setOwner("secret/db", "deployment/web")
	uid := b.get("deployment/web", "{.metadata.uid}")
	b.exits(1, "apply", "--name", "set", "--yes", b.file(strings.ReplaceAll(web, "app: web", "app: other"), db)).has("deployment/web", "secret/db")
	b.wantField("deployment/web", "{.metadata.uid}", uid)
	b.wantPresent("deployment/web", "secret/db")
}

func TestAFailClosedWebhooksOwnServiceIsNotReplaced(t *testing.T) {
	b := shared(t).in("replace-backend")
	rest := b.file(guard("replace-backend", "replace-backend/guard", "services"), deployment("guard"))
	b.kdag("apply", "--name", "set", rest, b.file(service("guard")))
	uid := b.get("service/guard", "{.metadata.uid}")
	headless := object("v1", "Service", "guard", "spec: {selector: {app: guard}, ports: [{port: 443}], clusterIP: None}", []string{"kdag.dev/replace: true"})
	b.exits(1, "apply", "--name", "set", "--yes", "--timeout", "30s", rest, b.file(headless)).has("service/guard")
	b.wantField("service/guard", "{.metadata.uid}", uid)
	b.create(service("still-admitted"))
}

func TestADeadWebhookThatLeavesIsPrunedFirst(t *testing.T) {
	long.Test(t)
	b := shared(t).in("dead-webhook")
	b.kdag("apply", "--name", "set", b.file(guard("dead-webhook", "dead-webhook/guard", "configmaps"), service("guard"), deployment("guard"), configMap("c")))
	b.kubectl("scale", "deployment/guard", "--replicas=0")
	b.eventually("the webhook refuses", func() bool {
		_, err := b.tryKubectl("annotate", "configmap/c", "probe=1", "--dry-run=server")
		return err != nil
	})
	b.kdag("apply", "--name", "set", "--yes", "--timeout", "30s", b.file(strings.Replace(configMap("c"), "value", "changed", 1)))
	b.wantField("configmap/c", "{.data.key}", "changed")
	b.wantGone("validatingwebhookconfiguration/dead-webhook", "service/guard", "deployment/guard")
}

func TestACRDStaysForAnInstanceMadeDuringThePreDeleteHook(t *testing.T) {
	long.Test(t)
	b := shared(t).in("late-instance")
	const group = "late-instance.example.com"
	b.kdag("apply", "--name", "set", b.file(crd(group), gated(job("backup", "helm.sh/hook: pre-delete"))))
	deleting := b.start("delete", "--name", "set", "--yes")
	b.eventually("the hook runs", func() bool { return b.exists("job/backup") })
	b.create(widget(group, "late"), secret("gate", "a: b"))
	deleting.exits(0).hasLine("widgets."+group, "widget/late")
	b.wantPresent("crd/widgets."+group, "widget."+group+"/late")
}

func TestANamespaceWithSomeoneElsesCustomResourceStays(t *testing.T) {
	long.Test(t)
	b := shared(t).in("unlisted-kind")
	const group = "unlisted-kind.example.com"
	b.establish(group)
	b.kdag("apply", "--name", "set", b.file(namespace("has-widget")))
	b.create(widget(group, "has-widget/theirs"))
	b.kdag("delete", "--name", "set", "--yes").hasLine("namespace/has-widget", "widget/theirs")
	b.wantPresent("namespace/has-widget", "widget."+group+"/theirs -n has-widget")
	b.kdag("delete", "--name", "set", "--yes", "--delete-foreign")
	b.wantGone("namespace/has-widget", "secret/set")
}

func TestAPruneLeavesWhatAnUnfinishedJobNames(t *testing.T) {
	long.Test(t)
	b := shared(t).in("in-use")
	release := func(settings string) string {
		return b.file(configMap(settings), object("batch/v1", "CronJob", "report", fmt.Sprintf(`spec:
  schedule: 0 3 1 1 *
  suspend: true
  jobTemplate:
    spec:
      template:
        metadata: {annotations: {sandbox.kdag.dev/assume: 'false'}}
        spec:
          restartPolicy: Never
          containers: [{name: main, image: 'example.com/app:1', envFrom: [{configMapRef: {name: %s}}, {secretRef: {name: gate}}]}]`, settings), nil))
	}
	b.kdag("apply", "--name", "set", release("settings-a"))
	b.kubectl("create", "job", "run-1", "--from=cronjob/report")
	next := release("settings-b")
	b.kdag("apply", "--name", "set", "--yes", next).hasLine("configmap/settings-a", "run-1")
	if !b.exists("configmap/settings-a") {
		t.Fatal("the Job's ConfigMap was pruned")
	}
	b.create(secret("gate", "a: b"))
	b.kubectl("wait", "job/run-1", "--for=condition=Complete", "--timeout=2m")
	b.kdag("apply", "--name", "set", "--yes", next)
	b.wantGone("configmap/settings-a")
}

func TestACRDStaysForWhatItsInstancesOwn(t *testing.T) {
	long.Test(t)
	const group = "instance-owns.example.com"
	b := shared(t).in("instance-owns").withFar()
	b.kdag("apply", "--name", "set", b.file(crd(group)))
	b.create(widget(group, "instance-owns-far/theirs"))
	b.create(b.ownedBy(annotatedSecret("instance-owns-far/db", keepMark), "widget."+group+"/theirs -n instance-owns-far"))
	b.kdag("delete", "--name", "set", "--yes", "--delete-data", "--delete-foreign").hasLine("widgets."+group, "secret/db")
	b.wantPresent("crd/widgets."+group, "secret/db -n instance-owns-far")
}
