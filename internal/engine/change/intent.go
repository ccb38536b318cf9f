package change

import (
	"slices"

	"kdag.dev/kdag/internal/model/fieldowner"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/payload"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/planner"
)

// Intent returns what an apply of a step's Body means its object to be.
func (w *Write) Intent(step *planner.Step, body map[string]any) fieldowner.Intent {
	return fieldowner.Intent{Body: body, Former: w.Former, Ignored: step.Handling.Yield, Adopt: w.Adopt || w.TakesFields, TakeReplicas: w.Replicas == Reclaimed}
}

// intentOf is Intent for decisions, which the nulls of a custom resource do not bear on.
func (w *Write) intentOf(step *planner.Step) fieldowner.Intent {
	return w.Intent(step, Body(step.Object, w.Set, noSchema))
}

// noSchema stands for a schema that is not known.
func noSchema() map[string]any { return nil }

// Outgoing returns what is sent of a body, once a takeover has been carried out.
func (w *Write) Outgoing(step *planner.Step, body map[string]any, takeover *fieldowner.Takeover) map[string]any {
	current := takeover.After()
	if replicas, held := w.HeldReplicas(step, takeover); held {
		body = payload.With(body, replicas, "spec", "replicas")
	}
	return fieldowner.Yield(fieldowner.WithLiveSpelling(body, current), current, step.Handling.Yield)
}

// NeedsFormer reports whether the last revision must be read: a member that is to change has
// lost fields to another manager, and only that revision shows which of them were in its manifest.
func (r Request) NeedsFormer(cluster *live.Observation) bool {
	return slices.ContainsFunc(r.Record.Members, func(m record.Member) bool {
		current := cluster.Objects[m.ID]
		wasApplied := current != nil && m.Digest != "" && m.UID == string(current.UID)
		return wasApplied && r.Revision.Has(m.ID) && m.Drifted(current) && m.Digest != r.Revision.ObjectDigest(m.ID)
	})
}

func (d *decider) indexFormer() {
	for _, stored := range d.Stored {
		if current := d.Cluster.Objects[stored.ID]; current != nil && d.Revision.Has(stored.ID) {
			d.write(stored.ID).Former = Body(stored.Object(), d.Set, noSchema)
		}
	}
}

// updates yields the steps that may write an object which exists.
func (d *decider) updates(yield func(*planner.Step, *live.Object) bool) {
	for i := range d.Main.Steps {
		step := &d.Main.Steps[i]
		current := d.Cluster.Objects[step.ID]
		if step.Action == planner.ActionApply && !step.Handling.CreateOnly && current != nil && !current.Terminating() && !yield(step, current) {
			return
		}
	}
}

// warnOfHandAdded names what people have added and the apply leaves. What it removes is named when it does.
func (d *decider) warnOfHandAdded() {
	for step, current := range d.updates {
		if step.Handling.Hook != nil || !fieldowner.Foreign(current, false) {
			continue
		}
		intent := d.write(step.ID).intentOf(step)
		var left []string
		for _, drift := range intent.AddedByHand(intent.TakeOver(current).After()) {
			left = append(left, drift.String())
		}
		if len(left) > 0 {
			d.warn("hand-added", step.ID, "%s: the apply leaves %s, which the manifest lacks", step.ID.Short(), JoinTruncated(left))
		}
	}
}
