// Package pods finds the pod templates in an object, and what they refer to.
package pods

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/object"
)

// A Template describes pods that an object will have made.
type Template struct {
	Metadata, Spec map[string]any
	// Partial is set in a custom resource, whose operator adds labels of its own.
	Partial bool
}

// Templates finds an object's pod templates. In a custom resource they are
// known by shape: a mapping with a list of containers.
func Templates(obj *object.Object) []Template {
	kind := obj.ID.GroupKind()
	custom := !kinds.BuiltIn(kind)
	// A cluster-scoped object makes no pods itself: it lends its template to others.
	if !kinds.IsWorkload(kind) && !custom || obj.ID.Namespace == "" {
		return nil
	}
	var found []Template
	var visit func(value any, metadata map[string]any)
	visit = func(value any, metadata map[string]any) {
		switch value := value.(type) {
		case []any:
			for _, item := range value {
				visit(item, nil)
			}
		case map[string]any:
			if len(field.Maps(value, "containers")) > 0 {
				found = append(found, Template{metadata, value, custom})
				return
			}
			for _, key := range slices.Sorted(maps.Keys(value)) {
				visit(value[key], field.Map(value, "metadata"))
			}
		}
	}
	visit(obj.Object["spec"], field.Map(obj.Object, "metadata"))
	return found
}

// Labels returns the pods' labels.
func (t Template) Labels() map[string]string { return field.StringMap(t.Metadata, "labels") }

// Selected reports whether a Service's selector matches the pods of any of some templates. An empty selector matches none.
func Selected(templates []Template, selector map[string]string) bool {
	return len(selector) > 0 && slices.ContainsFunc(templates, func(t Template) bool {
		return labels.ValidatedSetSelector(selector).Matches(labels.Set(t.Labels()))
	})
}

// Account returns the name of the pods' ServiceAccount.
func (t Template) Account() string {
	return cmp.Or(field.String(t.Spec, "serviceAccountName"), field.String(t.Spec, "serviceAccount"), "default")
}

// Foundational reports whether other pods may be unable to run without these,
// as with a network plugin.
func (t Template) Foundational() bool {
	return field.Bool(t.Spec, "hostNetwork") || field.String(t.Spec, "priorityClassName") == "system-node-critical"
}

// Pod returns a pod as the template's controller would send it, less its name.
// It shares memory with the template.
func (t Template) Pod(namespace string) map[string]any {
	metadata := map[string]any{"namespace": namespace}
	for _, key := range []string{"labels", "annotations"} {
		if values := field.Map(t.Metadata, key); values != nil {
			metadata[key] = values
		}
	}
	return map[string]any{"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": t.Spec}
}
