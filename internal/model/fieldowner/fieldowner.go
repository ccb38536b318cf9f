// Package fieldowner decides, from managedFields, which fields of an object are
// kdag's to write: what it leaves to controllers, and what it takes over from other tools.
package fieldowner

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"kdag.dev/kdag/internal/model/live"
)

// Manager is kdag's name as a field manager.
const Manager = "kdag"

func ours(e metav1.ManagedFieldsEntry) bool {
	return e.Manager == Manager && e.Operation == metav1.ManagedFieldsOperationApply && e.Subresource == ""
}

// Applied reports whether kdag has applied the object.
func Applied(current *live.Object) bool { return slices.ContainsFunc(current.ManagedFields, ours) }

// consoles are the managers of programs, other than kubectl, in which people edit by hand. A browser's is "Mozilla".
var consoles = []string{"k9s", "oc", "Mozilla", "dashboard", "headlamp"}

// unknownAuthor is the manager that the server makes up for an object with no managedFields.
const unknownAuthor = "before-first-apply"

// Manual reports whether a manager is a person at kubectl or a console, whose changes an apply reverts.
func Manual(manager string) bool {
	return manager == "kubectl" || strings.HasPrefix(manager, "kubectl-") || manager == unknownAuthor || slices.Contains(consoles, manager)
}

// Digest is a short hash.
func Digest(text []byte) string {
	sum := sha256.Sum256(text)
	return base64.RawURLEncoding.EncodeToString(sum[:12])
}

// A Fingerprint sums up kdag's part of a live object. It changes when anyone changes
// or removes a field that kdag owns, since the field then leaves kdag's entry.
type Fingerprint struct {
	UID        string `json:"uid,omitempty"`
	Generation int64  `json:"generation,omitempty"`
	Fields     string `json:"fields,omitempty"`
	Version    string `json:"resourceVersion,omitempty"`
}

// FingerprintOf reads the fingerprint of a live object.
func FingerprintOf(current *live.Object) Fingerprint {
	f := Fingerprint{UID: string(current.UID), Generation: current.Generation, Version: current.ResourceVersion}
	if i := slices.IndexFunc(current.ManagedFields, ours); i >= 0 && current.ManagedFields[i].FieldsV1 != nil {
		entry := current.ManagedFields[i]
		changed := cmp.Or(entry.Time, &metav1.Time{}) // an apply that changed no value leaves no time
		f.Fields = Digest(slices.Concat(entry.FieldsV1.GetRawBytes(), []byte(changed.UTC().String())))
	}
	return f
}

// Matches reports whether kdag's part of the object is as it was when the fingerprint was taken.
func (f Fingerprint) Matches(current *live.Object) bool {
	now := FingerprintOf(current)
	// An entry's time is in whole seconds. With no other writer, the version is exact.
	shared := len(current.ManagedFields) > 1
	return f.UID == now.UID && (f.Version == now.Version || shared && f.Fields != "" && f.Fields == now.Fields && f.Generation == now.Generation)
}

// Changed reports whether an apply changed an object. One with no field but its
// name, such as a bare Namespace, has no entry of kdag's, and nothing to change.
func Changed(before, after *live.Object) bool {
	return (Applied(before) || Applied(after)) && !FingerprintOf(before).Matches(after)
}

// Drifted is the reverse of Matches, less changes to fields that kdag does not own.
func (f Fingerprint) Drifted(current *live.Object) bool {
	now := FingerprintOf(current)
	return f.UID != now.UID || f.Fields != now.Fields
}

func fieldsOf(e metav1.ManagedFieldsEntry) *fieldpath.Set {
	set := &fieldpath.Set{}
	if e.FieldsV1 == nil || set.FromJSON(bytes.NewReader(e.FieldsV1.GetRawBytes())) != nil {
		return &fieldpath.Set{}
	}
	// A server-side apply of a Secret's stringData owns that, and not the keys of data that it became.
	if keys, ok := set.Children.Get(fieldpath.PathElement{FieldName: new("stringData")}); ok {
		for path := range keys.All() {
			set.Insert(append(fieldpath.MakePathOrDie("data"), path...))
		}
		return set.RecursiveDifference(fieldpath.NewSet(fieldpath.MakePathOrDie("stringData")))
	}
	return set
}

// Mentions reports whether some manager owns a field or a list item of that name.
func Mentions(current *live.Object, name string) bool {
	return slices.ContainsFunc(current.ManagedFields, func(e metav1.ManagedFieldsEntry) bool { return mentions(e, name) })
}

func mentions(e metav1.ManagedFieldsEntry, name string) bool {
	return e.FieldsV1 != nil && (bytes.Contains(e.FieldsV1.GetRawBytes(), []byte(`"f:`+name+`"`)) ||
		bytes.Contains(e.FieldsV1.GetRawBytes(), []byte(`\"`+name+`\"`)))
}

// Written reports whether kdag has written the object in any way.
func Written(current *live.Object) bool {
	return slices.ContainsFunc(current.ManagedFields, func(e metav1.ManagedFieldsEntry) bool { return e.Manager == Manager })
}

// SetOutsideKubernetes reports whether any manager but Kubernetes' own controllers owns a field or a list item of that name.
func SetOutsideKubernetes(current *live.Object, name string) bool {
	return slices.ContainsFunc(current.ManagedFields, func(e metav1.ManagedFieldsEntry) bool { return e.Manager != controllerManager && mentions(e, name) })
}

// OnlyOurs reports whether kdag alone owns the fields of that name, so that they go once it leaves them out.
func OnlyOurs(current *live.Object, name string) bool {
	owned := false
	for _, e := range current.ManagedFields {
		if e.Subresource != "status" && mentions(e, name) {
			owned = true
			if !ours(e) {
				return false
			}
		}
	}
	return owned
}
