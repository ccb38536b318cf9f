package faults_test

import (
	"cmp"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"kdag.dev/kdag/e2e/faults/sequence"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/manifest"
)

func liveObject(uid types.UID, labels, annotations map[string]string) *unstructured.Unstructured {
	o := &unstructured.Unstructured{}
	o.SetUID(uid)
	o.SetLabels(labels)
	o.SetAnnotations(annotations)
	return o
}

func TestTheOracleNamesEachKindOfLoss(t *testing.T) {
	configMap, pvc := manifest.ID{Kind: "ConfigMap", Namespace: "a", Name: "x"}, manifest.ID{Kind: sequence.PVC, Namespace: "a", Name: "x"}
	plain, marked := liveObject("1", nil, nil), liveObject("1", nil, map[string]string{"helm.sh/resource-policy": "keep"})
	foreign := liveObject("1", map[string]string{sequence.ForeignLabel: "true"}, nil)
	replaceable := liveObject("1", foreign.GetLabels(), map[string]string{"kdag.dev/replace": "true"})
	owned := marked.DeepCopy()
	owned.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: "v1", Kind: sequence.PVC, Name: "x", UID: "1"}})
	empty, holding := &sequence.Input{}, &sequence.Input{Objects: []sequence.Object{{ID: configMap}}}
	for name, c := range map[string]struct {
		step          sequence.Step
		earlier       *sequence.Input
		before, after snapshot
		want          string
	}{
		"a prune": {step: sequence.Step{Input: empty}, before: snapshot{configMap: plain}},
		"a live mark": {step: sequence.Step{Input: empty, DeleteData: true, DeleteForeign: true},
			before: snapshot{configMap: marked}, want: "had a keep mark"},
		"a Config that was dropped": {step: sequence.Step{Input: empty}, earlier: &sequence.Input{KeepName: "x"},
			before: snapshot{configMap: plain}, want: "the last apply"},
		"a Config that is new":      {step: sequence.Step{Input: &sequence.Input{KeepName: "x"}}, before: snapshot{configMap: plain}, want: "the input marks keep"},
		"data":                      {step: sequence.Step{Input: empty}, before: snapshot{pvc: plain}, want: "without --delete-data"},
		"data, with leave":          {step: sequence.Step{Input: empty, DeleteData: true}, before: snapshot{pvc: plain}},
		"someone else's":            {step: sequence.Step{Input: empty}, before: snapshot{configMap: foreign}, want: "someone else's"},
		"adopted, and replaced":     {step: sequence.Step{Command: sequence.Rename, Input: holding}, before: snapshot{configMap: replaceable}},
		"not adopted, and replaced": {step: sequence.Step{Input: holding}, before: snapshot{configMap: replaceable}, want: "someone else's"},
		"pruned under --adopt":      {step: sequence.Step{Command: sequence.Rename, Input: empty}, before: snapshot{configMap: replaceable}, want: "someone else's"},
		"made anew": {step: sequence.Step{Input: holding}, before: snapshot{configMap: plain},
			after: snapshot{configMap: liveObject("2", nil, nil)}, want: "is in the input"},
		"its owner has gone": {step: sequence.Step{Input: empty, DeleteData: true}, before: snapshot{pvc: plain, configMap: owned},
			after: snapshot{configMap: owned}, want: "had a keep mark"},
	} {
		o := newOracle()
		o.config, c.step.Command = c.earlier, cmp.Or(c.step.Command, sequence.Apply)
		got := strings.Join(o.losses(attempt{Step: c.step, inputs: []*sequence.Input{c.step.Input}, before: c.before, after: c.after}), "; ")
		if (got == "") != (c.want == "") || !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestTheOracleExcusesARefusalOfWhatForgetHandedToHelm(t *testing.T) {
	id := manifest.ID{Kind: "ConfigMap", Namespace: "a", Name: "x"}
	release := map[string]string{"meta.helm.sh/release-name": "r"}
	forgotten, member := liveObject("1", nil, release), liveObject("1", map[string]string{record.PartOfLabel: "set"}, release)
	for name, c := range map[string]struct {
		step    sequence.Step
		live    *unstructured.Unstructured
		excused bool
	}{
		"forgotten":              {sequence.Step{Command: sequence.Apply}, forgotten, true},
		"forgotten, and adopted": {sequence.Step{Command: sequence.Rename}, forgotten, false},
		"a member":               {sequence.Step{Command: sequence.Apply}, member, false},
		"nobody's":               {sequence.Step{Command: sequence.Apply}, liveObject("1", nil, nil), false},
	} {
		a := attempt{Step: c.step, inputs: []*sequence.Input{{Objects: []sequence.Object{{ID: id}}}}, before: snapshot{id: c.live}}
		if got := a.excuse(); (got != "") != c.excused {
			t.Errorf("%s: the excuse is %q", name, got)
		}
	}
}

func TestTheOracleExcusesALostRevisionOnlyIfItsNamespaceWasDeleted(t *testing.T) {
	o, a := newOracle(), attempt{Step: sequence.Step{Command: sequence.Rollback, Input: inputOf(webSecret)}}
	refusal := exit{code: 2, stderr: "revision 1 lacks the content of a Secret: its namespace has been deleted since"}
	if o.lacksRevision(a, refusal) {
		t.Error("the refusal is excused while the Namespace stands")
	}
	o.losses(attempt{Step: sequence.Step{Input: inputOf()}, before: snapshot{namespace(webSecret.ID.Namespace): liveObject("1", nil, nil)}})
	if !o.lacksRevision(a, refusal) {
		t.Error("the refusal is not excused once the Namespace has gone")
	}
}

func TestTheOracleFindsAKeyOfAnEarlierRevision(t *testing.T) {
	id := manifest.ID{Kind: "ConfigMap", Namespace: "a", Name: "x"}
	in, live := &sequence.Input{Objects: []sequence.Object{{ID: id, Stamp: 2}}}, liveObject("1", nil, nil)
	data := map[string]any{"value": "stamp-2", "stamp-2": "set"}
	live.Object["data"] = data
	a := attempt{after: snapshot{id: live}}
	if wrong := a.differences(in); wrong != nil {
		t.Errorf("a fresh object differs: %v", wrong)
	}
	if data["stamp-1"] = "set"; a.differences(in) == nil {
		t.Error("a leftover key passes")
	}
}

func TestTheOracleLetsASecretKeepOnlyTheKeysThatItHadBeforeItJoined(t *testing.T) {
	id := manifest.ID{Kind: "Secret", Namespace: "a", Name: "x"}
	in := &sequence.Input{Objects: []sequence.Object{{ID: id, Stamp: 2}}}
	for owner, allowed := range map[string]bool{"": true, "another set": true, "set": false} {
		old, o := liveObject("1", map[string]string{record.PartOfLabel: owner}, nil), newOracle()
		now := old.DeepCopy()
		old.Object["data"], now.Object["data"] = map[string]any{"stamp-1": ""}, map[string]any{"stamp-1": "", "stamp-2": ""}
		o.inherit(snapshot{id: old}, "set")
		if wrong := (attempt{after: snapshot{id: now}, inherited: o.inherited}).differences(in); (wrong == nil) != allowed {
			t.Errorf("from %q: got %v", owner, wrong)
		}
	}
}
