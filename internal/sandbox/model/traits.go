package model

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
)

// traits are the ways in which an operator behaves like a real one. docs/sandbox.md lists them.
type traits struct {
	owns, writesStaleStatus, readsCRDsAtStart, writesSpec bool
	leaderAfter, rolloutAfter                             time.Duration
}

// workloadInterval is how often an operator looks at its workload.
const workloadInterval = 300 * time.Millisecond

func (c *cluster) readTraits(hint string) (t traits) {
	switches := map[string]*bool{"owns-workload": &t.owns, "stale-status": &t.writesStaleStatus, "reads-crds-at-start": &t.readsCRDsAtStart,
		"writes-spec": &t.writesSpec}
	delays := map[string]*time.Duration{"leader-after": &t.leaderAfter, "rollout-after": &t.rolloutAfter}
	for _, word := range splitList(hint) {
		name, value, _ := strings.Cut(word, "=")
		if after, err := time.ParseDuration(value); err == nil && delays[name] != nil {
			*delays[name] = after
		} else if on := switches[word]; on != nil {
			*on = true
		} else {
			c.Notify(fmt.Sprintf("ignored %q in the hint %s (want leader-after=DURATION, rollout-after=DURATION, or one of %v)",
				word, traitsHint, slices.Sorted(maps.Keys(switches))))
		}
	}
	return t
}

// startOf returns when the newest ready pod of an operator started.
func (o *operators) startOf(deployment *appsv1.Deployment) (started time.Time) {
	selector, _ := metav1.LabelSelectorAsSelector(deployment.Spec.Selector) // the server has checked it
	for _, pod := range o.pods.list(deployment.Namespace) {
		if podReady(pod) && selector.Matches(labels.Set(pod.Labels)) {
			if at, _ := o.readySince.LoadOrStore(pod.UID, time.Now()); at.(time.Time).After(started) {
				started = at.(time.Time)
			}
		}
	}
	return started
}

// respelled returns an instance as an operator's Go type would write it back: with each amount in its spec in the canonical form.
func respelled(o *unstructured.Unstructured) *unstructured.Unstructured {
	o = o.DeepCopy()
	spec, _ := o.Object["spec"].(map[string]any)
	for name, value := range spec {
		if written, isText := value.(string); isText {
			if amount, err := resource.ParseQuantity(written); err == nil {
				spec[name] = amount.String()
			}
		}
	}
	return o
}

// runWorkload keeps a Deployment and a PersistentVolumeClaim for an instance, and reports on them.
func (o *operators) runWorkload(ctx context.Context, item *instance, t traits) error {
	generation := item.GetGeneration()
	if last, _ := o.answered.Load(item.GetUID()); last != generation {
		// Its old pods are still ready.
		if t.writesStaleStatus && last != nil && !item.ready() {
			return item.markReady(ctx, "Reconciled", "The pods are ready")
		}
		if seen, _ := o.firstSeen.LoadOrStore(fmt.Sprint(item.GetUID(), " ", generation), time.Now()); last != nil && time.Since(seen.(time.Time)) < t.rolloutAfter {
			return nil
		}
		if err := o.applyWorkload(ctx, item); err != nil {
			return err
		}
		o.answered.Store(item.GetUID(), generation)
		return nil
	}
	current, err := o.typed.AppsV1().Deployments(item.GetNamespace()).Get(ctx, item.GetName()+"-server", metav1.GetOptions{})
	if err != nil {
		return err
	}
	status := current.Status
	isRolledOut := status.ObservedGeneration == current.Generation && status.UpdatedReplicas == status.Replicas && status.UnavailableReplicas == 0
	if status.AvailableReplicas > 0 && (isRolledOut || t.writesStaleStatus) {
		return item.report(ctx, "True", "Reconciled", "The pods are ready")
	}
	return item.report(ctx, "False", "Progressing", "Setting up")
}

func (o *operators) applyWorkload(ctx context.Context, item *instance) error {
	name := item.GetName() + "-server"
	meta := metav1.ObjectMeta{Name: name, OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(item, item.GroupVersionKind())}}
	_, err := o.typed.CoreV1().PersistentVolumeClaims(item.GetNamespace()).Create(ctx, &corev1.PersistentVolumeClaim{ObjectMeta: meta,
		Spec: corev1.PersistentVolumeClaimSpec{AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteMany},
			Resources: corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}}}}, metav1.CreateOptions{})
	if ignoreExists(err) != nil {
		return err
	}
	hints, _, _ := unstructured.NestedStringMap(item.Object, "spec", "podAnnotations")
	selector := map[string]string{prefix + "instance": item.GetName()}
	claim := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name}}
	body, err := json.Marshal(appsv1.Deployment{TypeMeta: metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"}, ObjectMeta: meta,
		Spec: appsv1.DeploymentSpec{Selector: &metav1.LabelSelector{MatchLabels: selector}, Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: selector, Annotations: hints},
			Spec: corev1.PodSpec{Volumes: []corev1.Volume{{Name: "data", VolumeSource: claim}},
				Containers: []corev1.Container{{Name: "main", Image: cmp.Or(text(item.Unstructured, "spec", "image"), "example.com/server")}}}}}})
	if err == nil {
		_, err = o.typed.AppsV1().Deployments(item.GetNamespace()).Patch(ctx, name, types.ApplyPatchType, body, metav1.PatchOptions{FieldManager: "operator"})
	}
	return err
}
