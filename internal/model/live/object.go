// Package live holds what kdag has read from a cluster, as plain data.
package live

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/object"
)

// An Object is an object as the server has it. It is shared, and must not be changed.
type Object struct {
	metav1.PartialObjectMetadata
	// Content is nil where only the metadata was read. It has no managedFields.
	Content *unstructured.Unstructured `json:"-"`
}

// ID gives the object's identity.
func (o *Object) ID() object.ID {
	return object.ID{Group: o.GroupVersionKind().Group, Kind: o.Kind, Namespace: o.Namespace, Name: o.Name}
}

// Terminating reports whether the object, which may be nil, is being deleted.
func (o *Object) Terminating() bool { return o != nil && o.DeletionTimestamp != nil }

// SameMarks reports whether two states, either of which may be nil, are of one
// object, with the same labels, annotations and owners.
func (o *Object) SameMarks(other *Object) bool {
	sameOwner := func(a, b metav1.OwnerReference) bool { return a.UID == b.UID }
	return o != nil && other != nil && o.UID == other.UID && maps.Equal(o.Labels, other.Labels) && maps.Equal(o.Annotations, other.Annotations) &&
		slices.EqualFunc(o.OwnerReferences, other.OwnerReferences, sameOwner)
}

// As converts an object that was read whole to its Go type.
func As[T any](o *Object) (*T, error) {
	typed := new(T)
	return typed, runtime.DefaultUnstructuredConverter.FromUnstructured(o.Content.Object, typed)
}

// Manifest returns the object in the form of a manifest: whole if it was read
// whole, and otherwise its name, labels and annotations.
func (o *Object) Manifest() *object.Object {
	obj := &object.Object{ID: o.ID()}
	if o.Content != nil {
		obj.Unstructured = *o.Content
		return obj
	}
	obj.SetGroupVersionKind(o.GroupVersionKind())
	obj.SetName(o.Name)
	obj.SetNamespace(o.Namespace)
	obj.SetLabels(o.Labels)
	obj.SetAnnotations(o.Annotations)
	return obj
}

// Ended reports whether a pod or a Job that was read whole will start no more containers.
func (o *Object) Ended() bool {
	if o.Content == nil {
		return false
	}
	phase := field.String(o.Content.Object, "status", "phase")
	return phase == "Succeeded" || phase == "Failed" || o.Holds("Complete") || o.Holds("Failed")
}

// Holds reports whether an object that was read whole has a condition that is True.
func (o *Object) Holds(condition string) bool {
	return o.Content != nil && slices.ContainsFunc(field.Maps(o.Content.Object, "status", "conditions"), func(c map[string]any) bool {
		return field.String(c, "type") == condition && field.String(c, "status") == "True"
	})
}

// withContent returns a copy with older content, whose labels and annotations are brought up to date.
func (o *Object) withContent(older *unstructured.Unstructured) *Object {
	content := &unstructured.Unstructured{Object: maps.Clone(older.Object)}
	content.Object["metadata"] = maps.Clone(field.Map(older.Object, "metadata"))
	content.SetLabels(o.Labels)
	content.SetAnnotations(o.Annotations)
	return &Object{o.PartialObjectMetadata, content}
}
