package fieldowner

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/payload"
)

// A Change is what was done to a field since kdag applied the object.
type Change string

const (
	// Modified is a field of the manifest that another manager has set.
	Modified Change = "changed"
	// Deleted is a field of the manifest that nobody owns any more. Who removed it is not recorded.
	Deleted Change = "removed"
	// Added was added by hand, and an apply removes it.
	Added Change = "added"
	// Left was added by hand, and an apply leaves it.
	Left Change = "left"
	// HandedOver is a field of the manifest that has passed to a controller, as it should.
	HandedOver Change = "handed over"
)

// A Drift is one field that differs from the manifest.
type Drift struct {
	Field
	Change Change
}

// AddedByHand lists what people have added to an object.
func (in Intent) AddedByHand(current *live.Object) (found []Drift) {
	for _, e := range current.ManagedFields {
		whole := superseded(e, false)
		if !byHand(e) || e.Subresource == "status" {
			continue
		}
		fields, byChange := fieldsOf(e), map[Change]*fieldpath.Set{Added: {}, Left: {}}
		for path := range fields.All() {
			switch {
			case in.ignores(path, current) || protected(path) || bookkeeping(path) || whole && !in.keepsOwner(e, path, current):
			case e.Subresource == "" && removable(current, path):
				byChange[Added].Insert(path.Copy())
			case len(path) > 1 && nameAt(path, -1) != "annotations" && nameAt(path, -1) != "labels" && nameAt(path, -1) != "metadata":
				byChange[Left].Insert(path.Copy())
			}
		}
		for _, change := range []Change{Added, Left} {
			for _, f := range in.absent(byChange[change], e.Manager) {
				found = append(found, Drift{f, change})
			}
		}
		if fields.Has(replicasPath) && !whole && !has(in.Body, replicasPath) && !in.ignores(replicasPath, current) {
			found = append(found, Drift{Field{replicasPath.String(), e.Manager}, Left})
		}
	}
	return found
}

// bookkeeping reports an annotation that kubectl writes for itself, as on a restart.
func bookkeeping(path fieldpath.Path) bool {
	name := nameAt(path, -1)
	return strings.HasPrefix(name, "kubectl.kubernetes.io/") || name == "kubernetes.io/change-cause" || strings.HasPrefix(name, "deployment.kubernetes.io/")
}

// Overwritten lists the fields of the manifest that kdag no longer owns.
func (in Intent) Overwritten(current *live.Object) (found []Drift) {
	if len(current.ManagedFields) == 0 {
		return nil
	}
	own, sent := ownFields(current), Yield(in.Body, current, in.Ignored)
	owned := own
	for _, e := range current.ManagedFields {
		if ours(e) || e.Subresource == "status" {
			continue
		}
		fields := fieldsOf(e)
		owned = owned.Union(fields)
		for path := range fields.Leaves().All() {
			switch {
			case !has(in.Body, path) || mentioned(own, path):
			case has(sent, path) && !isRespelled(current, e, path, in.Body):
				found = append(found, Drift{Field{path.String(), e.Manager}, Modified})
			default:
				found = append(found, Drift{Field{path.String(), e.Manager}, HandedOver})
			}
		}
	}
	content := payload.Without(payload.Without(in.Body, "apiVersion"), "kind")
	content = payload.Without(payload.Without(content, "metadata", "name"), "metadata", "namespace")
	for _, part := range unowned(content, owned, "") {
		switch {
		case !part.isEmpty:
			found = append(found, Drift{Field{Path: part.path}, Deleted})
		case !kinds.BuiltIn(current.ID().GroupKind()): // an operator drops it when it writes the object back
			found = append(found, Drift{Field{Path: part.path}, HandedOver})
		}
	}
	return found
}

type unownedPart struct {
	path    string
	isEmpty bool
}

// unowned lists the outermost parts of a value that a set lacks.
func unowned(value any, set *fieldpath.Set, at string) (paths []unownedPart) {
	switch value := value.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			element := fieldpath.PathElement{FieldName: &name}
			if inner, ok := set.Children.Get(element); ok {
				paths = append(paths, unowned(value[name], inner, at+element.String())...)
			} else if item := value[name]; !set.Members.Has(element) && item != nil {
				paths = append(paths, unownedPart{at + element.String(), isEmptyMap(item) || ifEmpty(item, metav1.ManagedFieldsEntry{})})
			}
		}
	case []any:
		found := map[int]bool{}
		for path := range set.All() {
			if item, i, ok := child(value, path[0]); ok && !found[i] {
				found[i] = true
				if inner, ok := set.Children.Get(path[0]); ok {
					paths = append(paths, unowned(item, inner, at+path[0].String())...)
				}
			}
		}
		for i := range value {
			if !found[i] {
				paths = append(paths, unownedPart{path: fmt.Sprintf("%s[%d]", at, i)})
			}
		}
	}
	return paths
}
