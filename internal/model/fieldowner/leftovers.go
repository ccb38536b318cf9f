package fieldowner

import (
	"reflect"
	"slices"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
)

// Leftovers are places where an object may not be what its manifest means, though the server accepted it.
type Leftovers []fieldpath.Path

// Leftovers compares the reply to an apply with what was sent. Only a new object can show which of them are mere defaults.
func (t *Takeover) Leftovers(body map[string]any, reply *live.Object) (found Leftovers) {
	if reply.Content == nil || t.current.Content == nil {
		return nil
	}
	held, seen := &fieldpath.Set{}, &fieldpath.Set{}
	for _, e := range reply.ManagedFields {
		held = held.Union(fieldsOf(e))
	}
	add := func(path fieldpath.Path) {
		if !seen.Has(path) {
			seen.Insert(path.Copy())
			found = append(found, path.Copy())
		}
	}
	for path := range t.own.Leaves().All() {
		if nameAt(path, 0) == "metadata" || has(body, path) {
			continue
		}
		before, _ := lookUp(t.current.Content.Object, path)
		if after, kept := lookUp(reply.Content.Object, path); kept && !isEmptyMap(after) && !mentioned(held, path) && reflect.DeepEqual(before, after) {
			add(path)
		}
		// The server turns a mapping that an apply has emptied into a null, or drops it.
		for i := range path {
			sent, _ := lookUp(body, path[:i])
			if after, _ := lookUp(reply.Content.Object, path[:i]); isEmptyMap(sent) && after == nil {
				add(path[:i])
			}
		}
	}
	// This one outlasts the apply that dropped it, so that marking the Service for replacement still helps.
	if reply.ID().GroupKind() == kinds.Service && field.String(reply.Content.Object, "spec", "clusterIP") == "None" &&
		field.String(body, "spec", "clusterIP") == "" && len(field.Strings(body, "spec", "clusterIPs")) == 0 {
		add(fieldpath.MakePathOrDie("spec", "clusterIP"))
	}
	return found
}

// Differing returns those at which two objects differ.
func (l Leftovers) Differing(a, b *live.Object) Leftovers {
	return slices.DeleteFunc(slices.Clone(l), func(path fieldpath.Path) bool {
		first, _ := lookUp(a.Content.Object, path)
		second, _ := lookUp(b.Content.Object, path)
		return reflect.DeepEqual(first, second)
	})
}

// Allocated reports whether each is a port or an address that a Service has been given, and as good as any other.
func (l Leftovers) Allocated(current *live.Object) bool {
	return current.ID().GroupKind() == kinds.Service && field.String(current.Content.Object, "spec", "clusterIP") != "None" &&
		!slices.ContainsFunc(l, func(path fieldpath.Path) bool {
			return !slices.Contains([]string{"nodePort", "healthCheckNodePort", "clusterIP", "clusterIPs"}, nameAt(path, -1))
		})
}

func (l Leftovers) String() string {
	var names []string
	for _, path := range l {
		names = append(names, path.String())
	}
	return strings.Join(names, ", ")
}
