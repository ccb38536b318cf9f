package record

import (
	"reflect"
	"slices"

	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/object"
)

// Join makes a revision's objects, in their order, out of the contents of its blobs.
// An object whose blob has no content stays Redacted.
func Join(blobs []Blob, contents [][]Manifest) []Manifest {
	var first, ofReleases, ownSecrets, sharedSecrets []Manifest
	known := map[string]*object.Release{}
	for i, b := range blobs {
		switch {
		case b.Secret && b.Release != "":
			ownSecrets = append(ownSecrets, contents[i]...)
		case b.Secret:
			sharedSecrets = append(sharedSecrets, contents[i]...)
		case b.Release == "":
			first = append(first, contents[i]...)
		case len(contents[i]) > 0:
			ofReleases, known[b.Release] = append(ofReleases, contents[i]...), contents[i][0].Release.To
		}
	}
	objects := fillIn(fillIn(first, ofReleases), slices.Concat(ownSecrets, sharedSecrets))
	for i := range objects {
		objects[i].Release.link(known)
	}
	restoreTemplates(known, objects)
	return objects
}

// fillIn replaces each Redacted object by the first of others that is the same object of the same release. With no objects, it returns others.
// The rest of others are out of date: a blob that was carried over may hold an object that has changed, moved or left since.
func fillIn(objects, others []Manifest) []Manifest {
	if len(objects) == 0 {
		return others
	}
	lacking := map[object.ID]int{}
	for i, m := range objects {
		if m.Redacted {
			lacking[m.ID] = i
		}
	}
	for _, m := range others {
		if i, found := lacking[m.ID]; found && objects[i].Release.String() == m.Release.String() {
			objects[i] = m
			delete(lacking, m.ID)
		}
	}
	return objects
}

// Overlay returns objects with each replaced by the one of the same ID in
// others, and then the rest of others. Configs, which share an ID, are only added.
func Overlay(objects, others []Manifest) []Manifest {
	merged := slices.Clone(objects)
	index := make(map[object.ID]int, len(objects))
	for i, m := range objects {
		index[m.ID] = i
	}
	for _, m := range others {
		switch i, known := index[m.ID]; {
		case m.ID.GroupKind() == kinds.Config:
			if !slices.ContainsFunc(merged, func(have Manifest) bool { return have.ID == m.ID && reflect.DeepEqual(have, m) }) {
				merged = append(merged, m)
			}
		case known:
			merged[i] = m
		default:
			merged = append(merged, m)
		}
	}
	return merged
}
