package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

const (
	keepMark   = "kdag.dev/keep: true"
	createOnly = "kustomize.toolkit.fluxcd.io/ssa: IfNotPresent"
)

func annotatedSecret(name string, annotations ...string) string {
	return object("v1", "Secret", name, "stringData: {password: not-a-real-password}", annotations)
}

func TestAKeepBySourceHoldsFromAnyWorkingDirectory(t *testing.T) {
	b := shared(t).in("by-source")
	root := b.tree(map[string]string{
		"app/config.yaml": config("keep: [{source: db}]"), "app/db/secret.yaml": annotatedSecret("db"),
		"app/stays.yaml": configMap("stays"), "app/leaves.yaml": configMap("leaves"),
	})
	app := filepath.Join(root, "app")
	b.startWith(func(c *exec.Cmd) { c.Dir = root }, "apply", "--name", "set", "app").exits(0)
	must(t, os.Remove(filepath.Join(app, "db/secret.yaml")))
	must(t, os.Remove(filepath.Join(app, "leaves.yaml")))
	b.startWith(func(c *exec.Cmd) { c.Dir = app }, "apply", "--name", "set", "--yes", ".").exits(0).has("secret/db")
	b.wantPresent("secret/db")
	b.wantGone("configmap/leaves")
	b.kdag("delete", "--name", "set", "--yes")
	b.wantPresent("secret/db")
}

func TestAPruneKeepsWhatLeavesTogetherWithItsConfig(t *testing.T) {
	b := shared(t).in("leaves-with-config")
	root := b.tree(map[string]string{
		"app/kustomization.yaml": "resources: [stays.yaml]", "app/stays.yaml": configMap("stays"),
		"db/kustomization.yaml": "resources: [objects.yaml, config.yaml]", "db/config.yaml": config("keep: [{kind: Secret}]"),
		"db/objects.yaml":            annotatedSecret("db") + "\n---\n" + configMap("leaves"),
		"with-db/kustomization.yaml": "resources: [../app, ../db]", "without-db/kustomization.yaml": "resources: [../app]",
	})
	b.kdag("apply", "--name", "set", "-k", filepath.Join(root, "with-db"))
	// By the second time, the last revision no longer has the Config either.
	for range 2 {
		b.kdag("apply", "--name", "set", "--yes", "--delete-data", "--delete-foreign", "-k", filepath.Join(root, "without-db"))
		b.wantPresent("secret/db")
	}
	b.wantGone("configmap/leaves")
	b.kdag("delete", "--name", "set", "--yes")
	b.wantPresent("secret/db")
}

func TestAnApplyWithOnlyRecordsItsConfigsKeep(t *testing.T) {
	b := shared(t).in("only-with-config")
	b.kdag("apply", "--name", "set", "--config", b.file(config("keep: [{kind: Secret}]")), "--only", "secret/db",
		b.file(configMap("other"), annotatedSecret("db")))
	b.kdag("delete", "--name", "set", "--yes").has("secret/db")
	b.wantPresent("secret/db")
}

func TestAKeepMarkAddedToACreateOnlyMemberHolds(t *testing.T) {
	b := shared(t).in("create-only-marked")
	b.kdag("apply", "--name", "set", b.file(configMap("other"), annotatedSecret("db", createOnly)))
	b.kdag("apply", "--name", "set", b.file(configMap("other"), annotatedSecret("db", createOnly, keepMark)))
	b.kdag("delete", "--name", "set", "--yes").hasLine("secret/db", "kdag.dev/keep")
	b.wantPresent("secret/db")
	b.wantGone("configmap/other")
}

func TestApplyingAnObjectWithoutItsConfigsKeepWarnsAndTakesTheMarkBack(t *testing.T) {
	b := shared(t).in("mark-taken-back")
	file := b.file(configMap("precious"))
	b.kdag("apply", "--name", "set", file, "--config", b.file(config("keep: [{name: precious}]"))).lacks("warning")
	b.kdag("apply", "--name", "set", file, "--config", b.file(config("keep: []"))).hasLine("warning", "keep", "configmap/precious")
	b.kdag("apply", "--name", "set", file).lacks("warning")
	b.kdag("delete", "--name", "set", "--yes")
	b.wantGone("configmap/precious", "secret/set")
}

func TestWhatADeletedSetKeptIsNobodys(t *testing.T) {
	b := shared(t).in("left-behind")
	file := b.file(configMap("kept", "helm.sh/resource-policy: keep"))
	b.kdag("apply", "--name", "old", file)
	b.kdag("delete", "--name", "old", "--yes")
	b.wantGone("secret/old")
	b.kdag("apply", "--name", "new", file)
	b.wantMembers("new", "configmap/kept")
}
