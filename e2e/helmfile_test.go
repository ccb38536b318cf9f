package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"

	"kdag.dev/kdag/internal/input/fetch"
	"kdag.dev/kdag/internal/testing/corpus"
	"kdag.dev/kdag/internal/testing/long"
)

// withEnv runs kdag with more environment variables.
func (b *bed) withEnv(variables []string, args ...string) *process {
	return b.startWith(func(c *exec.Cmd) { c.Env = append(c.Env, variables...) }, args...)
}

// withContexts returns a KUBECONFIG variable for a file with the contexts staging, which is current, and production. They differ in their namespace.
func (b *bed) withContexts() (variable, production string) {
	config, err := clientcmd.LoadFromFile(b.kubeconfigFor(""))
	must(b.T, err)
	production = b.namespace + "-production"
	b.create(namespace(production))
	staging, other := *config.Contexts[config.CurrentContext], *config.Contexts[config.CurrentContext]
	other.Namespace = production
	config.Contexts["staging"], config.Contexts["production"], config.CurrentContext = &staging, &other, "staging"
	path := filepath.Join(b.folder, "contexts")
	must(b.T, clientcmd.WriteToFile(*config, path))
	return "KUBECONFIG=" + path, production
}

func TestCaseEnvironmentKubeContextIgnored(t *testing.T) {
	long.Test(t)
	corpus.Program(t, "helmfile")
	b := caseFolder(t, "helmfile/environment-kube-context-ignored")
	b.edit("helmfile.yaml", "chart: ./chart", "chart: ./chart\n  hooks: [{events: [presync], command: kubectl, args: [create, configmap, by-hook]}]")
	kubeconfig, production := b.withContexts()
	b.withEnv([]string{kubeconfig}, "apply", "-e", "prod", "helmfile.yaml", "--context", "staging").exits(2).has("kubeContext is production")
	b.withEnv([]string{kubeconfig, "HELMFILE_ENVIRONMENT=prod"}, "apply", "--name", "app", "helmfile.yaml").exits(0).has("Applying to production")
	b.wantGone("configmap/web", "configmap/by-hook")
	b.wantPresent("configmap/web -n "+production, "configmap/by-hook -n "+production)
}

func TestCaseHelmContextVariablesIgnored(t *testing.T) {
	b := caseFolder(t, "helmfile/helm-context-variables-ignored")
	kubeconfig, production := b.withContexts()
	for _, variable := range []string{"HELMFILE_KUBE_CONTEXT", "HELM_KUBECONTEXT"} {
		env := []string{kubeconfig, variable + "=production"}
		b.withEnv(env, "apply", "helmfile.yaml").exits(0).has("Applying to production")
		b.withEnv(env, "apply", "chart", "--context", "staging").exits(2).has(variable)
	}
	b.wantGone("configmap/web")
	b.wantPresent("configmap/web -n " + production)
}

func TestCaseFalseConditionDeletesRelease(t *testing.T) {
	corpus.Program(t, "helmfile")
	b := caseFolder(t, "helmfile/false-condition-deletes-release")
	b.deploy("-e", "full", "helmfile.yaml")
	b.deploy("-e", "quick", "helmfile.yaml", "--change-environment")
	b.wantPresent("configmap/db")
}

func TestCaseHelmfileCascadeOrphanIgnored(t *testing.T) {
	b := caseFolder(t, "helmfile/helmfile-cascade-orphan-ignored")
	b.deploy("helmfile.yaml")
	b.edit("helmfile.yaml", "installed: true", "installed: false")
	b.deploy("helmfile.yaml")
	b.wantGone("deployment/web")
	b.wantField("replicasets -l app=web", "{..readyReplicas}{..ownerReferences}{..deletionTimestamp}", "1")
}

func TestCaseHelmfileKubeVersionUsedOnCluster(t *testing.T) {
	b := caseFolder(t, "helmfile/helmfile-kube-version-used-on-cluster")
	b.kdag("render", "helmfile.yaml").has(`kubernetes: "21"`, `monitored: "true"`)
	b.deploy("helmfile.yaml")
	b.wantField("configmap/web", "{.data.monitored} {.data.kubernetes}", "false "+strings.Split(b.box.Kubernetes(), ".")[1])
}

// inTree makes some files the working directory. Those that end in .sh can be run.
func (b *bed) inTree(files map[string]string) {
	b.workDir = b.tree(files)
	for name := range files {
		if strings.HasSuffix(name, ".sh") {
			must(b.T, os.Chmod(filepath.Join(b.workDir, name), 0o700))
		}
	}
}

// logScript adds its arguments to the file log.
const logScript = "#!/bin/sh\necho \"$@\" >>log\n"

// takeLog returns what logScript has written, and empties it.
func (b *bed) takeLog() string {
	text, _ := os.ReadFile(filepath.Join(b.workDir, "log")) // no hook may have run
	must(b.T, os.RemoveAll(filepath.Join(b.workDir, "log")))
	return strings.ReplaceAll(strings.TrimSpace(string(text)), "\n", "; ")
}

func (b *bed) wantLog(want string) {
	b.Helper()
	if got := b.takeLog(); got != want {
		b.Errorf("the hooks logged %q, want %q", got, want)
	}
}

func TestHelmfileHooksRunOnlyForAChange(t *testing.T) {
	long.Test(t)
	b := shared(t).in("helmfile-hooks")
	const hooks = "hooks: [{events: [presync, postsync, preuninstall, postuninstall], command: ./log.sh, " +
		"args: ['{{ .Event.Name }}', '{{ .Release.Name }}{{ if .Event.Error }} failed{{ end }}']}"
	chart := b.chart("1.0.0", greeting)
	b.inTree(map[string]string{"log.sh": logScript, "check.sh": "#!/bin/sh\n[ ! -e broken ] || { echo the disk is full; exit 1; }", "broken": "",
		"helmfile.yaml": fmt.Sprintf("releases:\n- {name: db, chart: %s, %s, {events: [presync], command: ./check.sh}]}\n"+
			"- {name: web, chart: %[1]s, needs: [db], installed: true, %s]}", chart, hooks)})
	b.kdag("plan", "--name", "app", "helmfile.yaml").hasLine("command/db-presync-1", "presync: ./log.sh presync db")
	b.exits(2, "plan", "--name", "app", "helmfile.yaml", "--out", "plan").has("--no-helmfile-hooks")
	b.wantLog("")
	b.exits(1, "apply", "--name", "app", "helmfile.yaml").has("the disk is full", "configmap/web")
	b.wantGone("configmap/db", "configmap/web")
	b.wantLog("presync db; postsync db failed")

	must(t, os.Remove(filepath.Join(b.workDir, "broken")))
	b.deploy("helmfile.yaml")
	b.wantLog("presync db; postsync db; presync web; postsync web")
	b.deploy("helmfile.yaml")
	b.edit("helmfile.yaml", "installed: true", "values: [{greeting: hi}], installed: true")
	b.deploy("helmfile.yaml", "--no-helmfile-hooks").has("its presync hook is skipped")
	b.kdag("rollback", "--name", "app", "--yes")
	b.wantLog("")
	b.deploy("helmfile.yaml")
	b.wantLog("presync web; postsync web")

	b.kdag("plan", "--delete", "--name", "app").has("uninstall hooks in the helmfile of release helmfile-hooks/db do not run")
	b.kdag("delete", "--name", "app", "--yes", "helmfile.yaml")
	b.wantLog("preuninstall web; postuninstall web; preuninstall db; postuninstall db")
	b.deploy("helmfile.yaml", "--no-helmfile-hooks")
	b.edit("helmfile.yaml", "installed: true", "installed: false")
	b.deploy("helmfile.yaml")
	b.wantLog("presync web; preuninstall web; postuninstall web; postsync web")
}

func TestAPreSyncHookMayCreateTheNamespaceAndTheCRD(t *testing.T) {
	long.Test(t)
	b := shared(t).in("presync-creates")
	chart := b.chart("1.0.0", object("presync.example.com/v1", "Note", "first", "", nil))
	definition := object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "notes.presync.example.com",
		"spec: {group: presync.example.com, scope: Namespaced, "+
			"names: {kind: Note, plural: notes}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}", nil)
	b.inTree(map[string]string{"crd.yaml": definition, "helmfile.yaml": "releases: [{name: a, namespace: made-by-hook, chart: " + chart +
		", hooks: [{events: [presync], command: kubectl, args: [create, namespace, made-by-hook]}, {events: [presync], kubectlApply: {filename: crd.yaml}}]}]"})
	b.kdag("plan", "--name", "app", "helmfile.yaml")
	b.deploy("helmfile.yaml")
	b.wantPresent("notes.presync.example.com/first -n made-by-hook")
	b.kdag("delete", "--name", "app", "--yes")
	b.wantGone("notes.presync.example.com/first -n made-by-hook")
}

func TestLongNoProgramOfASandboxRunReachesTheUsersCluster(t *testing.T) {
	long.Test(t)
	corpus.Program(t, "helmfile")
	b := shared(t).in("hooks-in-sandbox")
	b.inTree(map[string]string{"log.sh": logScript, "reach.sh": "#!/bin/sh\nif kubectl get namespaces; then ./log.sh reached; fi",
		"helmfile.yaml": "releases: [{name: a, chart: " + b.chart("1.0.0", greeting) +
			", hooks: [{events: [prepare], command: ./reach.sh}, {events: [presync], command: ./log.sh, args: [presync]}]}]"})
	b.deploy("helmfile.yaml")
	b.wantLog("reached; reached; presync")
	b.edit("helmfile.yaml", "name: a,", "name: a, values: [{greeting: hi}],")
	b.kdag("render", "helmfile.yaml")
	b.kdag("apply", "--sandbox", "helmfile.yaml").has("its presync hook is skipped")
	b.kdag("rehearse", "--name", "app", "helmfile.yaml").has("its presync hook is skipped")
	b.wantLog("")
}

// encrypt has sops encrypt some files of the working directory. It returns the variable that names the key.
func (b *bed) encrypt(names ...string) string {
	key := filepath.Join(b.TempDir(), "key")
	b.run("age-keygen", "-o", key)
	recipient := strings.TrimSpace(b.run("age-keygen", "-y", key))
	for _, name := range names {
		b.run("sops", "--encrypt", "--in-place", "--age", recipient, name)
	}
	return "SOPS_AGE_KEY_FILE=" + key
}

func TestAHelmfileWithEveryFeatureInstallsWhatHelmfileSyncDoes(t *testing.T) {
	long.Test(t)
	b := shared(t).in("every-feature")
	shows := object("v1", "ConfigMap", "'{{ .Release.Name }}-{{ .Chart.Name }}'", "data: {values: {{ toJson .Values | quote }}, colour: red}", nil)
	b.inTree(map[string]string{"log.sh": logScript, "paint.sh": "#!/bin/sh\nsed \"s/colour: red/colour: $1/\"", "token": "from-a-store",
		"app/Chart.yaml": "{apiVersion: v2, name: app, version: 1.0.0}", "app/templates/a.yaml": shows,
		"sub/Chart.yaml": "{apiVersion: v2, name: sub, version: 1.0.0}", "sub/templates/a.yaml": shows,
		"secrets.yaml": "password: hunter2-hunter2", "values.yaml.gotmpl": "size: {{ .Values.size }}\ndebug: no",
		// Helm's real plugin also runs sops.
		"plugins/secrets/plugin.yaml": "{name: secrets, version: 4.0.0, command: sops}",
		"helmfile.yaml": `environments: {prod: {values: [{size: 3}]}}
---
templates:
  logged: &logged
    hooks: [{events: [presync, postsync], command: ./log.sh,
      args: ['{{ .Event.Name }}', '{{ .Release.Name }}', '{{ .Environment.Name }}', '{{ .Values.size }}']}]
releases:
- <<: *logged
  name: db
  chart: ./app
  labels: {tier: data}
  values: [values.yaml.gotmpl, {token: 'ref+file://token'}]
  secrets: [secrets.yaml]
  set: [{name: fromSet, value: 'ref+file://token'}]
  dependencies: [{chart: ./sub, version: 1.0.0}]
  strategicMergePatches: [{apiVersion: v1, kind: ConfigMap, metadata: {name: db-app}, data: {merged: 'yes'}}]
  jsonPatches: [{target: {kind: ConfigMap, name: db-sub}, patch: [{op: add, path: /data/added, value: 'yes'}]}]
- {<<: *logged, name: web, chart: ./app, labels: {tier: front}, needs: [db], postRenderer: ./paint.sh, postRendererArgs: [blue]}
- {name: skipped, chart: ./app, labels: {tier: none}}`})
	key, args := b.encrypt("secrets.yaml"), []string{"-e", "prod", "-l", "tier!=none"}
	sync := b.program("helmfile", append(args, "-n", "every-feature-theirs", "--helm-binary", corpus.Program(t, "helm3"), "sync")...)
	sync.Env = append(sync.Env, key, "HELM_PLUGINS="+filepath.Join(b.workDir, "plugins"))
	if out, err := sync.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	log := b.takeLog()
	b.withEnv([]string{key}, append([]string{"apply", "--name", "app", "helmfile.yaml"}, args...)...).exits(0)
	b.wantLog(log)
	const all, content = "configmaps -l app.kubernetes.io/managed-by=Helm", "{range .items[*]}{.metadata.name} {.data}{end}"
	b.wantField(all, content, b.get(all+" -n every-feature-theirs", content))
	output{t: t, stdout: log + b.get(all, content)}.has("postsync db prod 3; presync web", "hunter2-hunter2", "from-a-store", "blue", "merged",
		"added").lacks("skipped")
}

func TestDecryptedValuesStayOutOfOutputAndOffTheDisk(t *testing.T) {
	long.Test(t)
	corpus.Program(t, "helmfile")
	b := shared(t).in("decrypted")
	chart := b.chart("1.0.0", object("v1", "ConfigMap", "app", "data: {url: 'db://{{ .Values.password }}@{{ .Values.host }}'}", nil))
	b.inTree(map[string]string{"old.yaml": "password: old-Passw0rd", "new.yaml": "password: new-Passw0rd", "environment.yaml": "host: h1dden-host",
		"manifest.yaml": object("v1", "ConfigMap", "plain", "data: {key: in-a-manif3st}", nil), "values.yaml.gotmpl": "host: {{ .Values.host }}",
		"helmfile.yaml": "environments: {default: {secrets: [environment.yaml]}}\n---\n" +
			"releases: [{name: app, chart: " + chart + ", values: [values.yaml.gotmpl], secrets: [old.yaml]}]"})
	secrets := []string{"old-Passw0rd", "new-Passw0rd", "h1dden-host", "in-a-manif3st"}
	env := []string{b.encrypt("old.yaml", "new.yaml", "environment.yaml", "manifest.yaml"), "TMPDIR=" + b.workDir}
	b.withEnv(env[1:], "apply", "--name", "app", "helmfile.yaml").exits(2).has("environment.yaml", "sops could not decrypt it")
	b.withEnv([]string{"PATH="}, "apply", chart, "--values", "old.yaml").exits(2).has("old.yaml", "sops is not on PATH")
	b.wantGone("configmap/app")
	b.withEnv(env, "apply", "--name", "app", "--diff", "helmfile.yaml", "-f", "manifest.yaml").exits(0).lacks(secrets...)
	b.wantField("configmaps app plain", "{..data.url} {..data.key}", "db://old-Passw0rd@h1dden-host in-a-manif3st")
	b.edit("helmfile.yaml", "old.yaml", "new.yaml")
	b.withEnv(env, "apply", "--name", "app", "--diff", "helmfile.yaml", "-f", "manifest.yaml").exits(0).has("db://(hidden)").lacks(secrets...)
	b.kdag("rollback", "--name", "app", "--dry-run", "--diff").has("db://(hidden)").lacks(secrets...)
	// The object moves out of its release, whose values are then no longer in the input.
	must(t, os.WriteFile(filepath.Join(b.workDir, "moved.yaml"), []byte(object("v1", "ConfigMap", "app", "data: {url: none}", nil)), 0o600))
	b.withEnv(env, "plan", "--name", "app", "--diff", "-f", "moved.yaml", "-f", "manifest.yaml").exits(0).has("db://(hidden)").lacks(secrets...)
	b.withEnv(env, "plan", "--name", "lone", "--diff", chart, "--values", "new.yaml", "--adopt").exits(0).has("db://(hidden)").lacks("new-Passw0rd")

	// This file is rendered after the others have been written.
	b.edit("helmfile.yaml", "secrets: [new.yaml]", "secrets: [new.yaml]}, {name: slow, chart: "+chart+", values: [slow.gotmpl]")
	must(t, os.WriteFile(filepath.Join(b.workDir, "slow.gotmpl"), []byte(`a: {{ exec "sh" (list "-c" "touch started; sleep 5") }}`), 0o600))
	running := b.withEnv(env, "apply", "--name", "app", "helmfile.yaml")
	b.eventually("helmfile is at work", func() bool { return fetch.IsFile(filepath.Join(b.workDir, "started")) })
	must(t, running.Process.Signal(os.Interrupt))
	running.exits(130)
	must(t, filepath.WalkDir(b.workDir, func(path string, _ fs.DirEntry, err error) error {
		text, _ := os.ReadFile(path) // a folder has none
		output{t: t, stdout: path + string(text)}.lacks(append(secrets, "kdag-helmfile")...)
		return err
	}))
}

func TestSecretsOfManifestsAndPatchesStayHiddenWithoutTheirFiles(t *testing.T) {
	long.Test(t)
	corpus.Program(t, "helmfile")
	b := shared(t).in("fetched")
	configMap := func(name, value string) string { return object("v1", "ConfigMap", name, "data: {key: "+value+"}", nil) }
	b.inTree(map[string]string{"old.yaml": configMap("plain", "old-Passw0rd"), "new.yaml": configMap("plain", "new-Passw0rd"),
		"token": "old-T0ken-1", "objects/a.yaml": configMap("patched", "none"),
		"public.yaml":   configMap("plain", "public") + "\n---\n" + configMap("patched", "public"),
		"patch.gotmpl":  "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: patched}\ndata:\n  key: {{ exec `cat` (list `token`) }}",
		"helmfile.yaml": "releases: [{name: app, chart: ./objects, strategicMergePatches: [patch.gotmpl]}]"})
	secrets, env := []string{"Passw0rd", "T0ken"}, []string{b.encrypt("old.yaml", "new.yaml")}
	b.withEnv(env, "apply", "--name", "app", "--diff", "helmfile.yaml", "-f", "old.yaml").exits(0).lacks(secrets...)
	b.edit("token", "old", "new")
	b.withEnv(env, "apply", "--name", "app", "--diff", "helmfile.yaml", "-f", "new.yaml").exits(0).has("(hidden)").lacks(secrets...)
	// Each rollback stores a revision of its own, which the next one reads.
	for _, to := range []string{"1", "2", "3"} {
		b.kdag("rollback", "--name", "app", "--diff", "--yes", to).has("(hidden)").lacks(secrets...)
	}
	b.wantField("configmaps patched plain", "{..data.key}", "old-T0ken-1 old-Passw0rd")
	b.kdag("plan", "--name", "app", "--diff", "-f", "public.yaml").has("(hidden)", "public").lacks(secrets...)
}

func TestASubHelmfileThatIsSkippedRemovesNothing(t *testing.T) {
	long.Test(t)
	corpus.Program(t, "helmfile")
	b := shared(t).in("skipped-file")
	const environments = "environments: {prod: {}}\n---\n"
	chart := b.chart("1.0.0", configMap("'{{ .Release.Name }}'"))
	release := func(name string) string {
		return environments + "releases: [{name: " + name + ", chart: " + chart + "}]"
	}
	b.inTree(map[string]string{"helmfile.yaml": environments + "helmfiles: [helmfile-a.yaml, helmfile-b.yaml]",
		"helmfile-a.yaml": release("a"), "helmfile-b.yaml": release("b")})
	b.deploy("-e", "prod", "helmfile.yaml")
	b.edit("helmfile-b.yaml", "prod", "production")
	for _, args := range [][]string{{"apply", "helmfile.yaml"}, {"apply", "helmfile-a.yaml"}, {"delete", "helmfile-a.yaml"}} {
		b.exits(2, append(args, "--name", "app", "--yes", "-e", "prod")...).has("its sub-helmfile helmfile-b.yaml gave no releases")
	}
	b.deploy("-e", "prod", "helmfile.yaml", "--max-prune", "1")
	b.wantGone("configmap/b")

	b.edit("helmfile-a.yaml", "}]", "}, {name: c, chart: "+chart+"}]")
	b.deploy("-e", "prod", "helmfile.yaml")
	b.edit("helmfile.yaml", "helmfile-a.yaml", "{path: helmfile-a.yaml, selectors: [name=a]}")
	b.refuses(2, "-e", "prod", "helmfile.yaml").has("skipped-file/c", "check the selectors")
}

func TestAFailedPostUninstallHookRunsAgain(t *testing.T) {
	long.Test(t)
	b := shared(t).in("postuninstall")
	chart := b.chart("1.0.0", configMap("'{{ .Release.Name }}'"))
	b.inTree(map[string]string{"hook.sh": "#!/bin/sh\nexit 1", "helmfile.yaml": "releases: [{name: a, chart: " + chart + "},\n" +
		"  {name: b, installed: true, chart: " + chart + ", hooks: [{events: [postuninstall], command: ./hook.sh}]}]"})
	b.deploy("helmfile.yaml")
	b.edit("helmfile.yaml", "installed: true", "installed: false")
	for range 2 {
		b.exits(1, "apply", "--name", "app", "--yes", "helmfile.yaml").has("b-postuninstall-1")
	}
	b.edit("hook.sh", "exit 1", "exit 0")
	b.deploy("helmfile.yaml").has("b-postuninstall-1")
	b.deploy("helmfile.yaml").lacks("b-postuninstall-1")
}

func TestAnErrorOfHelmfileShowsNoPartOfASecret(t *testing.T) {
	corpus.Program(t, "helmfile")
	b := shared(t).in("shortened-secret")
	b.inTree(map[string]string{"s.yaml": "pw: Hunter2SecretXY",
		"helmfile.yaml.gotmpl": "environments: {default: {secrets: [s.yaml]}}\n---\nreleases: [{name: a, chart: ./a, timeout: {{ .Values.pw }} }]"})
	b.withEnv([]string{b.encrypt("s.yaml")}, "check", "helmfile.yaml.gotmpl").exits(2).has("cannot unmarshal").lacks("Hunter2")
}
