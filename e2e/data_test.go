package e2e

import (
	"strings"
	"testing"

	"kdag.dev/kdag/internal/testing/long"
)

func TestPruneKeepsARenamedClaimAndANamespaceInUse(t *testing.T) {
	b := shared(t)
	b.kdag("apply", "--name", "renamed", b.file(namespace("renamed"), claim("renamed/old"), deployment("renamed/old"),
		configMap("renamed/marked", "kdag.dev/keep: true"), configMap("renamed/common")))
	next := b.file(claim("renamed/new"), deployment("renamed/new"), configMap("renamed/common"))
	b.exits(3, "plan", "--name", "renamed", "--exit-code", next).hasLine("prune", "deployment/old")
	b.exits(2, "apply", "--name", "renamed", next).has("--yes")
	b.wantGone("deployment/new -n renamed")

	b.kdag("apply", "--name", "renamed", "--yes", next).
		hasLine("persistentvolumeclaim/old", "holds data").hasLine("namespace/renamed:").hasLine("configmap/marked", "kdag.dev/keep")
	b.inOrder(b.up("renamed/deployments/new"), b.deleted("renamed/deployments/old"))
	b.wantPresent("pvc/old -n renamed", "namespace/renamed")
	b.kdag("plan", "--name", "renamed", "--exit-code", next)

	// What was held back is still in the record.
	b.kdag("apply", "--name", "renamed", "--yes", "--delete-data", next)
	b.wantGone("pvc/old -n renamed")
	b.wantPresent("namespace/renamed", "configmap/marked -n renamed")
}

func TestPruneKeepsWhatTheNewInputStillNeeds(t *testing.T) {
	long.Test(t)
	b := shared(t).in("needed")
	const group = "needed.example.com"
	web := withPodSpec(deployment("web"), "volumes: [{name: v, configMap: {name: settings}}]")
	b.kdag("apply", "--name", "set", b.file(namespace("needed-too"), configMap("needed-too/x"), configMap("settings"), web, crd(group), widget(group, "w")))
	b.kdag("apply", "--name", "set", "--delete-data", "--delete-foreign", b.file(configMap("needed-too/x"), web, widget(group, "w"))).
		hasLine("namespace/needed-too", "still needs it").hasLine("configmap/settings", "deployment/web still needs it").hasLine("widgets."+group, "still needs it")
	b.wantPresent("namespace/needed-too", "configmap/settings", "widget."+group+"/w")
}

func TestACRDWithSomeoneElsesInstanceStays(t *testing.T) {
	long.Test(t)
	b := shared(t).in("foreign-instance")
	const group = "foreign.example.com"
	b.kdag("apply", "--name", "set", b.file(configMap("stays"), crd(group), widget(group, "ours")))
	b.create(widget(group, "theirs"))
	b.create(b.ownedBy(widget(group, "child"), "widget."+group+"/ours"))
	b.kdag("apply", "--name", "set", "--yes", b.file(configMap("stays"))).hasLine("widgets."+group, "widget/theirs", "--delete-foreign")
	b.wantPresent("widget." + group + "/theirs")
	b.wantGone("widget." + group + "/ours")
	b.kdag("delete", "--name", "set", "--yes", "--delete-foreign").hasLine("gone", "widget/theirs")
	b.wantGone("crd/widgets."+group, "secret/set")
}

func TestWhatOwnsAClaimStays(t *testing.T) {
	long.Test(t)
	b := shared(t).in("owners")
	const group = "owners.example.com"
	profiles := strings.Replace(crd("profiles."+group), "Namespaced", "Cluster", 1)
	b.kdag("apply", "--name", "set", b.file(configMap("stays"), crd(group), widget(group, "db"), profiles, widget("profiles."+group, "user")))
	// One owns its claim through a child; the other owns a namespace that holds one.
	b.create(b.ownedBy(configMap("between"), "widget."+group+"/db"), b.ownedBy(namespace("owned-home"), "widget.profiles."+group+"/user"))
	b.create(b.ownedBy(claim("data"), "configmap/between"), claim("owned-home/notebook"))
	b.kdag("apply", "--name", "set", "--yes", "--delete-foreign", b.file(configMap("stays"))).
		hasLine("widget/db", "owns", "persistentvolumeclaim/data").hasLine("widget/user", "owns", "persistentvolumeclaim/notebook")
	b.kdag("delete", "--name", "set", "--yes")
	b.wantPresent("pvc/data", "pvc/notebook -n owned-home", "widget."+group+"/db", "crd/widgets."+group, "secret/set")
	b.kdag("delete", "--name", "set", "--yes", "--delete-data").hasLine("widget/user", "persistentvolumeclaim/notebook", "--delete-foreign")
	b.wantGone("widget." + group + "/db")
	b.kdag("delete", "--name", "set", "--yes", "--delete-data", "--delete-foreign")
	b.wantGone("secret/set")
}

func TestANamespaceWithSomeoneElsesThingsStays(t *testing.T) {
	long.Test(t)
	b := shared(t)
	file := b.file(namespace("has-workload"), namespace("has-set"), namespace("has-claim"), namespace("has-ours"), deployment("has-ours/web"))
	b.kdag("apply", file)
	b.create(deployment("has-workload/theirs"), claim("has-claim/theirs"))
	b.kdag("apply", "--name", "has-set/theirs", b.file(configMap("has-set/x")))
	b.kdag("delete", "--yes", file).hasLine("namespace/has-workload", "deployment/theirs").hasLine("namespace/has-set", "--delete-foreign").
		hasLine("namespace/has-claim", "--delete-data")
	b.wantPresent("namespace/has-workload", "namespace/has-set", "namespace/has-claim")
	b.wantGone("namespace/has-ours")
}

func TestAClaimMadeDuringADeleteKeepsItsNamespace(t *testing.T) {
	b := shared(t)
	file := b.file(namespace("late-claim"), strings.Replace(configMap("late-claim/slow"), "metadata: {", "metadata: {finalizers: [example.com/hold], ", 1))
	b.kdag("apply", file)
	b.namespace = "late-claim"
	deleting := b.start("delete", "--yes", file)
	b.eventually("the delete is under way", func() bool { return b.get("configmap/slow", "{.metadata.deletionTimestamp}") != "" })
	b.create(claim("backup"))
	b.kubectl("patch", "configmap/slow", "--type=merge", "-p", `{"metadata": {"finalizers": null}}`)
	deleting.exits(0).hasLine("namespace/late-claim", "persistentvolumeclaim/backup")
	b.wantPresent("pvc/backup")
}

func TestPruneTakesOnlyWhatIsStillOurs(t *testing.T) {
	long.Test(t)
	b := shared(t).in("still-ours")
	b.kdag("apply", "--name", "first", b.file(configMap("stays"), configMap("moves"), configMap("reborn"), configMap("leaves")))
	label := "applyset.kubernetes.io/part-of=" + b.get("configmap/stays", `{.metadata.labels.applyset\.kubernetes\.io/part-of}`)
	b.kubectl("delete", "configmap/reborn")
	b.create(b.ownedBy(configMap("child"), "configmap/stays"), configMap("reborn"))
	b.kubectl("label", "configmap/child", "configmap/reborn", label)

	moved := b.file(configMap("moves"))
	b.exits(2, "apply", "--name", "second", moved).hasLine("configmap/moves", "another set (still-ours/first)").has("--adopt")
	b.wantGone("secret/second")
	b.kdag("apply", "--name", "second", "--adopt", moved)

	b.kdag("apply", "--name", "first", "--yes", b.file(configMap("stays"))).hasLine("configmap/moves", "no longer")
	b.wantPresent("configmap/child", "configmap/moves", "configmap/reborn")
	b.wantGone("configmap/leaves")
}

func TestNoGeneralFlagReplacesData(t *testing.T) {
	long.Test(t)
	b := shared(t).in("replacing")
	web := deployment("web")
	b.kdag("apply", b.file(web, claim("data"), job("once")))
	uids := func() []string {
		return strings.Fields(b.get("deployment/web pvc/data job/once", "{.items[*].metadata.uid}"))
	}
	before := uids()
	relabel := strings.NewReplacer("app: web", "app: other", "ReadWriteOnce", "ReadWriteMany",
		"annotations: {}", "annotations: {kdag.dev/replace: 'true'}").Replace

	b.exits(1, "apply", "--force-conflicts", "--yes", b.file(strings.ReplaceAll(web, "app: web", "app: other"))).
		hasLine("spec.selector", "immutable", "kdag.dev/replace")
	b.exits(1, "apply", "--force-conflicts", "--delete-data", "--yes", b.file(relabel(claim("data")))).has("holds data")
	b.exits(1, "apply", b.file(strings.Replace(relabel(web), "name: main", "name: Not_A_Name", 1))).has("would be refused")
	b.wantField("deployment/web", "{.metadata.uid}", before[0])

	next := b.file(relabel(web), strings.Replace(job("once"), "app:1", "app:2", 1))
	b.kdag("plan", next).hasLine("replace", "deployment/web").hasLine("replace", "job/once")
	b.kdag("apply", next).has("2 replaced")
	if after := uids(); after[0] == before[0] || after[1] != before[1] || after[2] == before[2] {
		t.Errorf("UIDs went from %v to %v", before, after)
	}
}

func TestANamespaceWithAnotherSetsObjectOrAKeptOneStays(t *testing.T) {
	long.Test(t)
	b := shared(t).in("records")
	file := b.file(namespace("lends-to-set"), namespace("holds-marked"))
	b.kdag("apply", "--name", "first", file)
	b.kdag("apply", "--name", "second", b.file(secret("lends-to-set/s", "a: b")))
	b.create(configMap("holds-marked/c", "helm.sh/resource-policy: keep"))
	b.kdag("delete", "--name", "first", "--yes").hasLine("namespace/lends-to-set", "records/second").hasLine("namespace/holds-marked", "configmap/c")
	b.wantPresent("namespace/lends-to-set", "namespace/holds-marked")
}

func TestARecordedConfigKeepsEvenWhenItIsNotGivenAgain(t *testing.T) {
	b := shared(t).in("recorded-keep")
	file := b.file(configMap("precious"), configMap("other"))
	b.kdag("apply", "--name", "set", file, "--config", b.file(config("keep: [{name: precious}]")))
	b.kdag("delete", "--name", "set", "--yes", file)
	b.wantPresent("configmap/precious")
	b.wantGone("configmap/other")
}

func TestWhatAPruneKeepsGoesOnWorking(t *testing.T) {
	long.Test(t)
	b := shared(t).in("deep-needs")
	web := withPodSpec(deployment("web", "kdag.dev/after: deployment/db"), "imagePullSecrets: [{name: pull}]")
	db := withPodSpec(deployment("db"), "volumes: [{name: v, secret: {secretName: password}}]")
	b.kdag("apply", "--name", "set", b.file(web, db, secret("password", "a: b"), secret("pull", "a: b")))
	b.kdag("apply", "--name", "set", b.file(web)).has("3 kept")
}
