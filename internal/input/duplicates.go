package input

import (
	"fmt"
	"reflect"
	"slices"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/crdschema"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/payload"
	"kdag.dev/kdag/object"
)

// mergeDuplicates leaves one object for each ID.
func (c *checker) mergeDuplicates(objects []*object.Object) []*object.Object {
	positions := make(map[object.ID]int, len(objects))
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
		case first.Flux != nil && o.Flux != nil && first.Flux != o.Flux:
			// Flux lets two apply one object, and each undoes the other's changes.
			objects[i], first.AlsoInFlux = nil, append(slices.Clip(first.AlsoInFlux), o.Flux)
			if kind := o.ID.GroupKind(); kind != kinds.Namespace && kind != kinds.CRD && !sameButForMetadata(first, o) {
				c.Warn(o.Source, fmt.Sprintf("%s and %s both apply %s, and the two differ; kdag takes the one at %s", first.Flux, o.Flux, o.ID.Short(), first.Source))
			}
		case reflect.DeepEqual(first.Object, o.Object), o.FromCRDs && !first.FromCRDs && !annotations.IsHook(first):
			objects[i] = nil
		case first.FromCRDs && !o.FromCRDs && !annotations.IsHook(o):
			objects[position], positions[o.ID] = nil, i
		case first.FromCRDs && o.FromCRDs && o.ID.GroupKind() == kinds.CRD:
			objects[i] = nil
			// The first counts, as with Helm, unless the other has all of it and more.
			if len(crdschema.Dropped(first.Object, o.Object)) == 0 && len(crdschema.Dropped(o.Object, first.Object)) > 0 {
				newer := *o
				newer.Release = first.Release
				objects[position] = &newer
			}
		case areSameIDHooks(first, o):
			objects[i] = nil
			if !o.HasAnnotation(annotations.HelmHook) {
				o.SameIDHooks, first.SameIDHooks = first.SameIDHooks, nil
				objects[position], first, o = o, o, first
			}
			first.SameIDHooks = append(first.SameIDHooks, o)
		case first.Source.FromKfDef() && o.Source.Application > first.Source.Application:
			c.Warn(o.Source, fmt.Sprintf("%s replaces the one from an earlier application, at %s", o.ID.Short(), first.Source))
			objects[position], positions[o.ID] = nil, i
		default:
			c.Refuse(o.Source, fmt.Sprintf("%s is also at %s, and the two differ%s", o.ID.Short(), first.Source, duplicateHint(first, o)))
			objects[i] = nil
		}
	}
	return slices.DeleteFunc(objects, func(o *object.Object) bool { return o == nil })
}

func sameButForMetadata(a, b *object.Object) bool {
	return reflect.DeepEqual(payload.Without(a.Object, "metadata"), payload.Without(b.Object, "metadata"))
}

// areSameIDHooks tells whether Helm would keep two objects of one ID apart: they are of one release, and never of one phase.
func areSameIDHooks(first, o *object.Object) bool {
	return first.Release == o.Release && !slices.ContainsFunc(append([]*object.Object{first}, first.SameIDHooks...), func(other *object.Object) bool {
		mine, theirs := annotations.HelmPhases(o), annotations.HelmPhases(other)
		return len(mine)+len(theirs) == 0 || slices.ContainsFunc(mine, func(phase string) bool { return slices.Contains(theirs, phase) })
	})
}

func duplicateHint(first, o *object.Object) string {
	switch {
	case o.FromCRDs:
		return "; give one of the releases skipCRDs, or --skip-crds"
	case first.Release != nil && o.Release != nil && first.Release != o.Release:
		return fmt.Sprintf(" (the releases are %s and %s)", first.Release, o.Release)
	}
	return ""
}

// renameConfig keeps Configs of one name apart, since each adds to the others.
// Equal ones from two folders stay apart too: a Config may name folders from its own.
func renameConfig(config *object.Object, objects []*object.Object, positions map[object.ID]int) {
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
