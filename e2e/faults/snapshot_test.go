package faults_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/e2e/faults/sequence"
	"kdag.dev/kdag/manifest"
)

// A snapshot is the objects of one sequence, as the cluster had them.
type snapshot map[manifest.ID]*unstructured.Unstructured

func takeSnapshot(t *testing.T, prefix string, catalog sequence.Catalog, others []manifest.ID) snapshot {
	s := snapshot{}
	for group, kinds := range map[string][]string{
		"": {"Namespace", "ConfigMap", "Secret", "ServiceAccount", sequence.PVC}, "apps": {"Deployment", "StatefulSet"}, "batch": {"Job"},
		"apiextensions.k8s.io": {sequence.CRD}, prefix + ".faults.example.com": {sequence.Widget}, sequence.ForeignGroup: {sequence.Database},
	} {
		for _, kind := range kinds {
			eventually(t, "list "+kind, func(ctx context.Context) error {
				list, err := clientOf(manifest.ID{Group: group, Kind: kind}).List(ctx, metav1.ListOptions{LabelSelector: sequence.PrefixLabel + "=" + prefix})
				if err != nil {
					return ignoreNotFound(err)
				}
				for _, o := range list.Items {
					s[manifest.ID{Group: group, Kind: kind, Namespace: o.GetNamespace(), Name: o.GetName()}] = &o
				}
				return nil
			})
		}
	}
	// A Server is read by name, since what it owns has no label of the sequence's.
	for _, o := range catalog {
		if o.ID.Kind != sequence.Server {
			continue
		}
		workload, claim := sequence.OwnedBy(o.ID)
		for _, id := range []manifest.ID{o.ID, workload, claim} {
			if live := fetch(t, id); live != nil {
				s[id] = live
			}
		}
	}
	// The record of another set has no label of the sequence's.
	for _, id := range others {
		if record := fetch(t, id); record != nil {
			record.SetLabels(map[string]string{sequence.ForeignLabel: "true"})
			s[id] = record
		}
	}
	return s
}

func ignoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// lasts reports that an object is there, and that no controller is about to remove it.
func (s snapshot) lasts(id manifest.ID) bool {
	o := s[id]
	if o == nil || o.GetDeletionTimestamp() != nil {
		return false
	}
	account := manifest.ID{Kind: "ServiceAccount", Namespace: id.Namespace, Name: o.GetAnnotations()[corev1.ServiceAccountNameKey]}
	crd := manifest.ID{Group: "apiextensions.k8s.io", Kind: sequence.CRD, Name: "widgets." + id.Group}
	if space := s[namespace(id.Namespace)]; space != nil && space.GetDeletionTimestamp() != nil ||
		account.Name != "" && !s.lasts(account) || id.Kind == sequence.Widget && !s.lasts(crd) {
		return false
	}
	owners := o.GetOwnerReferences()
	return len(owners) == 0 || slices.ContainsFunc(owners, func(r metav1.OwnerReference) bool {
		ownerID := manifest.ID{Group: schema.FromAPIVersionAndKind(r.APIVersion, r.Kind).Group, Kind: r.Kind, Namespace: id.Namespace, Name: r.Name}
		owner := s[ownerID]
		return r.Kind == "Pod" || owner != nil && owner.GetUID() == r.UID &&
			(s.lasts(ownerID) || slices.Contains(owner.GetFinalizers(), metav1.FinalizerOrphanDependents))
	})
}

// lostBy lists what was to last, and in a later snapshot is gone, going or made anew.
func (s snapshot) lostBy(later snapshot) (lost []manifest.ID) {
	for id, o := range s {
		if s.lasts(id) && (!later.lasts(id) || later[id].GetUID() != o.GetUID()) {
			lost = append(lost, id)
		}
	}
	slices.SortFunc(lost, manifest.ID.Compare)
	return lost
}

func isForeign(o *unstructured.Unstructured) bool { return o.GetLabels()[sequence.ForeignLabel] != "" }

func isMarked(o *unstructured.Unstructured) bool {
	return slices.ContainsFunc(sequence.KeepMarks, func(mark string) bool {
		key, value, _ := strings.Cut(mark, "=")
		return o.GetAnnotations()[key] == value
	})
}

func contentOf(o *unstructured.Unstructured) string {
	return fmt.Sprint(o.Object["spec"], o.Object["data"])
}
