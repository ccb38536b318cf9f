// Package payload turns a manifest into what is sent in a server-side apply.
// Nothing here changes its argument: results share whatever they leave alone.
package payload

import (
	"encoding/base64"
	"fmt"
	"maps"

	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/object"
)

// placeholderCA is a newline in base64. A CRD that has it is never Established.
const placeholderCA = "Cg=="

const lastApplied = "kubectl.kubernetes.io/last-applied-configuration"

var serverSet = []string{"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp",
	"deletionGracePeriodSeconds", "managedFields", "selfLink"}

// Of prepares an object. The schema, which is asked for only if the object
// has a null, is that of its version in its CRD, or nil if that is not known.
func Of(obj *object.Object, schema func() map[string]any) map[string]any {
	kind := obj.ID.GroupKind()
	body := maps.Clone(obj.Object)
	delete(body, "status")
	metadata := maps.Clone(field.Map(withoutNulls(map[string]any{"metadata": body["metadata"]}), "metadata"))
	for _, name := range serverSet {
		delete(metadata, name)
	}
	// To own an empty map is to lose it to the first who adds a key, which would look like drift.
	for _, name := range []string{"labels", "annotations"} {
		if len(field.Map(metadata, name)) == 0 {
			delete(metadata, name)
		}
	}
	body["metadata"] = metadata
	// An export's copy of itself would be stale at once, and for a Secret holds the values.
	body = Without(body, "metadata", "annotations", lastApplied)

	switch {
	case !hasNull(body):
	case kinds.BuiltIn(kind):
		body = withoutNulls(body)
	default:
		body, _ = withoutForbiddenNulls(body, schema()).(map[string]any)
	}
	if hasKeyedLists(kind) {
		unique, _ := lastWins(body, nil, func(Repeat) {})
		body, _ = unique.(map[string]any)
	}
	// A CRD's schema holds users' JSON, and so may the parameters of a device claim.
	if kinds.BuiltIn(kind) && kind != kinds.CRD && kind.Group != "resource.k8s.io" && body["spec"] != nil {
		body["spec"], _ = withoutEmpties(body["spec"])
	}
	switch {
	case kind == kinds.Secret:
		encodeStringData(body)
	case kind == kinds.ClusterRole && body["aggregationRule"] != nil:
		delete(body, "rules")
	case kinds.IsWebhooks(kind) && body["webhooks"] != nil:
		var hooks []any
		seen := map[string]int{}
		for _, hook := range field.Maps(body, "webhooks") {
			// v1beta1 allows two webhooks of one name, and a server-side apply does not.
			name := field.String(hook, "name")
			seen[name]++
			if seen[name] > 1 && obj.GroupVersionKind().Version == "v1beta1" {
				hook = With(hook, fmt.Sprintf("%d.%s", seen[name], name), "name")
			}
			hooks = append(hooks, withoutPlaceholderCA(hook, "clientConfig", "caBundle"))
		}
		body["webhooks"] = hooks
	case kind == kinds.CRD:
		body = withoutPlaceholderCA(body, "spec", "conversion", "webhook", "clientConfig", "caBundle")
	case kind == kinds.APIService:
		body = withoutPlaceholderCA(body, "spec", "caBundle")
	}
	return body
}

// encodeStringData lets kdag own each key. Of stringData the server keeps no
// record, so a key dropped from it would stay for good.
func encodeStringData(secret map[string]any) {
	for key, value := range field.StringMap(secret, "stringData") {
		secret["data"] = With(field.Map(secret, "data"), base64.StdEncoding.EncodeToString([]byte(value)), key)
	}
	delete(secret, "stringData")
}

func withoutPlaceholderCA(obj map[string]any, path ...string) map[string]any {
	if field.String(obj, path...) == placeholderCA {
		return Without(obj, path...)
	}
	return obj
}

// With returns object with a value set.
func With(obj map[string]any, value any, path ...string) map[string]any {
	changed := make(map[string]any, len(obj)+1)
	maps.Copy(changed, obj)
	changed[path[0]] = value
	if len(path) > 1 {
		changed[path[0]] = With(field.Map(obj, path[0]), value, path[1:]...)
	}
	return changed
}

// Without returns object with a field removed.
func Without(obj map[string]any, path ...string) map[string]any {
	last := len(path) - 1
	parent := obj
	if last > 0 {
		parent = field.Map(obj, path[:last]...)
	}
	if _, present := parent[path[last]]; !present {
		return obj
	}
	parent = maps.Clone(parent)
	delete(parent, path[last])
	if last == 0 {
		return parent
	}
	return With(obj, parent, path[:last]...)
}

// Identity returns an object's kind and metadata alone.
func Identity(obj map[string]any) map[string]any {
	bare := map[string]any{"apiVersion": obj["apiVersion"], "kind": obj["kind"], "metadata": obj["metadata"]}
	return Without(bare, "metadata", "annotations", lastApplied)
}
