package task

import (
	"context"
	"fmt"
	"time"

	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/engine/progress"
	"kdag.dev/kdag/internal/engine/schedule"
	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/moment"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// A Stage is one plan while it is run.
type Stage struct {
	// Tasks has one for each step, in order.
	Tasks []*Task
	// FailFast, which is set before Run, ends the stage at its first failure.
	FailFast bool

	plan      *planner.Plan
	byID      map[object.ID]*Task
	scheduler *schedule.Scheduler
	reporter  *progress.Reporter
	byLevel   bool
	crds      []crdPlace
	// firstForbidden is the first step that was refused for want of rights.
	firstForbidden object.ID
}

// NewStage prepares a plan to be run.
func NewStage(plan *planner.Plan, byLevel bool, reporter *progress.Reporter) *Stage {
	s := &Stage{plan: plan, byID: make(map[object.ID]*Task, len(plan.Steps)), reporter: reporter, byLevel: byLevel}
	g, indexes := schedule.Graph{ByLevel: byLevel}, make(map[object.ID]int, len(plan.Steps))
	for i := range plan.Steps {
		t := &Task{Step: &plan.Steps[i], stage: s}
		s.Tasks, s.byID[t.ID], indexes[t.ID] = append(s.Tasks, t), t, i
	}
	order := moment.GraphOf(plan.Steps, plan.Edges)
	heights := order.Heights(s.weight)
	for _, t := range s.Tasks {
		passive := t.Action == planner.ActionGroup || t.Action == planner.ActionAwait
		g.Nodes = append(g.Nodes, schedule.Node{Level: t.Level, Passive: passive, Priority: heights[moment.Write(t.ID)]})
	}
	for i := range plan.Edges {
		e := Edge{&plan.Edges[i], s.byID[plan.Edges[i].From], s.byID[plan.Edges[i].To], i}
		e.Waiter.Dependencies, e.Target.Dependants = append(e.Waiter.Dependencies, e), append(e.Target.Dependants, e)
		edge := schedule.Edge{From: indexes[e.From], To: indexes[e.To], Until: moments[e.Until], Gate: e.Holds == planner.Ready, Strength: strengthOf(e.Edge)}
		g.Edges = append(g.Edges, edge)
	}
	s.placeCRDs(order, heights)
	s.scheduler = schedule.New(g)
	for i, t := range s.Tasks {
		t.scheduled = s.scheduler.Tasks[i]
	}
	return s
}

// moments gives schedule.Ended, the zero value, for the others.
var moments = map[planner.Moment]schedule.Moment{planner.Applied: schedule.Written, planner.Serving: schedule.Serving}

func strengthOf(e *planner.Edge) schedule.Strength {
	switch {
	case e.Hard:
		return schedule.Hard
	case e.GiveUp == planner.Never:
		return schedule.Firm
	case e.GiveUp == planner.OnStall:
		return schedule.UntilStall
	}
	return schedule.Weak
}

// slowStep is how many round trips a pod's start, or a namespace's removal, is taken to be worth.
const slowStep = 100

func (s *Stage) weight(m moment.Moment) int {
	kind, removes := m.ID.GroupKind(), s.byID[m.ID].Action.Removes()
	if m.Ended && (kinds.IsWorkload(kind) && !removes || kind == kinds.Namespace && removes) {
		return slowStep
	}
	return 1
}

// Find returns the task for an object, or nil.
func (s *Stage) Find(id object.ID) *Task { return s.byID[id] }

// Run does the work of each step as its edges are met. It returns an outcome for
// each but the groups, with times that count from the start of the run.
func (s *Stage) Run(ctx context.Context, start time.Time, work func(context.Context, *Task) error) (outcomes []run.Outcome, path []run.Link) {
	counts := func(i int) bool { return s.Tasks[i].Action != planner.ActionGroup }
	all := make([]run.Outcome, len(s.Tasks))
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	s.scheduler.Run(ctx, schedule.Callbacks{
		Work: func(ctx context.Context, scheduled *schedule.Task) error {
			t := s.Tasks[scheduled.Index]
			err := work(client.WithPriority(ctx, scheduled.Priority), t)
			if err != nil && s.FailFast {
				stop(stoppedBy{t.ID})
			}
			return err
		},
		Ended: func(scheduled *schedule.Task) {
			if i := scheduled.Index; counts(i) {
				o := s.outcome(ctx, s.Tasks[i], start)
				all[i] = o
				s.reporter.Emit(run.Event{Type: run.Settled, ID: o.ID, Action: o.Action, State: o.State, Message: o.Message})
			}
		},
		GaveUp: s.warnOfGivenUp,
	})
	s.addOtherCauses(all)
	for i, o := range all {
		if counts(i) {
			outcomes = append(outcomes, o)
		}
	}
	for _, link := range s.scheduler.CriticalPath(counts) {
		path = append(path, run.Link{ID: s.Tasks[link.Task].ID, Took: link.Took})
	}
	return outcomes, path
}

func (s *Stage) warnOfGivenUp(edges []int) {
	e, more := s.plan.Edges[edges[0]], ""
	if len(edges) > 1 {
		more = fmt.Sprintf("; nor do %d more", len(edges)-1)
	}
	s.reporter.Warn(e.To, "to get the run moving, %s no longer waits for %s (%s)%s", e.From.Short(), e.To.Short(), e.Rule, more)
}
