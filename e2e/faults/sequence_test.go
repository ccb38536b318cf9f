package faults_test

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kdag.dev/kdag/e2e/faults/proxy"
	"kdag.dev/kdag/e2e/faults/sequence"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/internal/sandbox"
	"kdag.dev/kdag/internal/testing/long"
	"kdag.dev/kdag/manifest"
)

var (
	sequenceCount = flag.Uint64("sequences", 3, "how many sequences to play")
	basic         = flag.Bool("basic", false, "leave charts, operators, rollbacks, saved plans and renames out of the sequences")
)

func TestSequences(t *testing.T) {
	long.Test(t)
	t.Parallel()
	first, count := *firstSeed, *sequenceCount
	if *onlySeed != 0 {
		first, count = *onlySeed, 1
	}
	for _, o := range load(t, sequence.ForeignCRD+"\n---"+sequence.Operator) {
		create(t, o)
	}
	for seed := first; seed < first+count; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			s := sequence.New(seed, *basic)
			p := &player{T: t, Sequence: s, seed: seed, name: s.Prefix, oracle: newOracle(), inputs: map[string]*sequence.Input{}, keptNames: map[string]bool{}}
			p.play()
		})
	}
}

// A player takes one set through the steps of a sequence.
type player struct {
	*testing.T
	*sequence.Sequence
	seed   uint64
	oracle *oracle
	// name is the set's, which a rename changes.
	name string
	// inputs are those given so far, by their message in the history.
	inputs    map[string]*sequence.Input
	keptNames map[string]bool
	// otherSets are the records of the sets that edits have made.
	otherSets []manifest.ID
	// afterKill is set once a run was killed, whose last deletes controllers may still be at.
	afterKill bool
	// unrecorded is the record's Namespace, if a run was killed before it could write the first record there, and no later run has applied the whole input.
	unrecorded manifest.ID
	// audits are checks of the audit log, which is read once, at the end.
	audits []func(history)
	// gateIsOpen is set while the sequence's hooks can end.
	gateIsOpen bool

	// mu guards output, which has all that kdag has printed.
	mu     sync.Mutex
	output string
}

func (p *player) play() {
	began := time.Now()
	p.openGate()
	for i, step := range p.Steps {
		p.Logf("step %d: %s, of release %q, with kill %+v and faults %t", i+1, step.Command, step.Release, step.Kill, step.Faults)
		p.edit(step.Before)
		if p.playStep(step); p.Failed() {
			break
		}
	}
	log := historyOf(p.T, began, p.Prefix+"-")
	for _, check := range p.audits {
		check(log)
	}
	p.cleanUp()
}

func (p *player) setName() string { return p.Home + "/" + p.name }

func (p *player) snapshot() snapshot { return takeSnapshot(p.T, p.Prefix, p.Catalog, p.otherSets) }

// run runs kdag, and keeps what it prints.
func (p *player) run(ctx context.Context, schedule proxy.Schedule, kill sequence.Kill, args ...string) exit {
	e := runBinary(ctx, p.T, schedule, kill, args...)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.output += e.stdout + e.stderr
	return e
}

// calmly runs kdag with no fault. The command must not wait for a hook, unless the gate is open.
func (p *player) calmly(args ...string) exit {
	return p.run(p.Context(), proxy.Calm, sequence.Kill{}, args...)
}

// spoiled runs kdag with the step's faults and its kill.
func (p *player) spoiled(step sequence.Step, args ...string) exit {
	schedule := proxy.Calm
	if step.Faults {
		schedule = proxy.Seeded(2*p.seed + 1) // an odd seed deals no hang
	}
	if args[0] != "forget" {
		args = append(args, "--timeout", runTimeout.String())
	}
	began := time.Now()
	e := p.runAtGate(schedule, step.Kill, args...)
	if step.Release != "" {
		p.wantWritesWithin(step.Release, began)
	}
	if e.killed && fetch(p.T, manifest.ID{Kind: "Secret", Namespace: p.Home, Name: p.name}) == nil {
		p.unrecorded = namespace(p.Home)
	} else if e.ok() && args[0] == "apply" && step.Release == "" {
		p.unrecorded = manifest.ID{}
	}
	if p.afterKill = p.afterKill || e.killed; e.killed || step.Faults {
		// This stands for the time in which the lock would expire.
		remove(p.T, manifest.ID{Group: "coordination.k8s.io", Kind: "Lease", Namespace: p.Home, Name: "kdag-" + p.name})
	}
	return e
}

// files writes an input, and gives its paths.
func (p *player) files(in *sequence.Input) (paths []string) {
	folder := p.TempDir()
	for name, text := range in.Files() {
		path := filepath.Join(folder, name)
		must(p.T, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)))
		if filepath.Dir(name) == "." {
			paths = append(paths, path)
		}
		if *onlySeed != 0 {
			p.Logf("%s:\n%s", name, text)
		}
	}
	slices.Sort(paths)
	return paths
}

// applying gives the arguments with which to apply or plan an input.
func (p *player) applying(verb string, step sequence.Step, in *sequence.Input) []string {
	args := slices.Concat([]string{verb, "--name", p.setName(), "--max-prune", "100"}, removalFlags(step), p.files(in))
	if p.keptNames[in.KeepName] = true; *basic {
		return args
	}
	// A Server whose pods crash would otherwise hold the run until its timeout.
	if verb == "apply" && slices.ContainsFunc(in.Objects, func(o sequence.Object) bool { return o.Crashes && o.ID.Kind == sequence.Server }) {
		args = append(args, "--fail-fast")
	}
	if step.Release != "" {
		args, in = append(args, "-l", step.Selector), in.Only(step.Release)
	}
	return append(args, "-m", p.message(in))
}

// message gives a new one for the history, by which a rollback can tell what it restores.
func (p *player) message(in *sequence.Input) string {
	if in.Part != "" && p.oracle.config != nil {
		in = p.oracle.config.With(in)
	}
	message := fmt.Sprint("change ", len(p.inputs)+1)
	p.inputs[message] = in
	return message
}

func removalFlags(step sequence.Step) []string {
	return []string{"-v", "--yes", fmt.Sprint("--delete-data=", step.DeleteData), fmt.Sprint("--delete-foreign=", step.DeleteForeign)}
}

func (p *player) playStep(step sequence.Step) {
	a := attempt{Step: step, inputs: []*sequence.Input{step.Input}, before: p.snapshot(), keptNames: p.keptNames, catalog: p.Catalog,
		inherited: p.oracle.inherited, unrecorded: p.unrecorded}
	hooks := watchRunningHooks(p.T, a.before)
	switch step.Command {
	case sequence.Apply:
		p.apply(a)
	case sequence.SavedPlan:
		p.applySavedPlan(a)
	case sequence.Rollback:
		p.rollBack(a)
	case sequence.TwoApplies:
		p.applyTwo(a)
	case sequence.Rename:
		p.rename(a)
	default:
		p.delete(a)
	}
	p.report(a, a.cutShort(hooks.ends(p.T)))
}

// harms takes in the cluster after an attempt, and gives what is wrong however that ended.
func (p *player) harms(a *attempt) []string {
	p.oracle.inherit(a.before, p.setID())
	a.after, a.records = p.snapshot(), readHelmRecords(p.T, p.Catalog.Releases())
	return slices.Concat(p.oracle.losses(*a), a.changedPasswords(), p.oracle.leaks(*a, p.output))
}

// wrongResults gives what belies an exit code of 0, from the apply of an input.
func (p *player) wrongResults(a attempt, in *sequence.Input) []string {
	return slices.Concat(a.differences(in), a.notRerendered(in), p.oracle.untrueRecords(a, in))
}

// judge applies the four tests to an attempt to apply its Input. It reports whether that succeeded.
func (p *player) judge(a attempt, e exit) bool {
	if a.Release != "" {
		a.Input = a.Input.Only(a.Release)
		a.inputs = []*sequence.Input{a.Input}
	}
	wrong := p.harms(&a)
	var applied *sequence.Input
	if e.ok() {
		applied = a.Input
		wrong = slices.Concat(wrong, p.wrongResults(a, applied), a.leftInSilence(applied, p.setID(), e.stdout+e.stderr))
		p.wantRolledOut(a, applied)
	} else if !e.killed && a.excuse() == "" && !p.lacksHookSecret(e) && !p.oracle.lacksRevision(a, e) {
		wrong = append(wrong, "failed with no cause")
	}
	p.oracle.note(a, applied)
	p.report(a, wrong)
	return e.ok()
}

// lacksHookSecret reports the refusal to go without a delete hook's Secret, which a run that was killed has not stored.
func (p *player) lacksHookSecret(e exit) bool {
	return p.afterKill && e.code == 2 && strings.Contains(e.stderr, "holds secret values, and no stored revision has them")
}

func (p *player) report(a attempt, wrong []string) {
	for _, text := range wrong {
		p.Errorf("WRONG: %s: %s", a.Command, text)
	}
}

func (p *player) setID() string {
	name, err := record.ParseName(p.setName(), "")
	must(p.T, err)
	return name.ID()
}

// wantWrites requires, of the audit log from a time until now, that kdag wrote or deleted only what is allowed.
func (p *player) wantWrites(what string, since time.Time, allowed filter) {
	during := between(since, time.Now())
	p.audits = append(p.audits, func(log history) {
		for _, r := range log.where(during, accepted, func(r sandbox.Request) bool { return byKdag("patch")(r) || byKdag("delete")(r) }) {
			if !allowed(r) {
				p.Errorf("WRONG: %s: %s %s", what, r.Verb, r.URI)
			}
		}
	})
}

func (p *player) apply(a attempt) {
	args := p.applying("apply", a.Step, a.Input)
	if a.Command == sequence.Rename {
		args = append(args, "--adopt")
	}
	if a.RollbackOnFailure {
		args = append(args, "--rollback-on-failure")
		// The rollback applies some earlier input.
		for _, in := range p.inputs {
			p.oracle.note(attempt{inputs: []*sequence.Input{in}}, nil)
		}
	}
	first := args
	if a.Rerender != "" {
		first = slices.Concat(args, []string{"--rerender", a.Rerender, "--diff"})
	}
	if p.judge(a, p.spoiled(a.Step, first...)) && a.Input.Number%3 == 0 {
		p.openGate()
		a.before, a.Kill, a.Rerender = p.snapshot(), sequence.Kill{}, ""
		began := time.Now()
		again := p.calmly(args...)
		// A prune may go on, once the pods that held it back have gone.
		p.wantWrites("a second apply", began, func(r sandbox.Request) bool { return r.Verb == "delete" })
		p.judge(a, again)
	}
}

type plannedObject struct{ ID, Action, Hook string }

func (p *player) applySavedPlan(a attempt) {
	file := filepath.Join(p.TempDir(), "plan")
	planned := p.calmly(append(p.applying("plan", a.Step, a.Input), "--out", file, "-o", "json")...)
	if !planned.ok() {
		p.judge(a, planned)
		return
	}
	var shown struct {
		Objects []plannedObject
	}
	must(p.T, json.Unmarshal([]byte(planned.stdout), &shown))
	p.edit(a.Between)
	settled := maps.EqualFunc(a.before, p.snapshot(), func(x, y *unstructured.Unstructured) bool { return x.GetResourceVersion() == y.GetResourceVersion() })
	a.before = p.snapshot()
	began := time.Now()
	e := p.spoiled(a.Step, "apply", "--plan", file, "-v")
	if e.code == 2 && strings.Contains(e.stderr, "stale") && (len(a.Between) > 0 || !settled || p.afterKill) {
		p.wantWrites("a stale plan", began, func(sandbox.Request) bool { return false })
		return
	}
	p.wantWrites("not in the saved plan", began, func(r sandbox.Request) bool {
		// Helm's records go with their release.
		if release, _ := p.Catalog.ReleaseOf(r.Name); strings.HasPrefix(r.Name, "sh.helm.release.") && !slices.Contains(a.Input.Releases(), release) {
			return r.Verb == "delete"
		}
		// kdag deletes what a Namespace or a StatefulSet would take along, when the plan shows that one.
		return r.Resource == "pods" || r.Resource == "persistentvolumeclaims" && a.DeleteData || r.Resource == "widgets" && a.DeleteForeign ||
			slices.ContainsFunc(shown.Objects, func(o plannedObject) bool {
				actions := map[string][]string{"patch": {"create", "update", "replace", "unchanged"}, "delete": {"prune", "replace"}}[r.Verb]
				return strings.HasSuffix(o.ID, "/"+r.Name) && (o.Hook != "" || slices.Contains(actions, o.Action))
			})
	})
	p.judge(a, e)
	// After a kill, kdag may send an object that the plan has as unchanged. That must change nothing.
	for id, live := range p.snapshot() {
		isUnchanged := slices.Contains(shown.Objects, plannedObject{ID: id.String(), Action: "unchanged"})
		if old := a.before[id]; isUnchanged && (old == nil || id.Kind != sequence.PVC && contentOf(old) != contentOf(live)) {
			p.report(a, []string{id.Short() + " has changed, and was shown as unchanged"})
		}
	}
}

func (p *player) applyTwo(a attempt) {
	a.inputs = append(a.inputs, a.Rival)
	p.openGate()
	var (
		exits [2]exit
		both  sync.WaitGroup
	)
	for i, in := range a.inputs {
		args := append(p.applying("apply", a.Step, in), "--lock-timeout", runTimeout.String(), "--timeout", runTimeout.String())
		both.Go(func() { exits[i] = p.calmly(args...) })
	}
	both.Wait()
	wrong := p.harms(&a)
	if !exits[0].ok() || !exits[1].ok() {
		if a.excuse() == "" && !p.lacksHookSecret(exits[0]) && !p.lacksHookSecret(exits[1]) {
			wrong = append(wrong, "failed with no cause")
		}
	} else if first, second := p.wrongResults(a, a.Input), p.wrongResults(a, a.Rival); len(first) > 0 && len(second) > 0 {
		wrong = append(wrong, fmt.Sprintf("the cluster is neither input: %v, %v", first, second))
	} else if len(first) == 0 {
		p.wantRolledOut(a, a.Input)
	} else {
		p.wantRolledOut(a, a.Rival)
	}
	p.oracle.note(a, nil)
	p.report(a, wrong)
}

func (p *player) rename(a attempt) {
	if p.spoiled(a.Step, "forget", "--name", p.setName()).killed {
		p.calmly("forget", "--name", p.setName())
	}
	for _, id := range a.before.lostBy(p.snapshot()) {
		if id.Kind != sequence.PVC || !p.oracle.released[a.before[id].GetUID()] {
			p.report(a, []string{"forget lost " + id.Short()})
		}
	}
	for release := range readHelmRecords(p.T, p.Catalog.Releases()) {
		p.oracle.withHelm[release] = true
	}
	p.name, p.oracle.recorded, p.oracle.config, a.Kill = p.name+"x", map[manifest.ID]bool{}, nil, sequence.Kill{}
	p.apply(a)
}

func (p *player) delete(a attempt) {
	args := append([]string{"delete", "--name", p.setName()}, removalFlags(a.Step)...)
	if a.Command == sequence.UnnamedDelete {
		args = slices.Concat([]string{"delete"}, removalFlags(a.Step), p.files(a.Input))
	}
	// left is what the input has once the delete is done.
	left := &sequence.Input{Part: a.Release}
	if a.Release != "" {
		args = slices.Concat(args, []string{"-l", a.Selector}, p.files(a.Input))
	}
	e := p.spoiled(a.Step, args...)
	a.inputs = nil
	wrong := p.harms(&a)
	// The first of two deletes may have ended the set.
	if e.ok() && a.Command == sequence.Delete && !strings.Contains(e.stderr, "there is no set") {
		wrong = slices.Concat(wrong, a.leftInSilence(nil, p.setID(), e.stdout+e.stderr), p.oracle.untrueRecords(a, left))
	} else if !e.ok() && !e.killed && !p.lacksHookSecret(e) {
		wrong = append(wrong, "failed with no cause")
	}
	if !e.ok() {
		left = nil
	}
	p.oracle.note(a, left)
	p.report(a, wrong)
}

// cleanUp leaves no CRD, Server or workload to slow the sequences that follow.
func (p *player) cleanUp() {
	remove(p.T, sequence.Gate(p.Prefix))
	for id := range p.snapshot() {
		if id.Namespace == "" || id.Kind == sequence.Server || id.Namespace == "default" {
			remove(p.T, id)
		}
	}
}
