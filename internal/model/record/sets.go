package record

import (
	"kdag.dev/kdag/internal/model/fieldowner"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/object"
)

// Sets says which sets exist, by their ApplySet IDs.
type Sets struct {
	names map[string]Name
	// complete is set if every set of the cluster is in names.
	complete bool
}

// SetsIn finds the ApplySet parents in an observation.
func SetsIn(cluster *live.Observation) Sets {
	sets := Sets{map[string]Name{}, cluster.AllSets}
	for _, object := range cluster.Objects {
		if id := object.Labels[IDLabel]; id != "" {
			sets.names[id] = NameOf(object)
		}
	}
	return sets
}

// Other names the set, other than own, whose label an object has, or is empty.
// What a deleted set of kdag's left behind is nobody's.
func (s Sets) Other(current *live.Object, own Name) string {
	label := current.Labels[PartOfLabel]
	if label == "" || label == own.ID() {
		return ""
	}
	if name, exists := s.names[label]; exists {
		return "another set (" + name.String() + ")"
	}
	// Another tool's parent need not be a Secret, so it may exist unseen.
	if s.complete && fieldowner.Written(current) {
		return ""
	}
	return "another set (" + label + ")"
}

// NeededByOthers gives, for each object or release that another set depends on, the name of one such set.
func NeededByOthers(cluster *live.Observation, own Name) map[object.ID]Name {
	return IndexOthers(cluster, own, dependenciesOf)
}

// IndexOthers gives, for each ID that named finds in the record of a set other than own, the first such set by name.
func IndexOthers(cluster *live.Observation, own Name, named func(parent *live.Object) []object.ID) map[object.ID]Name {
	found := map[object.ID]Name{}
	for _, parent := range cluster.Objects {
		if id := parent.Labels[IDLabel]; id == "" || id == own.ID() {
			continue
		}
		name := NameOf(parent)
		for _, id := range named(parent) {
			if have, known := found[id]; !known || name.String() < have.String() {
				found[id] = name
			}
		}
	}
	return found
}
