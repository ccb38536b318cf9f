package change

import (
	"cmp"
	"fmt"
	"slices"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/payload"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/internal/model/selector"
	"kdag.dev/kdag/manifest"
	"kdag.dev/kdag/planner"
)

// A Rollback is how the apply of a stored revision differs from any other.
type Rollback struct {
	// To is the revision, and From the set's last one when that was read.
	To, From int
	// Redacted holds the objects whose secret values could not be read.
	Redacted map[manifest.ID]bool
	// Automatic is set after a failed apply. It then undoes only what runs have changed, and no edit by hand.
	Automatic bool
	// Partial is set if the revision has only some of the set's objects.
	Partial bool
	// Prunable, unless it is nil, holds the only members that may be pruned.
	Prunable map[manifest.ID]bool
}

// RollbackTarget picks the revision to restore. The number 0 means the last good one before the present.
func RollbackTarget(set record.Name, from *record.Record, number int) (*record.Revision, error) {
	if number != 0 || len(from.Revisions) == 0 {
		return StoredRevision(set, from, number)
	}
	if good := from.LastGood(from.Present()); good != nil {
		return good, nil
	}
	return nil, refuse("set %s has no stored revision that succeeded before its present one, %d; kdag history shows what it has", set, from.Present())
}

// StoredRevision returns a revision that has content. The number 0 means the latest.
func StoredRevision(set record.Name, from *record.Record, number int) (*record.Revision, error) {
	if len(from.Revisions) == 0 {
		return nil, refuse("set %s has no history yet: it begins at the set's next apply", set)
	}
	revision := from.Revision(cmp.Or(number, cmp.Or(from.Latest(), &record.Revision{Number: from.Present()}).Number))
	switch {
	case revision == nil:
		return nil, refuse("set %s has no revision %d; it keeps %d to %d, which kdag history lists", set, number, from.Revisions[0].Number, from.Present())
	case !revision.Stored():
		return nil, refuse("revision %d of set %s has no stored objects: its run was killed or interrupted, kept no history, or was refused the Secret for them", revision.Number, set)
	}
	return revision, nil
}

// LacksContent refuses a revision in which an object is Redacted.
func LacksContent(revision int, id manifest.ID) error {
	return refuse("revision %d lacks the content of %s: its namespace has been deleted since, or you may not read Secrets there", revision, id.Short())
}

// Restore returns the objects that a rollback applies. With selectors, those that none of them selects are as the latest revision has them.
func (b *Rollback) Restore(target, latest []record.Manifest, only []string) (objects []*manifest.Object) {
	selected := func(m record.Manifest) bool {
		return m.ID.GroupKind() != kinds.Config && slices.ContainsFunc(only, func(text string) bool {
			s, err := selector.Parse(text)
			return err == nil && s.Matches(m.Object()) || selector.Selector{Source: text}.Matches(m.Object())
		})
	}
	if len(only) > 0 {
		b.Prunable = map[manifest.ID]bool{}
		target = slices.DeleteFunc(slices.Clone(target), func(m record.Manifest) bool { return !selected(m) })
		restored := map[manifest.ID]bool{}
		for _, m := range target {
			restored[m.ID] = true
		}
		target = record.Overlay(slices.DeleteFunc(slices.Clone(latest), func(m record.Manifest) bool {
			b.Prunable[m.ID] = selected(m) && !restored[m.ID]
			return b.Prunable[m.ID]
		}), target)
		oneReleaseEach(target, restored)
	}
	b.Redacted = map[manifest.ID]bool{}
	for _, m := range target {
		objects, b.Redacted[m.ID] = append(objects, m.Object()), m.Redacted
	}
	return objects
}

// oneReleaseEach is for a release of which only a part is restored. All its objects then belong to its latest render.
func oneReleaseEach(objects []record.Manifest, restored map[manifest.ID]bool) {
	old, present := map[string]bool{}, map[string]*manifest.Release{}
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
func (c *ChangeSet) restrainRollback() error {
	if c.Rollback == nil {
		return nil
	}
	if present := c.Record.Present(); present != c.Rollback.From {
		return refuse("another run has made revision %d of set %s meanwhile; look at kdag history, and roll back again", present, c.Set)
	}
	if c.Rollback.Partial && !c.Rollback.Automatic {
		c.warn("not-rolled-back", manifest.ID{}, "revision %d has only what --only selected, so all else stays as it is", c.Rollback.To)
	}
	for i := range c.Main.Steps {
		if step := &c.Main.Steps[i]; step.Action == planner.ActionApply {
			if err := c.restrain(step, c.Cluster.Objects[step.ID]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *ChangeSet) restrain(step *planner.Step, current *live.Object) error {
	leave := func(format string, args ...any) {
		step.Handling.CreateOnly = true
		c.warn("not-rolled-back", step.ID, step.ID.Short()+" "+format, args...)
	}
	m, kind := c.policy.Members[step.ID], step.ID.GroupKind()
	same := m.Digest != "" && m.Digest == c.Revision.ObjectDigest(step.ID)
	switch {
	case c.Rollback.Redacted[step.ID] && (current == nil || kind != kinds.Secret):
		return LacksContent(c.Rollback.To, step.ID)
	case c.Rollback.Redacted[step.ID]:
		leave("keeps its present values, since those of revision %d cannot be read", c.Rollback.To)
	case kind == kinds.Job && step.Handling.Hook == nil:
		release := c.changeOf(step.Object.Release)
		asItWas := same && (current == nil && m.Completed && c.sameNamespace(m) || current != nil && !current.Holds("Failed"))
		if !asItWas && (release == nil || release.Installed) {
			step.Action, step.Reason = planner.ActionKeep, "a rollback does not run an old Job again"
		}
	case current == nil:
	case same && c.Rollback.Automatic && step.Handling.Hook == nil:
		step.Handling.CreateOnly = true
	case kind == kinds.CRD && !same:
		leave("stays as it is, since a rollback never downgrades a CRD")
	default:
		// What was replaced on the way up must be on the way down.
		step.Handling.Replace = step.Handling.Replace || annotations.Read(current.Manifest()).Replace
		c.keepSizes(step, current)
	}
	return nil
}

// keepSizes holds a PVC, or a StatefulSet's claim templates, at the size that they have grown to.
func (c *ChangeSet) keepSizes(step *planner.Step, current *live.Object) {
	kept := ""
	grown := func(wanted, now map[string]any) map[string]any {
		if size, had := storageOf(wanted), storageOf(now); size.Cmp(had) < 0 {
			kept = had.String()
			return payload.With(wanted, kept, "resources", "requests", "storage")
		}
		return wanted
	}
	spec := field.Map(Body(step.Object, c.Set, noSchema), "spec")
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
		c.amended[step.ID] = spec
		c.warn("not-rolled-back", step.ID, "%s keeps its storage of %s, since a rollback never shrinks a claim", step.ID.Short(), kept)
	}
}

func (r Request) mayPrune(id manifest.ID) bool {
	return r.Rollback == nil || r.Rollback.Prunable == nil || r.Rollback.Prunable[id]
}

// Undo returns the revision to restore after this apply has failed, or else why there is no rollback.
func (c *ChangeSet) Undo() (revision int, unless string) {
	good := c.Record.LastGood(c.Record.Present() + 1)
	switch {
	case good == nil:
		return 0, "there is no rollback, because the set has no stored revision that succeeded"
	case c.Next.Pending() == nil || good.Digest == c.Next.Pending().Digest:
		return 0, fmt.Sprintf("there is no rollback, because the input is that of revision %d, the last good one", good.Number)
	}
	return good.Number, ""
}

// OptionsToUndo are those of the rollback after this apply. No permission to remove or to take over carries over to it.
func (c *ChangeSet) OptionsToUndo() Options {
	o := Options{Order: c.Order, History: c.History, CreateNamespace: c.CreateNamespace, NoPrune: c.NoPrune}
	if c.Hooks == planner.NoHooks {
		o.Hooks = c.Hooks
	}
	return o
}
