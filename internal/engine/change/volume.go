package change

import (
	"cmp"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/payload"
	"kdag.dev/kdag/manifest"
)

// keepRetained stops an apply from deleting a volume through its reclaim policy. With no claim
// bound, Delete takes effect at once, and a rollback has no permission to lose data.
func (c *ChangeSet) keepRetained() {
	const policy = "persistentVolumeReclaimPolicy"
	for step, current := range c.updates {
		if step.ID.GroupKind() != kinds.PV || current.Content == nil || field.String(current.Content.Object, "spec", policy) != "Retain" {
			continue
		}
		spec, phase := field.Map(Body(step.Object, c.Set, noSchema), "spec"), field.String(current.Content.Object, "status", "phase")
		marked := cmp.Or(annotations.Read(current.Manifest()).KeepOnDelete, c.policy.Members[step.ID].OnDelete) != ""
		released := phase == "Released" || phase == "Failed"
		if wanted := field.String(spec, policy); wanted != "" && wanted != "Retain" && (c.Rollback != nil || marked || released && !c.DeleteData) {
			c.amended[step.ID] = payload.With(spec, "Retain", policy)
			c.warn("retained", step.ID, "%s keeps the reclaim policy Retain, since its manifest's %s would put its data at risk", step.ID.Short(), wanted)
		}
	}
}

// Amended returns a step's Body with what is kept of the live volume or claim.
func (c *ChangeSet) Amended(id manifest.ID, body map[string]any) map[string]any {
	if spec := c.amended[id]; spec != nil {
		return payload.With(body, spec, "spec")
	}
	return body
}

// Amends reports whether Amended differs from the manifest. The next apply must then not take the object for applied.
func (c *ChangeSet) Amends(id manifest.ID) bool { return c.amended[id] != nil }
