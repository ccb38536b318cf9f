package runner

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"kdag.dev/kdag/internal/engine/journal"
	"kdag.dev/kdag/internal/kube/setstore"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/object"
)

// A packing is the run's revision while it is turned into blobs, beside the stages.
type packing struct {
	work  sync.WaitGroup
	blobs []record.PackedBlob
	err   error
}

func (p *packing) wait() { p.work.Wait() }

func (e *execution) startPacking() *packing {
	p := &packing{err: e.changes.Commit.NotStored}
	if objects := e.changes.Commit.Objects; objects != nil {
		p.work.Go(func() {
			p.blobs, p.err = record.PackRevision(e.changes.Set, objects, e.changes.Commit.Carried, e.reporter.Hider)
		})
		p.work.Go(e.helmWriter.prepare)
	}
	return p
}

// stagesDone says how far a run got.
type stagesDone struct{ applied, pruned bool }

// recordEnd writes the ChangeSet's Commit into the record, as far as the run got.
func (e *execution) recordEnd(done stagesDone, outcome string) {
	commit := e.changes.Commit
	e.set.Edit(func(r *record.Record) { commit.EndReleases(r, e.result.Outcomes, outcome, time.Now().UTC()) })
	if !done.applied {
		return
	}
	e.set.Edit(commit.RememberNotes)
	for id, marks := range commit.Marks {
		if e.set.Member(id).ID == id {
			e.set.Update(id, func(m *record.Member) { m.Keep = marks })
		}
	}
	e.set.Edit(func(r *record.Record) {
		r.Installed = r.Installed || commit.Installs
		if commit.DropsFormerKeep {
			r.FormerKeep = nil
		}
	})
	if done.pruned {
		e.set.Edit(commit.DropLeavingReleases)
		for _, id := range commit.LeftBehind {
			e.set.Forget(id)
		}
	}
}

// commitRevision stores the revision, and saves the record.
// No outcome is saved before Helm's records are written: a later run looks for a killed run's Helm record only if the release was saved as running.
func (e *execution) commitRevision(ctx context.Context, packed *packing, outcome string, done stagesDone) error {
	commit := journal.Commit{Outcome: outcome, History: e.changes.Commit.History, Refused: func(namespace string, err error) {
		e.reporter.WarnQuoting(object.ID{}, "the set's history lacks what this revision has to store in namespace "+namespace, err.Error())
	}}
	// An interrupted run has a few seconds, and needs them for the record itself.
	if outcome != record.Interrupted {
		packed.wait()
		if packed.err != nil {
			commit.Refused(e.changes.Set.Namespace, packed.err)
		} else {
			commit.Blobs, commit.Carried = packed.blobs, e.changes.Commit.Carried
		}
	}
	if err := e.set.AnnounceNamespaces(ctx, commit.Blobs); err != nil {
		return err
	}
	e.recordEnd(done, outcome)
	e.set.Edit(func(r *record.Record) { commit.Releases = e.changes.Commit.Stores(r) })
	commit.AfterBlobs = func() { e.helmWriter.sync(ctx) }
	return e.set.Commit(ctx, commit)
}

// commit writes how the run ended, unless the lock was lost, and returns the error to end it with.
func (e *execution) commit(err error, write func(ctx context.Context, outcome string) error) error {
	if cause := context.Cause(e.clock.root); errors.Is(cause, setstore.ErrLockLost) {
		return cause
	}
	if e.set == nil {
		return err
	}
	outcome := record.Succeeded
	if errors.Is(err, context.Canceled) {
		outcome = record.Interrupted
	} else if err != nil {
		outcome = record.Failed
	}
	ctx, cancel := e.clock.finalizeContext()
	defer cancel()
	writeErr := write(ctx, outcome)
	if writeErr != nil && err != nil {
		e.reporter.WarnQuoting(object.ID{}, "the run was not recorded", writeErr.Error())
	}
	return cmp.Or(err, writeErr)
}

// messageLimit is the most characters of a revision's message that are kept.
const messageLimit = 500

// message returns the revision's message, shortened and with Secret values hidden. The run must already know those values, the old ones too.
func (r *Runner) message() string {
	message := []rune(r.reporter.Redact(r.options.Message))
	return string(message[:min(len(message), messageLimit)])
}
