package change

import (
	"slices"

	"kdag.dev/kdag/internal/model/fieldowner"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/payload"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/manifest"
	"kdag.dev/kdag/planner"
)

// Intent returns what an apply of a step's Body means its object to be.
func (c *ChangeSet) Intent(step *planner.Step, body map[string]any) fieldowner.Intent {
	return fieldowner.Intent{Body: body, Former: c.former[step.ID], Ignored: step.Handling.Yield, Adopt: c.Adopt, TakeReplicas: c.scaling[step.ID] == reclaimed}
}

// intentOf is Intent for decisions, which the nulls of a custom resource do not bear on.
func (c *ChangeSet) intentOf(step *planner.Step) fieldowner.Intent {
	return c.Intent(step, Body(step.Object, c.Set, noSchema))
}

// noSchema stands for a schema that is not known.
func noSchema() map[string]any { return nil }

// Outgoing returns what is sent of a body, once a takeover has been carried out.
func (c *ChangeSet) Outgoing(step *planner.Step, body map[string]any, takeover *fieldowner.Takeover) map[string]any {
	current := takeover.After()
	if replicas, held := c.HeldReplicas(step, takeover); held {
		body = payload.With(body, replicas, "spec", "replicas")
	}
	return fieldowner.Yield(body, current, step.Handling.Yield)
}

// NeedsFormer reports whether the last revision must be read: a member that is to change has
// lost fields to another manager, and only that revision shows which of them were in its manifest.
func (r Request) NeedsFormer(cluster *live.Observation) bool {
	return slices.ContainsFunc(r.Record.Members, func(m record.Member) bool {
		current := cluster.Objects[m.ID]
		return current != nil && m.Digest != "" && r.Revision.Has(m.ID) && m.UID == string(current.UID) && m.Drifted(current) && m.Digest != r.Revision.ObjectDigest(m.ID)
	})
}

func (c *ChangeSet) indexFormer() {
	c.former = make(map[manifest.ID]map[string]any, len(c.Stored))
	for _, stored := range c.Stored {
		if current := c.Cluster.Objects[stored.ID]; current != nil && c.Revision.Has(stored.ID) {
			c.former[stored.ID] = Body(stored.Object(), c.Set, noSchema)
		}
	}
}

// updates yields the steps that may write an object which exists.
func (c *ChangeSet) updates(yield func(*planner.Step, *live.Object) bool) {
	for i := range c.Main.Steps {
		step := &c.Main.Steps[i]
		current := c.Cluster.Objects[step.ID]
		if step.Action == planner.ActionApply && !step.Handling.CreateOnly && current != nil && !current.Terminating() && !yield(step, current) {
			return
		}
	}
}

// warnOfHandAdded names what people have added and the apply leaves. What it removes is named when it does.
func (c *ChangeSet) warnOfHandAdded() {
	for step, current := range c.updates {
		if step.Handling.Hook != nil || !fieldowner.Foreign(current, false) {
			continue
		}
		intent := c.intentOf(step)
		var left []string
		for _, drift := range intent.AddedByHand(intent.TakeOver(current).After()) {
			left = append(left, drift.String())
		}
		if len(left) > 0 {
			c.warn("hand-added", step.ID, "%s: the apply leaves %s, which the manifest lacks", step.ID.Short(), Some(left))
		}
	}
}
