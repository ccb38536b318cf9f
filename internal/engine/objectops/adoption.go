package objectops

import (
	"reflect"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/diff"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/payload"
	"kdag.dev/kdag/internal/model/record"
)

// onlyJoinsSet reports whether a write gives an object the set's label, and changes nothing else but the marks that name its owner.
func onlyJoinsSet(before, after *live.Object) bool {
	return before.Labels[record.PartOfLabel] != after.Labels[record.PartOfLabel] && reflect.DeepEqual(withoutOwnerMarks(before), withoutOwnerMarks(after))
}

func withoutOwnerMarks(o *live.Object) map[string]any {
	content := diff.Comparable(o.Content.Object)
	for part, keys := range map[string][]string{
		"labels":      {record.PartOfLabel, annotations.ManagedByLabel},
		"annotations": {annotations.HelmReleaseName, annotations.HelmReleaseNamespace},
	} {
		for _, key := range keys {
			content = payload.Without(content, "metadata", part, key)
		}
		if len(field.Map(content, "metadata", part)) == 0 {
			content = payload.Without(content, "metadata", part)
		}
	}
	return content
}
