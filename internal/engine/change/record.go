package change

import (
	"cmp"
	"slices"
	"strings"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/guard"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/pods"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/internal/model/selector"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// recordApply prepares the record that is written before an apply, so that one killed at any point leaves nothing untracked.
func (d *decider) recordApply() {
	next := &d.Next
	next.Members, next.Environment, next.Limit = d.nextMembers(), cmp.Or(d.Revision.environment(), next.Environment), cmp.Or(d.History, next.Limit)
	if d.isPartial() {
		next.Manifests = d.withHooksOfWholeReleases()
	} else {
		next.Manifests, next.Order = append(d.configsAndDeleteHooks(), d.hooksOfAbsentReleases()...), string(d.Order)
		next.PreDeleteDone, next.PostDeleteDue = false, false
	}
	next.FormerKeep = selectorsNotIn(slices.Concat(d.policy.FormerSelectors, d.policy.Selectors), keepSelectors(next.Configs()))
	d.startSetRevision()
	d.recordReleases()
	next.DependsOn = append(d.outsideDependencies(), neededReleases(next.Releases)...)
	d.notePostDeleteDue()
	d.warnOfDroppedKeeps()
}

// outsideDependencies lists what the set waits for and does not write. In a run of a part of the set, those of earlier runs stay.
func (d *decider) outsideDependencies() (ids []object.ID) {
	if len(d.Only) > 0 || d.Selection != nil {
		ids = slices.DeleteFunc(slices.Clone(d.Record.DependsOn), func(id object.ID) bool { return id.GroupKind() == record.ReleaseID("").GroupKind() })
	}
	for _, step := range d.Main.Steps {
		if step.Action == planner.ActionAwait && !slices.Contains(ids, step.ID) {
			ids = append(ids, step.ID)
		}
	}
	return ids
}

// configsAndDeleteHooks returns what a delete will need in place of the files.
func (d *decider) configsAndDeleteHooks() (kept []record.Manifest) {
	for _, o := range d.Revision.Objects {
		if o.ID.GroupKind() == kinds.Config || isDeleteHook(o) {
			m, _ := record.ManifestOf(o).WithoutSecrets(d.Hider)
			kept = append(kept, m)
		}
	}
	return kept
}

func isDeleteHook(o *object.Object) bool {
	return len(annotations.Read(o).Hook.In(annotations.PreDelete, annotations.PostDelete)) > 0 || slices.ContainsFunc(o.SameIDHooks, isDeleteHook)
}

// withHooksOfWholeReleases returns the recorded manifests, with the delete hooks of each release that the run applies whole.
func (d *decider) withHooksOfWholeReleases() []record.Manifest {
	renewed := func(m record.Manifest) bool {
		return m.ID.GroupKind() != kinds.Config && d.extentOf(m.Release.To) == Whole
	}
	return slices.Concat(slices.DeleteFunc(slices.Clone(d.Record.Manifests), renewed),
		slices.DeleteFunc(d.configsAndDeleteHooks(), func(m record.Manifest) bool { return !renewed(m) }))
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

// marksAfterApply returns the keep marks that the applied members have once the apply
// has succeeded: only those of the input. With --only, or in a rollback, no mark is taken back.
func (d *decider) marksAfterApply() map[object.ID]record.Keep {
	marks, hasConfig := map[object.ID]record.Keep{}, d.hasConfig()
	for _, step := range d.Main.Steps {
		if step.Action == planner.ActionApply && len(d.Only) == 0 && d.Rollback == nil {
			marks[step.ID] = guard.KeepOf(step.Object, d.policy.Selectors)
			if !hasConfig && (d.policy.Members[step.ID].OnDelete == annotations.InConfig || guard.Selects(d.policy.FormerSelectors, step.Object)) {
				marks[step.ID] = record.Keep{OnDelete: annotations.InConfig, OnPrune: annotations.InConfig}
			}
		}
	}
	return marks
}

// dropsFormerKeep reports whether the selectors of earlier Configs end with this apply, as nothing is left to prune.
func (d *decider) dropsFormerKeep() bool {
	return len(d.Only) == 0 && d.Selection == nil && d.Rollback == nil && d.Removal.Plan == nil && d.hasConfig()
}

// hasConfig reports whether the input has any Config. Only a Config takes back a Config's keep: with none, --config may have been forgotten.
func (r Request) hasConfig() bool {
	return slices.ContainsFunc(r.Revision.Objects, func(o *object.Object) bool { return o.ID.GroupKind() == kinds.Config })
}

// warnOfDroppedKeeps names what the input's Configs no longer keep.
func (d *decider) warnOfDroppedKeeps() {
	var unkept []object.ID
	for id, marks := range d.marksAfterApply() {
		if before := d.policy.Members[id].Keep; before.OnDelete == annotations.InConfig && marks.OnDelete == "" {
			unkept = append(unkept, id)
		}
	}
	if len(unkept) > 0 {
		slices.SortFunc(unkept, object.ID.Compare)
		d.warn("keep-dropped", unkept[0], "this input drops a Config's keep for %s, which a later delete or prune will remove", listOf(unkept))
		return
	}
	for _, s := range d.Next.FormerKeep {
		// A source is a path, which changes with the working directory, and selects only members.
		if d.dropsFormerKeep() && s.Source == "" {
			d.warn("keep-dropped", object.ID{}, "this input drops a Config's keep for %s", s)
		}
	}
}

// placeRecord moves a new set's record out of the way of a Secret that has its name.
func (d *decider) placeRecord() error {
	at := func(name string) object.ID {
		return object.ID{Kind: kinds.Secret.Kind, Namespace: d.Set.Namespace, Name: name}
	}
	steps := slices.Concat(d.Main.Steps, stepsOf(d.Main.OnFailure))
	isStep := func(id object.ID) bool {
		return d.Revision.Has(id) || slices.ContainsFunc(steps, func(s planner.Step) bool { return s.ID == id })
	}
	own := at(d.Set.Name)
	if !d.Record.Exists() && (isStep(own) || slices.ContainsFunc(d.Revision.Objects, func(o *object.Object) bool { return namesSecret(o, own) })) {
		d.Next.Location.Secret = d.Set.FallbackSecret()
	}
	if id := at(d.Next.Location.Secret); isStep(id) {
		return refuse("%s holds the record of set %s, and cannot be part of its input: give the Secret or the set another name", id.Short(), d.Set)
	}
	return nil
}

// namesSecret reports whether an object's pods use a Secret, or it asks for one to be made, as a Certificate does.
func namesSecret(o *object.Object, secret object.ID) bool {
	if o.ID.Namespace != secret.Namespace {
		return false
	}
	generates := !kinds.BuiltIn(o.ID.GroupKind()) && o.ID.Name == secret.Name && strings.HasSuffix(o.ID.Kind, "Secret")
	return generates || field.String(o.Object, "spec", "secretName") == secret.Name ||
		slices.ContainsFunc(pods.Templates(o), func(t pods.Template) bool {
			return slices.ContainsFunc(t.References(o.ID.Namespace), func(r pods.Reference) bool { return r.ID == secret })
		})
}
