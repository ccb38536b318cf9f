package client

import (
	"cmp"
	"container/heap"
	"context"
	"math"
	"sync"
)

// A Gate is a semaphore that lets the most urgent waiter in first. A nil Gate is always open.
type Gate struct {
	mu      sync.Mutex
	free    int
	arrived int
	waiting queue
}

// NewGate makes a gate with n places.
func NewGate(n int) *Gate { return &Gate{free: n} }

type priorityKey struct{}

// WithPriority marks the requests made under ctx. Higher goes first, and unmarked before all.
func WithPriority(ctx context.Context, priority int) context.Context {
	return context.WithValue(ctx, priorityKey{}, priority)
}

// Enter waits for a place. Unless it fails, Leave must follow.
func (g *Gate) Enter(ctx context.Context) error {
	if g == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	priority, marked := ctx.Value(priorityKey{}).(int)
	if !marked {
		priority = math.MaxInt
	}
	g.mu.Lock()
	if g.free > 0 {
		g.free--
		g.mu.Unlock()
		return nil
	}
	g.arrived++
	w := &waiter{priority: priority, arrival: g.arrived, admitted: make(chan struct{}), left: ctx.Done()}
	heap.Push(&g.waiting, w)
	g.mu.Unlock()
	select {
	case <-w.admitted:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Leave gives a place back.
func (g *Gate) Leave() {
	if g == nil {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	for g.waiting.Len() > 0 {
		w := heap.Pop(&g.waiting).(*waiter)
		select {
		case w.admitted <- struct{}{}:
			return
		case <-w.left:
		}
	}
	g.free++
}

type waiter struct {
	priority, arrival int
	admitted          chan struct{}
	left              <-chan struct{}
}

type queue []*waiter

func (q queue) Len() int      { return len(q) }
func (q queue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *queue) Push(w any)   { *q = append(*q, w.(*waiter)) }

func (q queue) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(q[j].priority, q[i].priority), cmp.Compare(q[i].arrival, q[j].arrival)) < 0
}

func (q *queue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}
