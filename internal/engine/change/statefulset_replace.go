package change

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/fieldowner"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

func claimTemplates(statefulSet map[string]any) map[string]map[string]any {
	byName := map[string]map[string]any{}
	for _, template := range field.Maps(statefulSet, "spec", "volumeClaimTemplates") {
		byName[field.String(template, "metadata", "name")] = field.Map(template, "spec")
	}
	return byName
}

// KeepsPods reports whether a StatefulSet's replacement can adopt its pods. It must
// select them, and have no new claim template: its controller cannot add a volume to a pod.
func KeepsPods(obj *object.Object, current *live.Object) bool {
	if !isStatefulSet(current) {
		return false
	}
	had := claimTemplates(current.Content.Object)
	for name := range claimTemplates(obj.Object) {
		if _, known := had[name]; !known {
			return false
		}
	}
	selector := func(statefulSet map[string]any) map[string]any { return field.Map(statefulSet, "spec", "selector") }
	return reflect.DeepEqual(selector(obj.Object), selector(current.Content.Object))
}

// A ClaimChange is how a PVC differs from the template of a StatefulSet's replacement, which applies only to new ones.
type ClaimChange struct {
	PVC *live.Object
	// Size is what the PVC asks for now, and Grow the template's size if that is larger.
	Size, Grow string
	// Fixed names what differs and cannot change.
	Fixed []string
}

// compareClaim says how a claim's spec differs from the one that a template wants.
func compareClaim(wanted, now map[string]any) ClaimChange {
	size, had := storageOf(wanted), storageOf(now)
	c := ClaimChange{Size: had.String()}
	switch {
	case size.Cmp(had) > 0:
		c.Grow = size.String()
	case size.Cmp(had) < 0:
		c.Fixed = append(c.Fixed, "size of "+c.Size)
	}
	for _, name := range []string{"storageClassName", "accessModes", "volumeMode"} {
		if wanted[name] != nil && !reflect.DeepEqual(wanted[name], now[name]) {
			c.Fixed = append(c.Fixed, name)
		}
	}
	return c
}

// changesClaims reports whether a StatefulSet's manifest changes one of its claim templates.
func changesClaims(wanted *object.Object, current *live.Object) bool {
	had := claimTemplates(current.Content.Object)
	for name, template := range claimTemplates(wanted.Object) {
		if c := compareClaim(template, had[name]); c.Grow != "" || c.Fixed != nil {
			return true
		}
	}
	return false
}

// planClaims compares the PVCs of each StatefulSet that may be replaced with its new templates, and adds a step for each that is to grow.
func (d *decider) planClaims() {
	for step, current := range d.updates {
		if !isStatefulSet(current) || !changesClaims(step.Object, current) || CheckReplaceable(step, current) != nil {
			continue
		}
		pvcs, listed := d.Cluster.Claims[step.ID.Namespace]
		if !listed {
			d.warn("claims-unchanged", step.ID, "%s: its existing claims stay as they are, because they could not be listed", step.ID.Short())
		}
		w, templates := d.write(step.ID), claimTemplates(step.Object.Object)
		if w.Spec != nil {
			templates = claimTemplates(map[string]any{"spec": w.Spec})
		}
		for _, pvc := range pvcs {
			wanted := templates[strings.TrimSuffix(pvc.Name[:max(0, strings.LastIndex(pvc.Name, "-"))], "-"+step.ID.Name)]
			takenByOther := d.sets.Other(pvc, d.Set) != "" && fieldowner.Written(pvc) || fieldowner.InstallerOf(pvc).Wrote
			if wanted == nil || pvc.Terminating() || takenByOther || !made(step.Object, current, pvc) {
				continue
			}
			c := compareClaim(wanted, field.Map(pvc.Content.Object, "spec"))
			c.PVC = pvc
			w.Claims = append(w.Claims, c)
			if c.Grow != "" && !d.Revision.Has(pvc.ID()) {
				grow := planner.Step{ID: pvc.ID(), Action: planner.ActionUpdate, Reason: "grows from " + c.Size + " to " + c.Grow}
				d.side = append(d.side, SideStep{grow, step.ID, []planner.Action{planner.ActionReplace}})
			}
		}
	}
}

func storageOf(claim map[string]any) resource.Quantity {
	size, _ := resource.ParseQuantity(fmt.Sprint(field.Map(claim, "resources", "requests")["storage"])) // the server has judged it
	return size
}

// checkDroppedClaimTemplates refuses to replace a StatefulSet with one whose pods would start without their data.
// A rollback returns to the pods that its revision had.
func (d *decider) checkDroppedClaimTemplates() error {
	for step, current := range d.updates {
		if !isStatefulSet(current) || CheckReplaceable(step, current) != nil {
			continue
		}
		wanted := claimTemplates(step.Object.Object)
		for _, name := range slices.Sorted(maps.Keys(claimTemplates(current.Content.Object))) {
			if _, stays := wanted[name]; stays {
				continue
			}
			text := fmt.Sprintf("%s drops the claim template %s, so its pods will not mount the PVCs %[2]s-%s-*", step.ID.Short(), name, step.ID.Name)
			if !d.DeleteData && d.Rollback == nil {
				return refuse("%s: %s; --delete-data allows that, and leaves those PVCs in the cluster", step.Object.Source, text)
			}
			d.warn("claim-template-dropped", step.ID, "%s; those stay, and kdag will no longer list them", text)
		}
	}
	return nil
}
