package change_test

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/engine/change"
	"kdag.dev/kdag/internal/model/fieldowner"
	"kdag.dev/kdag/internal/model/guard"
	"kdag.dev/kdag/internal/model/helmrelease"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/internal/model/redact"
	"kdag.dev/kdag/internal/model/scope"
	"kdag.dev/kdag/internal/testing/fixture"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

var set = record.Name{Namespace: "shop", Name: "set"}

// A scene is a record and a cluster, to decide on. What is not put in the cluster is Absent.
type scene struct {
	*testing.T
	change.Request
	cluster *live.Observation
}

func newScene(t *testing.T) *scene {
	s := &scene{T: t, cluster: live.NewObservation(), Request: change.Request{Set: set, Hider: redact.New(nil, nil),
		Record: &record.Record{Location: record.Location{Secret: set.Name}}}}
	s.cluster.AllSets = true
	return s.foreign("kubectl-create", fixture.Manifest("Namespace/shop", ""))
}

// installed makes objects the set's members, as an apply would.
func (s *scene) installed(objects ...*object.Object) *scene {
	s.Record.Installed, s.Record.Location.ResourceVersion = true, "1"
	for _, o := range objects {
		current := fixture.Live(o, fieldowner.Manager, set)
		s.cluster.Set(o.ID, current, nil)
		s.Record.Members = append(s.Record.Members,
			record.Member{ID: o.ID, Digest: digestOf(o), Fingerprint: fieldowner.FingerprintOf(current), Keep: guard.KeepOf(o, nil)})
	}
	return s
}

func digestOf(o *object.Object) string {
	return change.DigestOf(change.Body(o, set, func() map[string]any { return nil }))
}

func (s *scene) foreign(manager string, o *object.Object, owners ...object.ID) *scene {
	s.cluster.Set(o.ID, fixture.Live(o, manager, record.Name{}, owners...), nil)
	return s
}

func (s *scene) try(input ...*object.Object) (*change.ChangeSet, error) {
	s.Revision = change.NewRevision(input, s.Set, scope.New(input, "shop", fixture.Namespaced))
	for _, o := range s.Revision.Objects {
		if s.cluster.Presence(o.ID) == live.Unknown && s.cluster.Errors[o.ID] == nil {
			s.cluster.Set(o.ID, nil, nil)
		}
	}
	return change.Decide(s.Request, s.cluster)
}

func (s *scene) decide(input ...*object.Object) *change.ChangeSet {
	s.Helper()
	changes, err := s.try(input...)
	if err != nil {
		s.Fatal(err)
	}
	return changes
}

func (s *scene) wantRefusal(text string, input ...*object.Object) {
	s.Helper()
	_, err := s.try(input...)
	if _, refused := errors.AsType[*run.RefusedError](err); !refused || !strings.Contains(err.Error(), text) {
		s.Errorf("got %v, want a refusal with %q", err, text)
	}
}

// wantStep wants an object's step to have an action, and some text in its reason.
func (s *scene) wantStep(changes *change.ChangeSet, o *object.Object, action planner.Action, reason string) {
	s.Helper()
	steps := changes.Plan.Steps
	i := slices.IndexFunc(steps, func(step planner.Step) bool { return step.ID == o.ID })
	if i < 0 {
		s.Fatalf("%s has no step", o.ID)
	}
	_, permitted := changes.Removal.Permits[o.ID]
	if steps[i].Action != action || !strings.Contains(steps[i].Reason, reason) || permitted != action.Removes() {
		s.Errorf("%s: got %s (%s), with a permit: %t; want %s (%s)", o.ID, steps[i].Action, steps[i].Reason, permitted, action, reason)
	}
}

func configMap(name string) *object.Object { return fixture.Manifest("ConfigMap/shop/"+name, "") }

var stays, leaves = configMap("stays"), configMap("leaves")

func TestWhatLeftTheInputIsPrunedAndStaysInTheNextRecord(t *testing.T) {
	s := newScene(t).installed(stays, leaves)
	before := slices.Clone(s.Record.Members)
	changes := s.decide(stays, configMap("new"))
	s.wantStep(changes, leaves, planner.ActionPrune, "")
	// A run that is killed must leave nothing untracked.
	if next := changes.Next.ByID(); len(next) != 3 || changes.Next.Pending() == nil {
		t.Errorf("the next record has %v, and the revisions %v", next, changes.Next.Revisions)
	}
	if !reflect.DeepEqual(before, s.Record.Members) || len(s.Record.Revisions) > 0 {
		t.Error("deciding changed the record")
	}
}

func TestAnUnknownMemberIsNotTakenForAbsent(t *testing.T) {
	s := newScene(t).installed(stays, leaves)
	s.cluster.Set(leaves.ID, nil, errors.New("no answer"))
	changes := s.decide(stays)
	s.wantStep(changes, leaves, planner.ActionKeep, "no answer")
	if !changes.Removal.Unreadable[leaves.ID] || len(changes.Next.Members) != 2 {
		t.Errorf("want it to fail the run and stay in the record, which has %v", changes.Next.Members)
	}
	s.cluster.Set(leaves.ID, nil, nil)
	if changes := s.decide(stays); changes.Stage(change.Prune).Plan != nil || len(changes.Next.Members) != 1 {
		t.Errorf("an Absent member is still in %v", changes.Next.Members)
	}
}

func TestAKeepMarkIsTakenBackOnlyByAnApplyWithoutIt(t *testing.T) {
	s := newScene(t).installed(stays, fixture.Annotated(leaves, "kdag.dev/keep", "true"))
	s.cluster.Set(leaves.ID, fixture.Live(leaves, fieldowner.Manager, set), nil)
	s.DeleteData, s.DeleteForeign = true, true
	s.wantStep(s.decide(stays), leaves, planner.ActionKeep, "kdag.dev/keep")
	changes := s.decide(stays, leaves)
	if changes.Next.ByID()[leaves.ID].OnPrune == "" || changes.Commit.Marks[leaves.ID].OnPrune != "" {
		t.Error("want the mark to last until the apply has succeeded, and no longer")
	}
}

func TestAMemberThatHelmHasTakenLeavesTheRecordAndNotTheCluster(t *testing.T) {
	s := newScene(t).installed(stays, leaves).foreign("helm", fixture.Annotated(leaves, "meta.helm.sh/release-name", "db"))
	changes := s.decide(stays)
	s.wantStep(changes, leaves, planner.ActionKeep, "Helm release db")
	if len(changes.Next.Members) != 1 {
		t.Errorf("the next record has %v", changes.Next.Members)
	}
	s.wantRefusal("--adopt", stays, leaves)
	s.Adopt = true
	s.wantStep(s.decide(stays, leaves), leaves, planner.ActionApply, "")
}

func TestALargePruneIsRefused(t *testing.T) {
	s := newScene(t).installed(stays)
	for i := range 11 {
		s.installed(configMap(fmt.Sprint(i)))
	}
	s.wantRefusal("--max-prune 11", stays)
	s.MaxPrune = new(11)
	if got := len(s.decide(stays).Losses); got != 11 {
		t.Errorf("%d losses, want 11", got)
	}
}

func TestAnOwnerStaysForTheDataThatItOwns(t *testing.T) {
	pvc := fixture.Manifest("PersistentVolumeClaim/shop/data", "")
	s := newScene(t).installed(stays, leaves).foreign("operator", pvc, leaves.ID)
	s.wantStep(s.decide(stays), leaves, planner.ActionKeep, "--delete-data")
	s.DeleteData = true
	changes := s.decide(stays)
	s.wantStep(changes, leaves, planner.ActionPrune, "persistentvolumeclaim/data")
	if !changes.Losses[fixture.UID(pvc.ID)] {
		t.Error("the PVC is not among the losses to confirm")
	}
}

func TestADeleteKeepsTheRecordWhileMoreCouldGo(t *testing.T) {
	for reason, c := range map[string]struct {
		kept   *object.Object
		record bool
	}{
		"--delete-data": {fixture.Manifest("PersistentVolumeClaim/shop/data", ""), true},
		"kdag.dev/keep": {fixture.Annotated(stays, "kdag.dev/keep", "true"), false},
	} {
		s := newScene(t).installed(c.kept, leaves)
		s.Deleting = true
		changes := s.decide()
		s.wantStep(changes, leaves, planner.ActionDelete, "")
		s.wantStep(changes, c.kept, planner.ActionKeep, reason)
		if changes.Commit.KeepRecord != c.record {
			t.Errorf("%s: KeepRecord is %t", reason, changes.Commit.KeepRecord)
		}
	}
}

func TestAnObjectWithNoNamespaceIsTheMemberInTheDefaultOne(t *testing.T) {
	s := newScene(t).installed(fixture.Manifest("Widget/shop/w", ""))
	if changes := s.decide(fixture.Manifest("Widget/w", "")); len(changes.Losses) > 0 || len(changes.Next.Members) != 1 {
		t.Errorf("losses %v, members %v", changes.Losses, changes.Next.Members)
	}
}

func TestANewRecordMakesWayForASecretOfItsName(t *testing.T) {
	if got := newScene(t).decide(fixture.Manifest("Secret/shop/set", "")).Next.Location.Secret; got != "kdag.set" {
		t.Errorf("the record is at %s", got)
	}
	newScene(t).installed(stays).wantRefusal("holds the record", stays, fixture.Manifest("Secret/shop/set", ""))
}

func TestAScaleDownThatDeletesAPVCNeedsTheFlag(t *testing.T) {
	statefulSet := func(replicas int) *object.Object {
		return fixture.Manifest("StatefulSet/shop/db", fmt.Sprintf("spec: {replicas: %d, persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}, "+
			"volumeClaimTemplates: [{metadata: {name: data}}]}", replicas))
	}
	pvc := fixture.Manifest("PersistentVolumeClaim/shop/data-db-1", "")
	s := newScene(t).installed(statefulSet(2)).foreign("kube-controller-manager", pvc)
	s.wantRefusal("data-db-1", statefulSet(1))
	s.DeleteData = true
	if losses := s.decide(statefulSet(1)).Losses; len(losses) != 1 || !losses[fixture.UID(pvc.ID)] {
		t.Errorf("the losses are %v", losses)
	}
}

func TestWhichWriteAnObjectGets(t *testing.T) {
	createOnly, hook := fixture.Annotated(configMap("once"), "kapp.k14s.io/update-strategy", "skip"),
		fixture.Annotated(configMap("hook"), "helm.sh/hook", "pre-upgrade")
	edited, missing := configMap("edited"), configMap("missing")
	s := newScene(t).installed(stays, edited, missing, createOnly, hook)
	s.cluster.Set(missing.ID, nil, nil)
	changes := s.decide(stays, fixture.Annotated(edited, "new", "value"), missing, fixture.Annotated(createOnly, "new", "value"), hook)
	got := map[string]change.Choice{}
	for _, step := range changes.Stage(change.Main).Steps {
		if step.Action == planner.ActionApply {
			digest := func() string { return digestOf(step.Object) }
			got[step.ID.Name] = changes.Writes[step.ID].Choose(&step, s.Record.ByID()[step.ID], digest, s.cluster.Objects[step.ID])
		}
	}
	want := map[string]change.Choice{"stays": change.Skip, "edited": change.Update, "missing": change.Create, "once": change.Skip, "hook": change.Update}
	if !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestADeleteOfOnlyAPartIsRefused(t *testing.T) {
	request := change.Request{Set: set, Deleting: true, Options: run.Options{Only: []string{"configmap/a"}},
		Revision: change.NewRevision(nil, set, scope.New(nil, "shop", fixture.Namespaced))}
	if _, refused := errors.AsType[*run.RefusedError](request.CheckInput()); !refused {
		t.Error("it would delete the whole set")
	}
}

func TestAdoptLetsNoDeleteTakeHelmsObject(t *testing.T) {
	s := newScene(t).foreign("helm", fixture.Annotated(leaves, "meta.helm.sh/release-name", "db"))
	s.Set, s.Record, s.Deleting, s.Adopt = record.Name{}, &record.Record{}, true, true
	s.wantStep(s.decide(leaves), leaves, planner.ActionKeep, "--delete-foreign")
}

func TestPodsInANamespaceThatTheRunMakesWaitForNoWebhookThatAsksForALabel(t *testing.T) {
	webhook := fixture.Manifest("ValidatingWebhookConfiguration/webhook", `webhooks: [{name: inject.example.com, clientConfig: {url: "https://example.com"},
  namespaceSelector: {matchLabels: {inject: "true"}}, rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}]`)
	pod := fixture.Manifest("Pod/new/web", "spec: {containers: [{name: main, image: app}]}")
	for _, made := range []bool{false, true} {
		s := newScene(t)
		s.cluster.Set(live.NamespaceID("new"), nil, nil)
		s.CreateNamespace = made
		if waits := slices.ContainsFunc(s.decide(webhook, pod).Stage(change.Main).Edges, func(e planner.Edge) bool { return e.To == webhook.ID }); waits == made {
			t.Errorf("with --create-namespace=%t, the pod waits: %t", made, waits)
		}
	}
}

func TestTheNamespaceOfAKfDefsObjectsIsMade(t *testing.T) {
	for application, want := range [][]string{nil, {"kubeflow"}} {
		s, o := newScene(t), fixture.Manifest("ConfigMap/kubeflow/a", "")
		s.cluster.Set(live.NamespaceID("kubeflow"), nil, nil)
		o.Source.Application = application
		var got []string
		for _, step := range s.decide(o).Plan.Steps {
			if step.Action == planner.ActionCreate {
				got = append(got, step.ID.Name)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("application %d: got %v", application, got)
		}
	}
}

func TestASecondDecisionLooksAtAllThatTheFirstDid(t *testing.T) {
	s := newScene(t).installed(stays, leaves)
	s.decide(stays)
	first := s.Candidates(s.cluster)
	s.Confirmed = map[types.UID]bool{}
	if second := s.Candidates(s.cluster); len(first) == 0 || !slices.Equal(first, second) {
		t.Errorf("it looks at %v, and then at %v", first, second)
	}
}

func TestADeleteRemovesTheHelmRecordThatAKilledRunWrote(t *testing.T) {
	for writer, removed := range map[string]int{fieldowner.Manager: 1, "helm": 0} {
		s := newScene(t).installed(stays)
		entry := record.Release{ReleaseSummary: record.ReleaseSummary{Name: "db", Namespace: "shop"},
			Revisions: []record.ReleaseRevision{{Number: 1, Outcome: record.Running}}}
		written := fixture.Live(fixture.Manifest("Secret/shop/"+helmrelease.NameOf("db", 1), ""), writer, record.Name{})
		written.Labels = map[string]string{"owner": "helm", "name": "db", "version": "1", "status": "deployed"}
		s.Deleting, s.Record.Releases, s.Helm = true, []record.Release{entry}, map[string]helmrelease.Records{"shop/db": {written}}
		if got := s.decide().Commit.HelmRemovals["shop/db"]; len(got) != removed || len(s.HelmReleases()) != 1 {
			t.Errorf("of a record by %s, it removes %d, having read those of %v", writer, len(got), s.HelmReleases())
		}
	}
}
