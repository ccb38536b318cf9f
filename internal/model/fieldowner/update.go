package fieldowner

import (
	"reflect"
	"slices"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/payload"
)

// WholeUpdate returns the object to send in place of an apply that leftovers are in the way of:
// the body, with what others own carried over. The object must have been read whole.
// Fields that nobody owns are carried over too, in the sections that kdag has no part in.
// With thorough they are not, and nor is what was added to the spec by hand.
// A custom resource always keeps the defaults that the server's refusal does not name, because a webhook may now give others.
func (t *Takeover) WholeUpdate(body map[string]any, thorough bool, refusal string) map[string]any {
	content := t.current.Content.Object
	whole := body
	carry := func(path fieldpath.Path) { whole = graft(whole, content, path).(map[string]any) }
	carryKeys := func(wanted func(fieldpath.Path) bool, section ...string) {
		var parent fieldpath.Path
		for _, name := range section {
			parent = join(parent, name)
		}
		for name := range field.Map(content, section...) {
			if path := join(parent, name); !mentioned(t.own, path) && wanted(path) {
				carry(path)
			}
		}
	}
	for _, e := range t.others {
		for path := range fieldsOf(e).Leaves().All() {
			if !thorough || !Manual(e.Manager) || nameAt(path, 0) != "spec" || operational(path) || protected(path) {
				carry(path)
			}
		}
	}
	all := func(fieldpath.Path) bool { return true }
	for _, section := range [][]string{{"metadata", "labels"}, {"metadata", "annotations"}, {"data"}, {"binaryData"}} {
		carryKeys(all, section...)
	}
	for _, name := range []string{"finalizers", "ownerReferences"} {
		if items, listed := field.Map(content, "metadata")[name].([]any); listed {
			whole = payload.With(whole, items, "metadata", name) // the apply that follows settles those that are kdag's
		}
	}
	carryKeys(func(path fieldpath.Path) bool { return !thorough || operational(path) || protected(path) }, "spec")
	carryKeys(func(path fieldpath.Path) bool {
		name := nameAt(path, 0)
		return name == "status" || !thorough && name != "spec" && name != "metadata"
	})
	for _, path := range t.defaults() {
		isNamed := slices.ContainsFunc(path[1:], func(e fieldpath.PathElement) bool { return strings.Contains(refusal, *e.FieldName) })
		if has(body, path[:len(path)-1]) && !has(body, path) && (!thorough || !isNamed) {
			carry(path)
		}
	}
	whole = payload.With(whole, string(t.current.UID), "metadata", "uid")
	whole = payload.With(whole, t.entries(), "metadata", "managedFields")
	return payload.With(whole, t.current.ResourceVersion, "metadata", "resourceVersion")
}

// defaults lists the outermost fields in a custom resource's spec that nobody owns.
func (t *Takeover) defaults() (paths []fieldpath.Path) {
	if kinds.BuiltIn(t.current.ID().GroupKind()) {
		return nil
	}
	owned := t.own
	for _, e := range t.others {
		owned = owned.Union(fieldsOf(e))
	}
	var visit func(fields map[string]any, parent fieldpath.Path)
	visit = func(fields map[string]any, parent fieldpath.Path) {
		for name, value := range fields {
			if path := join(parent, name); !mentioned(owned, path) {
				paths = append(paths, path)
			} else if inner, isMap := value.(map[string]any); isMap && !owned.Leaves().Has(path) {
				visit(inner, path)
			}
		}
	}
	visit(field.Map(t.current.Content.Object, "spec"), join(nil, "spec"))
	return paths
}

// ChangesDefaults reports whether the result of a whole update has another value for a default that the body does not set.
func (t *Takeover) ChangesDefaults(body map[string]any, result *live.Object) bool {
	return slices.ContainsFunc(t.defaults(), func(path fieldpath.Path) bool {
		before, _ := lookUp(t.current.Content.Object, path)
		after, kept := lookUp(result.Content.Object, path)
		return kept && !has(body, path) && !reflect.DeepEqual(before, after)
	})
}

// Lost lists the fields that people set by hand, and that the result of a whole update lacks.
func (t *Takeover) Lost(result *live.Object) (lost []string) {
	for _, e := range t.others {
		for path := range fieldsOf(e).Leaves().All() {
			if Manual(e.Manager) && has(t.current.Content.Object, path) && !has(result.Content.Object, path) {
				lost = append(lost, Field{path.String(), e.Manager}.String())
			}
		}
	}
	return lost
}
