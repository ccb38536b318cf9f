package planner

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/pods"
	"kdag.dev/kdag/object"
)

// A node is a step while it is planned.
type node struct {
	Step
	index    int // in sink.nodes
	position int // in the input
	declares *annotations.Declaration
	pods     []pods.Template
	// runsIn is the phase of a hook, and the first of the phases that it has in this run.
	runsIn annotations.Phase
	phases []annotations.Phase
	// sameIDHooks are the hooks of other phases that have its ID.
	sameIDHooks []*node
	// cascaded is set on an object that is not in the input, and is deleted along with one that is.
	cascaded bool
}

func (n *node) kind() schema.GroupKind { return n.ID.GroupKind() }

func (n *node) outside() bool { return n.Object == nil && n.Action == ActionAwait }

func (n *node) text(path ...string) string { return field.String(n.Object.Object, path...) }

func isCustom(n *node) bool { return n.Object != nil && !kinds.BuiltIn(n.kind()) }

func (n *node) runsToEnd() bool { return n.kind() == kinds.Job || n.kind() == kinds.CronJob }

// runsOnce reports whether an object is a Job, or a Pod that is a hook.
func (n *node) runsOnce() bool {
	return n.kind() == kinds.Job || n.kind() == kinds.Pod && n.declares.Hook != nil
}

func (n *node) release() *object.Release {
	if n.Object == nil {
		return nil
	}
	return n.Object.Release
}

// byRelease groups nodes by the String of their release, and leaves out those that have none.
func byRelease(nodes []*node) map[string][]*node {
	members := map[string][]*node{}
	for _, n := range nodes {
		if release := n.release(); release != nil {
			members[release.String()] = append(members[release.String()], n)
		}
	}
	return members
}
