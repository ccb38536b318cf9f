package change

import (
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

func rolls(statefulSet map[string]any) bool {
	return field.String(statefulSet, "spec", "updateStrategy", "type") != "OnDelete"
}

// mayBeStuck reports a StatefulSet that has a pod which is not ready, or a rollout that has not ended.
func mayBeStuck(wanted *object.Object, current *live.Object) bool {
	status := field.Map(current.Content.Object, "status")
	return rolls(wanted.Object) && (field.Int(status, 0, "replicas") > field.Int(status, 0, "readyReplicas") ||
		field.String(status, "currentRevision") != field.String(status, "updateRevision"))
}

// planStuckPods adds a step for each pod that [StuckPod] may find: one that is not ready, or is from a rollout that has not ended.
func (d *decider) planStuckPods() {
	for step, current := range d.updates {
		if !isStatefulSet(current) || step.Handling.NoWait || !mayBeStuck(step.Object, current) {
			continue
		}
		status := field.Map(current.Content.Object, "status")
		for _, pod := range d.Cluster.Pods[step.ID.Namespace] {
			revision := pod.Labels[appsv1.StatefulSetRevisionLabel]
			if !metav1.IsControlledBy(pod, current) || pod.Terminating() || pod.Holds("Ready") && revision == field.String(status, "currentRevision") {
				continue
			}
			if d.Approved != nil && !d.Approved[pod.ID()] {
				continue
			}
			side := SideStep{Of: step.ID, Step: planner.Step{ID: pod.ID(), Action: planner.ActionReplace,
				Reason: "is deleted if it is of an old revision and not ready, since it would block the rollout of " + step.ID.Short()}}
			if revision == field.String(status, "updateRevision") {
				side.When = []planner.Action{planner.ActionUpdate, planner.ActionReplace}
			}
			w := d.write(step.ID)
			d.side, w.Pods = append(d.side, side), append(w.Pods, pod.UID)
		}
	}
}

// StuckPod returns a pod that holds up a StatefulSet's rollout, or nil: one of an old revision that has not been ready since
// some time. There is none while a pod is leaving or a new one is not ready, since that may be why the old ones are not.
func StuckPod(statefulSet *live.Object, pods []*live.Object, since time.Time) (stuck *live.Object) {
	if !isStatefulSet(statefulSet) {
		return nil
	}
	content := statefulSet.Content.Object
	revision := field.String(content, "status", "updateRevision")
	if !rolls(content) || revision == "" || field.Int(content, 0, "status", "observedGeneration") < statefulSet.Generation {
		return nil
	}
	lowest := field.Int(content, 0, "spec", "ordinals", "start") + field.Int(content, 0, "spec", "updateStrategy", "rollingUpdate", "partition")
	for _, pod := range pods {
		if !metav1.IsControlledBy(pod, statefulSet) {
			continue
		}
		ordinal, _ := strconv.ParseInt(strings.TrimPrefix(pod.Name, statefulSet.Name+"-"), 10, 64)
		switch ready := pod.Holds("Ready"); {
		case pod.Terminating(), !ready && pod.Labels[appsv1.StatefulSetRevisionLabel] == revision:
			return nil
		case !ready && ordinal >= lowest && !unreadySince(pod).After(since) && (stuck == nil || pod.Name < stuck.Name):
			stuck = pod
		}
	}
	return stuck
}

func unreadySince(pod *live.Object) time.Time {
	for _, condition := range field.Maps(pod.Manifest().Object, "status", "conditions") {
		if at, err := time.Parse(time.RFC3339, field.String(condition, "lastTransitionTime")); err == nil && field.String(condition, "type") == "Ready" {
			return at
		}
	}
	return pod.CreationTimestamp.Time
}
