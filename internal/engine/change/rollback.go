package change

import (
	"slices"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/payload"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// A Rollback is how the apply of a stored revision differs from any other.
type Rollback struct {
	// To is the revision, and From the set's last one when that was read.
	To, From int
	// Releases gives the revision of each release that comes from its own history.
	Releases map[string]int
	// Redacted holds the objects whose secret values could not be read.
	Redacted map[object.ID]bool
	// Carried holds the objects that keep a generated or looked-up value which has changed since the revision.
	Carried []object.ID
	// Automatic is set after a failed apply. It then undoes only what runs have changed, and no edit by hand.
	Automatic bool
	// Partial is set if the revision has only some of the set's objects.
	Partial bool
	// Prunable, unless it is nil, holds the only members that may be pruned.
	Prunable map[object.ID]bool
}

// LacksContent refuses a revision in which an object is Redacted.
func LacksContent(revision int, id object.ID) error {
	if id.Namespace == "" {
		return refuse("revision %d lacks the content of %s: it has a secret value, so it was not stored or you may not read it; apply your files instead",
			revision, id.Short())
	}
	return refuse("revision %d lacks the content of %s: its namespace has been deleted since, or you may not read Secrets there", revision, id.Short())
}

// Restore returns the objects that a rollback applies. With selectors, those that none of them selects are as the latest revision has them.
func (b *Rollback) Restore(target, latest []record.Manifest, only []string) (objects []*object.Object) {
	selected := func(m record.Manifest) bool { return selects(only, m) }
	if len(only) > 0 {
		b.Prunable = map[object.ID]bool{}
		target = slices.DeleteFunc(slices.Clone(target), func(m record.Manifest) bool { return !selected(m) })
		restored := map[object.ID]bool{}
		for _, m := range target {
			restored[m.ID] = true
		}
		target = record.Overlay(slices.DeleteFunc(slices.Clone(latest), func(m record.Manifest) bool {
			b.Prunable[m.ID] = selected(m) && !restored[m.ID]
			return b.Prunable[m.ID]
		}), target)
		oneReleaseEach(target, restored)
	}
	b.Redacted = map[object.ID]bool{}
	for _, m := range target {
		objects, b.Redacted[m.ID] = append(objects, m.Object()), m.Redacted
	}
	return objects
}

// oneReleaseEach is for a release of which only a part is restored. All its objects then belong to its latest render.
func oneReleaseEach(objects []record.Manifest, restored map[object.ID]bool) {
	old, present := map[string]bool{}, map[string]*object.Release{}
	for _, m := range objects {
		if restored[m.ID] {
			old[m.Release.String()] = true
		} else if m.Release.To != nil && m.ID.GroupKind() != kinds.Config {
			present[m.Release.String()] = m.Release.To
		}
	}
	for name, release := range present {
		if !old[name] {
			continue
		}
		for i := range objects {
			if objects[i].Release.String() == name {
				objects[i].Release.To = release
			}
		}
	}
}

// restrainRollback takes out of the plan what a rollback never does, and names each.
func (d *decider) restrainRollback() error {
	if d.Rollback == nil {
		return nil
	}
	if present := d.Record.Present(); present != d.Rollback.From {
		return refuse("another run has made revision %d of set %s meanwhile; look at kdag history, and roll back again", present, d.Set)
	}
	if d.Rollback.Partial && !d.Rollback.Automatic {
		d.warn("not-rolled-back", object.ID{}, "revision %d has only what --only selected, so all else stays as it is", d.Rollback.To)
	}
	// The revision was once applied with these annotations, so they must not stop a rollback to it.
	d.Main.Findings = slices.DeleteFunc(d.Main.Findings, func(f planner.Finding) bool { return f.Code == "unhonoured-annotation" })
	if carried := d.Rollback.Carried; len(carried) > 0 {
		d.Main.Findings = append(d.Main.Findings, planner.Finding{Severity: planner.Note, Code: "values-kept", Object: carried[0],
			Message: "the generated and looked-up values that have changed since that revision stay as they are now, in " + listOf(carried)})
	}
	for i := range d.Main.Steps {
		if step := &d.Main.Steps[i]; step.Action == planner.ActionApply && step.ID.Run == 0 {
			if err := d.restrain(step, d.Cluster.Objects[step.ID]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *decider) restrain(step *planner.Step, current *live.Object) error {
	leave := func(format string, args ...any) {
		step.Handling.CreateOnly = true
		d.warn("not-rolled-back", step.ID, step.ID.Short()+" "+format, args...)
	}
	m, kind := d.policy.Members[step.ID], step.ID.GroupKind()
	same := m.Digest != "" && m.Digest == d.Revision.ObjectDigest(step.ID)
	switch {
	case d.Rollback.Redacted[step.ID] && (current == nil || kind != kinds.Secret):
		return LacksContent(d.Rollback.To, step.ID)
	case d.Rollback.Redacted[step.ID]:
		leave("keeps its present values, since those of revision %d cannot be read", d.Rollback.To)
	case kind == kinds.Job && step.Handling.Hook == nil:
		release := d.changeOf(step.Object.Release)
		asItWas := same && (current == nil && m.Completed && d.sameNamespace(m) || current != nil && !current.Holds("Failed"))
		if !asItWas && (release == nil || release.Installed) {
			step.Action, step.Reason = planner.ActionKeep, "a rollback does not run an old Job again"
		}
	case current == nil:
	case same && d.Rollback.Automatic && step.Handling.Hook == nil:
		step.Handling.CreateOnly = true
	case kind == kinds.CRD && !same:
		leave("stays as it is, since a rollback never downgrades a CRD")
	default:
		// What was replaced on the way up must be on the way down.
		step.Handling.Replace = step.Handling.Replace || annotations.Read(current.Manifest()).Replace
		d.keepSizes(step, current)
	}
	return nil
}

// keepSizes holds a PVC, or a StatefulSet's claim templates, at the size that they have grown to.
func (d *decider) keepSizes(step *planner.Step, current *live.Object) {
	kept := ""
	grown := func(wanted, now map[string]any) map[string]any {
		if size, had := storageOf(wanted), storageOf(now); size.Cmp(had) < 0 {
			kept = had.String()
			return payload.With(wanted, kept, "resources", "requests", "storage")
		}
		return wanted
	}
	spec := field.Map(Body(step.Object, d.Set, noSchema), "spec")
	switch {
	case step.ID.GroupKind() == kinds.PVC && current.Content != nil:
		spec = grown(spec, field.Map(current.Content.Object, "spec"))
	case isStatefulSet(current):
		var templates []any
		for _, template := range field.Maps(spec, "volumeClaimTemplates") {
			now := claimTemplates(current.Content.Object)[field.String(template, "metadata", "name")]
			templates = append(templates, payload.With(template, grown(field.Map(template, "spec"), now), "spec"))
		}
		spec = payload.With(spec, templates, "volumeClaimTemplates")
	}
	if kept != "" {
		d.write(step.ID).Spec = spec
		d.warn("not-rolled-back", step.ID, "%s keeps its storage of %s, since a rollback never shrinks a claim", step.ID.Short(), kept)
	}
}

func (r Request) mayPrune(id object.ID) bool {
	return r.Rollback == nil || r.Rollback.Prunable == nil || r.Rollback.Prunable[id]
}
