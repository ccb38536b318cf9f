package e2e

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"

	"kdag.dev/kdag/executor"
	"kdag.dev/kdag/internal/sandbox"
	"kdag.dev/kdag/internal/testing/long"
	"kdag.dev/kdag/manifest"
)

const partOfPath = `{.metadata.labels.applyset\.kubernetes\.io/part-of}`

// secrets is a client for checks that are made too often to start kubectl for each.
func (b *bed) secrets(namespace string) coreclient.SecretInterface {
	api, err := coreclient.NewForConfig(b.box.DirectConfig())
	must(b.T, err)
	return api.Secrets(namespace)
}

func (b *bed) record(name string) *corev1.Secret {
	b.Helper()
	record, err := b.secrets(b.namespace).Get(b.Context(), name, metav1.GetOptions{})
	if err != nil {
		b.Fatal(err)
	}
	return record
}

// setID reads a set's ID from the Secret that holds its record.
func (b *bed) setID(record string) string {
	b.Helper()
	id := b.record(record).Labels["applyset.kubernetes.io/id"]
	if id == "" {
		b.Fatalf("secret/%s is no set's record", record)
	}
	return id
}

// wantMembers wants each object to have the set's label, and to be in its record.
func (b *bed) wantMembers(set string, objects ...string) {
	b.Helper()
	id, status := b.setID(set), b.kdag("status", "--name", set)
	for _, object := range objects {
		b.wantField(object, partOfPath, id)
		status.has(object)
	}
}

// deletes are kdag's, but for those of its lock.
func (t trail) deletes() trail {
	return t.writes().where(func(r sandbox.Request) bool { return r.Verb == "delete" && r.Resource != "leases" })
}

func TestInputWithNothingToApplyIsRefused(t *testing.T) {
	b := shared(t).in("nothing-to-apply")
	b.kdag("apply", "--name", "set", b.file(configMap("a"), annotatedSecret("db")))
	for _, document := range []string{job("test", "helm.sh/hook: test"), job("drain", "helm.sh/hook: pre-delete"), config("timeout: 1m")} {
		b.exits(2, "apply", "--name", "set", "--yes", b.file(document))
	}
	b.wantPresent("configmap/a", "secret/db")
}

func TestADeleteWithSomeOfTheFilesRunsTheRecordedHooks(t *testing.T) {
	b := shared(t).in("some-files")
	given := b.file(configMap("given"))
	b.kdag("apply", "--name", "set", given, b.file(annotatedSecret("db"), job("backup", "helm.sh/hook: pre-delete")))
	b.kdag("delete", "--name", "set", "--yes", given)
	b.inOrder(b.up("jobs/backup"), b.deleted("secrets/db"))
	b.inOrder(b.up("jobs/backup"), b.deleted("configmaps/given"))
	b.wantApplied(map[string]int{"backup": 1})
	b.wantGone("secret/set")
}

func TestADeleteThatWaitedForTheLockSeesNewKinds(t *testing.T) {
	long.Test(t)
	b := shared(t).in("new-kinds")
	const group = "new-kinds.example.com"
	applying := b.start("apply", "--name", "set", b.file(gated(deployment("slow")), widget(group, "new-kinds/w")))
	b.eventually("the apply has the lock", func() bool { return b.exists("deployment/slow") })
	start := time.Now()
	deleting := b.start("delete", "--name", "set", "--yes", "--lock-timeout", "2m")
	b.eventually("the delete waits for the lock", func() bool {
		return len(b.audit().since(start).in(b.namespace).where(func(r sandbox.Request) bool { return r.Resource == "leases" && r.Verb != "update" })) > 0
	})
	b.establish(group)
	b.eventually("the apply has made the Widget", func() bool { return b.exists("widget." + group + "/w") })
	b.create(secret("gate", "a: b"))
	applying.exits(0)
	// The Widget was not in the plan that the delete confirmed, so it may be left for the next one, with the record.
	_ = deleting.Wait()
	if b.exists("widget."+group+"/w") && !b.exists("secret/set") {
		t.Fatalf("the Widget has outlived its record:\n%s%s", &deleting.stderr, &deleting.stdout)
	}
	b.kdag("delete", "--name", b.namespace+"/set", "--yes")
	b.wantGone("widget."+group+"/w", "deployment/slow", "secret/set")
}

func TestASecondApplyWithNoScopeLookupPrunesNothing(t *testing.T) {
	b := shared(t).in("no-scope")
	const group = "no-scope.example.com"
	b.establish(group)
	file := b.file(configMap("no-scope/a"), widget(group, "w"))
	for range 2 {
		bundle, err := manifest.Load(t.Context(), []manifest.Input{{Path: file}}, manifest.Options{})
		must(t, err)
		cluster, err := executor.Connect(t.Context(), b.box.Config())
		must(t, err)
		t.Cleanup(cluster.Close)
		_, err = cluster.Apply(t.Context(), bundle.Objects, executor.Options{Name: "set", Namespace: b.namespace})
		must(t, err)
		b.wantPresent("widget." + group + "/w")
	}
	b.wantNone("pruned", b.audit().in(b.namespace).deletes())
}

func TestASecretIsNeverAppliedOverASetsRecord(t *testing.T) {
	b := shared(t).in("record-as-secret")
	b.kdag("apply", "--name", "db", b.file(configMap("a")))
	version, file := b.get("secret/db", "{.metadata.resourceVersion}"), b.file(annotatedSecret("db"))
	b.exits(2, "apply", "--name", "app", file).has("secret/db")
	b.exits(2, "apply", "--name", "app", "--adopt", "--force-conflicts", file).has("secret/db")
	b.exits(2, "apply", file).has("secret/db")
	b.wantField("secret/db", "{.metadata.resourceVersion}", version)
}

func TestASetWhoseNameASecretHasStoresItsRecordUnderAnother(t *testing.T) {
	long.Test(t)
	t.Parallel()
	shop := annotatedSecret("shop")
	for _, where := range []string{"live", "input", "awaited"} {
		t.Run(where, func(t *testing.T) {
			b := shared(t).in("name-" + where)
			input := []string{configMap("a")}
			switch where {
			case "live":
				b.create(shop)
			case "input":
				input = append(input, shop)
			case "awaited":
				input = append(input, configMap("b", "kdag.dev/after: secret/shop"))
			}
			file := b.file(input...)
			b.kdag("plan", "--name", "shop", file)
			applying := b.start("apply", "--name", "shop", file)
			if where == "awaited" {
				b.eventually("the apply is under way", func() bool { return b.exists("configmap/a") })
				b.create(shop)
			}
			applying.exits(0)
			b.kdag("apply", "--name", "shop", file)
			b.wantField("secret/kdag.shop", "{.type}", "kdag.dev/set")
			b.wantField("configmap/a", partOfPath, b.setID("kdag.shop"))
			b.wantField("secret/shop", "{.type} {.data.*}", "Opaque "+inBase64("not-a-real-password"))
			b.kdag("list").hasLine(b.namespace+"/shop", "apply succeeded").lacks(b.namespace + "/kdag.shop")
			b.kdag("status", "--name", "shop").hasLine("ready", "configmap/a")

			b.kdag("delete", "--name", "shop", "--yes")
			b.wantGone("configmap/a", "secret/kdag.shop")
			if left := b.exists("secret/shop"); left == (where == "input") {
				t.Errorf("secret/shop is left: %t", left)
			}
		})
	}
}

func TestAdoptTakesACreateOnlyMember(t *testing.T) {
	long.Test(t)
	b := shared(t).in("adopt-create-only")
	file := b.file(configMap("a"), annotatedSecret("db", createOnly))
	b.kdag("apply", "--name", "old", file)
	b.kubectl("patch", "secret/db", "-p", `{"stringData": {"password": "rotated"}}`)
	b.kdag("apply", "--name", "new", "--adopt", file)
	b.wantMembers("new", "configmap/a", "secret/db")
	b.kdag("delete", "--name", "old", "--yes")
	b.wantField("secret/db", "{.data.password}", inBase64("rotated"))
	b.kdag("delete", "--name", "new", "--yes")
	b.wantGone("configmap/a", "secret/db")
}

func TestForgetRemovesTheRecordAndTheLabelsAndNothingElse(t *testing.T) {
	long.Test(t)
	b := shared(t).in("forget")
	b.create(namespace("forget-far"))
	members := []string{"deployment/web", "pvc/data", "secret/db", "secret/db -n forget-far"}
	file := b.file(deployment("web"), claim("data"), annotatedSecret("db"), annotatedSecret("forget-far/db"),
		configMap("moved"), job("drain", "helm.sh/hook: pre-delete"))
	b.kdag("apply", "--name", "set", file)
	b.kdag("apply", "--name", "other", "--adopt", b.file(configMap("moved")))
	id := b.setID("set")

	b.kdag("forget", "--name", "set")
	b.wantGone("secret/set", "lease/kdag-set", "job/drain")
	b.wantNoBlobs(id)
	b.wantPresent(members...)
	for _, member := range members {
		b.wantField(member, partOfPath, "")
	}
	b.wantField("deployment/web", "{.metadata.generation}", "1")
	b.wantField("secret/db", "{.data.password}", inBase64("not-a-real-password"))
	b.wantMembers("other", "configmap/moved")
	b.kdag("list").lacks("forget/set")
	b.exits(1, "forget", "--name", "set").has("forget/set")
	// They are nobody's now, so they need no --adopt.
	b.kdag("apply", "--name", "next", b.file(deployment("web")))
}

func TestASetIsRenamed(t *testing.T) {
	long.Test(t)
	b := shared(t).in("rename")
	file := b.file(deployment("web"), claim("data"), annotatedSecret("db"))
	b.kdag("apply", "--name", "old", file)
	b.kdag("apply", "--name", "new", "--adopt", file)
	b.kdag("forget", "--name", "old")
	b.wantGone("secret/old")
	b.wantMembers("new", "deployment/web", "persistentvolumeclaim/data", "secret/db")
	b.wantField("deployment/web", "{.metadata.generation}", "1")
	b.kdag("plan", "--name", "new", "--exit-code", file)
	b.kdag("delete", "--name", "new", "--yes", "--delete-data")
	b.wantGone("deployment/web", "pvc/data", "secret/db")
}

func TestASetIsSplit(t *testing.T) {
	long.Test(t)
	b := shared(t).in("split")
	front, back := b.file(deployment("web")), b.file(claim("data"), annotatedSecret("db", createOnly))
	b.kdag("apply", "--name", "whole", front, back)
	b.kdag("apply", "--name", "back", "--adopt", back)
	b.kdag("apply", "--name", "whole", "--yes", "--delete-data", front)
	b.wantMembers("back", "persistentvolumeclaim/data", "secret/db")
	b.kdag("status", "--name", "whole").lacks("persistentvolumeclaim/data", "secret/db")
	b.kdag("delete", "--name", "whole", "--yes", "--delete-data")
	b.wantGone("deployment/web", "secret/whole")
	b.wantPresent("pvc/data", "secret/db")
}

func TestAnObjectMovesBetweenTwoSets(t *testing.T) {
	long.Test(t)
	b := shared(t).in("move")
	left, right, moving := b.file(configMap("left")), b.file(configMap("right")), b.file(configMap("moving"))
	b.kdag("apply", "--name", "from", left, moving)
	b.kdag("apply", "--name", "to", right)
	uid := b.get("configmap/moving", "{.metadata.uid}")
	b.exits(2, "apply", "--name", "to", right, moving).has("--adopt")
	b.kdag("apply", "--name", "to", "--adopt", right, moving)
	b.exits(2, "apply", "--name", "from", left, moving).hasLine("configmap/moving", "move/to")
	b.kdag("apply", "--name", "from", "--yes", left)
	b.wantField("configmap/moving", "{.metadata.uid}", uid)
	b.wantMembers("to", "configmap/right", "configmap/moving")
	b.kdag("status", "--name", "from").lacks("configmap/moving")
	b.kdag("apply", "--name", "to", "--yes", right)
	b.wantGone("configmap/moving")
}

func TestAnApplyWithNoNameIsRefusedASetsObjectsOnlyWhileTheSetExists(t *testing.T) {
	b := shared(t).in("nameless")
	file := b.file(object("v1", "ConfigMap", "settings", "data: {key: value}", nil))
	b.kdag("apply", "--name", "app", file)
	changed := b.file(object("v1", "ConfigMap", "settings", "data: {key: changed}", nil))
	b.exits(2, "plan", changed).has("this run has no name")
	b.kubectl("delete", "secret", "--selector", "applyset.kubernetes.io/id")
	b.kdag("plan", changed)
}
