package change

import (
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/fieldowner"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/manifest"
	"kdag.dev/kdag/planner"
)

// A scaling says whose an object's replicas are. With zero, the manifest and managedFields decide.
type scaling int

const (
	// autoscaled replicas are those of an autoscaler that stays.
	autoscaled scaling = iota + 1
	// reclaimed replicas come back from one that has gone, or that the run prunes.
	reclaimed
)

func isAutoscaler(id manifest.ID) bool {
	return id.GroupKind() == kinds.Autoscaler || id.GroupKind() == kinds.ScaledObject
}

// targetOf returns what an autoscaler scales, without its group.
func targetOf(autoscaler *manifest.Object) manifest.ID {
	kind, name := kinds.ScaledBy(autoscaler.Object)
	return manifest.ID{Kind: kind, Namespace: autoscaler.ID.Namespace, Name: name}
}

func asTarget(id manifest.ID) manifest.ID {
	id.Group = ""
	return id
}

func (r Request) targetsInInput() map[manifest.ID]bool {
	targets := map[manifest.ID]bool{}
	for _, o := range r.Revision.Objects {
		if isAutoscaler(o.ID) && !annotations.Read(o).Skip {
			targets[targetOf(o)] = true
		}
	}
	return targets
}

// replicasOf gives -1 where there are none.
func replicasOf(object map[string]any) int64 { return field.Int(object, -1, "spec", "replicas") }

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
func (c *ChangeSet) settleScaling() {
	staying, leaving := c.targetsInInput(), map[manifest.ID]bool{}
	for _, autoscalers := range c.Cluster.Autoscalers {
		for _, a := range autoscalers {
			_, pruned := c.Removal.Permits[a.ID()]
			switch owner := metav1.GetControllerOf(a); {
			case owner != nil && owner.Kind == kinds.ScaledObject.Kind, c.Revision.Has(a.ID()):
			case pruned:
				leaving[targetOf(a.Manifest())] = true
			default:
				staying[targetOf(a.Manifest())] = true
			}
		}
	}
	c.scaling = map[manifest.ID]scaling{}
	for step, current := range c.updates {
		_, listed := c.Cluster.Autoscalers[step.ID.Namespace]
		wanted, now := replicasOf(step.Object.Object), liveReplicas(current)
		switch target := asTarget(step.ID); {
		case now < 0:
		case staying[target]:
			c.scaling[step.ID] = autoscaled
		case c.intentOf(step).IgnoresReplicas():
		case leaving[target] || listed && wanted >= 0 && fieldowner.Autoscaled(current):
			if c.scaling[step.ID] = reclaimed; wanted != now && (wanted >= 0 || now != 1) {
				c.warn("replicas", step.ID, "%s has no autoscaler any more, and goes from %d replicas to %s", step.ID.Short(), now,
					map[bool]string{true: fmt.Sprintf("its manifest's %d", wanted), false: "the default, since its manifest sets none"}[wanted >= 0])
			}
		}
	}
}

// HeldReplicas returns an autoscaled object's live replicas, if an apply of its manifest would lower them.
// They are sent in its place until the autoscaler first scales, and so takes the field.
func (c *ChangeSet) HeldReplicas(step *planner.Step, takeover *fieldowner.Takeover) (replicas int64, held bool) {
	if c.scaling[step.ID] != autoscaled || !takeover.HoldsReplicas() {
		return 0, false
	}
	wanted, now := replicasOf(step.Object.Object), liveReplicas(takeover.After())
	return now, now > 0 && wanted != 0 && wanted < now
}

// Reclaims reports whether a step takes its replicas back from an autoscaler.
func (c *ChangeSet) Reclaims(id manifest.ID) bool { return c.scaling[id] == reclaimed }
