package schedule

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"kdag.dev/kdag/internal/model/timing"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// runWith runs a graph for at most an hour.
func runWith(s *Scheduler, callbacks Callbacks) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Hour)
	defer cancel()
	if callbacks.Ended == nil {
		callbacks.Ended = func(*Task) {}
	}
	s.Run(ctx, callbacks)
}

func drawGraph(t *rapid.T) Graph {
	g := Graph{ByLevel: rapid.Bool().Draw(t, "by level")}
	for i := range rapid.IntRange(1, 25).Draw(t, "tasks") {
		var node Node
		for range min(i, rapid.IntRange(0, 3).Draw(t, "edges")) {
			e := Edge{From: i, To: rapid.IntRange(0, i-1).Draw(t, "to"), Gate: rapid.IntRange(0, 2).Draw(t, "gate") == 2,
				Until:    rapid.SampledFrom([]Moment{Written, Serving, Ended}).Draw(t, "until"),
				Strength: rapid.SampledFrom([]Strength{Weak, Firm, Hard}).Draw(t, "strength")}
			g.Edges, node.Level = append(g.Edges, e), max(node.Level, g.Nodes[e.To].Level+1)
		}
		g.Nodes = append(g.Nodes, node)
	}
	return g
}

// A witness holds what the tasks themselves saw, apart from the scheduler's own state.
type witness struct {
	sync.Mutex
	Graph
	reached  map[int][]Moment
	ended    map[int]bool
	givenUp  map[int]bool
	problems []error
}

func (w *witness) note(change func()) {
	w.Lock()
	defer w.Unlock()
	change()
}

// check wants each edge or gate of a task to be met, or rightly given up.
func (w *witness) check(s *Scheduler, task int, gate bool) {
	w.Lock()
	defer w.Unlock()
	for i, e := range w.Edges {
		// Only a start is promised to come after the callback.
		ended := w.ended[e.To] || gate && isClosed(s.Tasks[e.To].Done())
		if e.From == task && e.Gate == gate && !slices.Contains(w.reached[e.To], e.Until) && (e.Strength != Weak || !w.givenUp[i] && !ended) {
			w.problems = append(w.problems, fmt.Errorf("%+v was broken", e))
		}
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func TestRandomGraphsKeepTheirEdgesAndEnd(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		w := &witness{Graph: drawGraph(r), reached: map[int][]Moment{}, ended: map[int]bool{}, givenUp: map[int]bool{}}
		var fates []string
		var delays []time.Duration
		for range w.Nodes {
			fates = append(fates, rapid.SampledFrom([]string{"", "", "", "", "", "", "refused", "crashes", "parks"}).Draw(r, "fate"))
			delays = append(delays, time.Duration(rapid.IntRange(0, 2000).Draw(r, "delay"))*time.Millisecond)
		}
		var s *Scheduler
		work := func(ctx context.Context, task *Task) error {
			i := task.Index
			w.check(s, i, false)
			switch fates[i] {
			case "parks":
				giveUp, unpark := task.Park(true)
				defer unpark()
				<-giveUp
				return errors.New("nothing made it")
			case "refused":
				return errors.New("refused")
			}
			w.note(func() { w.reached[i] = []Moment{Written} })
			task.Reach(Written)
			time.Sleep(delays[i])
			if fates[i] == "crashes" {
				return errors.New("crashed")
			}
			if err := task.AwaitGates(ctx); err != nil {
				return err
			}
			w.check(s, i, true)
			w.note(func() { w.reached[i] = []Moment{Written, Serving, Ended} })
			return nil
		}
		synctest.Test(t, func(*testing.T) {
			s = New(w.Graph)
			runWith(s, Callbacks{work, func(task *Task) { w.note(func() { w.ended[task.Index] = true }) }, func(edges []int) {
				for _, e := range edges {
					w.note(func() { w.givenUp[e] = true })
				}
			}})
		})
		for i, task := range s.Tasks {
			held := errors.Is(task.Err, ErrHeldBack)
			if !w.ended[i] || held && fates[task.Cause.Index] == "" || !held && (task.Err == nil) != (fates[i] == "") {
				r.Fatalf("task %d ended with %v", i, task.Err)
			}
		}
		if err := errors.Join(w.problems...); err != nil {
			r.Fatal(err)
		}
	})
}

func TestIndependentTasksRunTogether(t *testing.T) {
	synctest.Test(t, func(*testing.T) {
		var both sync.WaitGroup
		both.Add(2)
		// Were they run in turn, synctest would report the deadlock.
		runWith(New(Graph{Nodes: make([]Node, 2)}), Callbacks{Work: func(context.Context, *Task) error { both.Done(); both.Wait(); return nil }})
	})
}

func TestCallbacksRunWithNoLockHeld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := New(Graph{Nodes: make([]Node, 3), Edges: []Edge{{From: 1, To: 0, Strength: UntilStall}, {From: 2, To: 0, Strength: Hard}}})
		calls := 0
		probe := func() {
			synctest.Wait()
			calls++
			if s.mu.TryLock() {
				s.mu.Unlock()
			} else {
				t.Error("a callback was made under the lock")
			}
		}
		runWith(s, Callbacks{Ended: func(*Task) { probe() }, GaveUp: func([]int) { probe() }, Work: func(context.Context, *Task) error {
			time.Sleep(timing.Current.StallAfter + time.Second)
			return errors.New("failed")
		}})
		if calls != 4 {
			t.Errorf("there were %d callbacks", calls)
		}
	})
}

func TestLevelsWaitForEveryEdgeIntoTheLevel(t *testing.T) {
	const quick, slow, afterQuick, afterSlow = 0, 1, 2, 3
	for byLevel, want := range map[bool]time.Duration{false: time.Second, true: 5 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			s, start := New(Graph{ByLevel: byLevel, Nodes: []Node{{}, {}, {Level: 1}, {Level: 1}},
				Edges: []Edge{{From: afterQuick, To: quick, Strength: Hard}, {From: afterSlow, To: slow, Strength: Hard}}}), time.Now()
			runWith(s, Callbacks{Work: func(_ context.Context, task *Task) error {
				task.Reach(Written)
				time.Sleep(map[int]time.Duration{quick: time.Second, slow: 5 * time.Second}[task.Index])
				return nil
			}})
			if got := s.Tasks[afterQuick].Started.Sub(start); got != want {
				t.Errorf("by level %t: started after %s, want %s", byLevel, got, want)
			}
			if path := s.CriticalPath(func(int) bool { return true }); path[0] != (Link{slow, 5 * time.Second}) && !byLevel {
				t.Errorf("the critical path is %v", path)
			}
		})
	}
}

func TestAStallGivesUpNoFirmOrHardEdge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := New(Graph{Nodes: make([]Node, 4), Edges: []Edge{{From: 1, Strength: UntilStall}, {From: 2, Strength: Firm}, {From: 3, Strength: Hard}}})
		start, givenUp := time.Now(), 0
		runWith(s, Callbacks{GaveUp: func([]int) { givenUp++ }, Work: func(ctx context.Context, task *Task) error {
			if task.Index == 0 {
				<-ctx.Done()
			}
			return ctx.Err()
		}})
		if waited := s.Tasks[1].Started.Sub(start); waited != timing.Current.StallAfter || givenUp != 1 {
			t.Errorf("the edge held for %s, and %d were given up", waited, givenUp)
		}
		for _, task := range s.Tasks[2:] {
			if !task.Started.IsZero() || task.Cause != s.Tasks[0] {
				t.Errorf("task %d was started, or has the wrong cause", task.Index)
			}
		}
	})
}

func TestBypassGivesUpAFirmEdgeOnlyForATaskThatItWaitsFor(t *testing.T) {
	for caller, want := range map[int]time.Duration{0: 0, 2: time.Second} {
		synctest.Test(t, func(t *testing.T) {
			s, start := New(Graph{Nodes: make([]Node, 3), Edges: []Edge{{From: 1, To: 0, Strength: Firm}}}), time.Now()
			runWith(s, Callbacks{GaveUp: func([]int) {}, Work: func(_ context.Context, task *Task) error {
				if task.Index == caller {
					s.Tasks[1].Bypass([]int{0}, task)
				}
				time.Sleep(time.Second)
				return nil
			}})
			if got := s.Tasks[1].Started.Sub(start); got != want {
				t.Errorf("called by task %d: started after %s", caller, got)
			}
		})
	}
}

func TestAParkedTaskGivesUpAGraceAfterAllElseHasSettled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		runWith(New(Graph{Nodes: make([]Node, 2)}), Callbacks{Work: func(_ context.Context, task *Task) error {
			if task.Index == 0 {
				time.Sleep(30 * time.Second)
				return nil
			}
			giveUp, unpark := task.Park(true)
			defer unpark()
			<-giveUp
			return nil
		}})
		if took := time.Since(start); took != 30*time.Second+timing.Current.ParkGrace {
			t.Errorf("took %s", took)
		}
	})
}
