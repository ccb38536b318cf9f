// Package journal keeps a named set's record up to date while a run changes the cluster.
package journal

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"kdag.dev/kdag/internal/kube/apierr"
	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/kube/setstore"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/object"
)

// A Journal is told what becomes of each member. It is safe for concurrent use.
type Journal interface {
	// Member returns the zero Member for an object that is none.
	Member(object.ID) record.Member
	// Update changes a member in memory, and adds it if need be.
	Update(object.ID, func(*record.Member))
	// Forget drops a member that is gone.
	Forget(object.ID)
	// Checkpoint saves, in mid-run, what must survive a kill.
	Checkpoint(context.Context) error
	// MakeRoom drops old revisions until that frees a Secret in a namespace, and reports whether it could.
	MakeRoom(ctx context.Context, namespace string) (bool, error)
}

// None is the Journal of a run with no name.
type None struct{}

// Member returns the zero Member.
func (None) Member(object.ID) record.Member { return record.Member{} }

// Update does nothing.
func (None) Update(object.ID, func(*record.Member)) {}

// Forget does nothing.
func (None) Forget(object.ID) {}

// Checkpoint does nothing.
func (None) Checkpoint(context.Context) error { return nil }

// MakeRoom frees nothing.
func (None) MakeRoom(context.Context, string) (bool, error) { return false, nil }

// A Set is the Journal of a named set, whose lock the run holds.
type Set struct {
	// FreeHelmRecord deletes the oldest of Helm's records of the set's releases in a namespace, and reports whether there was one.
	// It takes the last record of a release only if told to. An apply must set it.
	FreeHelmRecord func(ctx context.Context, namespace string, evenLast bool) bool

	store   setstore.Store
	command string
	// wasKilled is set if the last run did not end, and so may have left parts that nothing names.
	wasKilled bool

	// saving makes the writes one at a time, and guards record.
	saving sync.Mutex
	record record.Record
	// checkpointing guards covered, the number of the last call of Checkpoint that a save has taken in.
	checkpointing sync.Mutex
	calls         atomic.Int64
	covered       int64

	mu      sync.Mutex
	members map[object.ID]record.Member
	// order lists the members, and may list some that have left.
	order []object.ID
}

// New starts from the record that a run was decided to write. It writes nothing yet.
func New(store setstore.Store, command string, next record.Record) *Set {
	s := &Set{store: store, command: command, record: next, members: next.ByID(), wasKilled: next.Last.Outcome == record.Running}
	s.record.Revisions = slices.Clone(next.Revisions)
	for _, m := range next.Members {
		s.order = append(s.order, m.ID)
	}
	return s
}

// Member returns the zero Member for an object that is none.
func (s *Set) Member(id object.ID) record.Member {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.members[id]
}

// Update changes a member in memory, and adds it if need be.
func (s *Set) Update(id object.ID, change func(*record.Member)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	m, known := s.members[id]
	change(&m)
	m.ID = id
	if !known {
		s.order = append(s.order, id)
	}
	s.members[id] = m
}

// Forget drops a member that is gone.
func (s *Set) Forget(id object.ID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.members, id)
}

// Edit changes, in memory, any of the record but its members.
func (s *Set) Edit(change func(*record.Record)) {
	s.saving.Lock()
	defer s.saving.Unlock()
	change(&s.record)
}

// Save writes the record as it stands, with that outcome for the run.
func (s *Set) Save(ctx context.Context, outcome string) error {
	s.saving.Lock()
	defer s.saving.Unlock()
	s.record.Members = s.listMembers()
	s.record.Last = record.Run{Command: s.command, Outcome: outcome, Time: time.Now().UTC()}
	s.record.Failed = s.record.FailedReleases()
	return s.store.Save(ctx, &s.record)
}

func (s *Set) listMembers() []record.Member {
	s.mu.Lock()
	defer s.mu.Unlock()
	members, listed := make([]record.Member, 0, len(s.members)), make(map[object.ID]bool, len(s.members))
	for _, id := range s.order {
		if m, ok := s.members[id]; ok && !listed[id] {
			members, listed[id] = append(members, m), true
		}
	}
	return members
}

// Checkpoint saves, in mid-run, what must survive a kill.
func (s *Set) Checkpoint(ctx context.Context) error {
	call := s.calls.Add(1)
	s.checkpointing.Lock()
	defer s.checkpointing.Unlock()
	// Those who wait together share one save, or many Jobs would each write the whole record.
	if call <= s.covered {
		return nil
	}
	// The set's own webhook may be starting, and refusing the record until it has.
	for backoff := (client.Backoff{}); ; {
		calls := s.calls.Load()
		err := s.Save(ctx, record.Running)
		if err == nil {
			s.covered = calls
		}
		if apierr.FailedWebhook(err) == "" || backoff.Wait(ctx, err) != nil {
			return err
		}
	}
}
