package change

import (
	"cmp"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/payload"
)

// keepRetained stops an apply from deleting a volume through its reclaim policy. With no claim
// bound, Delete takes effect at once, and a rollback has no permission to lose data.
func (d *decider) keepRetained() {
	const policy = "persistentVolumeReclaimPolicy"
	for step, current := range d.updates {
		if step.ID.GroupKind() != kinds.PV || current.Content == nil || field.String(current.Content.Object, "spec", policy) != "Retain" {
			continue
		}
		spec, phase := field.Map(Body(step.Object, d.Set, noSchema), "spec"), field.String(current.Content.Object, "status", "phase")
		marked := cmp.Or(annotations.Read(current.Manifest()).KeepOnDelete, d.policy.Members[step.ID].OnDelete) != ""
		released := phase == "Released" || phase == "Failed"
		if wanted := field.String(spec, policy); wanted != "" && wanted != "Retain" && (d.Rollback != nil || marked || released && !d.DeleteData) {
			d.write(step.ID).Spec = payload.With(spec, "Retain", policy)
			d.warn("retained", step.ID, "%s keeps the reclaim policy Retain, since its manifest's %s would put its data at risk", step.ID.Short(), wanted)
		}
	}
}
