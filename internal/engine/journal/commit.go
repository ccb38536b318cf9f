package journal

import (
	"context"
	"errors"
	"slices"

	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/kube/setstore"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/record"
)

// A Commit is how an apply ends.
type Commit struct {
	Outcome string
	// Blobs hold the pending revision, or with none the last one. They are nil if no history is kept, or nothing is to be stored.
	Blobs []record.PackedBlob
	// Carried are blobs of an earlier revision that it has too.
	Carried []record.Blob
	// Releases are those whose last revision has the same objects.
	Releases []string
	// AfterBlobs may change the record once the blobs are written, and before it is saved.
	AfterBlobs func()
	// History is the most revisions to keep.
	History int
	// Refused hears of each blob that could not be written. The run goes on without it.
	Refused func(namespace string, err error)
}

// Commit ends the pending revision, and saves the record. Blobs are written before
// the head that names them, and removed after the head that drops them. They come
// last in a run, so that they take no room in a quota that a member needs.
func (s *Set) Commit(ctx context.Context, c Commit) error {
	r := &s.record
	if r.Pending() == nil && c.Blobs == nil && !s.wasKilled && slices.Equal(r.Trimmed(c.History).Blobs(), r.Blobs()) {
		r.Body = r.Trimmed(c.History)
		c.AfterBlobs()
		return s.Save(ctx, c.Outcome)
	}
	stored, err := s.store.ListParts(ctx, s.namespaces(), s.store.PartsOf(r))
	if err != nil {
		return errors.Join(err, s.Save(ctx, c.Outcome))
	}
	pending := r.Pending()
	// A revision that is stored again keeps its old blobs if a new one is refused.
	if blobs := s.writeBlobs(ctx, c, stored); len(blobs) > 0 && (pending != nil || !slices.ContainsFunc(blobs, func(b record.Blob) bool { return b.Refused })) {
		r.SetBlobs(append(blobs, slices.DeleteFunc(slices.Clone(c.Carried), func(b record.Blob) bool { return slices.Contains(blobs, b) })...), c.Releases)
	}
	if pending != nil {
		pending.Outcome = c.Outcome
	}
	r.Body = r.Trimmed(c.History)
	c.AfterBlobs()
	if err := s.sweep(ctx, stored); err != nil {
		return errors.Join(err, s.Save(ctx, c.Outcome))
	}
	return s.Save(ctx, c.Outcome)
}

// namespaces lists each that may hold a part.
func (s *Set) namespaces() []string {
	return append(slices.Clone(s.record.BlobNamespaces), s.store.Name.Namespace)
}

// AnnounceNamespaces must come before a Commit of blobs. It records where they are about to be written, so that a killed run leaves none that cannot be found.
func (s *Set) AnnounceNamespaces(ctx context.Context, blobs []record.PackedBlob) error {
	before := len(s.record.BlobNamespaces)
	for _, b := range blobs {
		if known := s.namespaces(); !slices.Contains(known, b.Namespace) {
			s.record.BlobNamespaces = append(slices.Clip(s.record.BlobNamespaces), b.Namespace)
		}
	}
	if len(s.record.BlobNamespaces) == before {
		return nil
	}
	return s.Save(ctx, record.Running)
}

func (s *Set) writeBlobs(ctx context.Context, c Commit, stored setstore.Parts) []record.Blob {
	blobs, shared := make([]record.Blob, len(c.Blobs)), s.record.Blobs()
	client.InParallel(c.Blobs, func(i int, b record.PackedBlob) {
		blobs[i] = b.Blob
		parts := setstore.Parts{b.Namespace: s.store.Name.PartNames(b.SHA256, b.Parts)}
		if slices.Contains(shared, b.Blob) && len(parts.Without(stored)) == 0 {
			return
		}
		if err := s.store.WriteBlob(ctx, b); err != nil {
			blobs[i].Refused = true
			_ = s.store.Sweep(ctx, parts.Without(stored)) // any that is left goes with the next revision
			c.Refused(b.Namespace, err)
		}
	})
	return blobs
}

// sweep removes the stored parts that the record no longer names. The record is
// saved first, as still running, so that the next run finishes a sweep that is killed.
func (s *Set) sweep(ctx context.Context, stored setstore.Parts) error {
	if unused := stored.Without(s.store.PartsOf(&s.record)); len(unused) > 0 {
		if err := s.Save(ctx, record.Running); err != nil {
			return err
		}
		if err := s.store.Sweep(ctx, unused.Without(s.store.PartsOf(&s.record))); err != nil {
			return err
		}
	}
	used := s.store.PartsOf(&s.record)
	s.record.BlobNamespaces = slices.DeleteFunc(slices.Clone(s.record.BlobNamespaces), func(namespace string) bool { return len(used[namespace]) == 0 })
	return nil
}

// MakeRoom is as in [Journal]. The record is saved first, so that it never names a blob that has gone.
func (s *Set) MakeRoom(ctx context.Context, namespace string) (freed bool, err error) {
	if s.FreeHelmRecord(ctx, namespace, false) {
		return true, nil
	}
	var unused setstore.Parts
	s.Edit(func(r *record.Record) {
		before := s.store.PartsOf(r)
		r.Body, freed = r.WithRoomIn(namespace)
		unused = before.Without(s.store.PartsOf(r))
	})
	if !freed {
		return s.FreeHelmRecord(ctx, namespace, true), nil
	}
	if err := s.Save(ctx, record.Running); err != nil {
		return false, err
	}
	return true, s.store.Sweep(ctx, unused)
}

// DropHistory removes every revision and blob, once a delete has succeeded.
func (s *Set) DropHistory(ctx context.Context) error {
	r := &s.record
	stored, err := s.store.ListParts(ctx, s.namespaces(), s.store.PartsOf(r))
	if err != nil {
		return err
	}
	// The hooks have run, and one whose secret values were in a blob could not run again.
	r.Revisions, r.Releases = nil, slices.Clone(r.Releases)
	for i := range r.Releases {
		r.Releases[i].Revisions = nil
	}
	if slices.ContainsFunc(r.Manifests, func(m record.Manifest) bool { return m.Redacted }) {
		r.Manifests = slices.DeleteFunc(slices.Clone(r.Manifests), func(m record.Manifest) bool { return m.ID.GroupKind() != kinds.Config })
	}
	return s.sweep(ctx, stored)
}

// Remove deletes the record, after DropHistory.
func (s *Set) Remove(ctx context.Context) error { return s.store.Remove(ctx, &s.record) }
