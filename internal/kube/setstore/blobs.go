package setstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kdag.dev/kdag/internal/kube/apierr"
	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/object"
)

// Parts names Secrets that hold a part of a body or of a blob, by namespace.
type Parts map[string][]string

// PartsOf returns the parts that a record refers to.
func (s Store) PartsOf(r *record.Record) Parts {
	parts := Parts{s.Name.Namespace: slices.Clone(r.Location.Parts)}
	for _, b := range r.Blobs() {
		parts[b.Namespace] = append(parts[b.Namespace], s.Name.PartNames(b.SHA256, b.Parts)...)
	}
	return parts
}

// Without returns the parts that are not among others.
func (p Parts) Without(others Parts) Parts {
	rest := Parts{}
	for namespace, names := range p {
		for _, name := range names {
			if !slices.Contains(others[namespace], name) {
				rest[namespace] = append(rest[namespace], name)
			}
		}
	}
	return rest
}

// ListParts finds the set's parts in some namespaces. In one that the user may not list, it gives those presumed.
func (s Store) ListParts(ctx context.Context, namespaces []string, presumed Parts) (Parts, error) {
	var mu sync.Mutex
	found := Parts{}
	err := client.TryInParallel(namespaces, func(namespace string) error {
		secrets, err := s.Client.List(ctx, client.Query{Resource: client.Secrets, Namespace: namespace, Labels: record.PartLabel + "=" + s.Name.ID()})
		mu.Lock()
		defer mu.Unlock()
		if apierrors.IsForbidden(err) {
			found[namespace] = presumed[namespace]
			return nil
		}
		for _, secret := range secrets {
			// A replicator may have copied a part, label and all, under another name.
			if strings.HasPrefix(secret.Name, s.Name.PartPrefix()) {
				found[namespace] = append(found[namespace], secret.Name)
			}
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("list the parts of the record of set %s: %w", s.Name, err)
	}
	return found, nil
}

// Sweep deletes parts, and leaves those that the user may not delete.
func (s Store) Sweep(ctx context.Context, parts Parts) error {
	var refs []client.Ref
	for namespace, names := range parts {
		for _, name := range names {
			refs = append(refs, client.Secrets.At(namespace, name))
		}
	}
	return client.TryInParallel(refs, func(ref client.Ref) error {
		if _, err := s.Client.Delete(ctx, ref, metav1.Preconditions{}); err != nil && !apierr.MissingRights(err) {
			return fmt.Errorf("remove an old part of the record of set %s: %w", s.Name, err)
		}
		return nil
	})
}

// WriteBlob stores a blob.
func (s Store) WriteBlob(ctx context.Context, b record.PackedBlob) error {
	return s.writeParts(ctx, b.Namespace, s.Name.PartNames(b.SHA256, b.Parts), b.Packed)
}

// ReadBlobs returns the objects of some of a record's blobs, with those that hold
// secret values laid over the rest. A blob in the record's own namespace that is
// missing or damaged is an error. One that is missing elsewhere is skipped: that namespace may
// have gone, or be closed to this user.
func (s Store) ReadBlobs(ctx context.Context, r *record.Record, blobs []record.Blob) ([]record.Manifest, error) {
	contents, err := s.readEach(ctx, r, blobs)
	return record.Join(blobs, contents), err
}

// ErrFirstBlob says that a revision's list of objects is closed to this user.
var ErrFirstBlob = errors.New("you may not read the Secret that lists its objects")

// ReadRevision is ReadBlobs for all of a stored revision. Its other blobs alone would pass for a smaller input.
func (s Store) ReadRevision(ctx context.Context, r *record.Record, revision *record.Revision) ([]record.Manifest, error) {
	contents, err := s.readEach(ctx, r, revision.Blobs)
	if err == nil && len(contents[0]) == 0 {
		return nil, fmt.Errorf("revision %d of set %s: %w", revision.Number, s.Name, ErrFirstBlob)
	}
	return record.Join(revision.Blobs, contents), err
}

func (s Store) readEach(ctx context.Context, r *record.Record, blobs []record.Blob) ([][]record.Manifest, error) {
	contents, errs := make([][]record.Manifest, len(blobs)), make([]error, len(blobs))
	client.InParallel(blobs, func(i int, b record.Blob) { contents[i], errs[i] = readBlob(ctx, s, r, b, b.Unpack) })
	return contents, cmp.Or(errs...)
}

// readBlob returns the zero value for a blob that is closed to this user, or has gone with its namespace.
func readBlob[T any](ctx context.Context, s Store, r *record.Record, b record.Blob, unpack func(record.Packed) (T, error)) (content T, err error) {
	if b.Refused {
		return content, nil
	}
	names := s.Name.PartNames(b.SHA256, b.Parts)
	packed, err := s.readParts(ctx, b.Namespace, names)
	switch {
	case apierrors.IsForbidden(err), errors.Is(err, errMissing) && b.Namespace != s.Name.Namespace:
		return content, nil
	case errors.Is(err, errMissing):
		return content, damaged(s.Name, r.Location.Secret, err)
	case err != nil:
		return content, err
	}
	unpacked, err := unpack(packed)
	if err != nil {
		return content, damaged(s.Name, r.Location.Secret, fmt.Errorf("its part %s/%s: %w", b.Namespace, names[0], err))
	}
	return unpacked, nil
}

// ReadRelease returns a release as a revision stored it, or nil if its blob cannot be had.
func (s Store) ReadRelease(ctx context.Context, r *record.Record, revision *record.Revision, own record.Blob) (*object.Release, error) {
	release, err := readBlob(ctx, s, r, own, own.UnpackRelease)
	if release == nil || !record.HasTemplatesElsewhere(release) {
		return release, err
	}
	blobs := slices.DeleteFunc(slices.Clone(revision.Blobs), func(b record.Blob) bool { return b != own && !b.Secret })
	objects, err := s.ReadBlobs(ctx, r, blobs)
	if err != nil || len(objects) == 0 {
		return nil, err
	}
	// With a template missing, its objects would seem to have left the release.
	if record.HasTemplatesElsewhere(objects[0].Release.To) {
		objects[0].Release.To.Templates = nil
	}
	return objects[0].Release.To, nil
}

// ReadReleaseRevision returns the objects of a stored revision of a release. It returns none if the release's own blob cannot be had:
// the others alone would pass for a smaller release.
func (s Store) ReadReleaseRevision(ctx context.Context, r *record.Record, revision record.ReleaseRevision) ([]record.Manifest, error) {
	contents, err := s.readEach(ctx, r, revision.Blobs)
	if err != nil || len(contents) == 0 || len(contents[0]) == 0 {
		return nil, err
	}
	return record.Join(revision.Blobs, contents), nil
}
