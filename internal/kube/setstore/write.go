package setstore

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kdag.dev/kdag/internal/kube/apierr"
	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/record"
)

func (s Store) newSecret(namespace, name, label string) *corev1.Secret {
	return &corev1.Secret{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}, Type: secretType, Data: map[string][]byte{},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{label: s.Name.ID()}}}
}

// Save writes the record in the current format, unless someone else has written it since it was read.
func (s Store) Save(ctx context.Context, r *record.Record) error {
	oldParts := r.Location.Parts
	if err := s.save(ctx, r); err != nil {
		return fmt.Errorf("write the record of set %s: %w", s.Name, err)
	}
	oldParts = slices.DeleteFunc(slices.Clone(oldParts), func(name string) bool { return slices.Contains(r.Location.Parts, name) })
	return s.Sweep(ctx, Parts{s.Name.Namespace: oldParts})
}

func (s Store) save(ctx context.Context, r *record.Record) error {
	head, body, err := r.Encode(s.Name)
	if err != nil {
		return err
	}
	parent := s.newSecret(s.Name.Namespace, cmp.Or(r.Location.Secret, s.Name.Name), record.IDLabel)
	parent.Annotations, parent.ResourceVersion = r.Annotations(s.Name), r.Location.ResourceVersion
	if parent.Data["head"], err = json.Marshal(head); err != nil {
		return err
	}
	if len(head.Parts) == 0 {
		parent.Data["body"] = body
	} else if !slices.Equal(head.Parts, r.Location.Parts) {
		if err := s.writeParts(ctx, s.Name.Namespace, head.Parts, body); err != nil {
			return err
		}
	}
	stored, err := s.write(ctx, parent)
	// The write may have been sent twice, the first reply being lost.
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
		if now, secret, _ := s.secret(ctx, parent.Namespace, parent.Name); now != nil && bytes.Equal(secret.Data["head"], parent.Data["head"]) {
			stored, err = now, nil
		}
	}
	if err == nil {
		r.Location = record.Location{Secret: parent.Name, UID: stored.UID, ResourceVersion: stored.ResourceVersion, Parts: head.Parts}
	}
	return err
}

func (s Store) writeParts(ctx context.Context, namespace string, names []string, packed record.Packed) error {
	for i, chunk := range packed.Chunks() {
		part := s.newSecret(namespace, names[i], record.PartLabel)
		part.Data["body"] = chunk
		_, err := s.write(ctx, part)
		if apierrors.IsAlreadyExists(err) {
			err = s.repairPart(ctx, part)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// repairPart rewrites a part that an earlier run left, if it has been damaged since.
func (s Store) repairPart(ctx context.Context, part *corev1.Secret) error {
	_, have, err := s.secret(ctx, part.Namespace, part.Name)
	switch {
	case err != nil:
		return err
	case have == nil:
	case have.Labels[record.PartLabel] != s.Name.ID():
		return fmt.Errorf("secret %s/%s exists, and is not the set's", part.Namespace, part.Name)
	case bytes.Equal(have.Data["body"], part.Data["body"]):
		return nil
	default:
		part.ResourceVersion = have.ResourceVersion
	}
	_, err = s.write(ctx, part)
	return err
}

func (s Store) write(ctx context.Context, secret *corev1.Secret) (*live.Object, error) {
	return put(ctx, s.Client, client.Secrets.At(secret.Namespace, secret.Name), secret, secret.ResourceVersion != "")
}

// settlingTries bounds the wait for a webhook or a quota in the way of the set's own objects.
const settlingTries = 5

// put creates or updates one of the set's own objects.
func put(ctx context.Context, api client.API, ref client.Ref, object metav1.Object, exists bool) (*live.Object, error) {
	body, err := json.Marshal(object)
	if err != nil {
		return nil, err
	}
	write := api.Create
	if exists {
		write = api.Update
	}
	var backoff client.Backoff
	for try := 1; ; try++ {
		stored, err := write(ctx, ref, client.Write{Body: body})
		lostRace := apierrors.IsConflict(err) && !strings.Contains(err.Error(), "resourcequotas")
		if !apierr.TemporaryRefusal(err) || lostRace || try == settlingTries || backoff.Wait(ctx, err) != nil {
			return stored, err
		}
	}
}

// Remove deletes the record, and the parts in its namespace. The record must name no blob.
func (s Store) Remove(ctx context.Context, r *record.Record) error {
	if r.Exists() {
		if _, err := s.Client.Delete(ctx, client.Secrets.At(s.Name.Namespace, r.Location.Secret), metav1.Preconditions{UID: &r.Location.UID}); err != nil {
			return fmt.Errorf("remove the record of set %s: %w", s.Name, err)
		}
	}
	left, err := s.ListParts(ctx, []string{s.Name.Namespace}, Parts{s.Name.Namespace: r.Location.Parts})
	return cmp.Or(err, s.Sweep(ctx, left))
}
