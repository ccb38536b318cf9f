package planner

import (
	"cmp"
	"slices"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/config"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/pods"
	"kdag.dev/kdag/object"
)

// An input is the objects to plan, sorted, with what they declare.
type input struct {
	nodes    []*node
	config   *config.Config
	findings []Finding
	faults   object.Faults
}

func read(objects []*object.Object) input {
	in := input{config: &config.Config{}}
	var all []*node
	for position, obj := range objects {
		all = append(all, &node{Step: Step{ID: obj.ID, Object: obj}, position: position})
	}
	slices.SortFunc(all, func(a, b *node) int {
		if order := a.ID.Compare(b.ID); order != 0 {
			return order
		}
		return cmp.Compare(a.Object.Source.String(), b.Object.Source.String())
	})
	for _, n := range all {
		if n.kind() == kinds.Config {
			in.faults = append(in.faults, in.config.Add(n.Object)...)
			continue
		}
		if last := len(in.nodes) - 1; last >= 0 && in.nodes[last].ID == n.ID {
			in.faults = append(in.faults, object.Fault{Source: n.Object.Source, Message: n.ID.Short() + " is given twice"})
			continue
		}
		in.nodes = append(in.nodes, in.declared(n))
		for _, hook := range n.Object.SameIDHooks {
			n.sameIDHooks = append(n.sameIDHooks, in.declared(&node{Step: Step{ID: n.ID, Object: hook}, position: n.position}))
		}
	}
	return in
}

func (in *input) declared(n *node) *node {
	n.declares, n.pods = annotations.Read(n.Object), pods.Templates(n.Object)
	in.faults = append(in.faults, n.declares.Faults...)
	for _, w := range n.declares.Warnings {
		in.findings = append(in.findings, Finding{Severity: Warning, Code: "unhonoured-annotation", Object: n.ID, Source: w.Source, Message: w.Message})
	}
	for _, f := range n.declares.Unhonoured {
		in.findings = append(in.findings, Finding{Error, "unhonoured-annotation", n.ID, f.Source, f.Message, remedies["unhonoured-annotation"]})
	}
	return n
}

// index indexes copies of those of the input's nodes to which pick gives an action.
func (in input) index(options Options, pick func(*node) Action) *index {
	var objects []*node
	omitted := map[object.ID]bool{}
	for _, original := range in.nodes {
		var picked []*node
		for _, candidate := range append([]*node{original}, original.sameIDHooks...) {
			n := *candidate
			n.Action = pick(&n)
			if n.Action != "" && !n.declares.Skip {
				picked = append(picked, &n)
			}
		}
		if len(picked) > 0 {
			objects = append(objects, stepsOf(picked)...)
		} else if original.declares.Hook != nil {
			omitted[original.ID] = true
		}
	}
	return newIndex(options, in.config, objects, omitted)
}
