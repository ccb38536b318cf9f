package change

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/fieldowner"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// A Scaling says who sets an object's replicas.
type Scaling int

const (
	// AsWritten leaves the replicas to the manifest and to managedFields.
	AsWritten Scaling = iota
	// Autoscaled replicas are those of an autoscaler that is kept.
	Autoscaled
	// Reclaimed replicas come back from an autoscaler that has been deleted, or that the run prunes.
	Reclaimed
)

func isAutoscaler(id object.ID) bool {
	return id.GroupKind() == kinds.Autoscaler || id.GroupKind() == kinds.ScaledObject
}

// targetOf returns what an autoscaler scales, without its group.
func targetOf(autoscaler *object.Object) object.ID {
	kind, name := kinds.ScaledBy(autoscaler.Object)
	return object.ID{Kind: kind, Namespace: autoscaler.ID.Namespace, Name: name}
}

func asTarget(id object.ID) object.ID {
	id.Group = ""
	return id
}

func (r Request) targetsInInput() map[object.ID]bool {
	targets := map[object.ID]bool{}
	for _, o := range r.Revision.Objects {
		if isAutoscaler(o.ID) && !annotations.Read(o).Skip {
			targets[targetOf(o)] = true
		}
	}
	return targets
}

// replicasOf gives -1 where there are none.
func replicasOf(obj map[string]any) int64 { return field.Int(obj, -1, "spec", "replicas") }

func liveReplicas(current *live.Object) int64 {
	if current == nil || current.Content == nil {
		return -1
	}
	return replicasOf(current.Content.Object)
}

// AutoscalerNamespaces lists the namespaces in which the decision turns on autoscalers that are not in the input.
func (r Request) AutoscalerNamespaces(cluster *live.Observation) []string {
	needed, inInput := map[string]bool{}, r.targetsInInput()
	for _, m := range r.Absentees() {
		if isAutoscaler(m.ID) && cluster.Objects[m.ID] != nil {
			needed[m.ID.Namespace] = true
		}
	}
	for _, o := range r.Revision.Objects {
		current := cluster.Objects[o.ID]
		switch replicas := liveReplicas(current); {
		case replicas < 0 || inInput[asTarget(o.ID)]:
		case replicasOf(o.Object) >= 0 && fieldowner.Autoscaled(current),
			replicasOf(o.Object) < 0 && replicas != 1 && fieldowner.Intent{Body: o.Object, Adopt: r.Adopt}.TakeOver(current).HoldsReplicas():
			needed[o.ID.Namespace] = true
		}
	}
	return slices.Sorted(maps.Keys(needed))
}

// settleScaling needs the Removal, which says which autoscalers go.
func (d *decider) settleScaling() {
	staying, leaving := d.targetsInInput(), map[object.ID]bool{}
	for _, autoscalers := range d.Cluster.Autoscalers {
		for _, a := range autoscalers {
			_, pruned := d.Removal.Permits[a.ID()]
			switch owner := metav1.GetControllerOf(a); {
			case owner != nil && owner.Kind == kinds.ScaledObject.Kind, d.Revision.Has(a.ID()):
			case pruned:
				leaving[targetOf(a.Manifest())] = true
			default:
				staying[targetOf(a.Manifest())] = true
			}
		}
	}
	for step, current := range d.updates {
		_, listed := d.Cluster.Autoscalers[step.ID.Namespace]
		wanted, now := replicasOf(step.Object.Object), liveReplicas(current)
		switch target := asTarget(step.ID); {
		case now < 0:
		case staying[target]:
			d.write(step.ID).Replicas = Autoscaled
		case d.write(step.ID).intentOf(step).IgnoresReplicas():
		case leaving[target] || listed && wanted >= 0 && fieldowner.Autoscaled(current):
			d.write(step.ID).Replicas = Reclaimed
			if wanted >= 0 && wanted != now {
				d.warn("replicas", step.ID, "%s has no autoscaler any more, and goes from %d replicas to its manifest's %d", step.ID.Short(), now, wanted)
			} else if wanted < 0 && now != 1 {
				d.warn("replicas", step.ID, "%s has no autoscaler any more, and goes from %d replicas to the default, since its manifest sets none", step.ID.Short(), now)
			}
		}
	}
}

// HeldReplicas returns an autoscaled object's live replicas, if an apply of its manifest would lower them.
// They are sent in its place until the autoscaler first scales, and so takes the field.
func (w *Write) HeldReplicas(step *planner.Step, takeover *fieldowner.Takeover) (replicas int64, held bool) {
	if w.Replicas != Autoscaled || !takeover.HoldsReplicas() {
		return 0, false
	}
	wanted, now := replicasOf(step.Object.Object), liveReplicas(takeover.After())
	return now, now > 0 && wanted != 0 && wanted < now
}
