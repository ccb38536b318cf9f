package task

import (
	"context"
	"slices"
	"time"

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
}

// yieldFor returns how long one CRD may wait for another, or zero. It waits only for one that is more urgent, and is due no later than itself.
func (p crdPlace) yieldFor(other crdPlace) time.Duration {
	if other.before >= p.before+slowStep/2 {
		return 0
	}
	return time.Duration(max(0, (other.after-p.after+slowStep/2)/slowStep)) * patiencePerSlowStep
}

// placeCRDs notes where each CRD lies. The function levels is called only if there is a CRD.
func (s *Stage) placeCRDs(heights map[moment.Moment]int, levels func() map[moment.Moment]int) {
	for _, t := range s.Tasks {
		if t.ID.GroupKind() == kinds.CRD {
			s.crds = append(s.crds, crdPlace{t, levels()[moment.Write(t.ID)], heights[moment.Write(t.ID)]})
		}
	}
}

// YieldToUrgentCRDs must be called before a task writes or deletes its object. For a CRD, it waits until the CRDs that longer
// chains depend on are established, or gone. The server works through CRDs in the order of their writes, and a large one takes it a second.
func (t *Task) YieldToUrgentCRDs(ctx context.Context) {
	if t.ID.GroupKind() != kinds.CRD || t.hasYielded {
		return
	}
	t.hasYielded = true
	crds, began := t.stage.crds, time.Now()
	own := crds[slices.IndexFunc(crds, func(p crdPlace) bool { return p.task == t })]
	for _, other := range crds {
		// The step of a CRD with a conversion webhook also waits for that webhook's pods.
		isGated := slices.ContainsFunc(other.task.Dependencies, func(e Edge) bool { return e.Holds == planner.Ready })
		if patience := own.yieldFor(other); patience > 0 && !isGated && !t.stage.byLevel {
			select {
			case <-other.task.Done():
			case <-time.After(time.Until(began.Add(patience))):
			case <-ctx.Done():
			}
		}
	}
}
