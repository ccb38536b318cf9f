package planner

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/object"
)

// access is the input's RBAC, indexed.
type access struct {
	// bindings are by ServiceAccount. One with no name stands for all in its namespace.
	bindings map[object.ID][]*node
	// byNamespace holds the bindings that some workload uses, and users those workloads.
	byNamespace map[string][]*node
	users       map[*node][]*node
	grants      map[*node][]grant // by binding
	holders     map[right][]*node
}

// A grant is one rule of a role.
type grant struct {
	groups, resources, verbs []string
}

// A right is a question to ask of grants.
type right struct {
	namespace, group, resource string
	verbs                      string // any one of these, separated by spaces
	// named leaves out grants on every group, which say nothing of what a workload is for.
	named bool
}

func (g grant) allows(r right) bool {
	has := func(values []string, value string) bool {
		return slices.Contains(values, value) || slices.Contains(values, "*")
	}
	return has(g.resources, r.resource) &&
		(slices.Contains(g.groups, r.group) || !r.named && has(g.groups, r.group)) &&
		slices.ContainsFunc(strings.Fields(r.verbs), func(verb string) bool { return has(g.verbs, verb) })
}

func (x *index) rbac() *access {
	if x.access != nil {
		return x.access
	}
	x.access = &access{map[object.ID][]*node{}, map[string][]*node{}, map[*node][]*node{}, map[*node][]grant{}, map[right][]*node{}}
	for _, binding := range x.all(kinds.RoleBinding, kinds.ClusterRoleBinding) {
		for _, subject := range field.Maps(binding.Object.Object, "subjects") {
			if account, ok := accountOf(subject, binding.ID.Namespace); ok {
				x.access.bindings[account] = append(x.access.bindings[account], binding)
			}
		}
	}
	for _, n := range x.objects {
		for _, binding := range x.bindingsOf(n) {
			if x.access.users[binding] == nil {
				x.access.byNamespace[binding.ID.Namespace] = append(x.access.byNamespace[binding.ID.Namespace], binding)
			}
			x.access.users[binding] = append(x.access.users[binding], n)
		}
	}
	return x.access
}

func accountOf(subject map[string]any, namespace string) (object.ID, bool) {
	name := field.String(subject, "name")
	switch field.String(subject, "kind") {
	case "User":
		rest, ok := strings.CutPrefix(name, "system:serviceaccount:")
		namespace, name, _ = strings.Cut(rest, ":")
		return idOf(kinds.ServiceAccount, namespace, name), ok
	case "Group":
		namespace, ok := strings.CutPrefix(name, "system:serviceaccounts:")
		return idOf(kinds.ServiceAccount, namespace, ""), ok
	}
	if given := field.String(subject, "namespace"); given != "" {
		namespace = given
	}
	return idOf(kinds.ServiceAccount, namespace, name), true
}

// bindingsOf lists the bindings that name the ServiceAccounts of an object's pods.
func (x *index) bindingsOf(n *node) []*node {
	var bindings []*node
	for _, template := range n.pods {
		for _, name := range []string{template.Account(), ""} {
			bindings = append(bindings, x.rbac().bindings[idOf(kinds.ServiceAccount, n.ID.Namespace, name)]...)
		}
	}
	return bindings
}

func (x *index) roleOf(binding *node) *node {
	if binding.ID.Group != kinds.Role.Group {
		return nil
	}
	if binding.text("roleRef", "kind") == kinds.Role.Kind {
		return x.find(kinds.Role, binding.ID.Namespace, binding.text("roleRef", "name"))
	}
	return x.find(kinds.ClusterRole, "", binding.text("roleRef", "name"))
}

// aggregated lists the roles whose rules a ClusterRole gathers.
func (x *index) aggregated(role *node) []*node {
	var parts []*node
	for _, selector := range field.Maps(role.Object.Object, "aggregationRule", "clusterRoleSelectors") {
		wanted := labels.ValidatedSetSelector(field.StringMap(selector, "matchLabels"))
		parts = append(parts, filter(x.byKind[kinds.ClusterRole], func(part *node) bool {
			return len(wanted) > 0 && wanted.Matches(labels.Set(part.Object.GetLabels()))
		})...)
	}
	return parts
}

func (x *index) grantsOf(binding *node) []grant {
	grants, known := x.rbac().grants[binding]
	if known {
		return grants
	}
	if role := x.roleOf(binding); role != nil {
		for _, part := range closure([]*node{role}, x.aggregated) {
			for _, r := range field.Maps(part.Object.Object, "rules") {
				grants = append(grants, grant{field.Strings(r, "apiGroups"), field.Strings(r, "resources"), field.Strings(r, "verbs")})
			}
		}
	} else if binding.text("roleRef", "name") == "cluster-admin" {
		all := []string{"*"}
		grants = []grant{{all, all, all}}
	}
	x.access.grants[binding] = grants
	return grants
}

// holders lists the workloads that have a right.
func (x *index) holders(r right) []*node {
	found, known := x.rbac().holders[r]
	if known {
		return found
	}
	if r.namespace != "" {
		everywhere := r
		everywhere.namespace = ""
		found = slices.Clone(x.holders(everywhere))
	}
	for _, binding := range x.access.byNamespace[r.namespace] {
		if slices.ContainsFunc(x.grantsOf(binding), func(g grant) bool { return g.allows(r) }) {
			found = append(found, x.access.users[binding]...)
		}
	}
	slices.SortFunc(found, func(m, n *node) int { return m.index - n.index })
	x.access.holders[r] = slices.Compact(found)
	return x.access.holders[r]
}

func (x *index) resourceOf(kind schema.GroupKind) string {
	if crd := x.definitions[kind]; crd != nil {
		return crd.text("spec", "names", "plural")
	}
	if resource, ok := x.Cluster.Resources[kind]; ok {
		return resource
	}
	plural, _ := meta.UnsafeGuessKindToResource(kind.WithVersion(""))
	return plural.Resource
}
