package change

import (
	"slices"
	"strings"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/fieldowner"
	"kdag.dev/kdag/internal/model/guard"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/pods"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/internal/model/selector"
	"kdag.dev/kdag/manifest"
	"kdag.dev/kdag/planner"
)

// recordApply prepares the record that is written before an apply, so that one killed at any point leaves nothing untracked.
func (c *ChangeSet) recordApply() {
	next, digest := &c.Next, c.Revision.Digest()
	next.Members = c.nextMembers()
	if len(c.Only) == 0 {
		next.Manifests, next.Order = append(c.configsAndDeleteHooks(), c.hooksOfAbsentReleases()...), string(c.Order)
		next.PreDeleteDone, next.PostDeleteDue = false, false
	} else {
		next.Manifests = c.withHooksOfWholeReleases()
	}
	if c.StoresAPart() {
		digest = fieldowner.Digest([]byte(digest + strings.Join(c.Only, "\n")))
	}
	next.FormerKeep = selectorsNotIn(slices.Concat(c.policy.FormerSelectors, c.policy.Selectors), keepSelectors(next.Configs()))
	next.History = next.Started(digest, c.History)
	if c.recordReleases(); next.Pending() != nil {
		latest := c.Record.Latest()
		next.Pending().Provenance = c.Provenance
		next.Pending().Partial = c.StoresAPart() && (latest == nil || latest.Partial) || c.Rollback != nil && c.Rollback.Partial
	}
	c.notePostDeleteDue()
	c.warnOfDroppedKeeps()
}

// configsAndDeleteHooks returns what a delete will need in place of the files.
func (c *ChangeSet) configsAndDeleteHooks() (kept []record.Manifest) {
	for _, o := range c.Revision.Objects {
		if o.ID.GroupKind() == kinds.Config || isDeleteHook(o) {
			m, _ := record.ManifestOf(o).WithoutSecrets(c.Hider)
			kept = append(kept, m)
		}
	}
	return kept
}

func isDeleteHook(o *manifest.Object) bool {
	return len(annotations.Read(o).Hook.In(annotations.PreDelete, annotations.PostDelete)) > 0 || slices.ContainsFunc(o.SameIDHooks, isDeleteHook)
}

// withHooksOfWholeReleases returns the recorded manifests, with the delete hooks of each release that --only applies whole.
func (c *ChangeSet) withHooksOfWholeReleases() []record.Manifest {
	renewed := func(m record.Manifest) bool {
		return m.ID.GroupKind() != kinds.Config && c.extentOf(m.Release.To) == Whole
	}
	return slices.Concat(slices.DeleteFunc(slices.Clone(c.Record.Manifests), renewed),
		slices.DeleteFunc(c.configsAndDeleteHooks(), func(m record.Manifest) bool { return !renewed(m) }))
}

// StoresAPart reports an apply with --only. A rollback's input has all the rest as it is already.
func (c *ChangeSet) StoresAPart() bool { return len(c.Only) > 0 && c.Rollback == nil }

// ToStore returns the objects of the run's revision. With --only, what is not applied stays as the latest revision had it.
func (c *ChangeSet) ToStore(latest []record.Manifest) []record.Manifest {
	applied := map[manifest.ID]bool{}
	for _, step := range c.Main.Steps {
		applied[step.ID] = step.Action == planner.ActionApply
	}
	var objects []record.Manifest
	for _, o := range c.Revision.Objects {
		if m := record.ManifestOf(o); !c.StoresAPart() || applied[o.ID] || c.extentOf(o.Release) == Whole {
			m.Redacted = c.Rollback != nil && c.Rollback.Redacted[o.ID]
			objects = append(objects, m)
		}
	}
	if !c.StoresAPart() {
		return objects
	}
	latest = slices.DeleteFunc(slices.Clone(latest), func(m record.Manifest) bool { return c.extentOf(m.Release.To) == Whole && !c.Revision.Has(m.ID) })
	for i, m := range latest {
		if r := c.changeOf(m.Release.To); r != nil && r.Extent != Untouched {
			latest[i].Release.To = r.Release
		}
	}
	return record.Overlay(latest, objects)
}

// selectorsNotIn also drops repeats.
func selectorsNotIn(selectors, others []selector.Selector) (rest []selector.Selector) {
	seen := map[string]bool{}
	for i, s := range slices.Concat(others, selectors) {
		if !seen[s.String()] && i >= len(others) {
			rest = append(rest, s)
		}
		seen[s.String()] = true
	}
	return rest
}

// MarksAfterApply returns the keep marks that the applied members have once the apply
// has succeeded: only those of the input. With --only, or in a rollback, no mark is taken back.
func (c *ChangeSet) MarksAfterApply() map[manifest.ID]record.Keep {
	marks := map[manifest.ID]record.Keep{}
	for _, step := range c.Main.Steps {
		if step.Action == planner.ActionApply && len(c.Only) == 0 && c.Rollback == nil {
			marks[step.ID] = guard.KeepOf(step.Object, c.policy.Selectors)
		}
	}
	return marks
}

// DropsFormerKeep reports whether the selectors of earlier Configs end with this apply, as nothing is left to prune.
func (c *ChangeSet) DropsFormerKeep() bool {
	return len(c.Only) == 0 && c.Rollback == nil && c.Removal.Plan == nil
}

// warnOfDroppedKeeps warns because a forgotten --config looks just like a mark that is taken back.
func (c *ChangeSet) warnOfDroppedKeeps() {
	var unkept []manifest.ID
	for id, marks := range c.MarksAfterApply() {
		if before := c.policy.Members[id].Keep; before.OnDelete == guard.KeptByConfig && marks.OnDelete == "" {
			unkept = append(unkept, id)
		}
	}
	if len(unkept) > 0 {
		slices.SortFunc(unkept, manifest.ID.Compare)
		c.warn("keep-dropped", unkept[0], "this input drops a Config's keep for %s, which a later delete or prune will remove", listOf(unkept))
		return
	}
	for _, s := range c.Next.FormerKeep {
		// A source is a path, which changes with the working directory, and selects only members.
		if c.DropsFormerKeep() && s.Source == "" {
			c.warn("keep-dropped", manifest.ID{}, "this input drops a Config's keep for %s", s)
		}
	}
}

// placeRecord moves a new set's record out of the way of a Secret that has its name.
func (c *ChangeSet) placeRecord() error {
	at := func(name string) manifest.ID {
		return manifest.ID{Kind: kinds.Secret.Kind, Namespace: c.Set.Namespace, Name: name}
	}
	steps := slices.Concat(c.Main.Steps, stepsOf(c.Main.OnFailure))
	isStep := func(id manifest.ID) bool {
		return c.Revision.Has(id) || slices.ContainsFunc(steps, func(s planner.Step) bool { return s.ID == id })
	}
	if own := at(c.Set.Name); !c.Record.Exists() && (isStep(own) || slices.ContainsFunc(c.Revision.Objects, func(o *manifest.Object) bool { return namesSecret(o, own) })) {
		c.Next.Location.Secret = c.Set.FallbackSecret()
	}
	if id := at(c.Next.Location.Secret); isStep(id) {
		return refuse("%s holds the record of set %s, and cannot be part of its input: give the Secret or the set another name", id.Short(), c.Set)
	}
	return nil
}

// namesSecret reports whether an object's pods use a Secret, or it asks for one to be made, as a Certificate does.
func namesSecret(o *manifest.Object, secret manifest.ID) bool {
	if o.ID.Namespace != secret.Namespace {
		return false
	}
	return field.String(o.Object, "spec", "secretName") == secret.Name || !kinds.BuiltIn(o.ID.GroupKind()) && o.ID.Name == secret.Name && strings.HasSuffix(o.ID.Kind, "Secret") ||
		slices.ContainsFunc(pods.Templates(o), func(t pods.Template) bool {
			return slices.ContainsFunc(t.References(o.ID.Namespace), func(r pods.Reference) bool { return r.ID == secret })
		})
}
