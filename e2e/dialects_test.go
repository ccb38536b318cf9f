package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"kdag.dev/kdag/internal/sandbox"
	"kdag.dev/kdag/internal/testing/long"
)

func config(body string) string { return "apiVersion: kdag.dev/v1\nkind: Config\n" + body }

// Each dialect puts c before b before a, against both the alphabet and the file.
func TestEachDialectOrdersApplyAndReversesDelete(t *testing.T) {
	long.Test(t)
	t.Parallel()
	plain := []string{deployment("a"), deployment("b"), deployment("c")}
	for name, input := range map[string][]string{
		"kpt": {deployment("a", "config.kubernetes.io/depends-on: apps/namespaces/order-kpt/Deployment/b"),
			deployment("b", "config.kubernetes.io/depends-on: apps/namespaces/order-kpt/Deployment/c"), deployment("c")},
		"argo": {deployment("a", "argocd.argoproj.io/sync-wave: 10"), deployment("b"), deployment("c", "argocd.argoproj.io/sync-wave: -2")},
		"kapp": {deployment("a", "kapp.k14s.io/change-group.x: last"), deployment("c", "kapp.k14s.io/change-group: first"),
			deployment("b", "kapp.k14s.io/change-rule.1: upsert after upserting first", "kapp.k14s.io/change-rule.2: upsert before upserting last")},
		"werf":  {deployment("a", "werf.io/deploy-dependency-b: state=ready,kind=Deployment,name=b"), deployment("b"), deployment("c", "werf.io/weight: -1")},
		"kdag":  {deployment("a", "kdag.dev/after: deploy/b"), deployment("b", "kdag.dev/after: order-kdag/deployment/c"), deployment("c")},
		"edges": append([]string{config("edges: [{objects: {name: a}, after: {name: b}}, {objects: {kind: Deployment}, after: {name: c}}]")}, plain...),
		"sort":  append([]string{config("sortOrder: [{name: c}, {name: b}, {kind: Deployment}]")}, plain...),
	} {
		t.Run(name, func(t *testing.T) {
			b := shared(t).in("order-" + name)
			b.kdag("apply", "--name", "set", b.file(input...)).lacks("warning")
			b.inOrder(b.up("deployments/c"), b.applied("deployments/b"), b.up("deployments/b"), b.applied("deployments/a"))
			b.kdag("delete", "--name", "set", "--yes")
			b.inOrder(b.deleted("deployments/a"), b.deleted("deployments/b"), b.deleted("deployments/c"))
		})
	}
}

func TestDocumentOrderIsRememberedForDelete(t *testing.T) {
	b := shared(t).in("order-document")
	b.kdag("apply", "--name", "set", "--order=document", b.file(deployment("z"), configMap("m"), configMap("a")))
	b.inOrder(b.up("deployments/z"), b.applied("configmaps/m"), b.applied("configmaps/a"))
	b.kdag("delete", "--name", "set", "--yes")
	b.inOrder(b.deleted("configmaps/a"), b.deleted("configmaps/m"), b.deleted("deployments/z"))
}

func TestRulesForDeleteAloneOutrankTheReverseOfApply(t *testing.T) {
	b := shared(t).in("order-delete")
	file := b.file(configMap("a", "kapp.k14s.io/change-group: a"), configMap("c"),
		configMap("b", "kapp.k14s.io/change-rule.1: upsert after upserting a", "kapp.k14s.io/change-rule.2: delete after deleting a"))
	b.kdag("apply", file)
	b.kdag("delete", "--yes", file, "--config", b.file(config("deleteEdges: [{objects: {name: c}, after: {name: b}}]")))
	b.inOrder(b.applied("configmaps/a"), b.applied("configmaps/b"), b.deleted("configmaps/a"), b.deleted("configmaps/b"), b.deleted("configmaps/c"))
}

func (b *bed) timesApplied(name string) int {
	return len(b.audit().in(b.namespace).writes().where(func(r sandbox.Request) bool { return r.Verb == "patch" && r.Name == name }))
}

func (b *bed) wantApplied(times map[string]int) {
	b.Helper()
	for name, want := range times {
		if got := b.timesApplied(name); got != want {
			b.Errorf("%s was applied %d times, want %d", name, got, want)
		}
	}
}

func TestHelmHooks(t *testing.T) {
	long.Test(t)
	b := shared(t).in("helm")
	const hook, weight, policy = "helm.sh/hook: ", "helm.sh/hook-weight: ", "helm.sh/hook-delete-policy: "
	file := b.file(deployment("web"),
		job("second", hook+"pre-install,pre-upgrade", weight+"5"), job("first", hook+"pre-install", weight+"-5", policy+"hook-succeeded"),
		job("after", hook+"post-install"), job("upgraded", hook+"post-upgrade"), job("test", hook+"test"), job("rollback", hook+"pre-rollback"),
		job("drain", hook+"pre-delete", policy+"hook-succeeded"), job("tidy", hook+"post-delete"), claim("data", hook+"pre-install,pre-upgrade", weight+"-9"))
	// As in helm template | kdag apply -f -.
	piped, err := os.Open(file)
	must(t, err)
	command := b.command("apply", "--name", "set", "-f", "-")
	command.Stdin = piped
	must(t, command.Run())
	must(t, piped.Close())
	b.inOrder(b.up("jobs/first"), b.applied("jobs/second"), b.up("jobs/second"), b.applied("deployments/web"), b.up("deployments/web"), b.applied("jobs/after"))
	b.wantGone("job/first")
	data := b.get("pvc/data", "{.metadata.uid}")

	b.kdag("plan", "--name", "set", "--exit-code", file).hasLine("job/upgraded").lacks("job/after")
	b.kdag("apply", "--name", "set", file)
	b.wantApplied(map[string]int{"first": 1, "second": 2, "after": 1, "upgraded": 1, "test": 0, "rollback": 0, "drain": 0, "tidy": 0})
	b.wantField("pvc/data", "{.metadata.uid}", data)

	b.kdag("delete", "--name", "set", "--yes")
	b.inOrder(b.up("jobs/drain"), b.deleted("deployments/web"), b.applied("jobs/tidy"))
	b.wantApplied(map[string]int{"second": 2, "drain": 1, "tidy": 1})
	b.wantGone("job/drain", "job/second", "job/after")
	b.wantPresent("job/tidy", "pvc/data")
	// Finishing the delete runs no hook again.
	b.kdag("delete", "--name", "set", "--yes", "--delete-data")
	b.wantApplied(map[string]int{"drain": 1})
}

func TestArgoHooks(t *testing.T) {
	long.Test(t)
	b := shared(t)
	b.namespace = "argo"
	const hook = "argocd.argoproj.io/hook: "
	generated := strings.Replace(job("migrate", hook+"PreSync", "argocd.argoproj.io/sync-wave: 9"), "name: migrate,", "generateName: migrate-,", 1)
	input := []string{namespace("argo"), generated, deployment("web", "argocd.argoproj.io/sync-wave: -1"), job("during", hook+"Sync"),
		job("smoke", hook+"PostSync", "argocd.argoproj.io/hook-delete-policy: HookSucceeded"), job("alarm", hook+"SyncFail"),
		configMap("skipped", hook+"Skip"), job("drain", hook+"PreDelete"), job("tidy", hook+"PostDelete")}
	b.kdag("apply", b.file(input...))
	b.inOrder(b.applied("namespaces/argo"), b.up("jobs/migrate"), b.applied("deployments/web"), b.up("deployments/web"),
		b.applied("jobs/during"), b.up("jobs/during"), b.applied("jobs/smoke"))
	b.wantGone("job/smoke", "job/alarm", "configmap/skipped", "job/drain")

	b.exits(1, "apply", b.file(append(input, hinted(job("broken", hook+"Sync", "argocd.argoproj.io/hook-delete-policy: HookFailed"), "fail: crash"))...)).
		has("log:")
	b.wantApplied(map[string]int{"during": 2, "smoke": 1, "alarm": 1})
	b.wantGone("job/broken")

	b.kdag("delete", "--yes", b.file(input...))
	b.inOrder(b.up("jobs/drain"), b.deleted("deployments/web"), b.up("jobs/tidy"), b.deleted("namespaces/argo"))
}

func TestAFailedPreDeleteHookDeletesNothing(t *testing.T) {
	b := shared(t).in("failed-hook")
	b.kdag("apply", "--name", "set", b.file(configMap("precious"), hinted(job("backup", "helm.sh/hook: pre-delete"), "fail: crash")))
	b.exits(1, "delete", "--name", "set", "--yes").has("job/backup")
	b.wantPresent("configmap/precious")
	b.kdag("delete", "--name", "set", "--yes", "--hooks", "none")
	b.wantGone("configmap/precious", "job/backup", "secret/set")
}

func TestMarksThatChangeHandling(t *testing.T) {
	b := shared(t).in("marks")
	b.create(strings.Replace(configMap("once"), "value", "theirs", 1))
	marks := []string{"helm.sh/resource-policy: keep", "cli-utils.sigs.k8s.io/on-remove: keep", "client.lifecycle.config.k8s.io/deletion: detach",
		"kapp.k14s.io/delete-strategy: orphan", "kustomize.toolkit.fluxcd.io/prune: disabled", "kdag.dev/keep: true", "argocd.argoproj.io/sync-options: Delete=false"}
	input := []string{configMap("once", "client.lifecycle.config.k8s.io/mutation: ignore"), configMap("local", "config.kubernetes.io/local-config: true"),
		configMap("noop", "kapp.k14s.io/noop: "), configMap("theirs", "kapp.k14s.io/exists: ", "kapp.k14s.io/change-group: theirs"),
		hinted(deployment("slow", "kapp.k14s.io/disable-wait: "), "start: 1h"), configMap("last", "kapp.k14s.io/change-rule: upsert after upserting theirs"),
		configMap("unpruned", "argocd.argoproj.io/sync-options: Prune=false")}
	for i, mark := range marks {
		input = append(input, configMap(fmt.Sprint("kept", i), mark))
	}
	p := b.start("apply", b.file(input...))
	b.eventually("the rest is applied", func() bool { return b.exists("configmap/kept0") })
	b.wantGone("configmap/last")
	b.create(configMap("theirs"))
	p.exits(0)
	b.wantField("configmap/once", "{.data.key}", "theirs")
	b.wantApplied(map[string]int{"once": 0, "local": 0, "noop": 0, "theirs": 0, "last": 1})
	b.kdag("delete", "--yes", "--delete-data", "--delete-foreign", b.file(input...)).has("7 kept")
	b.wantPresent("configmap/theirs", "configmap/kept6")
	b.wantGone("configmap/unpruned")
}

func TestACELRuleGatesDependants(t *testing.T) {
	b := shared(t).in("cel")
	p := b.start("apply", b.file(config("readiness: [{kind: ConfigMap, name: by-config, current: \"data.state == 'done'\", failed: \"data.state == 'bad'\"}]"),
		configMap("by-config"), configMap("by-mark", "kdag.dev/ready: has(data.state)"), configMap("a", "kdag.dev/after: cm/by-mark"),
		configMap("b", "kdag.dev/after: cm/by-config")))
	b.eventually("both are applied", func() bool { return b.exists("configmap/by-config") && b.exists("configmap/by-mark") })
	set := time.Now()
	b.kubectl("patch", "configmap/by-mark", "configmap/by-config", "-p", `{"data": {"state": "bad"}}`)
	p.exits(1).has("data.state == 'bad' is true")
	b.inOrder(moment{"the change", sandbox.Request{Received: set}}, b.applied("configmaps/a"))
	b.wantGone("configmap/b")
}

func TestAComponentsConfigPutsOneBaseBeforeAnother(t *testing.T) {
	b := shared(t).in("bases")
	root := t.TempDir()
	for path, text := range map[string]string{
		"kustomization.yaml":       "resources: [app, db]\ncomponents: [order]",
		"app/kustomization.yaml":   "resources: [app.yaml]",
		"app/app.yaml":             configMap("app"),
		"db/kustomization.yaml":    "resources: [db.yaml]",
		"db/db.yaml":               deployment("db"),
		"order/kustomization.yaml": "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\nresources: [order.yaml]",
		"order/order.yaml":         config("edges: [{objects: {source: ../app}, after: {source: ../db}}]"),
	} {
		must(t, os.MkdirAll(filepath.Join(root, filepath.Dir(path)), 0o700))
		must(t, os.WriteFile(filepath.Join(root, path), []byte(text), 0o600))
	}
	b.kdag("apply", "--name", "set", root).lacks("warning")
	b.kdag("delete", "--name", "set", "--yes")
	b.inOrder(b.up("deployments/db"), b.applied("configmaps/app"), b.deleted("configmaps/app"), b.deleted("deployments/db"))
}
