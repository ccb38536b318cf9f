package planner

import (
	"fmt"
	"maps"
	"slices"

	"kdag.dev/kdag/internal/model/config"
	"kdag.dev/kdag/internal/model/selector"
	"kdag.dev/kdag/object"
)

// narrow cuts a plan down to what Only selects, and all that this waits for.
func (b builder) narrow(plan *Plan) {
	needs := map[object.ID][]object.ID{}
	for _, e := range plan.Edges {
		needs[e.From] = append(needs[e.From], e.To)
	}
	var roots []object.ID
	for _, text := range b.Only {
		selected, err := b.selected(text)
		if err != nil {
			b.faults = append(b.faults, object.Fault{Message: "--only: " + err.Error()})
		}
		for _, n := range selected {
			roots = append(roots, n.ID)
		}
	}
	wanted := map[object.ID]bool{}
	for _, id := range closure(roots, func(id object.ID) []object.ID { return needs[id] }) {
		wanted[id] = true
	}
	for _, s := range plan.Steps {
		if s.Command != nil && s.Command.Event == object.PostSync {
			wanted[s.ID] = !slices.ContainsFunc(needs[s.ID], func(id object.ID) bool { return !wanted[id] })
		}
	}
	plan.Steps = slices.DeleteFunc(plan.Steps, func(s Step) bool { return !wanted[s.ID] })
	plan.Edges = slices.DeleteFunc(plan.Edges, func(e Edge) bool { return !wanted[e.From] })
}

func (x *index) selected(text string) ([]*node, error) {
	s, err := selector.Parse(text)
	nodes := x.matching(config.Selector{Selector: s})
	if err != nil || len(nodes) == 0 {
		// A folder such as base/db reads like an object's name.
		nodes = x.matching(config.Selector{Selector: selector.Selector{Source: text}})
	}
	switch {
	case len(nodes) > 0 && text != "":
		return nodes, nil
	case err != nil:
		return nil, err
	}
	if releases := byRelease(x.objects); s.Release != "" && len(x.matching(config.Selector{Selector: selector.Selector{Release: s.Release}})) == 0 {
		var names []string
		for _, name := range slices.Sorted(maps.Keys(releases)) {
			names = append(names, releases[name][0].release().Name)
		}
		return nil, fmt.Errorf("%q matches nothing%s", text, selector.NearestRelease(s.Release, names))
	}
	ids := make([]object.ID, len(x.objects))
	for i, n := range x.objects {
		ids[i] = n.ID
	}
	return nil, fmt.Errorf("%q matches nothing%s", text, selector.Nearest(text, ids))
}
