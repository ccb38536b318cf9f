package change

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/model/helmrelease"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/internal/model/selector"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// A Target says which stored revisions a rollback restores.
type Target struct {
	// Set is nil if only releases are rolled back.
	Set *record.Revision
	// Releases has those that come from their own histories, and not from Set. One with the number 0 is removed.
	Releases map[string]record.ReleaseRevision
	// PlainOnly takes no release from Set.
	PlainOnly bool
	Selection *object.Selection
}

// Number returns the set's revision to show for the target, or 0.
func (t Target) Number() (number int) {
	if t.Set != nil {
		return t.Set.Number
	}
	for _, revision := range t.Releases {
		number = max(number, revision.SetRevision)
	}
	return number
}

// ReleaseNumbers gives, for each release, the revision of its own that the target restores, where that is known.
func (t Target) ReleaseNumbers(from *record.Record) map[string]int {
	numbers := map[string]int{}
	for _, entry := range from.Releases {
		for _, revision := range entry.Revisions {
			if t.Set != nil && revision.SetRevision <= t.Set.Number && !revision.ByHelm {
				numbers[entry.String()] = revision.Number
			}
		}
		if revision, hasOwn := t.Releases[entry.String()]; hasOwn {
			numbers[entry.String()] = revision.Number
		}
	}
	return numbers
}

// Takes reports whether an object of the set's revision is restored.
func (t Target) Takes(m record.Manifest) bool {
	_, hasOwn := t.Releases[m.Release.String()]
	return m.Release.To == nil || !t.PlainOnly && !hasOwn
}

// ReleasesToRollBack lists those that a rollback moves by their own histories: that of --release, or all that --only selects as whole releases.
// With a number, --only goes by the set's history.
func ReleasesToRollBack(set record.Name, from *record.Record, o run.Options, number int) (entries []*record.Release, err error) {
	if o.Release != "" {
		entry, err := FindRelease(set, from, o.Release)
		if len(o.Only) > 0 {
			return nil, refuse("--release and --only cannot go together")
		}
		return []*record.Release{entry}, err
	}
	for _, text := range o.Only {
		s, _ := selector.Parse(text) // the planner reports one that is wrong
		if number != 0 || s.Release == "" || text != "release="+s.Release {
			return nil, nil
		}
		known := len(entries)
		for i, entry := range from.Releases {
			if s.Matches(&object.Object{Release: entry.Header()}) {
				entries = append(entries, &from.Releases[i])
			}
		}
		if len(entries) == known {
			_, err := FindRelease(set, from, s.Release)
			return nil, err
		}
	}
	return entries, nil
}

// FindRelease returns the entry of a release that the user has named.
func FindRelease(set record.Name, from *record.Record, name string) (*record.Release, error) {
	entry, err := from.FindRelease(name)
	if err != nil {
		return nil, refuse("set %s %v", set, err)
	}
	return entry, nil
}

// ReleaseTarget picks the revision of a release to restore. The number 0 means the last good one before the present, which Helm may have made.
func ReleaseTarget(entry *record.Release, number int, helm helmrelease.Records) (record.ReleaseRevision, error) {
	present := entry.Present().Number
	if helm.ChangedSince(entry) {
		present = helmrelease.Number(helm.Latest())
	}
	revision := entry.Numbered(number)
	if number == 0 {
		revision = entry.LastGood(present)
	}
	// Helm's later revisions are in no history until an apply has taken the release back.
	for _, o := range helm {
		status, n := helmrelease.Status(o), helmrelease.Number(o)
		isBetter := number == 0 && n < present && (revision == nil || n > revision.Number) && (status == helmrelease.Deployed || status == helmrelease.Superseded)
		if entry.Numbered(n) == nil && (n == number || isBetter) {
			revision = &record.ReleaseRevision{Number: n, ByHelm: true}
		}
	}
	switch {
	case revision == nil && number == 0:
		return record.ReleaseRevision{}, refuse("release %s has no revision that succeeded before its present one, %d", entry, present)
	case revision == nil:
		return record.ReleaseRevision{}, refuse("release %s has no revision %d; kdag history --release %s lists those that it keeps", entry, number, entry.Name)
	case !revision.Stored():
		return *revision, refuse("revision %d of release %s %s", revision.Number, entry, notStored)
	}
	return *revision, nil
}

const notStored = "has no stored objects: its run was killed or interrupted, kept no history, or was refused the Secret for them"

// SetTarget picks the revision of the set to restore. The number 0 means the last good one before a given one.
// A release that had failed by then, or that a failed run never got to, comes from its own last good revision.
func SetTarget(set record.Name, from *record.Record, number, before int) (t Target, err error) {
	if number != 0 || len(from.Revisions) == 0 {
		t.Set, err = StoredRevision(set, from, number)
		return t, err
	}
	good := from.LastGood(before)
	if good == nil {
		return t, refuse("set %s has no stored revision that succeeded before its present one, %d; kdag history shows what it has", set, from.Present())
	}
	if t.Set, err = StoredRevision(set, from, good.Number); err != nil {
		return t, err
	}
	t.Releases = map[string]record.ReleaseRevision{}
	for _, summary := range good.Releases {
		entry := from.Release(summary.Header())
		if entry == nil {
			continue
		}
		var worked record.ReleaseRevision
		for _, revision := range entry.Revisions {
			if revision.SetRevision <= good.Number && revision.Outcome == record.Succeeded && !revision.ByHelm {
				worked = revision
			}
		}
		switch {
		case summary.Outcome == record.Succeeded && (!worked.Stored() || slices.Contains(good.Blobs, worked.Blobs[0])):
		case worked.Number == 0: // it has never worked, and stays as it is
			t.Releases[entry.String()], t.Selection = worked, &object.Selection{Except: append(cmp.Or(t.Selection, &object.Selection{}).Except, entry.String())}
		case !worked.Stored():
			return t, refuse("revision %d of release %s %s", worked.Number, entry, notStored)
		default:
			t.Releases[entry.String()] = worked
		}
	}
	return t, nil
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
		return nil, refuse("revision %d of set %s %s", revision.Number, set, notStored)
	}
	return revision, nil
}

func selects(only []string, m record.Manifest) bool {
	return m.ID.GroupKind() != kinds.Config && slices.ContainsFunc(only, func(text string) bool {
		s, err := selector.Parse(text)
		return err == nil && s.Matches(m.Object()) || selector.Selector{Source: text}.Matches(m.Object())
	})
}

// SameSelected reports whether two revisions have the same objects, of those that --only selects. It is false if either has none.
func SameSelected(a, b []record.Manifest, only []string) bool {
	contents := func(all []record.Manifest) map[object.ID]string {
		byID := map[object.ID]string{}
		for _, m := range all {
			if selects(only, m) {
				byID[m.ID] = DigestOf(m.Content.Object)
			}
		}
		return byID
	}
	return len(contents(a)) > 0 && maps.Equal(contents(a), contents(b))
}

// UndoTarget says what is restored after an apply has failed, given the record that it left. Each release that it changed goes back to
// its own last good revision. With all false, that is only each atomic release that failed. It returns why nothing is, or "".
func UndoTarget(failed *ChangeSet, after *record.Record, all bool) (t Target, whyNot string) {
	const lead = "there is no rollback, because "
	t = Target{PlainOnly: true, Releases: map[string]record.ReleaseRevision{}, Selection: &object.Selection{}}
	pending, good := failed.Next.Pending(), after.LastGood(after.Present())
	switch {
	case pending == nil:
		return t, lead + fmt.Sprintf("the input is that of revision %d, the last good one", after.Present())
	case failed.Commit.History == 0:
		return t, lead + "the set keeps no history"
	}
	for _, r := range failed.Commit.Releases {
		entry := after.Release(r.Release)
		if entry == nil || entry.Present().SetRevision != pending.Number || !all && (!r.Atomic || entry.Outcome == record.Succeeded) {
			continue
		}
		switch target := entry.LastGood(entry.Present().Number); {
		case target != nil && !target.Stored():
			return t, lead + fmt.Sprintf("revision %d of release %s, the last good one, is not stored", target.Number, entry)
		case target != nil && r.Installed:
			t.Releases[r.String()] = *target
		// Only a release that this run has installed from nothing is removed.
		case !r.Installed && r.Before.Name == "" && (r.Atomic || good != nil):
			t.Releases[r.String()] = record.ReleaseRevision{}
		}
	}
	hasPlain := slices.ContainsFunc(failed.Plan.Steps, func(s planner.Step) bool { return s.Object != nil && s.Object.Release == nil })
	switch isSame := good != nil && (good.Digest == pending.Digest || good.PlainDigest != "" && good.PlainDigest == pending.PlainDigest); {
	case all && good != nil && !isSame && hasPlain && !pending.ReleasesOnly && !good.Stored():
		return t, lead + fmt.Sprintf("revision %d, the last good one, is not stored", good.Number)
	case all && good != nil && !isSame && hasPlain && !pending.ReleasesOnly:
		t.Set = good
	case len(t.Releases) == 0 && isSame:
		return t, lead + fmt.Sprintf("the input is that of revision %d, the last good one", good.Number)
	case len(t.Releases) == 0:
		return t, lead + "no stored revision of what failed has succeeded"
	}
	// A release that was leaving may have lost an object that was in the way.
	for _, entry := range failed.Commit.Leaving {
		if target := entry.LastGood(entry.LastNumber() + 1); all && target != nil && target.Stored() {
			t.Releases[entry.String()] = *target
		}
	}
	for _, entry := range after.Releases {
		if _, moves := t.Releases[entry.String()]; moves && t.Set == nil {
			t.Selection.Only = append(t.Selection.Only, entry.String())
		} else if !moves && t.Set != nil {
			t.Selection.Except = append(t.Selection.Except, entry.String())
		}
	}
	if t.Selection.Only == nil && t.Selection.Except == nil {
		t.Selection = nil
	}
	return t, ""
}

// OptionsToUndo are those of the rollback after a failed apply. No permission to remove or to take over carries over to it.
func OptionsToUndo(o run.Options) run.Options {
	o.Only, o.MaxPrune, o.DeleteData, o.DeleteForeign, o.Adopt, o.ForceConflicts, o.FailFast = nil, nil, false, false, false, false, false
	o.RollbackOnFailure, o.Selection = false, nil
	if o.Hooks != planner.NoHooks {
		o.Hooks = ""
	}
	return o
}
