package fieldowner

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
)

// respells reports whether a live value is what becomes of a manifest's when a controller reads it into its Go type and writes it back.
// That turns 2048Mi into 2Gi and 1h into 1h0m0s, and adds empty fields.
func respells(now, written any) bool {
	switch written := written.(type) {
	case map[string]any:
		fields, isMap := now.(map[string]any)
		for name, value := range fields {
			if _, given := written[name]; !given && !isZero(value) {
				return false
			}
		}
		for name, value := range written {
			if _, kept := fields[name]; kept && !respells(fields[name], value) || !kept && !isZero(value) {
				return false
			}
		}
		return isMap
	case []any:
		items, isList := now.([]any)
		return isList && slices.EqualFunc(items, written, respells)
	}
	// Only the canonical form counts. 1.10 and 1.1 are one amount, and two versions.
	text := fmt.Sprint(written)
	if amount, err := resource.ParseQuantity(text); err == nil && now == amount.String() {
		return true
	}
	if span, err := time.ParseDuration(text); err == nil && now == span.String() {
		return true
	}
	return now == written
}

func isZero(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return !slices.ContainsFunc(slices.Collect(maps.Values(value)), func(item any) bool { return !isZero(item) })
	case []any:
		return len(value) == 0
	}
	return value == nil || reflect.ValueOf(value).IsZero()
}

// isRespelled reports a field that a controller's update holds with the value that a manifest gives it.
//
// That is a field of a custom resource, or a Service's selector. The server keeps one owner for a whole selector, so a
// controller that adds a label to it, as Argo Rollouts does, owns the manifest's labels too.
func isRespelled(current *live.Object, owner metav1.ManagedFieldsEntry, path fieldpath.Path, manifest map[string]any) bool {
	if !mayBeRespelled(current) || owner.Operation != metav1.ManagedFieldsOperationUpdate || Manual(owner.Manager) {
		return false
	}
	written, given := lookUp(manifest, path)
	now, _ := lookUp(current.Content.Object, path)
	if current.ID().GroupKind() == kinds.Service {
		return given && path.String() == ".spec.selector" && hasLabels(now, written)
	}
	return given && respells(now, written)
}

func mayBeRespelled(current *live.Object) bool {
	kind := current.ID().GroupKind()
	return current.Content != nil && (kind == kinds.Service || !kinds.BuiltIn(kind))
}

func hasLabels(selector, wanted any) bool {
	all, _ := selector.(map[string]any)
	some, _ := wanted.(map[string]any)
	for name, value := range some {
		if !reflect.DeepEqual(all[name], value) {
			return false
		}
	}
	return len(some) > 0
}

// WithLiveSpelling returns a body in which each value that a controller has only respelled is spelled as it is now. So the apply meets no conflict over it.
func WithLiveSpelling(body map[string]any, current *live.Object) map[string]any {
	if !mayBeRespelled(current) {
		return body
	}
	original := body
	for _, owner := range current.ManagedFields {
		if ours(owner) || owner.Subresource != "" {
			continue
		}
		for path := range fieldsOf(owner).Leaves().All() {
			if isRespelled(current, owner, path, original) {
				body = graft(remove(body, path), current.Content.Object, path).(map[string]any)
			}
		}
	}
	return body
}
