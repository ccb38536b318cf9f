package change

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/manifest"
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
func KeepsPods(object *manifest.Object, current *live.Object) bool {
	if !isStatefulSet(current) {
		return false
	}
	had := claimTemplates(current.Content.Object)
	for name := range claimTemplates(object.Object) {
		if _, known := had[name]; !known {
			return false
		}
	}
	selector := func(statefulSet map[string]any) map[string]any { return field.Map(statefulSet, "spec", "selector") }
	return reflect.DeepEqual(selector(object.Object), selector(current.Content.Object))
}

// A ClaimChange is how a PVC differs from the template of a StatefulSet's replacement, which applies only to new ones.
type ClaimChange struct {
	PVC *live.Object
	// Size is what the PVC asks for now, and Grow the template's size if that is larger.
	Size, Grow string
	// Fixed names what differs and cannot change.
	Fixed []string
}

// ClaimChanges compares the PVCs that a StatefulSet has made, among some that were read whole, with its new templates.
func ClaimChanges(object *manifest.Object, current *live.Object, pvcs []*live.Object) (changes []ClaimChange) {
	templates := claimTemplates(object.Object)
	for _, pvc := range pvcs {
		wanted := templates[strings.TrimSuffix(pvc.Name[:max(0, strings.LastIndex(pvc.Name, "-"))], "-"+object.ID.Name)]
		if wanted == nil || pvc.Terminating() || !made(object, current, pvc) {
			continue
		}
		now := field.Map(pvc.Content.Object, "spec")
		size, had := storageOf(wanted), storageOf(now)
		c := ClaimChange{PVC: pvc, Size: had.String()}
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
		if c.Grow != "" || c.Fixed != nil {
			changes = append(changes, c)
		}
	}
	return changes
}

func storageOf(claim map[string]any) resource.Quantity {
	size, _ := resource.ParseQuantity(fmt.Sprint(field.Map(claim, "resources", "requests")["storage"])) // the server has judged it
	return size
}

// warnOfDroppedClaimTemplates is for one that is renamed or removed: the pods then start without their data.
func (c *ChangeSet) warnOfDroppedClaimTemplates() {
	for step, current := range c.updates {
		if !isStatefulSet(current) {
			continue
		}
		wanted := claimTemplates(step.Object.Object)
		for _, name := range slices.Sorted(maps.Keys(claimTemplates(current.Content.Object))) {
			if _, stays := wanted[name]; !stays {
				c.warn("claim-template-dropped", step.ID, "%s drops the claim template %s, so its pods will not mount the PVCs %[2]s-%s-*; those stay, and kdag will no longer list them", step.ID.Short(), name, step.ID.Name)
			}
		}
	}
}
