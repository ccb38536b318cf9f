package e2e

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kdag.dev/kdag/internal/sandbox"
	"kdag.dev/kdag/internal/testing/long"
)

// A format1Set is a folder of testdata/format1. Each has the members configmap/stays and configmap/leaves too.
type format1Set struct {
	name, outcome string
	// members go with a delete, and kept ones stay by a Config.
	members, kept []string
	// hooks are the recorded delete hooks, by name.
	hooks []string
	// dropped are the files that the next version lacks, beside leaves.yaml.
	dropped []string
	// hooksDropped is set if the hooks are not in the folder input, so that an apply of it ends them.
	hooksDropped bool
}

var format1Sets = []format1Set{
	{name: "small", outcome: "apply succeeded", members: []string{"deployment/web", "secret/login"}},
	{name: "configs", outcome: "apply succeeded", kept: []string{"secret/db", "configmap/precious"}, hooks: []string{"drain", "tidy"},
		dropped: []string{"db/secret.yaml", "precious.yaml", "keep-by-name.yaml"}},
	{name: "parts", outcome: "apply succeeded", hooks: []string{"noise-0", "noise-1", "noise-2"}, hooksDropped: true},
	{name: "interrupted", outcome: "apply interrupted", members: []string{"configmap/later"}},
}

// A format1Bed runs one fixture. A record names its namespace, so the runs take turns in it.
type format1Bed struct {
	*bed
	format1Set
	restored time.Time
}

var format1Kinds = []string{"configmap", "secret", "deployment", "job", "lease"}

// live gives the label that names the set of each object, by kind/name.
func (f format1Bed) live() map[string]string {
	sets := map[string]string{}
	for _, kind := range format1Kinds {
		list, err := f.client(kind, f.namespace).List(f.Context(), metav1.ListOptions{})
		must(f.T, err)
		for _, o := range list.Items {
			sets[kind+"/"+o.GetName()] = o.GetLabels()["applyset.kubernetes.io/part-of"]
		}
	}
	delete(sets, "configmap/kube-root-ca.crt")
	delete(sets, "secret/awaited")
	return sets
}

func (s format1Set) restore(t *testing.T, box *sandbox.Sandbox) format1Bed {
	f := format1Bed{bed: newBed(t, box), format1Set: s}
	f.namespace = "format1-" + s.name
	background := metav1.DeletePropagationBackground
	for object := range f.live() {
		kind, name, _ := strings.Cut(object, "/")
		must(t, f.client(kind, f.namespace).Delete(t.Context(), name, metav1.DeleteOptions{PropagationPolicy: &background}))
	}
	fixture, err := os.ReadFile(filepath.Join("testdata/format1", s.name, "cluster.json"))
	must(t, err)
	var list unstructured.UnstructuredList
	must(t, list.UnmarshalJSON(fixture))
	for _, o := range list.Items {
		_, err := f.client(strings.ToLower(o.GetKind()), f.namespace).Apply(t.Context(), o.GetName(), &o, metav1.ApplyOptions{FieldManager: "kdag"})
		must(t, err)
	}
	f.restored = time.Now()
	return f
}

// wantTracked wants the objects to be the set's, and the record to have every object with the set's label.
func (f format1Bed) wantTracked(objects ...string) {
	f.Helper()
	id, live, status := f.setID("set"), f.live(), f.kdag("status", "--name", "set")
	for _, object := range objects {
		if live[object] != id {
			f.Errorf("%s is gone, or not the set's", object)
		}
	}
	for object, set := range live {
		if set == id && !strings.HasPrefix(object, "job/") {
			status.has(object)
		}
	}
}

func (f format1Bed) input() string { return filepath.Join("testdata/format1", f.name, "input") }

// next is the input with some files dropped and a member added.
func (f format1Bed) next() string {
	folder := f.tree(map[string]string{"added.yaml": configMap("added")})
	must(f.T, os.CopyFS(folder, os.DirFS(f.input())))
	for _, file := range append([]string{"leaves.yaml"}, f.dropped...) {
		must(f.T, os.Remove(filepath.Join(folder, file)))
	}
	return folder
}

func (f format1Bed) timesRun(hook string) int {
	return len(f.audit().since(f.restored).in(f.namespace).writes().where(func(r sandbox.Request) bool { return r.Verb == "patch" && r.Name == hook }))
}

func (f format1Bed) wantPruned() {
	f.Helper()
	f.wantFormat("3")
	if _, left := f.live()["configmap/leaves"]; left {
		f.Error("configmap/leaves was not pruned")
	}
	f.wantTracked(slices.Concat([]string{"configmap/stays", "configmap/added"}, f.members, f.kept)...)
	if f.timesRun("seed") > 0 {
		f.Error("the install hook ran again")
	}
}

// wantDeleted deletes the set with no files.
func (f format1Bed) wantDeleted(hooksRun bool) {
	f.Helper()
	f.kdag("delete", "--name", "set", "--yes")
	if left := slices.Sorted(maps.Keys(f.live())); !slices.Equal(left, slices.Sorted(slices.Values(f.kept))) {
		f.Errorf("the delete left %v, want %v", left, f.kept)
	}
	for _, hook := range f.hooks {
		if times := f.timesRun(hook); times > 1 || (times == 1) != hooksRun {
			f.Errorf("the hook %s ran %d times", hook, times)
		}
	}
}

func TestRecordsOfFormat1(t *testing.T) {
	long.Test(t)
	t.Parallel()
	for _, set := range format1Sets {
		t.Run(set.name, func(t *testing.T) {
			b := shared(t).in("format1-" + set.name)
			b.create(secret("awaited", "a: b"))
			box := b.box
			t.Run("listed and deleted", func(t *testing.T) {
				f := set.restore(t, box)
				f.kdag("list").hasLine(f.namespace+"/set", set.outcome)
				f.kdag("status", "--name", "set").has(slices.Concat([]string{"configmap/stays", "configmap/leaves"}, set.members, set.kept)...)
				f.kdag("plan", "--name", "set", f.next()).hasLine("prune", "configmap/leaves")
				f.wantFormat("1")
				f.wantDeleted(true)
			})
			t.Run("upgraded and then pruned", func(t *testing.T) {
				f := set.restore(t, box)
				f.kdag("history", "--name", "set").has("begins at its next apply")
				f.exits(2, "rollback", "--name", "set").has("begins at the set's next apply")
				f.kdag("apply", "--name", "set", f.input())
				if history := f.history(); len(history) != 1 || history[0].Revision != 1 {
					t.Errorf("the history is %+v", history)
				}
				f.wantFormat("3")
				f.wantTracked(slices.Concat([]string{"configmap/stays", "configmap/leaves"}, set.members, set.kept)...)
				f.kdag("apply", "--name", "set", "--yes", f.next())
				f.wantPruned()
				f.wantDeleted(!set.hooksDropped)
			})
			t.Run("pruned as it is upgraded", func(t *testing.T) {
				f := set.restore(t, box)
				f.kdag("apply", "--name", "set", "--yes", f.next())
				f.wantPruned()
				f.wantDeleted(!set.hooksDropped)
			})
		})
	}
}

var killStride = flag.Int("kill-stride", 2, "kill a migration after every so many writes; 1 tries each")

func TestLongAKilledUpgradeOfFormat1LosesNothing(t *testing.T) {
	long.Test(t)
	t.Parallel()
	for _, set := range format1Sets {
		t.Run(set.name, func(t *testing.T) {
			b := shared(t).in("format1-" + set.name)
			b.create(secret("awaited", "a: b"))
			box := b.box
			// The last round is not killed: it prunes as it upgrades.
			const fewest, most = 5, 50
			for writes, killed := 1, true; killed && writes <= most; writes += *killStride {
				passed := t.Run(fmt.Sprint("killed after write ", writes), func(t *testing.T) {
					f := set.restore(t, box)
					apply := []string{"apply", "--name", "set", "--yes", f.next()}
					if killed = f.killAtWrite(writes, apply...); killed {
						f.wantNothingLost()
						f.kdag(apply...)
					}
					if killed && writes+*killStride > most || !killed && writes <= fewest {
						t.Errorf("want an apply of %d to %d writes", fewest, most-1)
					}
					f.wantPruned()
					f.wantDeleted(!set.hooksDropped)
				})
				killed = killed && passed
			}
		})
	}
}

// wantNothingLost wants the record to know every live member, what is kept, and the hooks.
func (f format1Bed) wantNothingLost() {
	f.Helper()
	f.wantTracked(append([]string{"configmap/stays"}, f.kept...)...)
	plan := f.kdag("plan", "--name", "set", "--delete", "-o", "json").document()
	action := func(object string) string {
		for _, o := range plan.Objects {
			if strings.HasSuffix(strings.ToLower(o.ID), "/"+object) {
				return o.Action
			}
		}
		return ""
	}
	for _, object := range f.kept {
		if got := action(object); got != "keep" {
			f.Errorf("a delete has the action %q for %s", got, object)
		}
	}
	for _, hook := range f.hooks {
		if !f.hooksDropped && action("job/"+hook) == "" {
			f.Errorf("a delete would not run %s", hook)
		}
	}
}
