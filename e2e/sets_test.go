package e2e

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"time"

	"kdag.dev/kdag/internal/sandbox"
	"kdag.dev/kdag/internal/testing/long"
)

func configMaps(prefix string, count int) (documents []string) {
	for i := range count {
		documents = append(documents, configMap(fmt.Sprint(prefix, i)))
	}
	return documents
}

func TestASecondApplyWritesOnlyWhatDrifted(t *testing.T) {
	b := shared(t).in("drift")
	file := b.file(configMap("quiet"), configMap("edited"), configMap("emptied"), configMap("deleted"), configMap("annotated"),
		configMap("reapplied"), deployment("scaled"))
	b.kdag("apply", "--name", "set", file)
	relabelled := strings.Replace(configMap("reapplied"), "metadata: {", "metadata: {labels: {applyset.kubernetes.io/part-of: "+b.setID("set")+"}, ", 1)
	b.kubectl("apply", "--server-side", "--field-manager=kdag", "-f", b.file(strings.Replace(relabelled, "value", "other", 1)))
	b.kubectl("patch", "configmap/edited", "-p", `{"data": {"key": "manual"}}`)
	b.kubectl("patch", "configmap/emptied", "-p", `{"data": {"key": null}}`)
	b.kubectl("delete", "configmap/deleted")
	b.kubectl("annotate", "configmap/annotated", "theirs=1")
	b.kubectl("set", "image", "deployment/scaled", "main=example.com/app:2")
	b.kdag("status", "--name", "set").hasLine("configmap/edited", "drifted").hasLine("missing", "configmap/deleted")
	b.exits(3, "plan", "--name", "set", "--diff", "--exit-code", file).has("-  key: manual", "+  key: value").hasLine("create", "configmap/deleted")

	start := time.Now()
	b.kdag("apply", "--name", "set", file).hasLine("configmap/edited", "reverts", ".data.key", "kubectl-patch")
	b.wantNone("written with no need", b.audit().since(start).in("drift").writes().
		where(func(r sandbox.Request) bool { return r.Name == "quiet" || r.Name == "annotated" }))
	b.wantField("configmaps edited emptied deleted reapplied", "{.items[*].data.key}", "value value value value")
	b.wantField("configmap/annotated", "{.metadata.annotations.theirs}", "1")
	b.wantField("deployment/scaled", "{.spec.template.spec.containers[0].image}", "example.com/app:1")
	b.kdag("plan", "--name", "set", "--exit-code", file)
	b.kdag("status", "--name", "set").lacks("drifted", "missing")
	b.kdag("list").hasLine("drift/set", "7", "apply succeeded")
}

func TestSecretKeysGoAndValuesStayHidden(t *testing.T) {
	b := shared(t).in("secrets")
	b.kubectl("apply", "-f", b.file(secret("db", "user: canary-user, old: canary-dropped, password: canary-first")))
	b.kdag("apply", "--name", "set", b.file(secret("db", "user: canary-user, old: canary-dropped, password: canary-first")))
	next := b.file(secret("db", "user: canary-user, password: canary-second"))
	outputs := []output{
		b.kdag("plan", "--name", "set", "--diff", next).hasLine("-  old:").hasLine("+  password:").lacks("+  user:"),
		b.kdag("plan", "--name", "set", "--diff", "-o", "json", next),
		b.kdag("apply", "--name", "set", "-o", "json", next),
		// The server echoes what it refuses.
		b.exits(1, "apply", "--name", "set", b.file(secret("db", "user: canary-user, password: canary-second"),
			strings.Replace(service("s"), "port: 443", "port: 443, protocol: canary-second", 1))).has("(hidden)"),
	}
	for _, out := range outputs {
		out.lacks("canary-", base64.StdEncoding.EncodeToString([]byte("canary")))
	}
	b.wantField("secret/db", "{.data.old}", "")
}

func TestAJobThatItsTTLRemovedDoesNotRunAgain(t *testing.T) {
	long.Test(t)
	b := shared(t).in("ttl")
	once := withSpec(job("once"), "ttlSecondsAfterFinished: 0")
	runs := func() int {
		return len(b.audit().in("ttl").writes().where(func(r sandbox.Request) bool { return r.Name == "once" }))
	}
	b.kdag("apply", "--name", "set", b.file(once))
	b.eventually("the Job is removed", func() bool { return !b.exists("job/once") })
	b.kdag("plan", "--name", "set", "--exit-code", b.file(once))
	if b.kdag("apply", "--name", "set", b.file(once)); runs() != 1 {
		t.Errorf("the Job ran %d times", runs())
	}
	if b.kdag("apply", "--name", "set", b.file(strings.Replace(once, "app:1", "app:2", 1))); runs() != 2 {
		t.Error("the changed Job did not run")
	}
}

func TestInputThatLooksLikeAMistakeIsRefused(t *testing.T) {
	long.Test(t)
	b := shared(t).in("mistakes")
	b.kdag("apply", "--name", "set", b.file(configMaps("c", 20)...))
	start, few := time.Now(), b.file(configMaps("c", 5)...)
	b.exits(2, "apply", "--name", "set", "--yes", b.file("# nothing")).has("no objects")
	b.exits(2, "apply", "--name", "set", "--yes", few).has("--max-prune 15")
	b.exits(2, "apply", "--name", "set", "--yes", "--max-prune", "14", few)
	b.exits(2, "delete", "--name", "set").has("--yes")
	b.wantNone("written", b.audit().since(start).in("mistakes").writes())

	b.kdag("apply", "--name", "set", "--no-prune", few).has("--no-prune")
	b.kdag("apply", "--name", "set", "--only", "configmap/new", b.file(configMap("new", "kdag.dev/after: configmap/first"),
		configMap("first"), configMap("other")))
	b.wantPresent("configmap/c19", "configmap/new", "configmap/first")
	b.wantGone("configmap/other")
	b.kdag("apply", "--name", "set", "--yes", "--max-prune", "17", few).has("17 pruned")
}

func TestABadRecordIsNeverReadAsEmpty(t *testing.T) {
	long.Test(t)
	b := shared(t).in("bad-record")
	file := b.file(configMap("a"))
	b.kdag("apply", "--name", "set", file)
	refuses := func(advice string) {
		t.Helper()
		start := time.Now()
		b.exits(1, "apply", "--name", "set", file).has(advice)
		b.exits(1, "apply", "--name", "set", "--yes", b.file(configMap("b"))).has(advice)
		b.exits(1, "delete", "--name", "set", "--yes").has(advice)
		b.kdag("list").hasLine("bad-record/set")
		b.wantNone("deleted", b.audit().since(start).in(b.namespace).deletes())
	}
	b.kubectl("annotate", "--overwrite", "secret/set", "kdag.dev/format=4")
	refuses("upgrade kdag")
	b.kubectl("annotate", "--overwrite", "secret/set", "kdag.dev/format=3")
	b.kubectl("patch", "secret/set", "-p", `{"data": {"body": "AAAA"}}`)
	refuses("delete that Secret")
	b.kubectl("delete", "secret/set")
	b.kdag("apply", "--name", "set", file).has("1 unchanged")
}

func TestLongAGroupThatDoesNotAnswerIsNotGone(t *testing.T) {
	long.Test(t)
	b := fresh(t)
	const group = "silent.example.com"
	b.kdag("apply", "--name", "set", b.file(crd(group), widget(group, "w"), configMap("stays")))
	// Pointing the group at a Service that is not there makes it stop answering.
	b.kubectl("patch", "apiservice/v1."+group, "--type=merge", "-p",
		`{"metadata": {"labels": null}, "spec": {"insecureSkipTLSVerify": true, "service": {"namespace": "default", "name": "absent"}}}`)
	b.eventually("the group is down", func() bool { _, err := b.tryKubectl("get", "--raw", "/apis/"+group+"/v1"); return err != nil })
	b.exits(1, "apply", "--name", "set", "--yes", b.file(configMap("stays"), configMap("new"))).hasLine("not known to be gone")
	b.wantPresent("configmap/new", "crd/widgets."+group)
	b.kdag("status", "--name", "set").hasLine("unknown", "widget/w")
}

func TestASetMakesItsOwnNamespaceFirstAndRemovesItLast(t *testing.T) {
	long.Test(t)
	b := shared(t)
	file := b.file(namespace("home"), configMap("home/a"), configMap("default/home-far"))
	b.exits(1, "apply", "--name", "nowhere/set", file).has("--create-namespace")
	b.kdag("apply", "--name", "home/set", file)
	b.kdag("delete", "--name", "home/set", "--yes")
	b.inOrder(b.deleted("configmaps/home-far"), b.deleted("namespaces/home"))
	b.wantGone("namespace/home")
	b.kdag("delete", "--name", "home/set", "--yes").has("there is no set")
}

func TestTheEditRoleInOneNamespaceIsEnough(t *testing.T) {
	long.Test(t)
	b := shared(t).in("few-rights")
	b.kubectl("create", "rolebinding", "dev", "--clusterrole=edit", "--user=dev")
	b.eventually("the role is aggregated", func() bool {
		_, err := b.tryKubectl("auth", "can-i", "create", "leases", "--as=dev")
		return err == nil
	})
	as := []string{"--as", "dev", "--name", "set"}
	first, next := b.file(deployment("web"), configMap("old"), claim("data")), b.file(deployment("web"), job("migrate"))
	b.kdag(append([]string{"plan", "--diff", first}, as...)...)
	b.kdag(append([]string{"apply", first}, as...)...).lacks("warning")
	b.kdag(append([]string{"apply", "--yes", next}, as...)...).has("1 pruned")
	b.kdag(append([]string{"status"}, as...)...).has("deployment/web")
	b.kdag("list", "--as", "dev").has("few-rights/set")
	b.kdag(append([]string{"delete", "--yes", "--delete-data"}, as...)...)
	b.wantGone("deployment/web", "configmap/old", "pvc/data", "secret/set", "lease/kdag-set")

	out := b.exits(1, "apply", "--as", "dev", "-q", b.file(configMaps("default/forbidden", 5)...)).has("forbidden")
	if lines := strings.Count(out.String(), "\n"); lines != 1 {
		t.Errorf("missing rights took %d lines:\n%s", lines, out)
	}
}

func TestWithoutWatchItPolls(t *testing.T) {
	long.Test(t)
	b := shared(t).in("no-watch")
	b.kubectl("create", "role", "lister", "--verb=get,list,create,patch,delete", "--resource=deployments")
	b.kubectl("create", "role", "getter", "--verb=get,create,patch,delete", "--resource=jobs")
	b.kubectl("create", "rolebinding", "lister", "--role=lister", "--user=poller")
	b.kubectl("create", "rolebinding", "getter", "--role=getter", "--user=poller")
	file := b.file(deployment("web"), job("after", "kdag.dev/after: deployment/web"))
	b.kdag("apply", "--as", "poller", file)
	b.inOrder(b.up("deployments/web"), b.applied("jobs/after"))
	b.kdag("delete", "--as", "poller", "--yes", file)
	b.wantGone("deployment/web", "job/after")
}

func TestStatusDoesNotCallAMemberThatIsBeingDeletedReady(t *testing.T) {
	b := shared(t).in("status-going")
	b.kdag("apply", "--name", "set", b.file(configMap("held")))
	b.kubectl("patch", "configmap/held", "-p", `{"metadata": {"finalizers": ["example.com/hold"]}}`)
	b.kubectl("delete", "configmap/held", "--wait=false")
	b.kdag("status", "--name", "set").hasLine("configmap/held", "is being deleted")
}

func TestASetInAnotherNamespaceIsNamed(t *testing.T) {
	b := shared(t).in("set-elsewhere")
	b.kdag("apply", "--name", "only-here", b.file(configMap("settings")))
	b.exits(1, "status", "--name", "default/only-here").has("pass --name set-elsewhere/only-here")
}
