package schedule

import (
	"context"
	"errors"
	"slices"
	"testing"
)

func TestCausesHasEveryFailureThatATaskWaitsFor(t *testing.T) {
	const first, second, optional, both, later, gated, afterWrite = 0, 1, 2, 3, 4, 5, 6
	s := New(Graph{Nodes: make([]Node, 7), Edges: []Edge{
		{From: both, To: first, Strength: Hard}, {From: both, To: second, Strength: Hard}, {From: both, To: optional, Strength: Weak},
		{From: later, To: both, Strength: Hard}, {From: later, To: first, Strength: Hard},
		{From: gated, To: first, Strength: Hard}, {From: gated, To: second, Strength: Hard, Gate: true},
		{From: afterWrite, To: gated, Strength: Hard, Until: Written},
	}})
	runWith(s, Callbacks{Work: func(_ context.Context, task *Task) error {
		if task.Index != first {
			<-s.Tasks[both].Done()
		}
		return errors.New("broken")
	}})
	want := [][]int{both: {first, second}, later: {first, second}, gated: {first, second}, afterWrite: {first}}
	for i, causes := range s.Causes(5) {
		var got []int
		for _, cause := range causes {
			got = append(got, cause.Index)
		}
		if !slices.Equal(got, want[i]) {
			t.Errorf("task %d has the causes %v, want %v", i, got, want[i])
		}
	}
	if got := len(s.Causes(1)[both]); got != 1 {
		t.Errorf("a limit of 1 gives %d causes", got)
	}
}
