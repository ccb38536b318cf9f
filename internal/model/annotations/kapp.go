package annotations

import (
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/object"
)

// A ChangeRule orders an object's apply or delete against those of a group.
type ChangeRule struct {
	Delete      bool // the object's delete, not its apply
	Before      bool
	GroupDelete bool // the group's deletes, not its applies
	Group       string
	Annotation  string
}

// ParseChangeRule reads "(upsert|delete) (before|after) (upserting|deleting) GROUP".
func ParseChangeRule(text string) (ChangeRule, error) {
	words := strings.Fields(text)
	if len(words) != 4 || words[0] != "upsert" && words[0] != "delete" ||
		words[1] != "before" && words[1] != "after" || words[2] != "upserting" && words[2] != "deleting" {
		return ChangeRule{}, errors.New("write (upsert|delete) (before|after) (upserting|deleting) GROUP")
	}
	return ChangeRule{Delete: words[0] == "delete", Before: words[1] == "before", GroupDelete: words[2] == "deleting", Group: words[3]}, nil
}

func readKapp(r *reader) {
	family := func(name string) []string {
		return r.keys(func(key string) bool { return key == name || strings.HasPrefix(key, name+".") })
	}
	for _, key := range family("kapp.k14s.io/change-group") {
		if len(strings.Fields(r.annotations[key])) != 1 {
			r.fault(key, "%q is not a group name", r.annotations[key])
			continue
		}
		r.Groups = append(r.Groups, expand(r.object, strings.TrimSpace(r.annotations[key])))
	}
	for _, key := range family("kapp.k14s.io/change-rule") {
		rule, err := ParseChangeRule(r.annotations[key])
		switch {
		case err != nil:
			r.fault(key, "%q does not parse: %v", r.annotations[key], err)
		case rule.Delete == rule.GroupDelete:
			rule.Group, rule.Annotation = expand(r.object, rule.Group), key
			r.Rules = append(r.Rules, rule)
		case rule.Delete == rule.Before: // the other two mixed forms always hold
			r.refuse(key, "kdag does not honour %q: it prunes only after everything is applied", r.annotations[key])
		}
	}
	r.Exists = r.has("kapp.k14s.io/exists")
	r.Skip = r.Skip || r.has("kapp.k14s.io/noop")
	// The mark outlasts the manifest, for an object that the set once wrote.
	for _, key := range []string{"kapp.k14s.io/exists", "kapp.k14s.io/noop"} {
		if r.has(key) {
			r.keep(markOf(key, ""))
		}
	}
	r.NoWait = r.has("kapp.k14s.io/disable-wait")
	r.keepIf("kapp.k14s.io/delete-strategy", "orphan")
	const strategy = "kapp.k14s.io/update-strategy"
	r.Replace = r.Replace || r.is(strategy, "fallback-on-replace") || r.is(strategy, "always-replace")
	r.CreateOnly = r.CreateOnly || r.is(strategy, "skip")
	if r.is(strategy, "always-replace") {
		r.warn(strategy, "kdag replaces the object only when a field is immutable")
	}
	r.unhonoured("kapp.k14s.io/versioned")
}

// expand fills in kapp's placeholders.
func expand(obj *object.Object, name string) string {
	if !strings.Contains(name, "{") {
		return name
	}
	id := obj.ID
	return strings.NewReplacer("{api-group}", id.Group, "{kind}", id.Kind, "{name}", id.Name, "{namespace}", id.Namespace,
		"{crd-group}", field.String(obj.Object, "spec", "group"), "{crd-kind}", field.String(obj.Object, "spec", "names", "kind")).Replace(name)
}

// builtInGroupPrefix starts the name of each group that kapp defines itself.
const builtInGroupPrefix = "change-groups.kapp.k14s.io/"

var builtInGroups = map[string][]schema.GroupKind{
	"crds":                        {kinds.CRD},
	"crds-{crd-group}-{crd-kind}": {kinds.CRD},
	"namespaces":                  {kinds.Namespace},
	"namespaces-{name}":           {kinds.Namespace},
	"storage-class":               {kinds.StorageClass},
	"storage":                     {kinds.PVC, kinds.PV},
	"rbac-roles":                  {kinds.Role, kinds.ClusterRole},
	"rbac-role-bindings":          {kinds.RoleBinding, kinds.ClusterRoleBinding},
	"rbac":                        {kinds.Role, kinds.ClusterRole, kinds.RoleBinding, kinds.ClusterRoleBinding},
	"serviceaccount":              {kinds.ServiceAccount},
	"pod-related": {kinds.ConfigMap, kinds.Secret, kinds.ServiceAccount, kinds.ResourceQuota, kinds.LimitRange,
		kinds.DisruptionBudget, kinds.PriorityClass, kinds.RuntimeClass, kinds.NetworkPolicy},
}

// BuiltInGroups returns the groups that kapp puts an object in by its kind.
func BuiltInGroups(obj *object.Object) []string {
	var groups []string
	for name, members := range builtInGroups {
		if slices.Contains(members, obj.ID.GroupKind()) {
			groups = append(groups, builtInGroupPrefix+expand(obj, name))
		}
	}
	return groups
}

// IsReference reports whether an object only points at one that something else makes, so that it may lack required fields.
func IsReference(o *object.Object) bool {
	return o.HasAnnotation("kapp.k14s.io/exists") || o.HasAnnotation("kapp.k14s.io/noop")
}
