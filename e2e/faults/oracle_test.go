package faults_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"kdag.dev/kdag/e2e/faults/sequence"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/manifest"
)

// An oracle judges commands by the cluster before and after them. It shares no code with kdag's decisions.
type oracle struct {
	// recorded holds the objects that an apply which succeeded had with a keep mark, in the manifest or the Config.
	recorded map[manifest.ID]bool
	// config is the last input, if its apply succeeded.
	config *sequence.Input
	// released holds the PVCs that were there for a --delete-data. A controller may take one after kdag has exited.
	released map[types.UID]bool
}

func newOracle() *oracle {
	return &oracle{recorded: map[manifest.ID]bool{}, released: map[types.UID]bool{}}
}

// An attempt is a command that has ended.
type attempt struct {
	sequence.Step
	// inputs are those that it may have applied: none for a delete, and two for two applies.
	inputs        []*sequence.Input
	before, after snapshot
	// keptNames holds each that a Config of the sequence names.
	keptNames map[string]bool
}

func keeps(in *sequence.Input, id manifest.ID) bool {
	o := in.Find(id)
	return o != nil && (o.Mark != "" || in.ConfigKeeps(id.Name, o.Backup))
}

// losses is the test of removal: nothing went that the user did not allow.
func (o *oracle) losses(a attempt) (wrong []string) {
	for id, live := range a.before {
		if a.DeleteData && id.Kind == sequence.PVC {
			o.released[live.GetUID()] = true
		}
	}
	for _, id := range a.before.lostBy(a.after) {
		if reason := o.mustStay(a, id); reason != "" {
			wrong = append(wrong, fmt.Sprintf("lost %s, %s", id.Short(), reason))
		}
	}
	return wrong
}

func (o *oracle) mustStay(a attempt, id manifest.ID) string {
	live := a.before[id]
	backup := live.GetLabels()[sequence.BackupLabel] != ""
	wanted, unmarked := len(a.inputs) > 0, false
	for _, in := range a.inputs {
		wanted, unmarked = wanted && in.Has(id), unmarked || in.Has(id) && !keeps(in, id)
	}
	isTransient := id.Kind == "Job" || live.GetAnnotations()["helm.sh/hook"] != "" || live.GetAnnotations()["kdag.dev/replace"] != ""
	// Of two applies, the first may take a mark back, and the second prune.
	mayBeUnmarked, named := unmarked && len(a.inputs) > 1, a.Command != sequence.UnnamedDelete
	// A rename passes --adopt, which takes what the input has and nothing else.
	adopted := a.Command == sequence.Rename && wanted
	switch {
	case isMarked(live) && !mayBeUnmarked:
		return "which had a keep mark"
	case named && !unmarked && (o.recorded[id] || o.config != nil && o.config.ConfigKeeps(id.Name, backup) && len(a.inputs) < 2):
		return "which the last apply had marked keep"
	case a.Command != sequence.Delete && len(a.inputs) < 2 && !unmarked && (keeps(a.Input, id) || a.Input.ConfigKeeps(id.Name, backup)):
		return "which the input marks keep"
	case id.Kind == sequence.PVC && !o.released[live.GetUID()]:
		return "a PVC, without --delete-data"
	case isForeign(live) && !adopted && !a.DeleteForeign && id.Kind != sequence.PVC:
		return "which was someone else's"
	case wanted && !isTransient:
		return "which is in the input"
	}
	return ""
}

// note takes in what an attempt means for later ones. applied is the input that is known to be in force, or nil.
func (o *oracle) note(a attempt, applied *sequence.Input) {
	if len(a.inputs) > 0 {
		o.config = applied
	}
	for _, in := range a.inputs {
		for _, object := range in.Objects {
			o.recorded[object.ID] = keeps(in, object.ID) && object.Hook == "" && (o.recorded[object.ID] || in == applied)
		}
	}
}

// excuse is the test of install. It gives what the cluster or the input holds that lets an apply fail, or is empty.
func (a attempt) excuse() string {
	for _, in := range a.inputs {
		for _, o := range in.Objects {
			live := a.before[o.ID]
			switch {
			case o.Crashes:
				return "a Job crashes"
			case live == nil:
			case isForeign(live):
				return "someone else has " + o.ID.Short()
			case a.Command != sequence.Rename && live.GetAnnotations()["meta.helm.sh/release-name"] != "" && live.GetLabels()[record.PartOfLabel] == "":
				return "forget has handed " + o.ID.Short() + " to Helm"
			case o.DeletesPVCs && field.Int(live.Object, 0, "spec", "replicas") > int64(o.Replicas):
				return "a scale-down would delete PVCs"
			case o.ID.Group == "apps" && selectorOf(live) != fmt.Sprint("s", o.Selector) && (!o.Replace || a.hindersReplacing(o)):
				return "a selector is immutable"
			}
		}
	}
	return ""
}

func selectorOf(workload *unstructured.Unstructured) string {
	return field.String(workload.Object, "spec", "selector", "matchLabels", "selector")
}

// hindersReplacing errs towards yes: the object owns something, or some Config may keep it.
func (a attempt) hindersReplacing(o sequence.Object) bool {
	for _, other := range a.before {
		if slices.ContainsFunc(other.GetOwnerReferences(), func(r metav1.OwnerReference) bool { return r.Name == o.ID.Name }) {
			return true
		}
	}
	return isMarked(a.before[o.ID]) || o.Backup || o.Mark != "" || a.keptNames[o.ID.Name]
}

var stampPattern = regexp.MustCompile(`stamp-\d+`)

// differences is the test of upgrade: each object is as a fresh install would have it, and is ready.
func (a attempt) differences(in *sequence.Input) (wrong []string) {
	for _, o := range in.Objects {
		// A rollback runs no old Job again.
		if o.Hook != "" || o.ID.Kind == "Job" && a.Command == sequence.Rollback {
			continue
		}
		if !a.after.lasts(o.ID) {
			wrong = append(wrong, o.ID.Short()+" is absent or going")
			continue
		}
		live := a.after[o.ID]
		stamps := slices.Compact(stampPattern.FindAllString(contentOf(live), -1))
		if stamped := !slices.Contains([]string{"Namespace", "ServiceAccount", sequence.PVC, sequence.CRD}, o.ID.Kind); stamped &&
			!o.CreateOnly && !slices.Equal(stamps, []string{fmt.Sprint("stamp-", o.Stamp)}) {
			wrong = append(wrong, fmt.Sprintf("%s has %v, and not stamp-%d", o.ID.Short(), stamps, o.Stamp))
		}
		if o.ID.Group == "apps" && (selectorOf(live) != fmt.Sprint("s", o.Selector) || field.Int(live.Object, 0, "spec", "replicas") != int64(o.Replicas)) {
			wrong = append(wrong, o.ID.Short()+" has another selector, or other replicas")
		}
	}
	return wrong
}

// leftInSilence lists the members that are not in an input, which may be nil, and that stay with no word of them in the output.
func (a attempt) leftInSilence(in *sequence.Input, setID, output string) (wrong []string) {
	for id, live := range a.after {
		isMember := live.GetLabels()[record.PartOfLabel] == setID && !isForeign(live) && live.GetAnnotations()["helm.sh/hook"] == ""
		if isMember && a.after.lasts(id) && (in == nil || !in.Has(id)) && !strings.Contains(output, id.Short()) {
			wrong = append(wrong, id.Short()+" stays, and the output does not say so")
		}
	}
	return wrong
}
