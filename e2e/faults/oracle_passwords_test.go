package faults_test

import (
	"encoding/base64"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kdag.dev/kdag/e2e/faults/sequence"
	"kdag.dev/kdag/internal/model/field"
)

// valueOf gives one value of a Secret. It is empty if the Secret is nil, or lacks the key.
func valueOf(secret *unstructured.Unstructured, key string) string {
	if secret == nil {
		return ""
	}
	value, _ := base64.StdEncoding.DecodeString(field.String(secret.Object, "data", key)) // the server has checked it
	return string(value)
}

// changedPasswords lists the Secrets whose password has changed, although --rerender did not name their release.
func (a attempt) changedPasswords() (wrong []string) {
	for id, old := range a.before {
		o, now := a.catalog[id.Name], a.after[id]
		if !o.HasPassword() || !a.before.lasts(id) || now == nil || o.Release == a.Rerender {
			continue
		}
		// Of two applies, the first may prune a Secret, and the second make a new one.
		isNew := now.GetUID() != old.GetUID() && len(a.inputs) > 1 && slices.ContainsFunc(a.inputs, func(in *sequence.Input) bool { return !in.Has(id) })
		if !isNew && valueOf(old, "password") != valueOf(now, "password") {
			wrong = append(wrong, "the password in "+id.Short()+" has changed")
		}
	}
	return wrong
}

// notRerendered lists the Secrets that have kept their password, although --rerender named their release.
func (a attempt) notRerendered(in *sequence.Input) (wrong []string) {
	for _, o := range in.Objects {
		if o.HasPassword() && o.Release == a.Rerender && o.Hook == "" && !o.CreateOnly &&
			valueOf(a.before[o.ID], "password") == valueOf(a.after[o.ID], "password") {
			wrong = append(wrong, "the password in "+o.ID.Short()+" was not generated again")
		}
	}
	return wrong
}

// leaks lists the Secrets of which the output has a password, present or past. Each has 20 characters, so none is there by chance.
func (o *oracle) leaks(a attempt, output string) (wrong []string) {
	for _, s := range []snapshot{a.before, a.after} {
		for id, live := range s {
			if password := valueOf(live, "password"); password != "" {
				o.passwords[password] = id
			}
		}
	}
	for password, id := range o.passwords {
		if strings.Contains(output, password) || strings.Contains(output, base64.RawStdEncoding.EncodeToString([]byte(password))) {
			wrong = append(wrong, "the output shows a password of "+id.Short())
		}
	}
	return wrong
}
