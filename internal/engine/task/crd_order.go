package task

import (
	"context"
	"slices"
	"sync"
	"time"

	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/moment"
	"kdag.dev/kdag/planner"
)

// patiencePerSlowStep bounds how long a CRD lets a more urgent one go first, for each slow step by which that one's chain is longer.
const patiencePerSlowStep = 5 * time.Second

// A crdPlace is where the step of a CRD lies in its stage: the weights of the heaviest chains before it and after it.
type crdPlace struct {
	task          *Task
	before, after int
	// isGated is set if the step also waits for pods, as that of a CRD with a conversion webhook does. Other CRDs never yield to it.
	isGated bool
}

// yieldFor returns how long one CRD may wait for another, or zero. It waits only for one that is more urgent, and is due no later than itself.
func (p crdPlace) yieldFor(other crdPlace) time.Duration {
	if other.isGated || other.before >= p.before+slowStep/2 {
		return 0
	}
	return time.Duration(max(0, (other.after-p.after+slowStep/2)/slowStep)) * patiencePerSlowStep
}

// placeCRDs notes where each CRD that the stage writes or deletes lies in its order. The tasks must have their edges.
func (s *Stage) placeCRDs(order *moment.Graph, heights map[moment.Moment]int) {
	levels := sync.OnceValue(func() map[moment.Moment]int { return order.Levels(s.longestWeight) })
	for _, t := range s.Tasks {
		if t.ID.GroupKind() == kinds.CRD && t.Action != planner.ActionAwait {
			s.crds = append(s.crds, crdPlace{t, levels()[moment.Write(t.ID)], heights[moment.Write(t.ID)], slices.ContainsFunc(t.Dependencies, Edge.IsGate)})
		}
	}
}

// longestWeight is weight, with each step that may be slow taken to be slow.
func (s *Stage) longestWeight(m moment.Moment) int {
	action := s.byID[m.ID].Action
	if m.Ended && (action == planner.ActionRun || action == planner.ActionAwait || action == planner.ActionApply && !kinds.BuiltIn(m.ID.GroupKind())) {
		return slowStep
	}
	return s.weight(m)
}

// YieldToUrgentCRDs must be called before a task writes or deletes its object, and reports whether it waited. A CRD waits, once and for a limited
// time, until the CRDs that longer chains depend on are established, or gone. The server takes CRDs in turn, and needs a second for a large one.
func (t *Task) YieldToUrgentCRDs(ctx context.Context) (waited bool) {
	if t.ID.GroupKind() != kinds.CRD || t.hasYielded || t.stage.byLevel {
		return false
	}
	t.hasYielded = true
	crds, began := t.stage.crds, time.Now()
	own := crds[slices.IndexFunc(crds, func(p crdPlace) bool { return p.task == t })]
	for _, other := range crds {
		if patience := own.yieldFor(other); patience > 0 && !Closed(other.task.Done()) {
			waited = true
			t.Waiting(run.ReasonNotReady, "lets more urgent CRDs go first")
			select {
			case <-other.task.Done():
			case <-time.After(time.Until(began.Add(patience))):
			case <-ctx.Done():
			}
		}
	}
	return waited
}
