// Package diagnose follows an object that is not ready, or not gone, down to the cause.
package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
)

// A trouble is what is wrong with one pod.
type trouble struct {
	pod *corev1.Pod
	// gist is in kdag's words, and message in the cluster's. With no gist the pod is only slow.
	gist, message string
	// crashed names the container whose log says more, and restarted whether that is its previous run.
	crashed   string
	restarted bool
	// severity is above passing for the troubles that --fail-fast acts on.
	severity Severity
}

// A Severity says how far a pod's trouble has gone.
type Severity int

// The severities, from least to most.
const (
	// Passing is no trouble, or one that often clears by itself.
	Passing Severity = iota
	// Crashed is a container that has crashed, and may be starting again.
	Crashed
	// Looping is a container that is down after its third crash, or an image that cannot be pulled.
	Looping
)

// loopCrashes is reached about 10 s after the first crash, since a kubelet restarts at once and then after 10 s.
const loopCrashes = 3

// SeverityOf gives the worst trouble among the pods of a workload's present version.
// Those of an older one prove nothing: the new version may be their fix.
func SeverityOf(workload *live.Object, pods []*live.Object) Severity {
	severity := Passing
	for _, object := range presentPods(workload, podsOf(workload, pods)) {
		if pod, err := live.As[corev1.Pod](object); err == nil {
			severity = max(severity, troubleOf(pod).severity)
		}
	}
	return severity
}

// presentPods keeps the pods of the newest pod's version, once the workload counts any as updated.
func presentPods(workload *live.Object, newestFirst []*live.Object) []*live.Object {
	status := field.Map(workload.Content.Object, "status")
	switch kind := workload.ID().GroupKind(); {
	case kind == kinds.Pod, kind == kinds.Job, kind == kinds.ReplicaSet, kind == kinds.ReplicationController:
		return newestFirst
	case len(newestFirst) == 0, field.Int(status, workload.Generation, "observedGeneration") < workload.Generation,
		field.Int(status, 0, "updatedReplicas")+field.Int(status, 0, "updatedNumberScheduled") == 0:
		return nil
	}
	version := cmp.Or(field.String(status, "updateRevision"), versionOf(newestFirst[0]))
	return slices.DeleteFunc(newestFirst, func(pod *live.Object) bool { return versionOf(pod) != version })
}

// versionOf gives the hash of a pod's template. Argo Rollouts puts a prefix on the label.
func versionOf(pod *live.Object) string {
	for key, value := range pod.Labels {
		if strings.HasSuffix(key, appsv1.DefaultDeploymentUniqueLabelKey) {
			return value
		}
	}
	return pod.Labels[appsv1.ControllerRevisionHashLabelKey]
}

// RunsPods reports whether an object that was read whole is a workload, or a custom resource in the shape of one.
func RunsPods(object *live.Object) bool {
	return kinds.IsWorkload(object.ID().GroupKind()) || field.Map(object.Content.Object, "spec", "selector", "matchLabels") != nil &&
		(field.Maps(object.Content.Object, "spec", "template", "spec", "containers") != nil || field.Map(object.Content.Object, "spec", "workloadRef") != nil)
}

// Glance says in a few words what is wrong with a workload's pods, if the pods show it.
func Glance(workload *live.Object, pods []*live.Object) string {
	if t := worst(workload, pods); t.gist != "" {
		return "pod " + t.pod.Name + " " + t.gist
	}
	return ""
}

const noImage = "cannot get its image"

// LacksImage reports whether a workload's trouble is an image that cannot be pulled.
func LacksImage(workload *live.Object, pods []*live.Object) bool {
	return worst(workload, pods).gist == noImage
}

func selectorOf(workload *live.Object) labels.Selector {
	written := field.Map(workload.Content.Object, "spec", "selector")
	if workload.Kind == kinds.ReplicationController.Kind {
		written = map[string]any{"matchLabels": written}
	}
	var parsed metav1.LabelSelector
	if written != nil && runtime.DefaultUnstructuredConverter.FromUnstructured(written, &parsed) == nil {
		if selector, err := metav1.LabelSelectorAsSelector(&parsed); err == nil {
			return selector
		}
	}
	return labels.Nothing()
}

// podsOf picks a workload's pods, newest first.
func podsOf(workload *live.Object, pods []*live.Object) []*live.Object {
	selector := selectorOf(workload)
	pods = slices.DeleteFunc(slices.Clone(pods), func(pod *live.Object) bool {
		return pod.Terminating() || pod.UID != workload.UID && !selector.Matches(labels.Set(pod.Labels))
	})
	slices.SortFunc(pods, func(a, b *live.Object) int {
		return cmp.Or(b.CreationTimestamp.Compare(a.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	return pods
}

// worst picks the newest pod with a known trouble, or else the newest that is not ready.
func worst(workload *live.Object, pods []*live.Object) trouble {
	var slow trouble
	for _, object := range podsOf(workload, pods) {
		pod, err := live.As[corev1.Pod](object)
		if err != nil || pod.Status.Phase == corev1.PodSucceeded || conditionOf(pod, corev1.PodReady).Status == corev1.ConditionTrue {
			continue
		}
		if t := troubleOf(pod); t.gist != "" {
			return t
		}
		slow.pod = cmp.Or(slow.pod, pod)
	}
	return slow
}

func conditionOf(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	if i := slices.IndexFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind }); i >= 0 {
		return pod.Status.Conditions[i]
	}
	return corev1.PodCondition{}
}

func troubleOf(pod *corev1.Pod) trouble {
	if scheduled := conditionOf(pod, corev1.PodScheduled); scheduled.Status == corev1.ConditionFalse {
		return trouble{pod: pod, gist: "cannot be scheduled", message: scheduled.Message}
	}
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		waiting := cmp.Or(c.State.Waiting, &corev1.ContainerStateWaiting{})
		exit := cmp.Or(c.State.Terminated, c.LastTerminationState.Terminated, &corev1.ContainerStateTerminated{})
		switch reason := waiting.Reason; {
		case c.Ready:
		case slices.Contains([]string{"ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull"}, reason):
			return trouble{pod: pod, gist: noImage, message: reason + ": " + waiting.Message, severity: Looping}
		case reason == "CrashLoopBackOff" || exit.ExitCode != 0:
			severity := Crashed
			// A pod that has ended is its Job's to retry, within the Job's own limit.
			if c.State.Running == nil && c.RestartCount+1 >= loopCrashes && pod.Status.Phase != corev1.PodFailed {
				severity = Looping
			}
			return trouble{pod: pod, gist: "has a container that crashes", crashed: c.Name, restarted: c.State.Terminated == nil, severity: severity,
				message: fmt.Sprintf("%s: %s exited with code %d (%s), after %d restarts", cmp.Or(reason, "crashed"), c.Name, exit.ExitCode, exit.Reason, c.RestartCount)}
		case waiting.Message != "":
			return trouble{pod: pod, gist: "cannot start a container", message: reason + ": " + waiting.Message}
		}
	}
	if pod.Status.Phase == corev1.PodFailed {
		return trouble{pod: pod, gist: "failed", message: pod.Status.Reason + ": " + pod.Status.Message}
	}
	return trouble{}
}
