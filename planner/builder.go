package planner

import (
	"slices"

	"kdag.dev/kdag/internal/model/config"
	"kdag.dev/kdag/internal/model/guard"
)

// A builder pairs the index that rules read with the sink that they write.
type builder struct {
	*index
	*sink
}

// A ruleBuilder is what one rule works with. Its edges carry that rule's name.
type ruleBuilder struct {
	builder
	rule string
}

// An applyBuilder is the ruleBuilder of an apply rule.
type applyBuilder struct{ ruleBuilder }

// A deleteBuilder is the ruleBuilder of a delete rule.
type deleteBuilder struct {
	ruleBuilder
	verdict guard.Verdict
}

func (b ruleBuilder) add(l *link) *link { return b.addLink(b.rule, l) }

// infer adds an edge that a Config may disable. A reference to something outside
// the input, where to is nil, makes no edge: it is usually made at run time.
func (b ruleBuilder) infer(from, to *node, e Edge) *link {
	l := &link{Edge: e, from: from, to: to}
	if from == nil || to == nil || from == to || to.outside() || b.disabled(from, to) {
		return l
	}
	return b.add(l)
}

// infer adds an edge that holds from until to is gone.
func (b deleteBuilder) infer(from, to *node, e Edge) *link {
	e.Until = Gone
	return b.ruleBuilder.infer(from, to, e)
}

func (b ruleBuilder) disabled(from, to *node) bool {
	matches := func(s config.Selector, n *node) bool {
		return s.String() == "" || n.Object != nil && s.Matches(n.Object)
	}
	return slices.ContainsFunc(b.config.Disable, func(d config.Edge) bool {
		return (d.Rule == "" || d.Rule == b.rule) && matches(d.Objects, from) && matches(d.After, to)
	})
}

// declare adds a hard edge that the user asked for on apply, in the sink's direction.
func (b ruleBuilder) declare(later, earlier *node, e Edge) *link {
	e.Hard = true
	if b.direction == reverse {
		later, earlier, e.Until, e.Reason = earlier, later, Gone, "the reverse of apply: "+e.Reason
	}
	return b.add(&link{Edge: e, from: later, to: earlier, declared: true})
}

// declareForDelete adds a hard edge that the user asked for on delete alone.
func (b deleteBuilder) declareForDelete(later, earlier *node, e Edge) *link {
	e.Hard, e.Until = true, Gone
	return b.add(&link{Edge: e, from: later, to: earlier, declared: true})
}
