// Package setstore keeps the record, the blobs and the lock of a named set in the cluster.
package setstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/record"
)

const secretType = "kdag.dev/set" //nolint:gosec // a type, and no credential

// A Store reads and writes one set's record.
type Store struct {
	Client client.API
	Name   record.Name
}

var errMissing = errors.New("is missing")

// secret returns nil if there is none.
func (s Store) secret(ctx context.Context, namespace, name string) (*live.Object, *corev1.Secret, error) {
	object, err := s.Client.Get(ctx, client.Secrets.At(namespace, name), client.Whole)
	if err != nil {
		return nil, nil, fmt.Errorf("read the record of set %s: %w", s.Name, err)
	}
	if object == nil {
		return nil, nil, nil
	}
	secret, err := live.As[corev1.Secret](object)
	return object, secret, err
}

// Load reads the record. That of a new set is empty; one that cannot be read is an error.
func (s Store) Load(ctx context.Context) (*record.Record, error) {
	r, err := s.load(ctx)
	// A writer may have moved on to new parts between our reads.
	if errors.Is(err, errMissing) {
		r, err = s.load(ctx)
	}
	return r, err
}

func (s Store) load(ctx context.Context) (*record.Record, error) {
	name, parent, err := s.findHead(ctx)
	if err != nil || parent == nil {
		return &record.Record{Location: record.Location{Secret: name}}, err
	}
	head, format, err := decodeHead(s.Name, parent)
	if err != nil {
		return nil, err
	}
	packed := record.Packed(parent.Data["body"])
	if len(head.Parts) > 0 {
		packed, err = s.readParts(ctx, s.Name.Namespace, head.Parts)
		if errors.Is(err, errMissing) {
			return nil, damaged(s.Name, name, err)
		} else if err != nil {
			return nil, err
		}
	}
	body, err := head.DecodeBody(packed)
	if err != nil {
		return nil, damaged(s.Name, name, err)
	}
	body.Migrate(format)
	return &record.Record{Head: head.Head, Body: body,
		Location: record.Location{Secret: name, UID: parent.UID, ResourceVersion: parent.ResourceVersion, Parts: head.Parts}}, nil
}

// findHead returns the Secret with the head, or for a new set only the name that is free for it.
func (s Store) findHead(ctx context.Context) (name string, head *corev1.Secret, err error) {
	for _, candidate := range []string{s.Name.Name, s.Name.FallbackSecret()} {
		object, secret, err := s.secret(ctx, s.Name.Namespace, candidate)
		switch {
		case apierrors.IsForbidden(err) && name != "": // rights may be for one name only
		case err != nil:
			return "", nil, err
		case secret == nil:
			name = cmp.Or(name, candidate)
		case isHead(secret) && record.NameOf(object) == s.Name:
			return candidate, secret, nil
		}
	}
	if name == "" {
		return "", nil, fmt.Errorf("the Secrets %s and %s both exist, and neither is the record of set %s: give the set another name",
			s.Name.Name, s.Name.FallbackSecret(), s.Name)
	}
	return name, nil, nil
}

func isHead(secret *corev1.Secret) bool {
	_, marked := secret.Annotations[record.FormatAnnotation]
	return (marked || secret.Type == secretType) && secret.Labels[record.PartLabel] == ""
}

func (s Store) readParts(ctx context.Context, namespace string, names []string) (packed record.Packed, err error) {
	for _, name := range names {
		_, part, err := s.secret(ctx, namespace, name)
		if err != nil {
			return nil, err
		}
		if part == nil {
			return nil, fmt.Errorf("its part %s %w", name, errMissing)
		}
		packed = append(packed, part.Data["body"]...)
	}
	return packed, nil
}

func decodeHead(name record.Name, parent *corev1.Secret) (record.StoredHead, int, error) {
	head, format, err := record.DecodeHead(parent.Annotations[record.FormatAnnotation], parent.Data["head"])
	if _, future := errors.AsType[*record.FutureFormatError](err); future {
		return head, 0, fmt.Errorf("the record of set %s %w", name, err)
	}
	if err != nil {
		return head, 0, damaged(name, parent.Name, err)
	}
	return head, format, nil
}

func damaged(name record.Name, secret string, cause error) error {
	return fmt.Errorf("the record of set %s is damaged (%w). Restore Secret %s/%s, with its parts, from a backup; or delete that Secret and apply the last "+
		"input again, which rebuilds the record and prunes nothing", name, cause, name.Namespace, secret)
}

// Changed reports whether another run has written the record since it was loaded.
func (s Store) Changed(ctx context.Context, r *record.Record) (bool, error) {
	if !r.Exists() {
		name, head, err := s.findHead(ctx)
		return head != nil || name != r.Location.Secret, err
	}
	parent, err := s.Client.Get(ctx, client.Secrets.At(s.Name.Namespace, r.Location.Secret), client.Metadata)
	return parent == nil || parent.ResourceVersion != r.Location.ResourceVersion, err
}

// A Summary is one line of a list of sets.
type Summary struct {
	Name record.Name
	record.Head
	Members int
	// Err says why the record cannot be read.
	Err error
}

// List finds the sets in a namespace, or in all if that is empty.
func List(ctx context.Context, api client.API, namespace string) ([]Summary, error) {
	q := client.Query{Resource: client.Secrets, Namespace: namespace, Labels: record.IDLabel, Fields: "type=" + secretType, Depth: client.Whole}
	parents, err := api.List(ctx, q)
	if err != nil {
		return nil, err
	}
	var sets []Summary
	for _, object := range parents {
		parent, err := live.As[corev1.Secret](object)
		if err != nil {
			return nil, err
		}
		name := record.NameOf(object)
		head, _, err := decodeHead(name, parent)
		sets = append(sets, Summary{name, head.Head, head.Members, err})
	}
	slices.SortFunc(sets, func(a, b Summary) int { return strings.Compare(a.Name.String(), b.Name.String()) })
	return sets, nil
}
