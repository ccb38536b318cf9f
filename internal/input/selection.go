package input

import (
	"slices"

	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/unit"
	"kdag.dev/kdag/object"
)

// dropUnselected leaves, of all that is not a helmfile's, only the Configs. A selector takes its releases and nothing else.
func (in *Input) dropUnselected() {
	for i, u := range in.Units {
		if !u.Selected && !u.Kind.LeftOut() {
			isOther := func(o *object.Object) bool { return o.GroupVersionKind().GroupKind() != kinds.Config }
			in.Units[i] = &unit.Unit{Kind: unit.Objects, Objects: slices.DeleteFunc(u.Objects, isOther)}
		}
	}
}

// selection returns nil unless some release is to be left as it is.
func (in *Input) selection() *object.Selection {
	var s object.Selection
	present := map[string]bool{}
	for _, u := range in.Units {
		if u.Release != nil && !u.Kind.LeftOut() {
			present[u.Release.String()] = true
		}
	}
	for _, u := range in.Units {
		switch {
		case u.Selected && !slices.Contains(s.Only, u.Release.String()):
			s.Only = append(s.Only, u.Release.String())
		// A helmfile may list a release twice, under conditions of which one holds.
		case u.Kind == unit.Disabled && !present[u.Release.String()]:
			s.Except = append(s.Except, u.Release.String())
		case u.Kind.LeftOut() && !u.Selected && len(in.Options.Helm.Selectors) > 0:
			s.Unselected = append(s.Unselected, u.Release.String())
		}
	}
	if s.Only == nil && s.Except == nil {
		return nil
	}
	return &s
}
