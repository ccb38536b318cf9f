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
	// config is the last input, with what commands on one release have changed since. It is nil unless all of them succeeded.
	config *sequence.Input
	// released holds the PVCs that were there for a --delete-data. A controller may take one after kdag has exited.
	released map[types.UID]bool
	// passwords holds the Secret of each generated or rotated password that a snapshot has had.
	passwords map[string]manifest.ID
	// withHelm holds the releases that forget has handed to Helm, until an apply takes them back.
	withHelm map[string]bool
	// inherited holds the keys that each Secret had before the set first wrote it. That write keeps them, since they may be data.
	inherited map[types.UID][]string
	// emptied holds the Namespaces that have been deleted at some time, with the revisions that were stored in them.
	emptied map[string]bool
}

func newOracle() *oracle {
	return &oracle{recorded: map[manifest.ID]bool{}, released: map[types.UID]bool{}, passwords: map[string]manifest.ID{},
		withHelm: map[string]bool{}, inherited: map[types.UID][]string{}, emptied: map[string]bool{}}
}

// An attempt is a command that has ended.
type attempt struct {
	// unrecorded is a Namespace that has the label of the set, and may be no member.
	unrecorded manifest.ID
	sequence.Step
	// inputs are those that it may have applied: none for a delete, and two for two applies.
	inputs        []*sequence.Input
	before, after snapshot
	// keptNames holds each that a Config of the sequence names.
	keptNames map[string]bool
	catalog   sequence.Catalog
	// records are Helm's, after the command.
	records helmRecords
	// inherited is the oracle's.
	inherited map[types.UID][]string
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
		if id.Kind == "Namespace" {
			o.emptied[id.Name] = true
		}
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
	switch {
	case a.Release != "" && (applied == nil || o.config == nil):
		o.config = nil
	case a.Release != "":
		o.config = o.config.With(applied)
	case len(a.inputs) > 0:
		o.config = applied
	}
	if applied != nil {
		for _, release := range applied.Releases() {
			delete(o.withHelm, release)
		}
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
				return o.ID.Short() + " crashes"
			case a.Release != "" && o.ID.Kind == sequence.Widget && !a.before.lasts(in.CRD()):
				return "the release needs a CRD that is not its own"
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

// lacksRevision reports the refusal of a rollback whose Secrets or releases were stored in a Namespace that has been deleted since.
func (o *oracle) lacksRevision(a attempt, e exit) bool {
	return a.Command == sequence.Rollback && e.code == 2 && strings.Contains(e.stderr, "its namespace has been deleted since") &&
		slices.ContainsFunc(a.Input.Objects, func(stored sequence.Object) bool {
			return o.emptied[stored.ID.Namespace] && (stored.Release != "" || stored.ID.Kind == "Secret")
		})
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

// inherit notes the keys of the Secrets that are not yet the set's.
func (o *oracle) inherit(before snapshot, setID string) {
	for id, live := range before {
		if id.Kind == "Secret" && live.GetLabels()[record.PartOfLabel] != setID {
			o.inherited[live.GetUID()] = stampPattern.FindAllString(contentOf(live), -1)
		}
	}
}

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
		stamps := slices.DeleteFunc(slices.Compact(stampPattern.FindAllString(contentOf(live), -1)), func(stamp string) bool {
			return stamp != fmt.Sprint("stamp-", o.Stamp) && slices.Contains(a.inherited[live.GetUID()], stamp)
		})
		if stamped := !slices.Contains([]string{"Namespace", "ServiceAccount", sequence.PVC, sequence.CRD}, o.ID.Kind); stamped &&
			!o.CreateOnly && !slices.Equal(stamps, []string{fmt.Sprint("stamp-", o.Stamp)}) {
			wrong = append(wrong, fmt.Sprintf("%s has %v, and not stamp-%d", o.ID.Short(), stamps, o.Stamp))
		}
		if o.ID.Group == "apps" && (selectorOf(live) != fmt.Sprint("s", o.Selector) || field.Int(live.Object, 0, "spec", "replicas") != int64(o.Replicas)) {
			wrong = append(wrong, o.ID.Short()+" has another selector, or other replicas")
		}
		if !isDone(live) {
			wrong = append(wrong, o.ID.Short()+" is not ready")
		}
		if o.HasPassword() && !o.CreateOnly && valueOf(live, "url") != o.URL(valueOf(live, "password")) {
			wrong = append(wrong, o.ID.Short()+" has a URL with another password, or another host")
		}
	}
	return wrong
}

// leftInSilence lists the members that are not in an input, which may be nil, and that stay with no word of them in the output.
func (a attempt) leftInSilence(in *sequence.Input, setID, output string) (wrong []string) {
	for id, live := range a.after {
		isMember := live.GetLabels()[record.PartOfLabel] == setID && !isForeign(live) && live.GetAnnotations()["helm.sh/hook"] == ""
		if isMember && id != a.unrecorded && a.bearsOn(id.Name) && a.after.lasts(id) && (in == nil || !in.Has(id)) && !strings.Contains(output, id.Short()) {
			wrong = append(wrong, id.Short()+" stays, and the output does not say so")
		}
	}
	return wrong
}
