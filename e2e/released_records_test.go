package e2e

import (
	"encoding/base64"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kdag.dev/kdag/internal/testing/long"
)

// These tests open the records and the saved plan in testdata/format2, which a released kdag wrote. Its README describes them.

var recordWith = flag.String("record-with", "", "rewrite testdata/format2 with this released kdag binary")

const (
	format2Folder = "testdata/format2/"
	format2Inputs = format2Folder + "inputs/"
)

// A format2Set is one snapshot. Each has the chart inputs/app, whose value "greeting" tells the revisions apart.
type format2Set struct {
	name string
	// greetings has one entry for each revision. The greeting "broken" makes the apply fail.
	greetings []string
	// other gives the rest of a revision's input, and may be nil.
	other func(b *bed, revision int) []string
	// kept are the objects that a delete keeps, each with a part of the reason.
	kept map[string]string
}

var (
	threeRevisions = format2Set{name: "chart", greetings: []string{"first", "second", "third"}}
	failedRevision = format2Set{name: "failed", greetings: []string{"first", "broken"}}
	recordInParts  = format2Set{name: "parts", greetings: []string{"first", "second"}, other: func(b *bed, revision int) []string {
		if revision == 1 {
			return nil
		}
		return []string{b.file(noisyHooks()...)}
	}}
	keptMembers = format2Set{name: "kept", greetings: []string{"first", "second"},
		other: func(_ *bed, revision int) []string {
			files := []string{format2Inputs + "kept/staying.yaml", format2Inputs + "kept/config.yaml"}
			if revision == 1 {
				files = append(files, format2Inputs+"kept/leaving.yaml", format2Inputs+"kept/helmfile.yaml")
			}
			return files
		},
		kept: map[string]string{
			"configmap/annotated": "marked kdag.dev/keep", "configmap/left-annotated": "marked kdag.dev/keep",
			"configmap/policy": "marked helm.sh/resource-policy", "secret/left-policy": "marked helm.sh/resource-policy",
			"configmap/by-config": "the Config keeps it", "configmap/left-by-config": "the Config keeps it",
			"pvc/left-claim": "holds data", "pvc/data-db-0": "holds data",
		}}
	savedPlan = format2Set{name: "plan", greetings: []string{"first"}}
)

// noisyHooks are delete hooks, which a record holds whole. They compress to just over the size of one part.
func noisyHooks() (hooks []string) {
	random, noise := rand.NewChaCha8([32]byte{}), make([]byte, 240_000)
	for i := range 3 {
		_, _ = random.Read(noise) // it never fails
		hooks = append(hooks, object("v1", "ConfigMap", fmt.Sprint("noise-", i), "data: {noise: "+base64.StdEncoding.EncodeToString(noise)+"}",
			[]string{"helm.sh/hook: pre-delete", "helm.sh/hook-delete-policy: hook-succeeded"}))
	}
	return hooks
}

// A format2Bed is a namespace with one snapshot in it.
type format2Bed struct {
	*bed
	format2Set
	restoration restoration
	restored    time.Time
}

func (s format2Set) snapshotFile() string { return format2Folder + s.name + ".json.gz" }

// input gives the arguments of an apply or a plan, with the other files that the revision had.
func (s format2Set) input(b *bed, revision int, greeting string) []string {
	chart, err := filepath.Abs(format2Inputs + "app")
	must(b.T, err)
	args := []string{"--name", "set", b.helmfile(chart, fmt.Sprintf("app, values: [{greeting: %s, broken: %t}]", greeting, greeting == "broken"))}
	if s.other != nil {
		args = append(args, s.other(b, revision)...)
	}
	return args
}

// open makes the set's namespace. With -record-with, it also writes the snapshot.
func (s format2Set) open(t *testing.T) *bed {
	b := shared(t).in("format2-" + s.name)
	if *recordWith == "" {
		return b
	}
	released := func(c *exec.Cmd) { c.Path = *recordWith }
	for i, greeting := range s.greetings {
		b.startWith(released, append([]string{"apply", "--yes"}, s.input(b, i+1, greeting)...)...).exits(exitCodeFor(greeting))
	}
	if s.name == savedPlan.name {
		b.startWith(released, append([]string{"plan", "--out", format2Folder + "upgrade.plan"}, s.input(b, 2, "second")...)...).exits(0)
	}
	b.saveSnapshot(s.snapshotFile())
	return b
}

func exitCodeFor(greeting string) int {
	if greeting == "broken" {
		return 1
	}
	return 0
}

// run runs a subtest on a new copy of the snapshot. A record names its namespace, so the subtests take turns in it.
func (s format2Set) run(parent *bed, name string, test func(format2Bed)) {
	parent.Run(name, func(t *testing.T) {
		b := newBed(t, parent.box)
		b.namespace, b.isShared = parent.namespace, true
		saved := b.readSnapshot(s.snapshotFile())
		f := format2Bed{bed: b, format2Set: s, restoration: b.restore(saved), restored: time.Now()}
		f.wantFormat("2")
		test(f)
	})
}

func (f format2Bed) last() string { return f.greetings[len(f.greetings)-1] }

func (f format2Bed) apply(greeting string) output {
	f.Helper()
	return f.exits(exitCodeFor(greeting), append([]string{"apply", "--yes", "--skip-dry-run"}, f.input(f.bed, len(f.greetings), greeting)...)...)
}

func (f format2Bed) password() string { return f.get("secret/login", "{.data.password}") }

// wantRevision checks that the chart's objects are those of one greeting, and that what is kept is still there.
func (f format2Bed) wantRevision(greeting string) {
	f.Helper()
	f.wantField("configmap/settings", "{.data.greeting}", greeting)
	f.wantField("deployment/web", "{..image}", "example.com/app:"+greeting)
	f.wantPresent("configmap/only-" + greeting)
	for name := range f.contents() {
		if strings.HasPrefix(name, "configmap/only-") && name != "configmap/only-"+greeting {
			f.Errorf("%s was not pruned", name)
		}
	}
	f.wantPresent(slices.Collect(maps.Keys(f.kept))...)
}

// wantHooks checks which of the chart's hooks have run since the snapshot was restored, in order.
func (f format2Bed) wantHooks(want ...string) {
	f.Helper()
	var ran []string
	for _, r := range f.audit().since(f.restored).in(f.namespace).writes() {
		if r.Verb == "patch" && strings.HasPrefix(r.Name, "pre-") {
			ran = append(ran, r.Name)
		}
	}
	if !slices.Equal(ran, want) {
		f.Errorf("the hooks that ran are %v, want %v", ran, want)
	}
}

// wantOutcomes checks the history: the revisions of the snapshot, and then some that succeeded.
func (f format2Bed) wantOutcomes(added int) {
	f.Helper()
	var got, want []string
	for _, r := range f.history() {
		got = append(got, fmt.Sprint(r.Revision, " ", r.Outcome))
	}
	for i, greeting := range append(slices.Clone(f.greetings), make([]string, added)...) {
		want = append(want, fmt.Sprint(i+1, " ", []string{"succeeded", "failed"}[exitCodeFor(greeting)]))
	}
	if !slices.Equal(got, want) {
		f.Errorf("the history is %q, want %q", got, want)
	}
}

// wantDeleted deletes the set with no files.
func (f format2Bed) wantDeleted() {
	f.Helper()
	out := f.kdag("delete", "--name", "set", "--yes")
	for name, reason := range f.kept {
		out.hasLine(strings.Replace(name, "pvc/", "persistentvolumeclaim/", 1), reason)
	}
	left := f.contents()
	if len(f.kept) > 0 {
		// The record is kept for as long as a member is.
		maps.DeleteFunc(left, func(name string, _ *unstructured.Unstructured) bool { return strings.HasPrefix(name, "secret/set") })
	}
	if got, want := slices.Sorted(maps.Keys(left)), slices.Sorted(maps.Keys(f.kept)); !slices.Equal(got, want) {
		f.Errorf("the delete left %v, want %v", got, want)
	}
}

func TestRecordsOfFormat2(t *testing.T) {
	long.Test(t)
	t.Parallel()
	for _, set := range []format2Set{threeRevisions, failedRevision, recordInParts, keptMembers} {
		t.Run(set.name, func(t *testing.T) {
			b := set.open(t)
			set.run(b, "listed and deleted", listedAndDeleted)
			set.run(b, "rolled back", rolledBack)
			set.run(b, "applied again, upgraded, rolled back and deleted", takenThroughEveryCommand)
			if set.name == keptMembers.name {
				set.run(b, "keep marks that only the record has", keptByTheRecordAlone)
				set.run(b, "a dropped Config", configDropped)
			}
		})
	}
}

func listedAndDeleted(f format2Bed) {
	if _, whole := f.record("set").Data["body"]; whole == (f.name == recordInParts.name) {
		f.Errorf("the record's body is in one part: %t", whole)
	}
	f.kdag("list").hasLine(f.namespace+"/set", []string{"apply succeeded", "apply failed"}[exitCodeFor(f.last())])
	f.kdag("status", "--name", "set").has("secret/login", "configmap/settings", "deployment/web", "configmap/only-"+f.last())
	f.wantOutcomes(0)
	f.wantFormat("2")
	f.wantDeleted()
	f.wantHooks("pre-delete")
	if f.name == recordInParts.name {
		f.inOrder(f.applied("configmaps/noise-2"), f.deleted("configmaps/settings"))
	}
}

func rolledBack(f format2Bed) {
	// With no number, a rollback goes to the last good revision before the present one.
	greeting := f.greetings[len(f.greetings)-2]
	password := f.password()
	f.kdag("rollback", "--name", "set", "--yes")
	f.wantRevision(greeting)
	f.wantField("secret/login", "{.data.password}", password)
	f.wantHooks("pre-rollback")
	f.wantOutcomes(1)
}

func takenThroughEveryCommand(f format2Bed) {
	password := f.password()
	var hooks []string
	if f.last() == "broken" {
		// The same input fails again, and an upgrade that failed runs its hooks again.
		f.apply("broken").hasLine("service/refused")
		f.greetings, hooks = append(slices.Clone(f.greetings), "broken"), []string{"pre-upgrade"}
	} else if written := f.written(func() { f.apply(f.last()).lacks("created", "updated", "pruned") }); len(written) > 0 && f.name != recordInParts.name {
		// A record in parts has the UIDs of another cluster, so kdag rightly sends its objects again.
		f.Errorf("an apply with no change wrote %v", written)
	}
	f.wantField("secret/login", "{.data.password}", password)
	f.wantHooks(hooks...)
	if f.name == threeRevisions.name {
		f.kdag("render", "--name", "set", "--release", "app", "--revision", "2").has("only-second")
		f.wantField("secrets -l owner=helm", "{..labels.status}", "superseded superseded deployed")
	}
	f.wantOutcomes(0)

	f.apply("upgraded")
	f.wantRevision("upgraded")
	f.wantField("secret/login", "{.data.password}", password)
	f.kdag("rollback", "--name", "set", "1", "--yes")
	f.wantRevision("first")
	f.wantField("secret/login", "{.data.password}", password)
	f.wantOutcomes(2)
	f.wantDeleted()
	f.wantHooks(append(hooks, "pre-upgrade", "pre-rollback", "pre-delete")...)
}

func keptByTheRecordAlone(f format2Bed) {
	f.kubectl("annotate", "configmap/annotated", "configmap/left-annotated", "configmap/policy", "secret/left-policy", "configmap/left-no-prune",
		"kdag.dev/keep-", "helm.sh/resource-policy-", "argocd.argoproj.io/sync-options-")
	f.kdag(append([]string{"plan"}, f.input(f.bed, 2, "upgraded")...)...).
		hasLine("configmap/left-no-prune", "marked argocd.argoproj.io/sync-options: Prune=false").hasLine("configmap/left-by-config", "the Config keeps it")
	f.wantDeleted()

	// Only the PVCs give way to --delete-data.
	f.kdag("delete", "--name", "set", "--yes", "--delete-data")
	for name := range f.kept {
		if strings.HasPrefix(name, "pvc/") {
			f.wantGone(name)
		} else {
			f.wantPresent(name)
		}
	}
}

func configDropped(f format2Bed) {
	input := slices.DeleteFunc(f.input(f.bed, 2, f.last()), func(arg string) bool { return filepath.Base(arg) == "config.yaml" })
	f.kdag(append([]string{"apply", "--yes"}, input...)...)
	f.kdag("plan", "--delete", "--name", "set").hasLine("configmap/by-config", "the Config keeps it")
	f.wantPresent("configmap/left-no-prune")
	f.wantRevision(f.last())
}

func TestASavedPlanOfFormat1(t *testing.T) {
	long.Test(t)
	const file = format2Folder + "upgrade.plan"
	b := savedPlan.open(t)
	b.kdag("show", file).hasLine("update", "configmap/settings").hasLine("create", "configmap/only-second").hasLine("prune", "configmap/only-first")
	savedPlan.run(b, "stale after an edit", func(f format2Bed) {
		f.kubectl("label", "configmap/settings", "by=hand")
		f.wantWritten(func() {
			f.exits(2, "apply", "--plan", f.rebindPlan(f.restoration, file)).has("configmap/settings has been edited")
		})
	})
	savedPlan.run(b, "applied, applied again, upgraded, rolled back and deleted", func(f format2Bed) {
		plan := f.rebindPlan(f.restoration, file)
		f.wantWritten(func() { f.kdag("apply", "--plan", plan) },
			"configmaps/only-first", "configmaps/only-second", "configmaps/pre-upgrade", "configmaps/settings", "deployments/web", "secrets/login")
		f.wantRevision("second")
		f.exits(2, "apply", "--plan", plan).has("another apply came between")
		f.kdag("list").hasLine(f.namespace+"/set", "apply succeeded")
		f.greetings, f.restored = []string{"first", "second"}, time.Now()
		takenThroughEveryCommand(f)
	})
}
