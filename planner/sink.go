package planner

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/object"
)

// A link is an edge while it is planned. Its Holds defaults to Start.
type link struct {
	Edge
	from, to *node
	// declared is set when the user asked for the edge.
	declared bool
	// guardsLock is set when going without the edge locks the cluster.
	guardsLock bool
	// startsPods is set when the pods of From cannot start without To.
	startsPods bool
	// yields is set on a hard edge that is dropped, in silence, if it would close a cycle.
	yields bool
	// quiet is set on a soft edge that is dropped in silence.
	quiet bool
	// inChart is set on the edges of a chart's own phases.
	inChart bool
}

// A sink collects what the rules produce: edges, the steps that have no object, findings and faults.
type sink struct {
	direction direction
	nodes     []*node             // the index's objects, then the placeholders
	steps     map[object.ID]*node // the same nodes, by ID
	links     []*link
	outgoing  map[*node][]*link
	findings  []Finding
	faults    object.Faults
}

// A direction says which way an order that was declared for apply is followed.
type direction int

const (
	forward direction = iota
	reverse
)

func newSink(x *index, d direction, findings []Finding, faults object.Faults) *sink {
	return &sink{direction: d, nodes: slices.Clone(x.objects), steps: maps.Clone(x.byID),
		outgoing: map[*node][]*link{}, findings: slices.Clone(findings), faults: slices.Clone(faults)}
}

// addStep adds a node, unless one has its ID already, and returns the one that the sink holds.
func (s *sink) addStep(n *node) *node {
	if s.steps[n.ID] == nil {
		n.index = len(s.nodes)
		s.nodes, s.steps[n.ID] = append(s.nodes, n), n
	}
	return s.steps[n.ID]
}

// placeholder returns the node of a group, or of something outside the input.
func (s *sink) placeholder(id object.ID, action Action) *node {
	return s.addStep(&node{Step: Step{ID: id, Action: action}, declares: &annotations.Declaration{}})
}

func (s *sink) group(name string) *node {
	return s.placeholder(object.ID{Name: name}, ActionGroup)
}

// addLink records an edge under a rule's name, and fills in its defaults.
func (s *sink) addLink(rule string, l *link) *link {
	l.From, l.To, l.Rule, l.Holds = l.from.ID, l.to.ID, rule, cmp.Or(l.Holds, Start)
	if l.from.Action.Removes() {
		l.Holds = Remove
	}
	if l.Source.File == "" {
		if cause := cmp.Or(l.from.Object, l.to.Object); cause != nil {
			l.Source = cause.Source
		}
	}
	s.links = append(s.links, l)
	s.outgoing[l.from] = append(s.outgoing[l.from], l)
	return l
}

func (s *sink) warn(code string, about object.ID, source object.Source, format string, args ...any) {
	s.findings = append(s.findings, Finding{Severity: Warning, Code: code, Object: about, Source: source, Message: fmt.Sprintf(format, args...)})
}
