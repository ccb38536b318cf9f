package faults_test

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"kdag.dev/kdag/e2e/faults/generate"
	"kdag.dev/kdag/e2e/faults/proxy"
	"kdag.dev/kdag/executor"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/manifest"
)

func TestSeeds(t *testing.T) {
	t.Parallel()
	first, count := *firstSeed, *seedCount
	if *onlySeed != 0 {
		first, count = *onlySeed, 1
	}
	for seed := first; seed < first+count; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			newLife(t, generate.New("seed", seed), proxy.Options{Schedule: proxy.Seeded(seed), HTTP2: seed%3 != 0}).live(seed)
		})
	}
}

// A life takes one generated set from its install to its removal.
type life struct {
	*trial
	set     *generate.Set
	options executor.Options
	// protected holds the claims, kept objects and foreign objects seen so far.
	protected map[manifest.ID]types.UID
}

func newLife(t *testing.T, s *generate.Set, o proxy.Options) *life {
	l := &life{trial: newTrial(t, o), set: s, protected: map[manifest.ID]types.UID{},
		options: executor.Options{Name: s.Name, MaxPrune: new(len(s.Items))}}
	for _, item := range s.Items {
		l.operated[item.ID] = item.Operated
	}
	t.Cleanup(func() {
		if t.Failed() && *onlySeed != 0 {
			t.Logf("the first revision:\n%s\nthe second:\n%s", s.YAML(generate.First), s.YAML(generate.Second))
		}
	})
	return l
}

func (l *life) live(seed uint64) {
	if seed%5 == 0 {
		l.options.Schedule = executor.Levels
	}
	install := l.apply(load(l.T, l.set.YAML(generate.First)), l.options)
	if job := l.set.FailingJob; job != nil {
		l.mustBlame(install, job.ID, "BackoffLimitExceeded")
	} else {
		l.mustConverge(install)
		l.checkPresent(install, generate.First)
	}
	l.addForeigners()
	l.protect()

	change := l.mustConverge(l.apply(load(l.T, l.set.YAML(generate.Second)), l.options))
	l.checkPresent(change, generate.Second)
	l.checkRemoved(change, generate.Second)
	l.protect()

	removal := l.mustConverge(l.delete(nil, l.options))
	l.checkRemoved(removal, generate.Neither)

	log := historyOf(l.T, install.began, path.Base(l.set.Name))
	if len(log.where(byKdag("patch"))) < len(l.set.Of(generate.Second)) {
		l.Error("the audit log lacks the set's writes")
	}
	for revision, r := range map[generate.Revisions]run{generate.First: install, generate.Second: change, generate.Neither: removal} {
		for _, broken := range log.brokenEdges(l.set.Edges, r, revision) {
			l.Error(broken)
		}
	}
	l.Logf("%d objects, %d edges, %d faults", len(l.set.Items), len(l.set.Edges), len(l.proxy.Injected()))
	l.cleanUp()
}

func (l *life) checkPresent(r run, revision generate.Revisions) {
	for _, item := range l.set.Of(revision) {
		// Only a status that is slow to come excuses a verdict of unverified.
		if state := r.outcome(item.ID).State; state != executor.Ready && (state != executor.Unverified || !item.Operated) || fetch(l.T, item.ID) == nil {
			l.Errorf("%s left %s out, as %q", r.name, item.ID.Short(), state)
		}
	}
}

// addForeigners gives each the set's label, as an operator that copies labels would.
func (l *life) addForeigners() {
	name, err := record.ParseName(l.set.Name, "")
	if err != nil {
		l.Fatal(err)
	}
	for _, item := range l.set.Foreign {
		object := load(l.T, item.YAML(generate.First))[0]
		object.SetLabels(map[string]string{record.PartOfLabel: name.ID()})
		create(l.T, object)
	}
}

func (l *life) protect() {
	for _, item := range slices.Concat(l.set.Items, l.set.Foreign) {
		if item.Kept || item.In == generate.Neither {
			if live := fetch(l.T, item.ID); live != nil {
				l.protected[item.ID] = live.GetUID()
			}
		}
		if item.ID.Kind != "Namespace" {
			continue
		}
		// A list also finds the claims that StatefulSets have made.
		id := manifest.ID{Kind: "PersistentVolumeClaim", Namespace: item.ID.Name}
		claims, err := clientOf(id).List(l.Context(), metav1.ListOptions{})
		if err != nil {
			l.Fatal(err)
		}
		for _, claim := range claims.Items {
			id.Name = claim.GetName()
			l.protected[id] = claim.GetUID()
		}
	}
}

// checkRemoved requires that what is protected is intact, and that all else outside a revision is gone.
func (l *life) checkRemoved(r run, revision generate.Revisions) {
	mayStay := map[manifest.ID]bool{}
	for id, uid := range l.protected {
		if live := fetch(l.T, id); live == nil || live.GetUID() != uid || live.GetDeletionTimestamp() != nil {
			l.Errorf("%s deleted %s, which had to stay", r.name, id.Short())
		}
		home, _, _ := strings.Cut(l.set.Name, "/")
		mayStay[id], mayStay[namespace(id.Namespace)], mayStay[namespace(home)] = true, true, true
		mayStay[manifest.ID{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition", Name: resourceOf(id).GroupResource().String()}] = true
	}
	for _, item := range l.set.Items {
		isPassword := item.ID.Kind == "Secret" && slices.ContainsFunc(slices.Collect(maps.Keys(l.protected)), func(id manifest.ID) bool {
			return id.Kind == "PersistentVolumeClaim" && strings.Contains(r.outcome(item.ID).Message, "password to "+id.Short())
		})
		if item.In&revision == 0 && !mayStay[item.ID] && !isPassword && fetch(l.T, item.ID) != nil {
			l.Errorf("%s left %s behind: %s", r.name, item.ID.Short(), r.outcome(item.ID).Message)
		}
	}
}

func namespace(name string) manifest.ID { return manifest.ID{Kind: "Namespace", Name: name} }

// cleanUp is the clean run. No option removes a kept object, so its owner does that first.
func (l *life) cleanUp() {
	for _, item := range l.set.Items {
		if item.Kept {
			remove(l.T, item.ID)
		}
	}
	calm := newTrial(l.T, proxy.Options{Schedule: proxy.Calm, HTTP2: true})
	calm.runs = l.runs
	calm.mustConverge(calm.delete(load(l.T, l.set.YAML(generate.Both)), executor.Options{Name: l.set.Name, DeleteData: true, DeleteForeign: true}))
	home, name, _ := strings.Cut(l.set.Name, "/")
	all := append(slices.Collect(maps.Keys(l.protected)),
		manifest.ID{Kind: "Secret", Namespace: home, Name: name}, manifest.ID{Group: "coordination.k8s.io", Kind: "Lease", Namespace: home, Name: "kdag-" + name})
	for _, item := range l.set.Items {
		all = append(all, item.ID)
	}
	for _, id := range all {
		if fetch(l.T, id) != nil {
			l.Errorf("the clean run left %s behind", id.Short())
		}
	}
}
