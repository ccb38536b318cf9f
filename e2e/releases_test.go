package e2e

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"kdag.dev/kdag/internal/sandbox"
	"kdag.dev/kdag/internal/testing/long"
)

func TestASelectorTakesItsReleasesAndNothingElse(t *testing.T) {
	long.Test(t)
	b := shared(t).in("selector")
	chart := b.chart("1.0.0", greeting, randomSecret, hookJob("pre-delete"))
	file := func(db, web string) string {
		return b.helmfile(chart, "db, labels: {tier: data}, values: [{"+db+"}]", "web, needs: [db], values: [{"+web+"}]")
	}
	b.refuses(2, file("", ""), "-l", "name=web").has("selector/web needs selector/db", "--include-needs")
	b.refuses(2, file("", ""), "-l", "name=wbe").has("no release matches")
	b.deploy(file("extra: true", "extra: true"), "-l", "tier!=data", "--include-needs")

	pending := file("greeting: db2", "greeting: web2")
	plan := filepath.Join(b.TempDir(), "db.plan")
	b.kdag("plan", "--name", "app", pending, "-l", "tier=data", "--out", plan).has("upgrade selector/db 1.0.0 (revision 2)").lacks("web")
	start := time.Now()
	b.deploy(pending, "-l", "name=web")
	b.wantNone("requests for the other release",
		b.audit().since(start).in(b.namespace).writes().where(func(r sandbox.Request) bool {
			return strings.HasPrefix(r.Name, "db") || strings.Contains(r.Name, ".v1.db.")
		}))
	b.wantGone("configmap/web-extra")
	b.wantPresent("configmap/db-extra")
	b.kdag("apply", "--plan", plan)
	b.wantField("configmap/db", "{.data.greeting}", "db2")

	b.deploy(pending).lacks("created", "updated")
	b.kdag("history", "--name", "app").has("upgrade selector/web 1.0.0 (revision 2)").lacks("\n4 ")
	b.kdag("render", "--name", "app").has("db2", "web2", "password")
	b.kdag("render", "--name", "app", "--release", "web", "--revision", "1").has("web-extra").lacks("name: db")
	b.exits(2, "render", "--name", "app", "--release", "wbe").has("did you mean release web?")
	b.kdag("status", "--name", "app", "--release", "db").hasLine("selector/db", "2", "app 1.0.0", "2/2").lacks("web")
	b.kdag("list", "--releases").hasLine("selector/web", "app 1.0.0", "selector/app")

	b.exits(2, "delete", "--name", "app", "--yes", "-l", "name=web").has("give the helmfile")
	b.teardown(pending, "-l", "name=web")
	b.wantPresent("configmap/db", "job/web-pre-delete")
	b.wantGone("configmap/web", "job/db-pre-delete")
	b.wantNoHelmRecords(",name=web")
	b.wantHelmHistory("db", "1 superseded", "2 deployed")
}

func TestASecretThatMovesBetweenSelectedReleasesKeepsItsPassword(t *testing.T) {
	long.Test(t)
	b := shared(t).in("moved-secret")
	chart := b.chart("1.0.0", greeting, "{{ if .Values.owns }}\n"+strings.Replace(randomSecret, "'{{ .Release.Name }}'", "app-postgresql", 1)+"\n{{ end }}")
	b.deploy(b.helmfile(chart, "a, values: [{owns: true}]", "b"))
	password, moved := b.get("secret/app-postgresql", "{.data.password}"), b.helmfile(chart, "a", "b, values: [{owns: true}]")
	b.deploy(moved, "-l", "name=a").hasLine("secret/app-postgresql", "may have moved")
	b.refuses(2, moved, "-l", "name=b").has("select both")
	b.deploy(moved, "-l", "name=a", "-l", "name=b")
	b.wantField("secret/app-postgresql", "{.data.password}", password)
	b.deploy(b.helmfile(chart, "a", "b"), "-l", "name=b", "--delete-data")
	b.wantGone("secret/app-postgresql")
}

func TestTwoSetsFromOneHelmfile(t *testing.T) {
	long.Test(t)
	b := shared(t).in("two-teams")
	chart := b.chart("1.0.0", greeting)
	file := b.helmfile(chart, "db, labels: {team: red}", "cache, labels: {team: red}", "web, needs: [db], labels: {team: blue}")
	for range 2 {
		b.kdag("apply", "--name", "red", file, "-l", "team=red")
		b.kdag("apply", "--name", "blue", file, "-l", "team=blue")
	}
	off := b.helmfile(chart, "db, installed: false, labels: {team: red}", "cache, installed: false, labels: {team: red}")
	b.kdag("apply", "--name", "red", "--yes", off, "-l", "team=red").hasLine("configmap/db", "set two-teams/blue")
	b.wantGone("configmap/cache")
	b.wantHelmHistory("db", "1 deployed")
	b.kdag("delete", "--name", "blue", "--yes")
	b.kdag("apply", "--name", "red", "--yes", off, "-l", "team=red")
	b.wantGone("configmap/db")
	b.wantNoHelmRecords("")
}

func TestAtomicMovesOnlyTheReleaseThatFailed(t *testing.T) {
	long.Test(t)
	b := shared(t).in("atomic-release")
	check := strings.ReplaceAll(hinted(job("NAME", "helm.sh/hook: post-install,post-upgrade"), "fail: crash"), "NAME", "'{{ .Release.Name }}-check'")
	chart := b.chart("1.0.0", greeting, `{{ if eq .Values.greeting "bad" }}`+"\n"+check+"\n{{ end }}")
	b.deploy(b.helmfile(chart, "a, atomic: true", "b, atomic: true", "c, needs: [a]"))
	b.exits(1, "apply", "--name", "app", "--yes", b.helmfile(chart, "a, atomic: true, values: [{greeting: bad}]", "b, atomic: true, values: [{greeting: new}]",
		"c, needs: [a], values: [{greeting: new}]", "d, atomic: true, values: [{greeting: bad}]")).has("Rolled back releases atomic-release/a, atomic-release/d")
	b.wantField("configmaps a b c", "{..greeting}", "hello new hello")
	b.wantGone("configmap/d")
	b.wantHelmHistory("a", "1 superseded", "2 failed", "3 deployed")
	b.wantHelmHistory("c", "1 deployed")
	b.wantNoHelmRecords(",name=d")
}

func TestAKilledRunHasItsUserAndEndsAsInterrupted(t *testing.T) {
	long.Test(t)
	b := shared(t).in("killed-user")
	chart := b.chart("1.0.0", greeting, hinted(deployment("web"), "start: '{{ .Values.start }}'"))
	killed := b.start("apply", "--name", "set", chart, "--set", "start=1h")
	b.eventually("the Deployment exists", func() bool { return b.exists("deployment/web") })
	must(t, killed.Process.Kill())
	killed.exits(-1)
	b.kubectl("delete", "leases", "--all")
	b.kdag("apply", "--name", "set", chart, "--set", "start=0s")
	b.kdag("history", "--name", "set").hasLine("interrupted", sandbox.ClientUser).lacks("running", "kdag-sandbox")
	b.kdag("history", "--name", "set", "--release", "set").hasLine("interrupted", sandbox.ClientUser).hasLine("succeeded", "app 1.0.0")
}

func TestASelectorMovesNoReleaseAndTakesNoObjectFromAnother(t *testing.T) {
	b := shared(t).in("selector-moves")
	chart := b.chart("1.0.0", randomSecret, configMap("fixed-name"))
	b.deploy(b.helmfile(chart, "old"))
	b.refuses(2, b.helmfile(chart, "new"), "-l", "name=new").has("would move from release selector-moves/old", "without -l")
	b.refuses(2, b.helmfile(chart, "old"), "-n", "elsewhere", "--name", "selector-moves/app", "-l", "name=old").has("install it empty in elsewhere")
}
