package change

import (
	"slices"

	"kdag.dev/kdag/internal/model/fieldowner"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/planner"
)

// DriftOf compares a member with its stored manifest, which is zero if there is none. Drift is what an apply
// would undo: a field that has passed to a controller is none, and one that an apply leaves is only listed.
func DriftOf(
	m record.Member, stored record.Manifest, set record.Name, handling planner.Handling, current *live.Object,
) (drifted bool, fields []fieldowner.Drift) {
	drifted = m.Drifted(current)
	intent := fieldowner.Intent{Ignored: handling.Yield}
	if stored.Content == nil {
		// Every field that someone has written is then listed, whether the manifest has it or not.
		intent.Body = map[string]any{}
	} else {
		intent.Body = Body(stored.Object(), set, noSchema)
	}
	if drifted && stored.Content != nil && m.UID == string(current.UID) {
		overwritten := intent.Overwritten(current)
		fields = slices.DeleteFunc(slices.Clone(overwritten), func(d fieldowner.Drift) bool { return d.Change == fieldowner.HandedOver })
		drifted = len(fields) > 0 || len(overwritten) == 0
	}
	for _, added := range intent.AddedByHand(current) {
		if stored.Content == nil && drifted || stored.Redacted && drifted && added.Change == fieldowner.Left {
			added.Change = fieldowner.Modified
		}
		fields, drifted = append(fields, added), drifted || added.Change == fieldowner.Added
	}
	return drifted, fields
}
