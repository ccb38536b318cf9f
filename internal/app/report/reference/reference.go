// Package reference finds the line that causes an inferred edge. The planner gives such an edge
// the first line of its object, because finding the line of a field means parsing the object again.
package reference

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/rules"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// An Index holds the objects of a plan. It parses an object only when asked about one of its edges.
type Index map[object.ID]*referrer

// A referrer is an object, with the paths of its fields by their text once they are asked for.
type referrer struct {
	*object.Object
	paths map[string][][]string
}

// NewIndex indexes the steps that have an object.
func NewIndex(steps []planner.Step) Index {
	all := Index{}
	for _, s := range steps {
		if s.Object != nil {
			all[s.ID] = &referrer{Object: s.Object}
		}
	}
	return all
}

// SourceOf gives the field by which one end of an edge refers to the other, or else the edge's own source.
func (x Index) SourceOf(e planner.Edge) object.Source {
	from, to := x[e.From], x[e.To]
	if from == nil || to == nil || e.Source != from.Source || slices.Contains(declaredRules, e.Rule) {
		return e.Source
	}
	// In a delete, and for a webhook, it is the object waited for that holds the reference.
	for _, pair := range [][2]*referrer{{from, to}, {to, from}} {
		path := pair[0].pathTo(pair[1], e)
		if path == nil && e.Rule == rules.WebhookBackend {
			path = pair[0].pathToBackend()
		}
		if path != nil {
			return pair[0].SourceOf(path...)
		}
	}
	return e.Source
}

// declaredRules give their edges the place of the declaration.
var declaredRules = []string{rules.DependsOn, rules.Needs, "config", "change-rule", "wave", "order"}

// pathTo finds the field that ties an object to another. It is nil if there is none.
func (r *referrer) pathTo(other *referrer, e planner.Edge) []string {
	kind := other.ID.GroupKind()
	switch {
	case kind == kinds.Namespace && r.ID.Namespace == other.ID.Name:
		return []string{"metadata", "namespace"}
	case kind == kinds.CRD && r.ID.Kind == field.String(other.Object.Object, "spec", "names", "kind"):
		return []string{"kind"}
	case kind == kinds.APIService && e.Rule == rules.APIService:
		return []string{"apiVersion"}
	case e.Rule == rules.Admission:
		webhook, _, _ := strings.Cut(e.Reason, " ")
		return r.find(webhook, "webhooks")
	case kind == kinds.Certificate:
		return r.find(field.String(other.Object.Object, "spec", "secretName"), "secret")
	case kind == kinds.RoleBinding || kind == kinds.ClusterRoleBinding:
		for _, subject := range field.Maps(other.Object.Object, "subjects") {
			if path := r.find(field.String(subject, "name"), "serviceaccount"); path != nil {
				return path
			}
		}
		return nil
	case r.ID.GroupKind() == kinds.Service && kinds.IsWorkload(kind) && (e.Rule == "service-workload" || e.Rule == "selector"):
		return []string{"spec", "selector"}
	}
	if path := r.find(other.ID.Name, referringKeys[other.ID.Kind]...); path != nil {
		return path
	}
	return r.find(other.ID.Name, "issuerref", "paramref", "ownerreferences") // these can name any kind
}

// pathToBackend finds where a webhook configuration or an APIService names its Service,
// through which it needs the rest of its backend.
func (r *referrer) pathToBackend() []string {
	if r.ID.GroupKind() == kinds.APIService {
		return []string{"spec", "service"}
	}
	for i, webhook := range field.Maps(r.Object.Object, "webhooks") {
		if field.Map(webhook, "clientConfig", "service") != nil {
			return []string{"webhooks", strconv.Itoa(i), "clientConfig", "service"}
		}
	}
	return nil
}

// referringKeys has words of the keys that name an object of each kind, since a name alone is often shared.
var referringKeys = map[string][]string{
	"Secret": {"secret"}, "ConfigMap": {"configmap"}, "ServiceAccount": {"serviceaccount", "service-account"},
	"PersistentVolumeClaim": {"claimname"}, "PersistentVolume": {"volumename"}, "StorageClass": {"storageclass"},
	"PriorityClass": {"priorityclass"}, "RuntimeClass": {"runtimeclass"}, "Role": {"roleref"}, "ClusterRole": {"roleref"},
	"Service": {"servicename", "service/name"}, "ValidatingAdmissionPolicy": {"policyname"}, "MutatingAdmissionPolicy": {"policyname"},
}

// find gives the first field that holds name, and has one of the words in its last keys.
func (r *referrer) find(name string, words ...string) []string {
	if len(words) == 0 {
		return nil
	}
	if r.paths == nil {
		r.paths = map[string][][]string{}
		r.index(r.Object.Object, nil)
	}
	for _, path := range r.paths[name] {
		keys := strings.ToLower(strings.Join(path[max(0, len(path)-3):], "/"))
		if slices.ContainsFunc(words, func(word string) bool { return strings.Contains(keys, word) }) {
			return path
		}
	}
	return nil
}

func (r *referrer) index(value any, path []string) {
	switch value := value.(type) {
	case string:
		if namesAnObject(path) {
			r.paths[value] = append(r.paths[value], slices.Clone(path))
		}
	case []any:
		for i, item := range value {
			r.index(item, append(path, strconv.Itoa(i)))
		}
	case map[string]any:
		// Backwards, so that serviceAccountName comes before the serviceAccount that it replaced.
		for _, key := range slices.Backward(slices.Sorted(maps.Keys(value))) {
			if key != "openAPIV3Schema" { // large, and refers to nothing
				r.index(value[key], append(path, key))
			}
		}
	}
}

func namesAnObject(path []string) bool {
	key := strings.ToLower(path[len(path)-1])
	return strings.HasSuffix(key, "name") || key == "serviceaccount"
}
