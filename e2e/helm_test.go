package e2e

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"kdag.dev/kdag/internal/testing/corpus"
	"kdag.dev/kdag/internal/testing/long"
)

func isHelmRecord(name string) bool { return strings.HasPrefix(name, "sh.helm.release.v1.") }

// program prepares Helm or helmfile to run as the same user as kubectl.
func (b *bed) program(name string, args ...string) *exec.Cmd {
	command := exec.CommandContext(b.Context(), corpus.Program(b.T, name), args...)
	command.Dir = b.workDir
	command.Env = append(os.Environ(), "KUBECONFIG="+b.observer(), "HELM_CACHE_HOME="+b.folder, "HELM_CONFIG_HOME="+b.folder, "HELM_DATA_HOME="+b.folder,
		"KUBECACHEDIR="+b.folder, "HELM_DRIVER="+b.helmDriver, "HELMFILE_UPGRADE_NOTICE_DISABLED=true")
	return command
}

// run runs a program that must succeed, and returns its standard output.
func (b *bed) run(name string, args ...string) string {
	b.Helper()
	command := b.program(name, args...)
	var stderr bytes.Buffer
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil {
		b.Fatalf("%s %v: %v\n%s%s", name, args, err, out, &stderr)
	}
	return string(out)
}

func (b *bed) helm(args ...string) string {
	b.Helper()
	return b.run(cmp.Or(b.helmProgram, "helm"), args...)
}

// wantHelmHistory wants revisions such as "2 deployed".
func (b *bed) wantHelmHistory(release string, want ...string) {
	b.Helper()
	var revisions []struct {
		Revision int
		Status   string
	}
	must(b.T, json.Unmarshal([]byte(b.helm("history", release, "-o", "json")), &revisions))
	var got []string
	for _, r := range revisions {
		got = append(got, fmt.Sprint(r.Revision, " ", r.Status))
	}
	if !slices.Equal(got, want) {
		b.Errorf("helm history %s has %q, want %q", release, got, want)
	}
}

func (b *bed) wantNoHelmRecords(selector string) {
	b.Helper()
	b.wantField("secrets,configmaps -l owner=helm"+selector, "{.items[*].metadata.name}", "")
}

// eachHelm runs a test with Helm 4 and with Helm 3, each in a namespace of its own.
func eachHelm(t *testing.T, namespace string, test func(*bed)) {
	t.Parallel()
	for _, program := range []string{"helm", "helm3"} {
		t.Run(program, func(t *testing.T) {
			corpus.Program(t, program)
			b := shared(t).in(namespace + "-" + program)
			b.helmProgram = program
			test(b)
		})
	}
}

func TestHelmAndKdagTakeTurnsAtARelease(t *testing.T) {
	long.Test(t)
	eachHelm(t, "turns", func(b *bed) {
		chart := b.chart("1.0.0", greeting, deployment("web"), claim("data"), hookJob("test"), configMap("settings", "helm.sh/hook: pre-install,pre-upgrade"))
		shown := func(text string) output { return output{t: b.T, stdout: text} }
		b.deploy(chart, "--set", "greeting=one")
		b.deploy(chart, "--set", "greeting=two", "-m", "a note")
		shown(b.helm("list")).hasLine("app", "deployed", "app-1.0.0")
		shown(b.helm("history", "app")).hasLine("superseded", "Install complete").hasLine("deployed", "Upgrade complete: a note")
		shown(b.helm("get", "values", "app", "--all")).has("greeting: two", "extra: false")
		shown(b.helm("get", "manifest", "app")).has("# Source: app/templates/all.yaml", "greeting: 'two'", "helm.sh/resource-policy: keep").lacks("settings")
		shown(b.helm("get", "notes", "app")).has("Say two.")
		shown(b.helm("test", "app")).has("app-test", "Succeeded")
		b.wantWritten(func() { b.deploy(chart, "--set", "greeting=two").lacks("takes it back") })

		b.helm("upgrade", "app", chart, "--reuse-values", "--set", "extra=true")
		b.wantField("configmap/app", "{.data.greeting}", "two")
		b.kdag("plan", "--name", "app", chart, "--set", "greeting=two").has("Helm has changed release").hasLine("prune", "configmap/app-extra")
		b.deploy(chart, "--set", "greeting=three")
		b.wantGone("configmap/app-extra")
		b.helm("rollback", "app", "1")
		b.wantField("configmap/app", "{.data.greeting}", "one")
		b.deploy(chart, "--set", "greeting=three")
		b.wantField("configmap/app", "{.data.greeting}", "three")
		b.wantField("pvc/data", "{.metadata.annotations.helm\\.sh/resource-policy}", "")

		// The revision before the present one is Helm's.
		b.kdag("rollback", "--name", "app", "--release", "app", "--yes")
		b.wantField("configmap/app", "{.data.greeting}", "one")
		b.wantHelmHistory("app", "1 superseded", "2 superseded", "3 superseded", "4 superseded", "5 superseded", "6 superseded", "7 deployed")

		b.helm("upgrade", "app", chart, "--set", "extra=true")
		b.teardown()
		b.wantGone("configmap/app", "configmap/app-extra", "deployment/web")
		b.wantPresent("pvc/data")
		b.wantNoHelmRecords("")
	})
}

func TestHelmUninstallLeavesWhatADeleteWould(t *testing.T) {
	long.Test(t)
	b := shared(t).in("helm-uninstall")
	b.deploy(b.chart("1.0.0", greeting, randomSecret, databaseWithPassword, configMap("marked", "kdag.dev/keep: true")))
	b.helm("uninstall", "app")
	b.wantGone("configmap/app", "statefulset/db")
	b.wantPresent("secret/app", "configmap/marked")
}

func TestAReleaseThatMovesToAnotherSetKeepsItsHelmRecords(t *testing.T) {
	long.Test(t)
	b := shared(t).in("moves-on")
	chart := b.chart("1.0.0", greeting)
	b.deploy(b.helmfile(chart, "a", "b"))
	b.kdag("apply", "--name", "other", "--adopt", b.helmfile(chart, "b"))
	b.refuses(2, b.helmfile(chart, "a", "b")).has("another set")
	b.deploy(b.helmfile(chart, "a"))
	b.wantPresent("configmap/b")
	b.wantHelmHistory("b", "1 superseded", "2 deployed")
	b.refuses(2, b.helmfile(b.chart("1.0.0", configMap("'{{ .Release.Name }}-other'")), "b")).has("--adopt")
}

func TestHelmsRecordsFollowTheHistory(t *testing.T) {
	long.Test(t)
	b := shared(t).in("helm-history")
	chart := b.chart("1.0.0", greeting)
	b.deploy(chart, "--history", "2")
	b.deploy(chart, "--set", "greeting=two")
	b.deploy(chart, "--set", "greeting=three")
	b.wantHelmHistory("app", "2 superseded", "3 deployed")

	// A record that is refused leaves no older one to be mistaken for it.
	noise := make([]byte, 700_000)
	_, _ = rand.Read(noise) // it never fails
	b.deploy(chart, "--set-file", "greeting="+b.file(base64.StdEncoding.EncodeToString(noise))).has("Helm does not list it", "1 MiB")
	b.wantNoHelmRecords("")
	b.deploy(chart)
	b.wantHelmHistory("app", "5 deployed")
	b.deploy(chart, "--history", "0")
	b.wantNoHelmRecords("")
}

func TestAnApplyAfterHelmUninstallIsAnInstall(t *testing.T) {
	long.Test(t)
	corpus.Program(t, "helm")
	b := shared(t).in("after-uninstall")
	chart := b.chart("1.0.0", randomSecret, databaseWithPassword, hookJob("post-install"),
		object("v1", "ConfigMap", "mode", "data: {install: '{{ .Release.IsInstall }}'}", nil))
	b.deploy(chart)
	b.deploy(chart, "--set", "greeting=two")
	password := b.get("secret/app", "{.data}")
	b.helm("uninstall", "app", "--wait")
	b.deploy(chart, "--set", "greeting=two").hasLine("ready", "job/app-post-install")
	b.wantField("configmap/mode", "{.data.install}", "true")
	b.wantField("secret/app", "{.data}", password)
}

func TestAReleaseThatOnlyHelmHasIsNotUninstalledInSilence(t *testing.T) {
	corpus.Program(t, "helm")
	b := shared(t).in("not-uninstalled")
	chart := b.chart("1.0.0", greeting)
	b.helm("install", "theirs", chart)
	b.deploy(b.helmfile(chart, "ours", "theirs, installed: false")).has("release not-uninstalled/theirs stays installed")
	b.wantPresent("configmap/theirs")
}

// databaseWithPassword keeps its claim, and so its password, through a delete.
var databaseWithPassword = object("apps/v1", "StatefulSet", "db", `spec: {selector: {matchLabels: {app: db}}, volumeClaimTemplates: [{metadata: {name: data},
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}], template: {metadata: {labels: {app: db}},
  spec: {containers: [{name: main, image: example.com/db, envFrom: [{secretRef: {name: app}}]}]}}}`, nil)
