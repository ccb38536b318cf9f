package fieldowner

import (
	"maps"
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	"kdag.dev/kdag/internal/model/payload"
)

// child finds what one element of a path names in a mapping or a list.
func child(parent any, element fieldpath.PathElement) (found any, index int, ok bool) {
	if mapping, isMap := parent.(map[string]any); isMap && element.FieldName != nil {
		found, ok = mapping[*element.FieldName]
		return found, 0, ok
	}
	list, _ := parent.([]any)
	index = slices.IndexFunc(list, func(item any) bool {
		if element.Value != nil {
			return value.Equals(*element.Value, value.NewValueInterface(item))
		}
		mapping, isMap := item.(map[string]any)
		// A key that the manifest leaves out has been defaulted.
		return isMap && element.Key != nil && !slices.ContainsFunc(*element.Key, func(key value.Field) bool {
			have, present := mapping[key.Name]
			if !present && key.Name == "protocol" {
				have, present = "TCP", true
			}
			return present && !value.Equals(key.Value, value.NewValueInterface(have))
		})
	})
	if index < 0 {
		return nil, 0, false
	}
	return list[index], index, true
}

func lookUp(object any, path fieldpath.Path) (any, bool) {
	for _, element := range path {
		var ok bool
		object, _, ok = child(object, element)
		if !ok {
			return nil, false
		}
	}
	return object, true
}

// remove returns a copy of object without the field at path.
func remove(object any, path fieldpath.Path) any {
	found, index, ok := child(object, path[0])
	if !ok {
		return object
	}
	if mapping, isMap := object.(map[string]any); isMap {
		mapping = maps.Clone(mapping)
		delete(mapping, *path[0].FieldName)
		if len(path) > 1 {
			mapping[*path[0].FieldName] = remove(found, path[1:])
		}
		return mapping
	}
	list := slices.Clone(object.([]any))
	if len(path) == 1 {
		return slices.Delete(list, index, index+1)
	}
	list[index] = remove(found, path[1:])
	return list
}

func has(object any, path fieldpath.Path) bool {
	_, found := lookUp(object, path)
	return found
}

// graft returns a copy of object with what source has at path, unless object has that already.
// A list item that object lacks is copied whole, since a part of one may not be valid.
func graft(object, source any, path fieldpath.Path) any {
	if len(path) == 0 {
		return object
	}
	wanted, _, ok := child(source, path[0])
	if !ok || !has(wanted, path[1:]) {
		return object
	}
	found, index, present := child(object, path[0])
	if name := path[0].FieldName; name != nil {
		mapping, _ := object.(map[string]any)
		if !present && len(path) == 1 {
			return payload.With(mapping, wanted, *name)
		}
		return payload.With(mapping, graft(found, wanted, path[1:]), *name)
	}
	list, _ := object.([]any)
	list = slices.Clone(list)
	if !present {
		return append(list, wanted)
	}
	list[index] = graft(found, wanted, path[1:])
	return list
}

// nameAt returns the name of a path's element, or "" for a list item or past the end. A negative index counts from the end.
func nameAt(path fieldpath.Path, i int) string {
	if i < 0 {
		i += len(path)
	}
	if i < 0 || i >= len(path) || path[i].FieldName == nil {
		return ""
	}
	return *path[i].FieldName
}

// join returns a new path, with a field's name added.
func join(path fieldpath.Path, name string) fieldpath.Path {
	return append(path.Copy(), fieldpath.PathElement{FieldName: &name})
}

// pathsOf lists a set's members, which the set's own iterator would overwrite.
func pathsOf(set *fieldpath.Set) (paths []fieldpath.Path) {
	for path := range set.All() {
		paths = append(paths, path.Copy())
	}
	return paths
}

// mentioned reports whether a set has a path, or anything under it.
func mentioned(set *fieldpath.Set, path fieldpath.Path) bool {
	for _, element := range path[:len(path)-1] {
		var ok bool
		set, ok = set.Children.Get(element)
		if !ok {
			return false
		}
	}
	_, hasChildren := set.Children.Get(path[len(path)-1])
	return hasChildren || set.Members.Has(path[len(path)-1])
}
