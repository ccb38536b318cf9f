package manifest

import (
	"fmt"
	"reflect"
	"slices"

	"kdag.dev/kdag/internal/model/kinds"
)

// mergeDuplicates leaves one object for each ID.
func (l *loader) mergeDuplicates(objects []*Object) []*Object {
	positions := make(map[ID]int, len(objects))
	for i, o := range objects {
		if o.ID.GroupKind() == kinds.Config {
			renameConfig(o, objects, positions)
		}
		position, repeated := positions[o.ID]
		if !repeated {
			positions[o.ID] = i
			continue
		}
		first := objects[position]
		switch {
		case reflect.DeepEqual(first.Object, o.Object), o.FromCRDs && !first.FromCRDs && !isHook(first):
			objects[i] = nil
		case first.FromCRDs && !o.FromCRDs && !isHook(o):
			objects[position], positions[o.ID] = nil, i
		case areSameIDHooks(first, o):
			if objects[i] = nil; !o.annotated(helmHook) {
				o.SameIDHooks, first.SameIDHooks = first.SameIDHooks, nil
				objects[position], first, o = o, o, first
			}
			first.SameIDHooks = append(first.SameIDHooks, o)
		case first.Source.Application > 0 && o.Source.Application > first.Source.Application:
			l.warn(o.Source, fmt.Sprintf("%s replaces the one from an earlier application, at %s", o.ID.Short(), first.Source))
			objects[position], positions[o.ID] = nil, i
		default:
			l.refuse(o.Source, fmt.Sprintf("%s is also at %s, and the two differ%s", o.ID.Short(), first.Source, duplicateHint(first, o)))
			objects[i] = nil
		}
	}
	return slices.DeleteFunc(objects, func(o *Object) bool { return o == nil })
}

// areSameIDHooks tells whether Helm would keep two objects of one ID apart: they are of one release, and never of one phase.
func areSameIDHooks(first, o *Object) bool {
	return first.Release == o.Release && !slices.ContainsFunc(append([]*Object{first}, first.SameIDHooks...), func(other *Object) bool {
		mine, theirs := helmPhases(o), helmPhases(other)
		return len(mine)+len(theirs) == 0 || slices.ContainsFunc(mine, func(phase string) bool { return slices.Contains(theirs, phase) })
	})
}

func duplicateHint(first, o *Object) string {
	switch {
	case o.FromCRDs:
		return "; give one of the releases skipCRDs, or --skip-crds"
	case first.Release != nil && o.Release != nil && first.Release != o.Release:
		return fmt.Sprintf(" (the releases are %s and %s)", first.Release, o.Release)
	}
	return ""
}

// withSameIDHooks lists each object, and after it its SameIDHooks.
func withSameIDHooks(objects []*Object) (all []*Object) {
	for _, o := range objects {
		all = append(append(all, o), o.SameIDHooks...)
	}
	return all
}

// renameConfig keeps Configs of one name apart, since each adds to the others.
// Equal ones from two folders stay apart too: a Config may name folders from its own.
func renameConfig(config *Object, objects []*Object, positions map[ID]int) {
	name := config.ID.Name
	for n := 2; ; n++ {
		position, taken := positions[config.ID]
		if !taken {
			return
		}
		if other := objects[position]; other.Source.Base == config.Source.Base && reflect.DeepEqual(other.Object, config.Object) {
			return
		}
		config.ID.Name = fmt.Sprintf("%s-%d", name, n)
		config.SetName(config.ID.Name)
	}
}
