package live

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"kdag.dev/kdag/object"
)

// Owners indexes the owner references among some objects.
type Owners struct {
	objects map[object.ID]*Object
	byUID   map[types.UID]object.ID
}

// IndexOwners indexes objects. Those that are added to the map later are not seen as owners.
func IndexOwners(objects map[object.ID]*Object) Owners {
	index := Owners{objects, make(map[types.UID]object.ID, len(objects))}
	for id, obj := range objects {
		// One object may go by two IDs, as an Ingress did in two groups.
		if other, taken := index.byUID[obj.UID]; !taken || id.Compare(other) < 0 {
			index.byUID[obj.UID] = id
		}
	}
	return index
}

// Has reports whether the object with that UID is indexed.
func (index Owners) Has(uid types.UID) bool {
	_, found := index.byUID[uid]
	return found
}

// Of lists an object's owners that still exist.
func (index Owners) Of(id object.ID) []object.ID {
	obj := index.objects[id]
	if obj == nil {
		return nil
	}
	var owners []object.ID
	for _, reference := range obj.OwnerReferences {
		if owner, found := index.byUID[reference.UID]; found {
			owners = append(owners, owner)
		}
	}
	return owners
}

// Ancestors lists an object's owners, and theirs, nearest first.
func (index Owners) Ancestors(id object.ID) []object.ID {
	found := []object.ID{id}
	for i := 0; i < len(found); i++ {
		for _, owner := range index.Of(found[i]) {
			if !slices.Contains(found, owner) {
				found = append(found, owner)
			}
		}
	}
	return found[1:]
}
