package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kdag.dev/kdag/internal/model/record"

	"kdag.dev/kdag/internal/sandbox"
	"kdag.dev/kdag/internal/testing/long"
)

type revision struct {
	Revision, RollbackTo   int
	Time                   time.Time
	Outcome, User, Message string
	Releases               []struct{ Name, Version string }
}

func (b *bed) history() (revisions []revision) {
	must(b.T, json.Unmarshal([]byte(b.kdag("history", "--name", "set", "-o", "json").stdout), &revisions))
	return revisions
}

func TestRollbackRestoresARevisionWithNoFiles(t *testing.T) {
	long.Test(t)
	b := shared(t).in("rollback")
	b.create(object("storage.k8s.io/v1", "StorageClass", "rollback",
		"allowVolumeExpansion: true\nvolumeBindingMode: Immediate\nprovisioner: "+b.get("storageclasses", "{.items[0].provisioner}"), nil))
	data := strings.Replace(claim("data"), "spec: {", "spec: {storageClassName: rollback, ", 1)
	widgets := crd("rollback.example.com")
	charts := []string{
		b.chart("1.0.0", deployment("web"), secret("db", "password: first-password"), data, job("migrate-1"), widgets,
			configMap("first"), hookJob("pre-rollback"), hookJob("pre-upgrade")),
		b.chart("2.0.0", withSpec(deployment("web"), "minReadySeconds: 1"), secret("db", "password: second-password"), data, job("migrate-2"), widgets),
		b.chart("3.0.0", strings.Replace(deployment("web"), "app:1", "app:3", 1), secret("db", "password: third-password"), strings.Replace(data, "1Gi", "2Gi", 1),
			job("migrate-2"), promising(widgets), crd("later.example.com"), configMap("third")),
	}
	for i, chart := range charts {
		b.kdag("apply", "--name", "set", "--yes", "-m", fmt.Sprint("step ", i+1), chart)
		b.eventually("the claim is bound", func() bool { return b.get("pvc/data", "{.status.phase}") == "Bound" })
		must(t, os.RemoveAll(chart))
	}
	b.kdag("render", "--name", "set", "--revision", "1").has("first-password", "migrate-1").lacks("third")
	b.exits(2, "rollback", "--name", "set", "9").has("no revision 9")
	b.exits(2, "rollback", "--name", "set", "1").has("--yes")
	b.wantWritten(func() { b.kdag("rollback", "--name", "set", "1", "--dry-run").hasLine("prune", "configmap/third") })

	b.kdag("rollback", "--name", "set", "1", "--yes").lacks("-password").hasLine("secret/db", "restores", "password").
		hasLine("widgets.rollback.example.com", "never downgrades").hasLine("widgets.later.example.com", "never deletes").
		hasLine("persistentvolumeclaim/data", "never shrinks").hasLine("job/migrate-1", "old Job")
	b.wantField("deployment/web", "{..image}", "example.com/app:1")
	b.wantField("secret/db", "{.data.password}", inBase64("first-password"))
	b.wantField("pvc/data", "{.spec.resources.requests.storage}", "2Gi")
	b.wantField("crd/widgets.rollback.example.com", "{..additionalPrinterColumns[0].name}", "Phase")
	b.wantPresent("configmap/first", "crd/widgets.later.example.com", "job/set-pre-rollback")
	b.wantGone("configmap/third", "job/migrate-1", "job/migrate-2", "job/set-pre-upgrade")

	other := newBed(t, b.box).in("rollback-fresh")
	other.kdag("apply", "--name", "set", b.chart("1.0.0", deployment("web"), secret("db", "password: first-password"), data, configMap("first")))
	other.eventually("the claim is bound", func() bool { return other.get("pvc/data", "{.status.phase}") == "Bound" })
	fields := func(of *bed) map[string]string {
		all := map[string]string{}
		for _, o := range of.objects("deployments,secrets,configmaps,pvc", "-l", record.PartOfLabel) {
			unstructured.RemoveNestedField(o.Object, "metadata", "annotations", "meta.helm.sh/release-namespace")
			unstructured.RemoveNestedField(o.Object, "spec", "volumeName")
			maps.Copy(all, fieldsOf(o, o.GetName()))
		}
		return all
	}
	if differing := differences(fields(b), fields(other)); !slices.Equal(differing, []string{"data.spec.resources.requests.storage"}) {
		t.Errorf("it differs from a fresh install at %v, want only the size of the PVC", differing)
	}

	var got []string
	for _, r := range b.history() {
		if got = append(got, fmt.Sprint(r.Revision, " ", r.Outcome, " ", r.Message, r.Releases, r.RollbackTo)); r.User != sandbox.ClientUser || r.Time.IsZero() {
			t.Errorf("revision %d was made by %q at %v", r.Revision, r.User, r.Time)
		}
	}
	if want := []string{"1 succeeded step 1[{set 1.0.0}] 0", "2 succeeded step 2[{set 2.0.0}] 0", "3 succeeded step 3[{set 3.0.0}] 0",
		"4 succeeded [{set 1.0.0}] 1"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	b.kdag("history", "--name", "set").hasLine("4", "rollback to 1").lacks("-password")
}

func TestRollbackOfOneReleaseTouchesNoOther(t *testing.T) {
	b := shared(t).in("rollback-one")
	chart := b.chart("1.0.0", greeting)
	b.kdag("apply", "--name", "set", b.helmfile(chart, "a", "b"))
	values := ", values: [{greeting: hi, extra: true}]"
	b.kdag("apply", "--name", "set", b.helmfile(chart, "a"+values, "b"+values))
	b.wantWritten(func() { b.kdag("rollback", "--name", "set", "--only", "release=a", "--yes") }, "configmaps/a", "configmaps/a-extra")
	b.wantField("configmaps a b", "{..greeting}", "hello hi")
	b.wantWritten(func() { b.kdag("apply", "--name", "set", b.helmfile(chart, "a", "b"+values)) })
}

func TestRollbackOnFailure(t *testing.T) {
	long.Test(t)
	b := shared(t).in("atomic")
	apply := func(code int, documents ...string) output {
		return b.exits(code, "apply", "--name", "set", "--rollback-on-failure", "--fail-fast", "--yes", b.file(documents...))
	}
	apply(1, hinted(job("first"), "fail: crash"), configMap("stays")).has("there is no rollback")
	b.wantPresent("configmap/stays")
	apply(0, deployment("web"), configMap("stays"))

	b.wantWritten(func() {
		apply(1, strings.ReplaceAll(deployment("web"), "app: web", "app: other"), configMap("new")).has("nothing was written", "spec.selector")
	})
	b.create(configMap("theirs"))
	apply(1, hinted(deployment("web"), "fail: crash"), configMap("new"), configMap("theirs"), claim("data")).has("CrashLoopBackOff", "Rolled back to revision 2")
	b.wantField("deployment/web", "{.spec.template.metadata.annotations}{.status.updatedReplicas} {.status.availableReplicas}", "1 1")
	b.wantGone("configmap/new")
	b.wantPresent("configmap/stays", "configmap/theirs", "pvc/data")
	if history := b.history(); len(history) != 4 || history[2].Outcome != "failed" || history[3].RollbackTo != 2 {
		t.Errorf("the history is %+v", history)
	}
}

func TestAFailedRollbackShowsBothCauses(t *testing.T) {
	long.Test(t)
	b := shared(t).in("both-causes")
	b.kdag("apply", "--name", "set", b.file(configMap("settings"), hinted(job("undo", "helm.sh/hook: post-rollback"), "fail: crash")))
	next := []string{"apply", "--name", "set", "--rollback-on-failure", "--yes", b.file(configMap("settings"), hinted(job("migrate"), "fail: crash"))}
	b.exits(1, next...).hasLine("Failed:", "job/migrate").hasLine("Failed:", "job/undo").has("failed too")
	lines := strings.Split(strings.TrimSpace(b.exits(1, append(next, "-o", "json")...).stdout), "\n")
	var summary struct {
		OK       bool
		Rollback struct{ Revision int }
	}
	if must(t, json.Unmarshal([]byte(lines[len(lines)-1]), &summary)); summary.OK || summary.Rollback.Revision != 1 {
		t.Errorf("the last line is %s", lines[len(lines)-1])
	}
}

func TestARollbackIsRefusedIfARevisionCameDuringItsQuestion(t *testing.T) {
	long.Test(t)
	b := shared(t).in("rollback-question")
	apply := func(value string) { b.applySet(object("v1", "ConfigMap", "settings", "data: {key: "+value+"}", nil)) }
	apply("first")
	apply("second")
	b.onTerminalAfter(func() { apply("third") }, "y\n", 2, "rollback", "--name", "app", "--diff").has("+  key: first", "another run has made revision 3")
	b.wantField("configmap/settings", "{.data.key}", "third")
	b.onTerminal("y\n", 0, "rollback", "--name", "app", "--diff")
	b.wantField("configmap/settings", "{.data.key}", "second")
}
